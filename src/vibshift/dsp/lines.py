"""The lines of a spectrum, on a logarithmic frequency axis.

On that axis a share of slip or of speed error is a fixed number of cells, and so is the step to
each harmonic: one sum of shifted copies scores every family at once.
"""

from dataclasses import dataclass
from functools import lru_cache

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
        cells *= inside
        return (values.take(cells, axis=-1) if rows is None else values[rows, cells]) * inside

    def mean_power(self, rows: Ints, low_hz: Floats, high_hz: Floats) -> Floats:
        """The mean power of the bins of these rows between two frequencies."""
        last = self.spectrum.shape[-1]
        low = np.minimum(np.maximum(np.rint(low_hz / self.bin_hz).astype(int), 0), last - 1)
        high = np.minimum(np.maximum(np.rint(high_hz / self.bin_hz).astype(int), low) + 1, last)
        spans = (np.stack([low, high], axis=-1) + (rows * last)[..., None]).reshape(-1, 2)
        falling = np.argsort(-spans[:, 0])  # so that nothing is summed from one span to the next
        sums = np.empty(len(spans))
        sums[falling] = np.add.reduceat(self._rows_in_a_line, spans[falling].ravel())[::2]
        return sums.reshape(low.shape) / (high - low) + TINY

    @cached_property
    def _rows_in_a_line(self) -> Floats:
        """With a place after the last bin, at which a span may end."""
        return np.append(self.spectrum, np.float32(0))


def find_lines(power: Floats, bin_hz: float, *, low_hz: float, floor_hz: float) -> Lines:
    """The lines of (rows, bins) powers, against the median of each stretch of `floor_hz`."""
    centres, bins, edges, first, last = _axis(power.shape[-1], bin_hz, low_hz)
    pieces = np.add.reduceat(power[:, : edges[-1]], edges[:-1], axis=-1)
    sums = np.zeros((len(power), edges.size))  # double, so that a strong line swamps no weak one
    np.cumsum(pieces, axis=-1, dtype=np.float64, out=sums[:, 1:])
    within = (sums.take(last, axis=-1) - sums.take(first, axis=-1)).astype(np.float32)
    middles, medians = run_medians(power, max(_FLOOR_BINS, round(floor_hz / bin_hz)))
    floor = np.array([np.interp(centres, middles, row) for row in medians], np.float32)
    floor *= bins / np.float32(np.log(2))  # the median of noise power is ln 2 of its mean
    return Lines(centres * bin_hz, bin_hz, within, floor, bins, power)


@lru_cache(maxsize=32)
def _axis(count: int, bin_hz: float, low_hz: float) -> tuple[Floats, Floats, Ints, Ints, Ints]:
    """In bins, the cells' centres, their widths and all their edges; then each cell's two edges."""
    cells = max(2, int(np.log(max(count - 1, 1) * bin_hz / low_hz) / CELL))
    centres = low_hz / bin_hz * np.exp(CELL * np.arange(cells))
    half = np.maximum(LINE_WIDTH * centres, _LEAST_BINS) / 2
    first = np.clip(np.ceil(centres - half).astype(int), 0, count - 1)
    last = np.clip(np.ceil(centres + half).astype(int), first + 1, count)
    is_edge = np.zeros(count + 1, bool)
    is_edge[first] = is_edge[last] = True
    edges, bins = np.flatnonzero(is_edge), (last - first).astype(np.float32)
    return centres, bins, edges, np.searchsorted(edges, first), np.searchsorted(edges, last)


def comb(values: Floats, weights: Floats) -> Floats:
    """For a fundamental at each cell, the weighted sum of the values at its harmonics."""
    total = weights[0] * values
    for harmonic, weight in enumerate(weights[1:], 2):
        step = round(np.log(harmonic) / CELL)
        total[..., :-step] += weight * values[..., step:]
    return total
