"""The base of every method that works on windows: it learns from arrays, and judges signals."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, TypeVar

import numpy as np
from pydantic import Field

from vibshift.analysis.analysis import Analysis
from vibshift.core.arrays import Floats, Ints
from vibshift.core.findings import Detection, Doubt, Finding
from vibshift.core.learning import Account, Progress, State, Task, View, no_progress
from vibshift.core.signal import Signal
from vibshift.core.verdicts import HEALTHY, Judgement
from vibshift.core.views import SHOWN, view
from vibshift.detectors.base import Stored
from vibshift.dsp.windows import spread_evenly
from vibshift.errors import VibshiftError
from vibshift.methods.base import Method, Settings
from vibshift.methods.framing import Framing
from vibshift.methods.guidance import Guide, guides_for
from vibshift.methods.hints import hint_notes, hinted_target
from vibshift.methods.speeds import distinct_speeds, matching_speed

AGREEMENT = 0.8
"""Share of a recording's windows that must name one class for a verdict."""
SHORTEST_WINDOW = 64


class Guidable(Settings):
    """Part of the settings of every method that adapts."""

    guide: bool = Field(True, description="let auto's verdicts on the target name its classes")


class _RateSettings(Settings):
    sample_rate: float | None = Field(
        None, gt=0, description="the model's rate in Hz; by default the lowest of the recordings"
    )


class WindowSettings(_RateSettings):
    window: int = Field(1024, ge=SHORTEST_WINDOW, description="samples in a window")
    windows: int = Field(200, ge=1, description="training windows from each recording")

    def length(self, sample_rate_hz: float) -> int:
        return self.window


class TimedWindowSettings(_RateSettings):
    window_s: float = Field(0.25, gt=0, description="seconds in a window")
    windows: int = Field(16, ge=1, description="training windows from each recording")

    def length(self, sample_rate_hz: float) -> int:
        return max(SHORTEST_WINDOW, round(self.window_s * sample_rate_hz))


@dataclass(frozen=True)
class WindowTask:
    """A task as arrays of (windows, channels, time)."""

    source: Floats
    labels: Ints
    class_count: int
    targets: Mapping[str, Floats] = field(default_factory=dict)
    """By point: each is a domain of its own."""
    seed: int = 0
    progress: Progress = no_progress
    guides: Mapping[str, Guide] = field(default_factory=dict)
    """For all the targets, or for none."""


class Scope(Stored):
    """Which signals a method was fitted for, and how it cuts them."""

    framing: Framing
    classes: tuple[str, ...]
    units: tuple[str | None, ...]
    points: tuple[str, ...]
    """The points that it was adapted to."""
    speeds: dict[str, list[float]]
    """By point, the speeds that it was adapted to one by one."""

    def domain(self, signal: Signal) -> str:
        speed = matching_speed(signal.machine.rpm, self.speeds.get(signal.point, ()))
        return f"{signal.point}@{speed}" if speed else signal.point


W = TypeVar("W", bound=WindowSettings | TimedWindowSettings)


