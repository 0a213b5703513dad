"""`auto` beside a published method: it guides the fit, and checks each verdict.

Aligning two domains can find faults in a healthy plant, and nothing in a method's own scores shows
that. So a class stands as the verdict only if `auto` points the same way; or, where `auto` cannot
look, if the model learnt that class from recordings of the same point that `auto` had named.
"""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from vibshift.analysis.analysis import Analysis
from vibshift.core.arrays import Floats
from vibshift.core.findings import (
    BEARING,
    BEARING_FAULTS,
    CHANGE,
    LEVEL,
    Detection,
    Doubt,
    worst_first,
)
from vibshift.core.learning import State, Task
from vibshift.core.signal import Signal
from vibshift.core.verdicts import HEALTHY, UNCERTAIN, Judgement
from vibshift.detectors.base import Stored
from vibshift.errors import StoppedMachine, UnusableRecording
from vibshift.methods.auto.method import Auto, AutoSettings
from vibshift.methods.hints import can_guide, hint_of, is_anchor, lacks_bearing_check

LEANING = 0.5
"""Where `auto` does not decide, it backs a fault that it holds likelier than all other classes."""


class SecondOpinion(Stored):
    classes: tuple[str, ...]
    auto: State | None
    """None where the recordings were too short for it."""
    anchored: dict[str, list[str]] = {}  # noqa: RUF012
    """For each point of a guided fit, the classes that `auto` named there."""

    @classmethod
    def fit(cls, task: Task, *, guide: bool = False) -> tuple[Self, Floats | None]:
        """The opinion and, if it is to `guide`, its hint for each of the target's recordings."""
        auto, state = Auto(AutoSettings()), None
        with suppress(UnusableRecording):
            auto.fit(task)
            state = auto.state()
        opinion = cls(classes=task.classes, auto=state)
        if not (guide and task.target):
            return opinion, None
        hints, anchored = [], {signal.point: set[str]() for signal in task.target}
        for done, signal in enumerate(task.target, 1):
            hints.append(hint := opinion._hint(signal))
            if is_anchor(hint):
                anchored[signal.point].add(task.classes[hint.argmax()])
            task.progress("Naming the target", done, len(task.target))
        if can_guide(np.array(hints)):
            named = {point: sorted(names) for point, names in anchored.items()}
            opinion = opinion.model_copy(update={"anchored": named})
        return opinion, np.array(hints)

    def model_post_init(self, context: Any) -> None:
        self._auto  # noqa: B018  # a damaged state fails here, and not in use

    @cached_property
    def _auto(self) -> Auto | None:
        if self.auto is None:
            return None
        auto = Auto(AutoSettings())
        auto.restore(self.auto)
        return auto

    def _judge(self, analysis: Analysis, *, explain: bool = False) -> Judgement:
        if self._auto is None:
            raise UnusableRecording("the model's recordings were too short for it")
        return self._auto.judge(analysis, explain=explain)

    def _hint(self, signal: Signal) -> Floats:
        analysis = Analysis(signal)
        try:
            return hint_of(analysis, self._judge(analysis))
        except UnusableRecording as error:
            return np.full(len(self.classes), float(not isinstance(error, StoppedMachine)))

    def check(self, first: Judgement, analysis: Analysis, *, explain: bool = False) -> Judgement:
        """The judgement, with a doubt for a class that lacks support. Its raw answer stays.

        What `auto` finds beyond the model's classes, such as too high a level, is added.
        """
        name, own = first.verdict, first.found
        anchored = self.anchored.get(analysis.signal.point)
        try:
            second = self._judge(analysis, explain=explain)
        except StoppedMachine:
            raise
        except UnusableRecording as error:
            text = f"no second opinion from auto could be had: {error}"
            return (
                first.noting(text)
                if name in (anchored or ())
                else replace(first, found=_doubted(own, text))
            )
        other = second.found
        if name != UNCERTAIN and not _backs(second, analysis, name, anchored):
            text = f"nothing else supports {name}: auto, which judges the whole recording, says "
            own = _doubted(own, text + second.verdict)
        backing = {one.fault: one for one in reversed(other.findings)}
        findings = [
            replace(backing.get(one.fault, one), probability=one.probability)
            for one in own.findings
        ]
        named = any(one.fault in BEARING_FAULTS for one in findings)
        if name in backing:  # one fault hides no other
            findings += [one for one in other.findings if one is not backing[name]]
        else:
            told = (*self.classes, BEARING) if named else self.classes
            findings += [one for one in other.findings if one.fault not in told]
        made = (*other.checked, LEVEL)
        overruled = named and second.verdict in self.classes and name not in backing
        found = replace(
            own,
            findings=worst_first(findings),
            doubts=(*own.doubts, *(one for one in other.doubts if one.check in made)),
            obstacles=other.obstacles,
            notes=(*own.notes, *(() if overruled else second.reasons)),
            checked=other.checked,
            severity_db=other.severity_db,
            curves=other.curves,
        )
        return replace(first, found=found)


def _backs(second: Judgement, analysis: Analysis, name: str, anchored: list[str] | None) -> bool:
    faults = {one.fault for one in second.found.findings}
    # Of a class that had no anchor, a guided method may only be repeating auto's own leaning.
    repeats = anchored is not None and name not in anchored
    if name == HEALTHY:  # any other finding is added, and so keeps the verdict from `healthy`
        looked = not lacks_bearing_check(second) and can_guide(hint_of(analysis, second))
        doubted = second.verdict == UNCERTAIN and (looked or repeats)
        return faults.isdisjoint(second.classes) and not doubted
    chances = dict(zip(second.classes, second.probabilities, strict=True)) | {HEALTHY: 0.0}
    # Impacts that fit no order raise a doubt, but speak for no part.
    likely = sum(chances.values()) > LEANING and chances[name] == max(chances.values())
    unnamed = (
        (likely and second.verdict == UNCERTAIN) or BEARING in faults or lacks_bearing_check(second)
    )
    if name in faults or (name in (anchored or ()) and name in BEARING_FAULTS and unnamed):
        return True
    if repeats or CHANGE in faults:  # a change is a state that fits none of the classes
        return False
    return bool(chances[name] > LEANING) and second.verdict not in second.classes


def _doubted(found: Detection, text: str) -> Detection:
    return replace(found, findings=(), doubts=(*found.doubts, Doubt(text)))
