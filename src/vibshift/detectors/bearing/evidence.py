"""The families of one signal with their odds, and the facts of each that an analyst can check."""

from dataclasses import dataclass

import numpy as np

from vibshift.analysis.analysis import Analysis
from vibshift.analysis.envelopes import Envelopes
from vibshift.analysis.speed import Speed
from vibshift.core.arrays import Floats
from vibshift.core.caching import cached_property
from vibshift.core.findings import BEARING_FAULTS
from vibshift.core.machine import Bearing
from vibshift.detectors.bearing.families import HARMONICS, STRAY, Families, find_families
from vibshift.detectors.bearing.features import (
    FAINT,
    NOISE_VARIANCE,
    depths_at,
    family_features,
    sidebands_hz,
)
from vibshift.detectors.bearing.scorer import Scores, score
from vibshift.dsp.lines import LINE_WIDTH

_ABSENT = -30.0  # the log odds of a fault whose order is not known
_OVER_DAMAGE = 0.8  # a fault implies damage, so its score may pass that one only by its own error
_CLEAR_HEIGHT = 1.5  # in `Lines.heights`: about five standard deviations over the floor


@dataclass(frozen=True)
class Family:
    """Harmonics of one frequency, in the envelope of the band that shows them best."""

    fault: str | None
    bearing: Bearing
    hz: float
    order: float
    """Of the bearing's own shaft."""
    rpm: float
    """Of the first shaft: the speed at which it best fits its fault."""
    row: int
    channel: int
    """The signal's row."""
    band_hz: tuple[float, float]
    harmonics: int
    """How many of six stand clear of the floor."""
    over_floor_db: float
    depth: float
    """The mean modulation depth of the first three."""
    sideband_hz: float
    """The spacing of the sidebands that its fault would have; 0 for none."""
    sideband_depth: float
    severity_db: float
    """Its depth over that of any machine's lines. Its height over the floor would not do, since
    a grave fault's slip raises the floor with it."""


@dataclass(frozen=True, eq=False)
class Evidence:
    analysis: Analysis
    envelopes: Envelopes
    speed: Speed
    families: Families
    odds: Scores

    @cached_property
    def log_odds(self) -> Floats:
        """Of each bearing fault, in any of its families; and then of any damage."""
        own = self.families.kinds == np.arange(STRAY)[:, None]
        faults = np.logaddexp.reduce(np.where(own, self.odds.families, _ABSENT), axis=-1)
        faults = np.minimum(faults, self.odds.damage + _OVER_DAMAGE)
        return np.append(faults, self.odds.damage).astype(np.float64)

    def best(self, fault: str | None) -> Family:
        """A fault's likeliest family; or, for None or an unknown order, the strongest of all."""
        return self._family(self._place(fault))

    def share_a_line(self, fault: str, other: str) -> bool:
        """Whether the likeliest families of two faults are one."""
        hz, other_hz = self.families.hz[[self._place(fault), self._place(other)]]
        return bool(abs(hz - other_hz) <= max(LINE_WIDTH * hz, self.envelopes.bin_hz / 2))

    def _place(self, fault: str | None) -> int:
        own = self.families.kinds == (BEARING_FAULTS.index(fault) if fault else STRAY)
        places = np.flatnonzero(own if own.any() else self.families.kinds == STRAY)
        ranks = self.odds.families if fault else self.families.merits
        return int(places[ranks[places].argmax()])

    def _family(self, place: int) -> Family:
        families, envelopes, lines = self.families, self.envelopes, self.envelopes.lines
        fault = (*BEARING_FAULTS, None)[families.kinds[place]]
        bearing, row = families.bearings[families.owners[place]], int(families.rows[place])
        hz, channel = families.hz[[place]], envelopes.channels[row]
        multiples, rows = np.outer(hz, HARMONICS), np.array([row])
        depth, whole = depths_at(lines, np.array([row, envelopes.whole_rows[channel]]), multiples)[
            :, :3
        ].mean(axis=-1)
        power, floor = (
            lines.at(values[row], multiples[0, :3]) for values in (lines.power, lines.floor)
        )
        spacing = {"inner": families.turning_hz, "ball": families.cage_hz}.get(fault or "")
        sides = (
            0.0
            if spacing is None
            else depths_at(lines, rows, sidebands_hz(hz, spacing[[place]])).mean()
        )
        shaft_hz = float(families.speeds_hz[place])
        shaft_order = self.analysis.signal.machine.shaft_orders[bearing.shaft - 1]
        strength = (depth + whole) / 2
        if fault == "ball":  # its impacts come and go, so its lines hold little of them
            surplus = float(np.square(envelopes.bands).mean(axis=-1).max()) - NOISE_VARIANCE
            strength = max(strength, np.sqrt(max(surplus, 0)) / 3)
        low_hz, high_hz = envelopes.edges_hz[row].tolist()
        return Family(
            fault,
            bearing,
            float(hz[0]),
            float(hz[0] / shaft_hz / shaft_order),
            60 * shaft_hz,
            row,
            self.analysis.signal.vibration_rows[channel],
            (low_hz, high_hz),
            int(np.count_nonzero(lines.at(lines.heights[row], multiples) > _CLEAR_HEIGHT)),
            float(10 * np.log10(max((power / (floor + 1e-30)).max(), 1))),
            float(depth),
            0.0 if spacing is None else float(spacing[place]),
            float(sides),
            float(20 * np.log10(1 + strength / FAINT)),
        )


def gather_evidence(analysis: Analysis) -> Evidence:
    """For an analysis in which nothing stands in the way: see `limits.obstacles`."""
    envelopes, speed, machine = analysis.envelopes, analysis.speed, analysis.signal.machine
    assert envelopes and speed
    families = find_families(envelopes, machine, speed)
    odds = score(family_features(envelopes, families, machine))
    return Evidence(analysis, envelopes, speed, families, odds)
