"""Following a speed that varies, from the phase of a line, where there is no tachometer."""

import numpy as np
from scipy import fft

from vibshift.core.arrays import Floats
from vibshift.dsp.floor import running_median
from vibshift.dsp.spectrum import Phasors

REACH = 0.08
"""How far a line is followed to each side, as a share of its frequency."""
_LEAST_CYCLES = 40
_SMOOTHED_CYCLES = 16
_STEADY = 0.002  # a speed whose standard deviation is a smaller share smears no line
_STEADY_HEIGHT = 100.0
_CLEAR = 2.0  # times the floor, over the whole reach: a fainter line's phase is lost in noise
_SHARPER = 0.5  # the least gain in `_sharpness` that shows that a speed was really followed


def steady_times(spectra: Phasors, size: int, low: int, high: int) -> Floats | None:
    """For each of `size` steps through a signal, the step that a steady shaft would be at.

    `spectra` are (rows, bins) of signals in which lines follow the shaft. The clearest lines
    between the bins `low` and `high` are tried as tachometers. One counts only if it sharpens the
    other lines, since any noise can be made into a line by following it. None if none does.
    """
    power = np.square(np.abs(spectra))
    run = max(32, high // 8)
    floors = np.array([running_median(row, run) for row in power]) / np.float32(np.log(2))
    whitened = spectra / np.sqrt(floors)
    heights = power / floors
    best_gain, best, signals = _SHARPER, None, None
    for row, centre in _guides(heights, max(low, _LEAST_CYCLES), high):
        steps = _followed(whitened[row], centre, size)
        if steps is None:
            continue
        signals = fft.irfft(whitened, size) if signals is None else signals
        after = np.square(np.abs(fft.rfft(at_steps(signals, steps))[:, : power.shape[-1]]))
        others = np.abs(np.arange(power.shape[-1]) / centre - 1) > 1.5 * REACH
        gain = float((_sharpness(after[:, others]) - _sharpness(heights[:, others])).sum())
        if gain > best_gain:
            best_gain, best = gain, steps
    return best


def is_steady(spectrum: Phasors, low: int, high: int) -> bool:
    """Whether the highest line between two bins stands clear, and keeps its frequency."""
    if low < _LEAST_CYCLES or 2 * high > spectrum.size:
        return False
    power = np.square(np.abs(spectrum[low : high + 1]))
    clear = power.max() > _STEADY_HEIGHT * np.median(power)
    return bool(clear and _followed(spectrum, low + int(power.argmax()), 2) is None)


def at_steps(signals: Floats, steps: Floats) -> Floats:
    """Resample (rows, time) so that `steps`, which rise from 0 to its length, become even."""
    places = np.interp(np.arange(steps.size), steps, np.arange(steps.size))
    before = np.minimum(places.astype(int), steps.size - 2)
    share = (places - before).astype(np.float32)
    return signals.take(before, axis=-1) * (1 - share) + signals.take(before + 1, axis=-1) * share


def _guides(heights: Floats, low: int, high: int) -> list[tuple[int, int]]:
    """The row and the bin of the two clearest lines of each row, however smeared they are."""
    high = min(high, int(heights.shape[-1] / (1 + REACH)) - 2)
    if high <= low:
        return []
    centres = np.geomspace(low, high, int(np.log(high / low) / 0.01) + 1)
    first, last = (np.rint(centres * (1 + side * REACH / 2)).astype(int) for side in (-1, 1))
    guides = []
    for row, own in enumerate(heights):
        sums = np.cumsum(own[: last[-1] + 1], dtype=np.float64)
        clearness = (sums[last] - sums[first]) / (last - first) - 3 / np.sqrt(last - first)
        for _ in range(2):
            best = int(clearness.argmax())
            if clearness[best] > _CLEAR:
                bins = np.arange(first[best] + 1, last[best] + 1)
                guides.append((row, round(np.average(bins, weights=own[bins]))))
            clearness[np.abs(centres / centres[best] - 1) < 2 * REACH] = 0
    return guides


def _followed(spectrum: Phasors, centre: int, size: int) -> Floats | None:
    """The steps that the phase of the line at this bin gives; None if it is steady."""
    reach = min(int(REACH * centre) + 1, spectrum.size - centre - 1)
    count = fft.next_fast_len(8 * reach)
    shifted = np.zeros(count, np.complex64)
    shifted[np.arange(-reach, reach + 1)] = spectrum[centre - reach : centre + reach + 1]
    line = fft.ifft(shifted)
    window = np.hanning(2 * max(2, round(_SMOOTHED_CYCLES * count / centre)) + 1)
    # The mean turn between samples survives moments at which the line fades; its phase does not.
    turn = np.angle(np.convolve(line[1:] * line[:-1].conj(), window, "same"))
    if np.sqrt(np.cov(turn, aweights=np.abs(line[1:]) ** 2)) < _STEADY * 2 * np.pi * centre / count:
        return None
    phase = np.concatenate([[0], np.cumsum(turn)])
    phase += np.unwrap(np.angle(np.convolve(line * np.exp(-1j * phase), window, "same")))
    cycles = centre * np.arange(count) / count + (phase - phase[0]) / (2 * np.pi)
    cycles = np.append(cycles, 2 * cycles[-1] - cycles[-2])
    return (
        np.interp(np.arange(size) * count / size, np.arange(count + 1), cycles) * size / cycles[-1]
    )


def _sharpness(heights: Floats) -> Floats:
    """By row, a logarithm that grows as the same power gathers in fewer bins."""
    pairs = np.maximum(heights[:, 1:] + heights[:, :-1] - 8, 0)
    return np.log(np.einsum("rb,rb->r", pairs, np.sqrt(pairs)) + 100 + heights.shape[-1] / 20)
