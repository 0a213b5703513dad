"""How strongly a machine vibrates: overall, and at the orders of its first shaft."""

from dataclasses import dataclass, replace

import numpy as np

from vibshift.analysis.speed import Speed
from vibshift.core.arrays import Floats
from vibshift.core.findings import LEVEL, Doubt
from vibshift.core.machine import Machine
from vibshift.core.signal import Signal
from vibshift.dsp.spectrum import Spectrum
from vibshift.dsp.velocity import TO_VELOCITY, Velocity, beside_a_knock, velocity_of
from vibshift.machines.zones import limits_mm_s, velocity_band_hz, zone_of

ORDERS = np.arange(1, 21) / 2
"""At which a rotor's faults show."""

_FEWEST_TURNS = 6.0  # in fewer, a half order cannot be told from its neighbours
_CONFIRMED_ERROR, _STATED_ERROR = 0.012, 0.04  # of the speed
_WIDEST_ORDERS = 0.17  # to each side of an order, which leaves a third of the axis as floor
_SLOWER = 0.1  # of the velocity: a fraction of a period shows far less than its size
_MAINS_ERROR = 0.003
_LOWEST_TOP_HZ, _LOWEST_TOP_ORDER = 200.0, 4.0  # a band that ends lower misses rotor faults
_NO_UNIT = Doubt("the level is not judged, because the unit is not known", LEVEL, "unit")


@dataclass(frozen=True, eq=False)
class OrderVelocities:
    """Velocity in mm/s rms, with a row for each vibration channel."""

    by_order: Floats
    """(channels, `ORDERS`): the lines there, less the noise under them."""
    overall: Floats
    """(channels,): all of the band."""
    directions: tuple[str | None, ...]
    calibrated: bool = True
    """If not, the samples were taken for an acceleration in g, and only ratios mean anything."""


@dataclass(frozen=True)
class Levels:
    """The overall levels of one signal. Each is None where the unit does not allow it."""

    rms: tuple[float, ...]
    """By vibration channel, in its unit."""
    velocity_mm_s: float | None = None
    """Of the channel in which it is highest."""
    zone: str | None = None
    """`A` to `D`, where the machine's class is known."""
    peak_g: float | None = None
    band_hz: tuple[float, float] | None = None
    """Of the velocity."""
    row: int = 0
    """The row of the signal that has that velocity."""
    largest_line: tuple[float, float] | None = None
    """The hertz and mm/s of the largest line in it."""
    with_knock_mm_s: float | None = None
    """The velocity with a single knock that was left out, where that would be over the limit."""
    obstacle: Doubt | None = None
    """Why there is no velocity."""
    orders: OrderVelocities | None = None
    """None without a speed, or in too few turns."""


def measure_levels(signal: Signal, spectrum: Spectrum, speed: Speed | None) -> Levels:
    rows, machine = signal.vibration_rows, signal.machine
    units = [signal.unit(row) or "" for row in rows]
    channels = [signal.samples[row] for row in rows]
    peaks = [max(x.max(), -x.min()) for x, unit in zip(channels, units, strict=True) if unit == "g"]
    band_hz = velocity_band_hz(min(speed.rpm, machine.rpm or speed.rpm) if speed else None)
    velocities = [
        velocity_of(spectrum, place, unit if unit in TO_VELOCITY else "g", band_hz)
        for place, unit in enumerate(units)
    ]
    levels = Levels(
        tuple(float(np.linalg.norm(x) / np.sqrt(x.size)) for x in channels),
        peak_g=float(max(peaks)) if peaks else None,
        orders=_order_velocities(signal, velocities, speed) if speed else None,
    )
    limit, band_held_hz = limits_mm_s(machine)[0], velocities[0].band_hz
    whole = {place: velocities[place].rms for place, u in enumerate(units) if u in TO_VELOCITY}
    if not whole:
        return replace(levels, obstacle=_NO_UNIT)
    lasting = dict(whole)
    for place in (place for place, mm_s in whole.items() if mm_s > limit):
        rest = beside_a_knock(spectrum, place, units[place], band_held_hz)
        lasting[place] = min(rest or whole[place], whole[place])
    place = max(lasting, key=lasting.__getitem__)
    mm_s, knocked = lasting[place], max(whole.values())
    obstacle = _missed([velocities[place] for place in whole], band_hz, speed)
    if obstacle and knocked <= limit:  # a part of the band that is over the limit is proof enough
        return replace(levels, obstacle=obstacle)
    return replace(
        levels,
        velocity_mm_s=mm_s,
        zone=zone_of(mm_s, machine),
        band_hz=band_held_hz,
        row=rows[place],
        largest_line=velocities[place].largest_line() if 0 < mm_s == whole[place] else None,
        with_knock_mm_s=knocked if knocked > mm_s else None,
    )


