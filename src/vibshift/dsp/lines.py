"""The lines of a spectrum, on a logarithmic frequency axis.

On that axis a share of slip or of speed error is a fixed number of cells, and so is the step to
each harmonic: one sum of shifted copies scores every family at once.
"""

from dataclasses import dataclass, field

import numpy as np

from vibshift.core.arrays import Floats, Ints
from vibshift.core.caching import cached_property
from vibshift.dsp.floor import TINY, run_medians

CELL = 0.002
"""The step of the axis, as a share of the frequency."""
LINE_WIDTH = 0.006
"""The share of its frequency over which slip and speed wander spread a line."""
_LEAST_BINS = 2  # a line between two bins is in both
_FLOOR_BINS = 32


@dataclass(frozen=True, eq=False)
class Lines:
    """The power that a line would have at each cell, for each row of a spectrum."""

    hz: Floats
    """(cells,)"""
    bin_hz: float
    power: Floats
    """(rows, cells): all that lies within a line's width."""
    floor: Floats
    """(rows, cells): the part of `power` that noise would give."""
    bins: Floats
    """(cells,): the bins in a line's width."""
    spectrum: Floats
    """(rows, bins)"""
    _sums: dict[int, Floats] = field(default_factory=dict, repr=False)
    """The running sums of those rows of the spectrum that were asked for."""

    def cell(self, hz: Floats | float) -> Ints:
        """The nearest cells, which may lie off the axis."""
        return np.rint(np.log(np.maximum(hz, TINY) / self.hz[0]) / CELL).astype(int)

    @cached_property
    def excess(self) -> Floats:
        """The power over the floor that remains after two standard deviations of the noise."""
        return np.maximum(self.power - self.floor * (1 + 2 / np.sqrt(self.bins)), 0)

    @cached_property
    def heights(self) -> Floats:
        """`excess` in standard deviations of the noise, on a logarithmic scale from 0."""
        return np.log1p(self.excess / self.floor * np.sqrt(self.bins))

    def at(self, values: Floats, hz: Floats, rows: Ints | None = None) -> Floats:
        """Of (cells,) or of these rows of (rows, cells), the values at `hz`; 0 off the axis."""
        cells = self.cell(hz)
        inside = (cells >= 0) & (cells < self.hz.size)
        return (
            values[..., cells * inside] if rows is None else values[rows, cells * inside]
        ) * inside

    def mean_power(self, rows: Ints, low_hz: Floats, high_hz: Floats) -> Floats:
        """The mean power of the bins of these rows between two frequencies."""
        last, used = self.spectrum.shape[-1], sorted(set(rows.ravel().tolist()))
        low = np.minimum(np.maximum(np.rint(low_hz / self.bin_hz).astype(int), 0), last - 1)
        high = np.minimum(np.maximum(np.rint(high_hz / self.bin_hz).astype(int), low) + 1, last)
        for row in set(used) - set(self._sums):
            self._sums[row] = _running_sums(self.spectrum[row])
        sums, places = np.array([self._sums[row] for row in used]), np.searchsorted(used, rows)
        return (sums[places, high] - sums[places, low]) / (high - low) + TINY


def find_lines(power: Floats, bin_hz: float, *, low_hz: float, floor_hz: float) -> Lines:
    """The lines of (rows, bins) powers, against the median of each stretch of `floor_hz`."""
    count = power.shape[-1]
    cells = max(2, int(np.log(max(count - 1, 1) * bin_hz / low_hz) / CELL))
    centres = low_hz / bin_hz * np.exp(CELL * np.arange(cells))
    half = np.maximum(LINE_WIDTH * centres, _LEAST_BINS) / 2
    first = np.clip(np.ceil(centres - half).astype(int), 0, count - 1)
    last = np.clip(np.ceil(centres + half).astype(int), first + 1, count)
    is_edge = np.zeros(count + 1, bool)
    is_edge[first] = is_edge[last] = True
    edges = np.flatnonzero(is_edge)
    sums = _running_sums(np.add.reduceat(power[:, : edges[-1]], edges[:-1], axis=-1))
    after, before = (sums.take(np.searchsorted(edges, one), axis=-1) for one in (last, first))
    within = (after - before).astype(np.float32)
    bins = (last - first).astype(np.float32)
    middles, medians = run_medians(power, max(_FLOOR_BINS, round(floor_hz / bin_hz)))
    floor = np.array([np.interp(centres, middles, row) for row in medians], np.float32)
    floor *= bins / np.float32(np.log(2))  # the median of noise power is ln 2 of its mean
    return Lines(centres * bin_hz, bin_hz, within, floor, bins, power)


def _running_sums(values: Floats) -> Floats:
    """From 0, along the last axis. They are double, so that a strong line swamps no weak one."""
    sums = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    np.cumsum(values, axis=-1, dtype=np.float64, out=sums[..., 1:])
    return sums


def comb(values: Floats, weights: Floats) -> Floats:
    """For a fundamental at each cell, the weighted sum of the values at its harmonics."""
    total = weights[0] * values
    for harmonic, weight in enumerate(weights[1:], 2):
        step = round(np.log(harmonic) / CELL)
        total[..., :-step] += weight * values[..., step:]
    return total
