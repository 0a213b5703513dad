"""From recordings to a model. A method is shown signals and the source's labels, and no more."""

import hashlib
import logging
import os
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any

from vibshift import __version__
from vibshift.core.findings import BEARING_FAULTS
from vibshift.core.learning import Progress, Task, no_progress
from vibshift.core.signal import Signal
from vibshift.core.verdicts import HEALTHY, UNCERTAIN, UNUSABLE
from vibshift.errors import ChannelError, UnderspecifiedRecording, UnusableRecording, VibshiftError
from vibshift.methods import registry
from vibshift.methods.second_opinion import SecondOpinion
from vibshift.model.model import BUILT_IN, Model, labelled, load_model, require_channels
from vibshift.recordings.duplicates import duplicate_warnings, opening_key
from vibshift.recordings.labels import own_class_notes
from vibshift.recordings.loading import at_one_point, load, require_named_machines
from vibshift.recordings.recording import Reading, Recording

log = logging.getLogger(__name__)

RECORDING_SAMPLES = 2**22
"""The most that a fit reads of one recording, over all channels."""
SAMPLE_BUDGET = 2**27
"""Samples that a fit holds (512 MB). Beyond it, only the start of each recording is read."""
MOST_RECORDINGS = 2048
"""In one fit, so that each keeps 65,536 samples: a second or more at any usual rate."""


@dataclass
class _Side:
    """The usable recordings of the source, the target or the references, as read."""

    pairs: list[tuple[Recording, Reading]] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    @property
    def signals(self) -> list[Signal]:
        return [reading.signal for _, reading in self.pairs]

    @property
    def labels(self) -> list[str]:
        return [recording.label or HEALTHY for recording, _ in self.pairs]


