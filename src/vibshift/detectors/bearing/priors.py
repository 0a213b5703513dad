"""How likely each fault is to repeat at each frequency, given the bearing and the speed."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import fft

from vibshift.analysis.speed import Speed
from vibshift.core.arrays import Floats
from vibshift.core.caching import cached_property
from vibshift.core.findings import BEARING_FAULTS
from vibshift.core.machine import Bearing, FaultOrders
from vibshift.dsp.lines import CELL, Lines
from vibshift.dsp.spectrum import Phasors

_LOWEST_ORDER, _CELLS = 0.05, 4096
_SPREADS = {
    # Slip, and a geometry that is not quite as described: standard deviations and their shares.
    "inner": ((0.008, 0.8), (0.022, 0.2)),
    "outer": ((0.009, 0.8), (0.025, 0.2)),
    "ball": ((0.012, 0.65), (0.045, 0.35)),
    "cage": ((0.012, 0.8), (0.03, 0.2)),
}
_LEAST = 1e-6
_SAME_TURNING = 0.15


def fault_orders(orders: FaultOrders) -> dict[str, float]:
    """The order at which each fault repeats. A ball's defect strikes twice in each spin."""
    known = (orders.bpfi, orders.bpfo, orders.bsf and 2 * orders.bsf, orders.ftf)
    return {fault: order for fault, order in zip(BEARING_FAULTS, known, strict=True) if order}


def turning_order(orders: FaultOrders) -> float:
    """How often one ring turns in the other. It is 1 unless the orders are a planet bearing's."""
    if not (orders.bpfo and orders.bpfi and orders.ftf):
        return 1.0
    passes = orders.bpfo + orders.bpfi
    turning = orders.ftf * passes / np.array([orders.bpfo, orders.bpfi])  # either ring may turn
    return 1.0 if np.abs(turning - 1).min() < _SAME_TURNING else float(turning[0])


@dataclass(frozen=True, eq=False)
class Prior:
    """Of one bearing. A fault whose order is not known has a row of zeros."""

    bearing: Bearing
    shaft_order: float
    speeds_hz: Floats
    speed_chances: Floats

    @classmethod
    def of(cls, bearing: Bearing, shaft_order: float, speed: Speed) -> "Prior":
        chances = speed.chances or (np.array([speed.shaft_hz]), np.ones(1))
        return cls(bearing, shaft_order, *chances)

    @cached_property
    def by_order(self) -> Floats:
        """(faults, orders): probabilities on a logarithmic axis of the first shaft's orders."""
        return _by_order(self.bearing, self.shaft_order)

    def log_chances(self, lines: Lines) -> Floats:
        """(faults, cells): over all speeds, the logarithm of the probability of each cell."""
        size = fft.next_fast_len(_CELLS + self.speeds_hz.size, real=True)
        by_order = _transformed(self.bearing, self.shaft_order, size)
        spread = fft.irfft(by_order * fft.rfft(self.speed_chances, size), size)
        cells = np.arange(lines.hz.size) - lines.cell(_LOWEST_ORDER * self.speeds_hz[0])
        return np.log(np.maximum(spread.take(cells, axis=-1, mode="clip"), 0) + _LEAST)

    def speed_for(self, fault: int, hz: float) -> tuple[float, float]:
        """The likeliest speed were this the fault's frequency, and the probability within 1%."""
        first = round(np.log(hz / self.speeds_hz[0] / _LOWEST_ORDER) / CELL)
        chances = self.by_order[fault].take(first - np.arange(self.speeds_hz.size), mode="clip")
        best = int(((chances + _LEAST) * self.speed_chances).argmax())
        return float(self.speeds_hz[best]), float(
            self.speed_chances[max(best - 5, 0) : best + 6].sum()
        )


@lru_cache(maxsize=64)
def _transformed(bearing: Bearing, shaft_order: float, size: int) -> Phasors:
    return fft.rfft(_by_order(bearing, shaft_order), size)


@lru_cache(maxsize=256)
def _by_order(bearing: Bearing, shaft_order: float) -> Floats:
    table = np.zeros((len(BEARING_FAULTS), _CELLS))
    for make, share in zip(bearing.makes, bearing.shares, strict=True):
        for fault, order in fault_orders(make).items():
            cell = round(np.log(order * shaft_order / _LOWEST_ORDER) / CELL)
            table[BEARING_FAULTS.index(fault), np.clip(cell, 0, _CELLS - 1)] += share
    offsets = CELL * np.arange(-100, 101)
    for row, fault in zip(table, BEARING_FAULTS, strict=True):
        bells = [
            (np.exp(-((offsets / spread) ** 2) / 2), share) for spread, share in _SPREADS[fault]
        ]
        row[:] = np.convolve(
            row, np.sum([share * bell / bell.sum() for bell, share in bells], 0), "same"
        )
    table[:, [0, -1]] = 0
    return table
