"""What `auto` makes of each target recording, as a hint: a weight for each class.

An anchor is a hint that allows one class only, and its weight is `auto`'s confidence, or 1 for a
reference. A hint of zeros keeps its recording out of the training.
"""

from collections.abc import Sequence

import numpy as np

from vibshift.analysis.analysis import Analysis
from vibshift.core.arrays import Floats, Mask
from vibshift.core.findings import BEARING, BEARING_FAULTS
from vibshift.core.learning import Task
from vibshift.core.signal import Signal
from vibshift.core.verdicts import HEALTHY, Judgement
from vibshift.detectors.bearing.limits import obstacles
from vibshift.methods.framing import Framing

OPEN_MIND = 0.3
"""Added to `auto`'s probabilities where it does not decide, so that they rule out no class."""
OPEN_MIND_ON_SPECTRA = 1.0
"""The same for the user's own classes. A shift misleads alike on every recording of one state, so
the leanings of several are little better than one."""
UNLIKELY = 0.02
"""The least weight of a class that `auto` has decided against."""
UNSEEN = {"inner": 0.05, "outer": 0.05, "cage": 0.05, "ball": 0.3}
"""The weights of bearing faults where `auto` sees none. A ball's is the first to sink in noise."""
LEANING_ODDS = 1.25
"""A hint that favours no class by more says nothing."""
_SUREST = 0.999
_ANY_PART = 0.05  # a sign that is too weak to name may be of any part


def hint_of(analysis: Analysis, judgement: Judgement) -> Floats:
    """What `auto`'s judgement of a recording says of each class."""
    classes, found, chances = judgement.classes, judgement.found, judgement.probabilities
    faults, healthy = {one.fault for one in found.findings}, np.array(classes) == HEALTHY
    if lacks_bearing_check(judgement):  # it may still have looked, as through hiss
        return OPEN_MIND + chances * (not obstacles(analysis))
    if judgement.verdict in classes:
        return np.clip(judgement.confidence, 0.5, _SUREST) * (
            np.array(classes) == judgement.verdict
        )
    if faults.intersection(BEARING_FAULTS):  # a fault for which the model has no class
        return np.zeros(len(classes))
    if _are_bearing_states(classes):  # impacts that fit no order speak for every part
        clear, parts = min(chances @ healthy, found.clear), (chances + _ANY_PART) * ~healthy
        weights: Floats = np.where(healthy, clear, (1 - clear) * parts / parts.sum()) + OPEN_MIND
    else:
        weights = chances + OPEN_MIND_ON_SPECTRA
    return weights * np.where(healthy & (BEARING in faults), UNLIKELY, 1)


def with_leeway(hints: Floats, classes: Sequence[str]) -> Floats:
    """The hints with a small weight for the classes that an anchor leaves out."""
    confidence = hints.max(axis=1, keepdims=True)
    others = np.maximum((1 - confidence) / (len(classes) - 1), UNLIKELY)
    seen_healthy = (np.array(classes)[hints.argmax(axis=1), None] == HEALTHY) & (confidence < 1)
    others = np.maximum(others, seen_healthy * [UNSEEN.get(name, 0) for name in classes])
    return np.where(is_anchor(hints)[:, None], np.where(hints > 0, 1, others), hints)


def lacks_bearing_check(judgement: Judgement) -> bool:
    """Whether it names a bearing's state by spectra alone, which do not carry between machines."""
    return _are_bearing_states(judgement.classes) and BEARING not in judgement.found.checked


def _are_bearing_states(classes: Sequence[str]) -> bool:
    return set(classes) <= {HEALTHY, *BEARING_FAULTS}


def is_anchor(hints: Floats) -> Mask:
    return np.count_nonzero(hints, axis=-1) == 1


def can_guide(hints: Floats) -> bool:
    """Whether `auto` names a class, or at least leans to one, for any recording."""
    return bool((hints.max(axis=-1) > LEANING_ODDS * hints.min(axis=-1)).any())


def hinted_target(task: Task, framing: Framing) -> tuple[list[Signal], Floats | None]:
    """The signals to adapt to; and their hints, if they can guide.

    A guided fit also takes the references of the target's points as anchors.
    """
    used = [place for place, signal in enumerate(task.target) if framing.fits(signal)]
    if task.hints is None or not can_guide(task.hints[used]):
        return [task.target[place] for place in used], None
    pairs = [(task.target[place], task.hints[place]) for place in used if task.hints[place].any()]
    points = {signal.point for signal, _ in pairs}
    pairs += [
        (signal, np.eye(len(task.classes))[label])
        for signal, label in zip(task.references, task.reference_labels, strict=True)
        if signal.point in points and framing.fits(signal)
    ]
    return [signal for signal, _ in pairs], np.array([hint for _, hint in pairs])


def hint_notes(task: Task, *, guided: bool, contested: int) -> list[str]:
    """What a fit says of its guidance."""
    if task.hints is None:
        return []
    if not guided:
        return [
            "Not guided: auto could judge no recording of the target, so the method runs as "
            "published and may exchange or invent classes. Give the target's rpm and bearing."
        ]
    counts = np.count_nonzero(task.hints[is_anchor(task.hints)], axis=0)
    named = ", ".join(f"{n} {name}" for n, name in zip(counts, task.classes, strict=True) if n)
    share = f"{counts.sum()} of {len(task.hints)}"
    named = named or "it only leans to their classes"
    notes = [f"Guided by auto, which named {share} target recordings: {named}."]
    if contested:
        notes.append(f"{contested} of those did not fit the other recordings, and were renamed.")
    if unfit := int((~task.hints.any(axis=1)).sum()):
        notes.append(f"Left out {unfit} that are stopped, or show a fault that is not a class.")
    return notes