def fit(
    source: Any = None,
    target: Any = None,
    *,
    reference: Any = None,
    method: Any = registry.DEFAULT,
    network: Any = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    device: str = "auto",
    progress: Progress = no_progress,
) -> Model:
    """Learn from the labelled `source`, and adapt to the `target`, whose labels are never read.

    Each side is whatever `load` takes. `source` may be the word `bearing`, the built-in model.
    `reference` gives target recordings of known state, healthy where they have no label; with no
    source they make a baseline model. `method` is a name, or a loss of your own, and
    `network` a module of your own that turns windows into features.
    """
    name, built_in = registry.name_of(method), isinstance(source, str) and source == BUILT_IN
    learner = registry.create(method, settings, network)
    registry.require_device(device)
    learner.device = device
    given = _recordings(None if built_in else source, target, reference)
    if not given[0] and name != registry.DEFAULT:
        raise VibshiftError(
            f"{name} needs a source of labelled recordings. Give one, or leave out --method."
        )
    if not (given[0] or given[2] or built_in):
        raise VibshiftError(
            f"there is nothing to learn from. Give labelled recordings, the word {BUILT_IN}, "
            "or healthy recordings as --reference."
        )

    share = min(RECORDING_SAMPLES, SAMPLE_BUDGET // max(1, sum(map(len, given))))
    sides = sources, targets, references = [_read(side, share, progress) for side in given]
    # Rows often come sorted by class, so the target goes in an order that only its samples decide.
    targets.pairs.sort(key=lambda pair: _digest(pair[1].signal))
    known = sources.pairs + references.pairs
    for warning in duplicate_warnings(known, targets.pairs):
        log.warning(warning)
    channels = known[0][1].channels if known else ()
    if learner.learns_channels:
        _require_channels(known + targets.pairs, channels)

    classes = _classes(load_model(BUILT_IN).classes if built_in else (), sources, references)
    task = Task(
        classes,
        sources.signals,
        [classes.index(label) for label in sources.labels],
        targets.signals,
        references.signals,
        [classes.index(label) for label in references.labels],
        seed=seed,
        progress=progress,
    )
    try:
        second_opinion = None
        if name != registry.DEFAULT:
            second_opinion, hints = SecondOpinion.fit(task, guide=learner.guided)
            task = replace(task, hints=hints)
        account = learner.fit(task)
    except ChannelError:
        _require_channels(known + targets.pairs, channels)
        raise
    account.notes += own_class_notes(classes)
    for place, note in account.reference_notes.items():
        one = references.pairs[place][0]
        of = one.place and f" of {one.place}"
        account.notes.append(f"Reference {PurePath(one.path).name}{of}: {note}")
    points = {one.point_key: one.place for one, _ in targets.pairs + references.pairs}
    provenance = {
        "vibshift": __version__,
        "seed": seed,
        "built_in": built_in,
        "source": _summary(sources, Counter(sources.labels)),
        "target": _summary(targets, {}),
        "reference": _summary(references, Counter(references.labels)),
        "labelled": sorted({opening_key(reading) for _, reading in known}),
    }
    skipped = tuple(reason for side in sides for reason in side.skipped)
    return Model(
        name, learner, classes, channels, points, provenance, account, second_opinion, skipped
    )


def _recordings(source: Any, target: Any, reference: Any) -> list[list[Recording]]:
    """The three sides, with the source's labels and without the target's."""
    sources, targets, references = (
        [] if side is None else load(side) for side in (source, target, reference)
    )
    require_named_machines(references, "--reference")
    targets, references = at_one_point(targets, references)
    known = labelled(sources) if sources else []
    if (total := len(known) + len(targets) + len(references)) > MOST_RECORDINGS:
        raise VibshiftError(
            f"{total:,} recordings are more than one fit takes ({MOST_RECORDINGS:,}). "
            "Narrow them with --where, or fit a model for each group of machines."
        )
    return [known, [replace(one, label=None) for one in targets], references]


def _read(recordings: list[Recording], max_samples: int, progress: Progress) -> _Side:
    side = _Side()
    pool = ThreadPoolExecutor(
        min(4, os.cpu_count() or 1)
    )  # decoding and unpacking release the interpreter
    try:
        readings = [pool.submit(recording.read, max_samples) for recording in recordings]
        for done, (recording, reading) in enumerate(zip(recordings, readings, strict=True), 1):
            try:
                side.pairs.append((recording, reading.result()))
            except UnderspecifiedRecording as error:
                raise VibshiftError(f"{recording.path}: {error}") from None
            except UnusableRecording as error:
                side.skipped.append(f"{recording.path}: {error}")
            progress("Reading", done, len(recordings))
    finally:
        pool.shutdown(cancel_futures=True)
    if recordings and not side.pairs:
        others = f" The other {len(recordings) - 1} are unusable too." if recordings[1:] else ""
        raise VibshiftError(side.skipped[0] + others)
    for reason in side.skipped:
        log.warning(f"Left out as unusable: {reason}")
    for recording, read in side.pairs:
        for problem in read.problems:
            log.warning(f"{recording.path}: {problem}")
    return side


def _require_channels(pairs: list[tuple[Recording, Reading]], channels: tuple[str, ...]) -> None:
    for recording, reading in pairs:
        try:
            require_channels(reading.channels, channels)
        except ChannelError as error:
            raise VibshiftError(f"{recording.path}: {error}") from None


def _classes(built_in: tuple[str, ...], sources: _Side, references: _Side) -> tuple[str, ...]:
    found = {*sources.labels, *references.labels}
    for recording, _ in sources.pairs + references.pairs:
        if recording.label in (UNCERTAIN, UNUSABLE):
            raise VibshiftError(
                f"{recording.path}: {recording.label!r} is a verdict, and cannot be a class. "
                "Leave its label empty, or leave it out."
            )
    if sources.pairs and len(found) < 2:
        raise VibshiftError(
            f"{sources.pairs[0][0].path}: this and every other usable source recording is "
            f"{found.pop()!r}, and a source needs two classes or more. Add another class; or give "
            "healthy recordings alone as --reference, for a baseline model."
        )
    if not (built_in or sources.pairs or HEALTHY in found):
        raise VibshiftError(
            f"{references.pairs[0][0].path}: neither this nor any other reference is healthy. "
            "Add a healthy one, or give a source."
        )
    usual = [name for name in (HEALTHY, *BEARING_FAULTS) if name in found]
    return tuple(dict.fromkeys([*built_in, *usual, *sorted(found)]))


def _digest(signal: Signal) -> bytes:
    return hashlib.sha256(signal.samples[:, :4096].tobytes() + signal.point.encode()).digest()


def _summary(side: _Side, classes: Mapping[str, int]) -> dict[str, Any]:
    """What a side held, without its paths: a model file may be passed on."""
    signals = side.signals
    return {
        "recordings": len(signals),
        "seconds": round(sum(signal.duration_s for signal in signals), 3),
        "classes": dict(classes),
        "points": sorted({recording.place for recording, _ in side.pairs} - {""}),
        "channels": sorted({len(signal.samples) for signal in signals}),
        "sample_rates": sorted({signal.sample_rate_hz for signal in signals}),
        "rpm": sorted({signal.machine.rpm for signal in signals if signal.machine.rpm}),
    }
