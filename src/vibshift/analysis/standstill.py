"""Telling a stopped machine from a quiet one.

A stopped machine gives steady noise, from its sensor and its neighbours, and mains hum. Any
sign of more means that it runs: to refuse a running machine could hide its fault.
"""

from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np
from scipy.special import gammaincc

from vibshift.analysis.envelopes import Envelopes, demodulate
from vibshift.analysis.speed import stated_range_hz
from vibshift.core.arrays import Floats, Ints, Mask
from vibshift.core.machine import Machine
from vibshift.core.signal import Signal
from vibshift.dsp.floor import TINY, run_medians
from vibshift.dsp.lines import LINE_WIDTH, Lines, find_lines
from vibshift.dsp.spectrum import Spectrum

# By unit, in rms: what no background reaches, and what a machine that is not slow exceeds.
_LOUD = {"g": 0.05, "mm/s": 1.0, "um": 10.0}
_FAINT = {"g": 0.01, "mm/s": 0.1, "um": 1.0}
_SLOW_HZ = 5.0  # under this, a shaft's lines and a sound bearing's noise sink into the sensor's
_USUAL_HZ = 30.0
_SURE_TURNS = 25  # in fewer, the weak lines of a running machine need not show
_LEAST_SAMPLES = 256
_CLIPPED = 0.05
_CHANCE = 1e-6  # that noise gives a line at any one place
_FALSE_LINE = 0.005  # that it gives a single high bin anywhere
_FLOOR_ERROR = 1.4
_FLOOR_HZ = 40.0
_DRIFT_BINS = 6
_MAINS_ERROR = 0.002
_SPEED_ERROR = 0.05
_WHISTLE_SHARE = 0.2  # of the power: electronics add faint lines far above any shaft's
_WHISTLES = 3
_BESIDE_HUM = 0.1  # of its power: where hum gets in, so do other faint lines
_LAST_BIT_STEPS = 5
_WHITE_DB = 2.5
_WHITE_TURNS = 8
_BUMP = 4.0  # standard deviations
_PEAK = 3.5  # over its mean, the envelope of steady noise gets so high once in 8 million samples

Motion: TypeAlias = Literal["running", "doubtful", "stopped"]


def motion_of(
    signal: Signal, spectrum: Spectrum, demodulated: Callable[[], Envelopes | None]
) -> Motion:
    """`stopped` also where the sensor is off the machine.

    With no unit, noise that is not a sensor's own may be a background or may drown the machine,
    and so it is `doubtful`.
    """
    machine = signal.machine
    too_short = signal.samples.shape[-1] < _LEAST_SAMPLES
    if too_short or signal.clipped_share > _CLIPPED or _exceeds(signal, _LOUD):
        return "running"
    stated = stated_range_hz(machine)
    low_hz, high_hz = stated or (_USUAL_HZ, _USUAL_HZ)
    calibrated = all(signal.unit(row) in _FAINT for row in signal.vibration_rows)
    last_bit = _is_last_bit(signal)
    faint = low_hz >= _SLOW_HZ and (last_bit or (calibrated and not _exceeds(signal, _FAINT)))
    if _has_lines(spectrum, machine, (low_hz, high_hz), only_own=faint and bool(stated)):
        return "running"
    turns = signal.duration_s * low_hz
    white = (turns >= _WHITE_TURNS or not stated) and _is_white(spectrum)
    white = white and not _has_narrow_line(spectrum, machine, low_hz)
    if not (faint or white or (low_hz >= _SLOW_HZ and turns >= _SURE_TURNS)):
        return "running"
    envelopes = demodulated() or demodulate(spectrum, machine, (_USUAL_HZ, _USUAL_HZ))
    beats, _ = _standing(envelopes.lines, machine)
    if beats.any() or (_is_impulsive(envelopes.bands) and not last_bit):
        return "running"
    return "stopped" if faint or white or calibrated else "doubtful"


def _is_last_bit(signal: Signal) -> bool:
    """Whether every channel takes only a few steps of its converter."""
    step = signal.samples.shape[-1] // _LEAST_SAMPLES
    rows = signal.vibration_rows
    return all(np.unique(signal.samples[row, ::step]).size <= _LAST_BIT_STEPS for row in rows)


@np.errstate(over="ignore")
def _exceeds(signal: Signal, limits: dict[str, float]) -> bool:
    return any(
        np.linalg.norm(signal.samples[row]) > limits[unit] * np.sqrt(signal.samples.shape[-1])
        for row in signal.vibration_rows
        if (unit := signal.unit(row) or "") in limits
    )


def _has_lines(
    spectrum: Spectrum, machine: Machine, range_hz: tuple[float, float], *, only_own: bool
) -> bool:
    """Whether a line other than hum stands. In a faint signal, a neighbour's do not count."""
    low_hz = max(0.4 * range_hz[0], _DRIFT_BINS * spectrum.bin_hz)
    top_hz = max(1000.0, 12 * range_hz[1])
    for stop in (int(top_hz / spectrum.bin_hz) + 64, None):  # most signals are settled low down
        power = spectrum.power[:, :stop]
        lines = find_lines(power, spectrum.bin_hz, low_hz=low_hz, floor_hz=_FLOOR_HZ)
        found, hum = _standing(lines, machine)
        if _is_own(lines.hz[found.any(axis=0)], machine, range_hz).any():
            return True
        standing, hum_power = found | hum, (lines.excess * hum).max(axis=-1, keepdims=True)
        found &= (lines.excess > _BESIDE_HUM * hum_power) & (not only_own)
        loud = lines.excess > _WHISTLE_SHARE * power.sum(axis=-1, keepdims=True)
        distinct = np.count_nonzero(np.diff(np.flatnonzero(found.any(axis=0))) > 5) + 1
        if (found & ((lines.hz <= top_hz) | loud)).any() or distinct >= _WHISTLES:
            return True
        # A shaft at the mains frequency cannot be told from hum.
        if standing.any() and any(abs(range_hz[0] / hz - 1) < 0.005 for hz in machine.mains_hz):
            return True
    return False