def _order_velocities(
    signal: Signal, velocities: list[Velocity], speed: Speed
) -> OrderVelocities | None:
    """Beside channels whose unit is known, the others count as still."""
    if signal.duration_s * speed.shaft_hz < _FEWEST_TURNS:
        return None
    known = np.array([signal.unit(row) in TO_VELOCITY for row in signal.vibration_rows])
    kept = known | ~known.any()
    lines = [_at_orders(one, speed, signal.machine, 1 / signal.duration_s) for one in velocities]
    return OrderVelocities(
        np.array(lines) * kept[:, None],
        np.array([one.rms for one in velocities]) * kept,
        tuple(map(signal.direction, signal.vibration_rows)),
        calibrated=bool(known.any()),
    )


def _missed(
    velocities: list[Velocity], wanted_hz: tuple[float, float], speed: Speed | None
) -> Doubt | None:
    """Why a narrowed band would give far too low a velocity."""
    shaft_hz, held_hz = speed.shaft_hz if speed else 0.0, velocities[0].band_hz
    slower = max(one.slower_rms for one in velocities) > _SLOWER * max(v.rms for v in velocities)
    if slower and held_hz[0] > max(wanted_hz[0], shaft_hz):
        needs = f"three periods of {max(wanted_hz[0], shaft_hz):.3g} Hz"
        return Doubt(f"the level is not judged, because that takes {needs}", LEVEL)
    if held_hz[1] < min(wanted_hz[1], _LOWEST_TOP_ORDER * shaft_hz or _LOWEST_TOP_HZ):
        return Doubt(f"the level is not judged: the signal ends at {held_hz[1]:.3g} Hz", LEVEL)
    return None


def _at_orders(velocity: Velocity, speed: Speed, machine: Machine, bin_hz: float) -> Floats:
    """The lines at `ORDERS`, over the quieter of the two gaps beside each."""
    error = _CONFIRMED_ERROR + _wander(speed) if speed.confirmed else _STATED_ERROR
    reach = np.minimum(error * ORDERS + 0.6 * bin_hz / speed.shaft_hz, _WIDEST_ORDERS)
    edges = np.concatenate([[0.3], np.column_stack([ORDERS - reach, ORDERS + reach]).flat, [10.3]])
    squares, widths = velocity.between(edges * speed.shaft_hz), np.diff(edges)
    gaps = squares[::2] / widths[::2]
    lines = squares[1::2] - np.minimum(gaps[:-1], gaps[1:]) * widths[1::2]
    for pull_hz in 2 * np.array(machine.mains_hz):  # a motor's magnetic pull lies close to an order
        place = np.abs(ORDERS * speed.shaft_hz - pull_hz).argmin()
        apart_hz = abs(ORDERS[place] * speed.shaft_hz - pull_hz)
        if apart_hz < reach[place] * speed.shaft_hz:
            if machine.rpm and apart_hz < _MAINS_ERROR / 3 * pull_hz:  # it may have set the speed
                apart_hz = abs(ORDERS[place] * machine.rpm / 60 - pull_hz)
            near_hz = min(apart_hz / 2, _MAINS_ERROR * pull_hz + bin_hz / 4)
            lines[place] -= velocity.between(np.array([pull_hz - near_hz, pull_hz + near_hz]))[0]
    return np.sqrt(lines.clip(0))


def _wander(speed: Speed) -> float:
    """How far the speed strays from its mean, as a share of it."""
    if speed.turns is None or speed.turns[0].size < 3:
        return 0.0
    times, turns = speed.turns
    return float(2 * np.std(np.diff(turns) / np.diff(times)) / speed.shaft_hz)