class WindowMethod(Method[W]):
    """A subclass gives `learn`, `embed`, `classify`, `learnt` and `relearn`, all on arrays."""

    adapts: ClassVar[bool] = False
    """Whether it learns from the target."""

    scope: Scope

    @property
    def guided(self) -> bool:
        return self.adapts and isinstance(self.settings, Guidable) and self.settings.guide

    @property
    def splits_speeds(self) -> bool:
        return False

    @abstractmethod
    def learn(self, task: WindowTask) -> Account:
        """Train on windows."""

    @abstractmethod
    def embed(self, windows: Floats, point: str | None, *, as_source: bool = False) -> Floats:
        """The features that the classifier sees; unadapted unless `point` was a target.

        With `as_source` the windows are the source's, placed in that point's feature space.
        """

    @abstractmethod
    def classify(self, features: Floats, point: str | None) -> Floats:
        """(windows, classes) probabilities from what `embed` gave."""

    @abstractmethod
    def learnt(self) -> State:
        """All that `embed` and `classify` need."""

    @abstractmethod
    def relearn(self, state: State) -> None:
        """Take up what `learnt` gave."""

    def predict(self, windows: Floats, point: str | None) -> Floats:
        return self.classify(self.embed(windows, point), point)

    def fit(self, task: Task) -> Account:
        everything = [*task.source, *task.references, *task.target]
        rate = self.settings.sample_rate or min(s.sample_rate_hz for s in everything)
        framing = Framing(rate, self.settings.length(rate))
        known = zip(
            [*task.source, *task.references],
            [*task.source_labels, *task.reference_labels],
            strict=True,
        )
        labelled = [(signal, label) for signal, label in known if framing.fits(signal)]
        _require_every_class(task.classes, {label for _, label in labelled}, framing)
        source, origins = framing.cut_all([s for s, _ in labelled], self.settings.windows)
        labels = np.array([label for _, label in labelled])[origins]

        target, hints = hinted_target(task, framing) if self.adapts else ([], None)
        points = sorted({signal.point for signal in target})
        self.scope = Scope(
            framing=framing,
            classes=task.classes,
            units=_shared_units(everything),
            points=tuple(points),
            speeds={
                point: distinct_speeds(rpms, fewest=len(task.classes))
                for point in (points if self.splits_speeds else ())
                for rpms in [[signal.machine.rpm for signal in target if signal.point == point]]
            },
        )
        domains = self._domains(target)
        targets = {name: windows for name, (windows, _) in domains.items()}
        guides = {}
        if hints is not None:
            guides = guides_for(
                domains, hints, source=(source, origins), labels=labels, classes=task.classes
            )
        on_arrays = WindowTask(
            source, labels, len(task.classes), targets, task.seed, task.progress, guides
        )
        account = self.learn(on_arrays)
        account.views = self._views(on_arrays)
        contested = sum(
            int((guides[p].anchors & ~guides[p].upheld).sum()) for p in points if guides
        )
        account.notes[:0] = [
            f"Windows of {framing.length} samples at {rate:,.0f} Hz, up to "
            f"{framing.bandwidth_hz:,.0f} Hz: {len(source):,} labelled, "
            f"{sum(len(targets[point]) for point in points):,} from the target.",
            *hint_notes(task, guided=bool(guides), contested=contested),
        ]
        if short := sum(not framing.fits(signal) for signal in everything):
            account.notes.append(f"{short} recordings are shorter than a window, and not used.")
        return account

    def _domains(self, target: Sequence[Signal]) -> dict[str, tuple[Floats, Ints]]:
        """The windows of each point, and of each of its speeds that could hold every class.

        With them come the places of their signals.
        """
        if not target:
            return {}
        windows, origins = self.scope.framing.cut_all(target, self.settings.windows)
        points = np.array([signal.point for signal in target])[origins]
        keys = np.array([self.scope.domain(signal) for signal in target])[origins]
        members = {point: points == point for point in self.scope.points}
        members |= {str(key): keys == key for key in np.setdiff1d(keys, points)}
        return {name: (windows[own], origins[own]) for name, own in members.items()}

    def _views(self, task: WindowTask) -> list[View]:
        """The source beside the largest target, before and after adaptation."""
        if not task.targets:
            return []
        point, windows = max(task.targets.items(), key=lambda item: len(item[1]))
        picked = spread_evenly(len(task.source), SHOWN)
        source, target = task.source[picked], windows[spread_evenly(len(windows), SHOWN)]
        return [
            view(
                title,
                self.embed(source, at, as_source=True),
                task.labels[picked],
                self.embed(target, at),
            )
            for title, at in (("Judged unadapted", None), ("Adapted", point))
        ]

    def judge(self, analysis: Analysis, *, explain: bool = False) -> Judgement:
        signal, scope, classes = analysis.signal, self.scope, self.scope.classes
        by_window = self.predict(scope.framing.cut(signal), scope.domain(signal))
        votes = np.bincount(by_window.argmax(axis=1), minlength=len(classes))
        probabilities = by_window.mean(axis=0, dtype=np.float64)
        best = int(probabilities.argmax())
        doubts = self._doubts(signal)
        if votes[best] < AGREEMENT * len(by_window):
            doubts.append("the windows disagree, so the recording is like no one class")
        reasons = [f"{votes[best]} of {len(by_window)} windows look like {classes[best]}"]
        if self.adapts and signal.point not in scope.points:
            reasons.append("judged unadapted: the model has not seen this machine and point")
        probabilities /= probabilities.sum()
        chances = dict(zip(classes, probabilities.tolist(), strict=True))
        name = classes[best]
        found = Detection(
            () if doubts or name == HEALTHY else (Finding(name, chances[name], 0.0, reasons[0]),),
            tuple(map(Doubt, doubts)),
            notes=tuple(reasons),
            chances=chances,
            clear=chances.get(HEALTHY, 0.0),
        )
        return Judgement(classes, found, probabilities, votes)

    def _doubts(self, signal: Signal) -> list[str]:
        units, framing = self.scope.units, self.scope.framing
        doubts = [
            f"channel {channel} is in {unit}, and the model learnt from {learnt}"
            for channel, (unit, learnt) in enumerate(zip(signal.units, units, strict=False), 1)
            if unit and learnt and unit != learnt
        ]
        if not framing.covered_by(signal):
            doubts.append(
                f"sampled at {signal.sample_rate_hz:,.0f} Hz, it lacks part of the band that the "
                f"model learnt from (up to {framing.bandwidth_hz:,.0f} Hz); fit again with "
                "such recordings as the target"
            )
        return doubts

    def state(self) -> State:
        return self.scope.model_dump() | {"learnt": self.learnt()}

    def restore(self, state: State) -> None:
        self.scope = Scope.model_validate(state)
        self.relearn(state["learnt"])


def _require_every_class(classes: tuple[str, ...], labels: set[int], framing: Framing) -> None:
    if missing := [name for label, name in enumerate(classes) if label not in labels]:
        raise VibshiftError(
            f"every recording of {', '.join(missing)} is shorter than one window "
            f"({framing.length / framing.sample_rate_hz:.3g} s). Give longer recordings, or "
            "shorten the window with --set."
        )


def _shared_units(signals: list[Signal]) -> tuple[str | None, ...]:
    """By channel, the unit on which all signals that state one agree."""
    stated = [set(units) - {None} for units in zip(*(s.units for s in signals), strict=False)]
    return tuple(units.pop() if len(units) == 1 else None for units in stated)
