"""From one recording to one diagnosis, in blocks so that any length fits in memory."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from math import ceil
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from vibshift.analysis.analysis import Analysis
from vibshift.analysis.levels import Levels
from vibshift.core.findings import Doubt, Finding, worst_first
from vibshift.core.parallel import ONE_BLAS_THREAD, on_two_threads
from vibshift.core.verdicts import ABNORMAL, HEALTHY, UNCERTAIN, UNUSABLE, Judgement
from vibshift.errors import ChannelError, UnusableRecording
from vibshift.model.results import Diagnosis
from vibshift.recordings.recording import Reading, Recording

BLOCK_SAMPLES = 2**21
"""Samples in a block, over all channels: 8 MB, and 20 s even of four channels at 25.6 kHz."""
BLOCK_TURNS = 40
"""A block grows to hold so many turns of the slowest shaft."""

FAULT_SHARE = 1 / 3
"""A fault may show only under load, so it need not fill the recording; but it must persist."""
STRAY_SHARE = 0.05
"""A healthy hour may hold a knock or two. With more blocks than this at odds, it is uncertain."""

Observer: TypeAlias = Callable[[Reading, Analysis, Judgement], Any]


class _Block(NamedTuple):
    """What is kept of a block once its samples are gone."""

    judgement: Judgement
    rpm: float | None
    levels: Levels
    observed: Any


def diagnose_recording(
    recording: Recording,
    judge: Callable[..., tuple[Analysis, Judgement]],
    observe: Observer | None,
) -> Diagnosis:
    """Read and judge a recording a block at a time. A bad one is `unusable`, not an error."""
    blocks: list[_Block] = []
    problems: dict[str, None] = {}
    refusal, time = None, recording.time
    try:
        readings = recording.blocks(BLOCK_SAMPLES, turns=BLOCK_TURNS)
        outcomes = on_two_threads(partial(_judged, judge, observe), readings)
        with ONE_BLAS_THREAD:
            for outcome, noticed, started in outcomes:
                problems |= dict.fromkeys(noticed)
                time = time or started
                if isinstance(outcome, _Block):
                    blocks.append(outcome)
                else:
                    refusal = outcome
    except UnusableRecording as error:
        blocks, refusal = [], error
    if not blocks:
        # The error is kept without the frames that it holds.
        bare = type(refusal)(str(refusal), refusal.field) if refusal else None
        return Diagnosis(
            recording,
            UNUSABLE,
            notes=(str(refusal),),
            problems=tuple(problems),
            time=time,
            error=bare,
        )
    if refusal:
        problems[f"Part of the recording was left out: {refusal}"] = None
    whole, place = combine([block.judgement for block in blocks])
    found, typical = whole.found, blocks[place]
    # The level that as many blocks reach as a finding needs, so that the two agree.
    loudest = sorted((block.levels for block in blocks), key=lambda one: -(one.velocity_mm_s or 0))
    levels = loudest[ceil(FAULT_SHARE * len(blocks)) - 1]
    classes, shares, windows = _raw_answer(whole)
    return Diagnosis(
        recording,
        whole.verdict,
        best_guess=classes[int(np.argmax(shares))],
        confidence=float(whole.confidence),
        probabilities=dict(zip(classes, shares, strict=True)),
        windows=dict(zip(classes, windows, strict=True)),
        findings=found.findings,
        doubts=found.doubts,
        obstacles=found.obstacles,
        notes=found.notes,
        checked=found.checked,
        rpm=_rounded(typical.rpm, 6),
        velocity_mm_s=_rounded(levels.velocity_mm_s),
        zone=levels.zone,
        peak_g=_rounded(max(block.levels.peak_g or 0 for block in blocks) or None),
        problems=tuple(problems),
        severity_db=found.severity_db,
        time=time,
        observed=typical.observed,
    )


def _judged(
    judge: Callable[..., tuple[Analysis, Judgement]], observe: Observer | None, reading: Reading
) -> tuple[_Block | UnusableRecording, tuple[str, ...], datetime | None]:
    """A block's outcome, with the problems and the time of its reading."""
    try:
        analysis, judgement = judge(reading, explain=observe is not None)
    except ChannelError:
        raise
    except UnusableRecording as error:  # the machine may stand still for part of an hour
        return error.with_traceback(None), reading.problems, reading.time
    observed = observe(reading, analysis, judgement) if observe else None
    judgement = replace(judgement, found=replace(judgement.found, curves=()))
    rpm = analysis.speed.rpm if analysis.speed else None
    return _Block(judgement, rpm, analysis.levels, observed), reading.problems, reading.time


def _rounded(value: float | None, digits: int = 4) -> float | None:
    return value and float(f"{value:.{digits}g}")


def _raw_answer(judgement: Judgement) -> tuple[tuple[str, ...], list[float], list[int]]:
    """The classes with their shares and windows. A baseline's are `healthy` and `abnormal`."""
    if judgement.classes != (HEALTHY,):
        return judgement.classes, judgement.probabilities.tolist(), judgement.windows.tolist()
    sure = 0.5 if judgement.verdict == UNCERTAIN else max(0.5, float(judgement.confidence))
    count = int(judgement.windows.sum())
    if judgement.verdict == ABNORMAL:
        return (HEALTHY, ABNORMAL), [1 - sure, sure], [0, count]
    return (HEALTHY, ABNORMAL), [sure, 1 - sure], [count, 0]


def combine(judgements: Sequence[Judgement]) -> tuple[Judgement, int]:
    """What the blocks bear out, with a typical block's notes, and that block's place."""
    if len(judgements) == 1:
        return judgements[0], 0
    total = len(judgements)
    shown: dict[object, list[Finding]] = {}
    for judgement in judgements:
        for finding in judgement.found.findings:
            shown.setdefault((finding.fault, finding.shaft), []).append(finding)
    lasting = [
        worst_first(seen)[len(seen) // 2]
        for seen in shown.values()
        if len(seen) >= FAULT_SHARE * total
    ]
    counts = Counter(judgement.verdict for judgement in judgements)
    tally = ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())
    tally = f"judged in {total} blocks: {tally}"
    faulty = total - counts[HEALTHY] - counts[UNCERTAIN]
    clear = counts[HEALTHY] > total / 2 and faulty <= STRAY_SHARE * total
    doubts: tuple[Doubt, ...] = () if clear or lasting else (Doubt(tally),)
    found = replace(judgements[0].found, findings=worst_first(lasting), doubts=doubts)
    verdict = replace(judgements[0], found=found).verdict
    alike = [one for one in judgements if one.verdict == verdict] or judgements
    typical = sorted(alike, key=lambda one: one.found.severity_db or 0)[len(alike) // 2]
    own = typical.found
    doubts = (*own.doubts, *doubts) if verdict != HEALTHY else ()
    whole = replace(
        typical,
        found=replace(own, findings=found.findings, doubts=doubts, notes=(*own.notes, tally)),
        probabilities=np.mean([one.probabilities for one in alike], axis=0),
        windows=np.sum([one.windows for one in judgements], axis=0),
    )
    return whole, next(place for place, one in enumerate(judgements) if one is typical)