def _is_own(hz: Floats, machine: Machine, range_hz: tuple[float, float]) -> Mask:
    parts = [part.order for part in machine.named_orders(1.0) if part.kind in ("mesh", "vanes")]
    shaft_hz = hz / np.array([1, 2, 3, *parts])[:, None]
    low_hz, high_hz = range_hz[0] * (1 - _SPEED_ERROR), range_hz[1] * (1 + _SPEED_ERROR)
    return np.logical_or.reduce((shaft_hz >= low_hz) & (shaft_hz <= high_hz))


def _standing(lines: Lines, machine: Machine) -> tuple[Mask, Mask]:
    """(rows, cells): the peaks that noise would hardly give, without hum; and those of hum."""
    ratios = lines.power / (_FLOOR_ERROR * lines.floor)
    peaks = ratios > 1.2
    peaks[:, 1:-1] &= lines.power[:, 1:-1] >= np.maximum(lines.power[:, :-2], lines.power[:, 2:])
    rows, cells = np.nonzero(peaks)
    bins = lines.bins[cells]
    peaks[rows, cells] = gammaincc(bins, bins * ratios[rows, cells]) < _CHANCE
    hum, (rows, cells) = np.zeros_like(peaks), np.nonzero(peaks)
    hum[rows, cells] = _is_hum(lines, rows, cells, machine)
    return peaks & ~hum, hum


def _is_hum(lines: Lines, rows: Ints, cells: Ints, machine: Machine) -> Mask:
    """Whether each is at a multiple of the mains frequency, or in the skirts of a line there."""
    hz, mains_hz = lines.hz[cells], np.array(machine.mains_hz)[:, None]
    nearest_hz = mains_hz * np.maximum(np.rint(hz / mains_hz), 1)
    width_hz = (_MAINS_ERROR + LINE_WIDTH / 2) * hz + lines.bin_hz
    apart = np.abs(hz - nearest_hz)
    skirts = lines.at(lines.power, nearest_hz, rows) * (lines.bin_hz / (apart + 1e-9)) ** 2
    return np.logical_or.reduce((apart <= width_hz) | (lines.power[rows, cells] < skirts))


def _is_white(spectrum: Spectrum) -> bool:
    """Whether every floor is flat, between the lowest frequencies and the anti-aliasing filter."""
    for blocks, top in zip(spectrum.blocks, spectrum.filter_blocks, strict=True):
        middle = blocks[top // 16 : max(top * 3 // 4, top // 16 + 1)]
        _, coarse = run_medians(middle, max(1, middle.size // 12))
        if 10 * np.log10(coarse.max() / coarse.min()) > _WHITE_DB:
            return False
        # A machine that hiss drowns still shows as bumps in a floor that is otherwise smooth.
        run = max(1, middle.size // 32)
        kept = np.minimum(middle, 3 * coarse.max())[: middle.size // run * run]
        fine = np.log(kept.reshape(-1, run).mean(axis=-1) + TINY)
        places = np.linspace(-1, 1, fine.size)
        if fine.size > 8:
            bumps = fine - np.polyval(np.polyfit(places, fine, 2), places)
            if bumps.max() > _BUMP / np.sqrt(run * spectrum.block_bins) + 0.02:
                return False
    return True


def _has_narrow_line(spectrum: Spectrum, machine: Machine, shaft_hz: float) -> bool:
    """Over a white floor, which is known exactly, even a single bin can show a drowned machine."""
    first = max(_DRIFT_BINS, int(0.4 * shaft_hz / spectrum.bin_hz))
    for power, floor in zip(spectrum.power, spectrum.floor, strict=True):
        noise = np.repeat(np.maximum(floor, np.median(power) / np.log(2)), spectrum.block_bins)
        bins = first + np.flatnonzero(
            power[first : noise.size] > noise[first:] * np.log(power.size / _FALSE_LINE)
        )
        hz, mains_hz = bins * spectrum.bin_hz, np.array(machine.mains_hz)[:, None]
        apart = np.abs(hz - mains_hz * np.rint(hz / mains_hz)).min(axis=0)
        hum = apart <= _MAINS_ERROR * hz + 2 * spectrum.bin_hz
        if power[bins[~hum]].max(initial=0) > _BESIDE_HUM * power[bins[hum]].max(initial=0):
            return True
    return False


def _is_impulsive(bands: Floats) -> bool:
    """Whether a band's envelope has peaks that steady noise would not reach, in several places."""
    peaks = np.array([part.max(axis=-1, initial=0) for part in np.array_split(bands, 8, axis=-1)])
    return bool(np.count_nonzero(peaks > _PEAK, axis=0).max() >= 3)
