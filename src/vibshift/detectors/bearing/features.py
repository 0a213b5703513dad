"""What the scorer is told of each family. Nothing here depends on the unit or the level."""

import numpy as np
from scipy import fft

from vibshift.analysis.envelopes import Envelopes
from vibshift.core.arrays import Floats, Ints
from vibshift.core.machine import Machine
from vibshift.detectors.bearing.families import HARMONICS, STRAY, Families
from vibshift.dsp.lines import Lines

FAINT = 0.02
"""Modulation depths under this are all alike: every machine has such lines."""
NOISE_VARIANCE = 4 / np.pi - 1  # of the envelope of Gaussian noise, over its squared mean
_HUM = np.array([1, 2, 6])  # multiples of the mains: hum, the magnetic pull, a rectifier


def family_features(envelopes: Envelopes, families: Families, machine: Machine) -> Floats:
    """(families, features)"""
    parts = (
        _harmonics(envelopes, families),
        _sidebands(envelopes.lines, families),
        _relatives(envelopes.lines, families),
        _locking(envelopes.lines, families, machine),
        _bursts(envelopes, families),
        _setting(envelopes, families, machine),
    )
    columns = [one for part in parts for one in part]
    ends = np.cumsum([one.shape[1] if one.ndim == 2 else 1 for one in columns]).tolist()
    features = np.empty((ends[-1], families.hz.size), np.float32)
    for one, start, end in zip(columns, [0, *ends], ends, strict=False):
        features[start:end] = one.T
    return features.T


def depths_at(lines: Lines, rows: Ints, hz: Floats) -> Floats:
    """The modulation depth at (families, ...) frequencies, each family in its own row."""
    return np.sqrt(lines.at(lines.excess, hz, rows.reshape(-1, *[1] * (hz.ndim - 1))))


def sidebands_hz(hz: Floats, spacing_hz: Floats) -> Floats:
    """(families, 3, 2): to each side of the first three harmonics."""
    return np.outer(hz, HARMONICS[:3])[..., None] + np.outer(spacing_hz, [-1, 1])[:, None]


def _scaled(depths: Floats) -> Floats:
    return np.log1p(depths / FAINT)


def _harmonics(envelopes: Envelopes, families: Families) -> list[Floats]:
    """The family's own lines: in its best band, in the whole channel, and in the raw spectrum."""
    lines, direct, rows = envelopes.lines, envelopes.direct_lines, families.rows
    hz = np.outer(families.hz, HARMONICS)
    channels = envelopes.channels[rows]
    whole = envelopes.whole_rows[channels]
    by_band = lines.at(lines.heights, hz[:, :2])[: len(envelopes.bands)].mean(axis=-1)
    own = envelopes.channels[: len(by_band), None] == channels
    rotor = direct.at(direct.power, families.turning_hz, channels)
    raw = direct.at(direct.heights, hz, channels[:, None])
    return [
        _scaled(depths_at(lines, rows, hz)),
        lines.at(lines.heights, hz, rows[:, None]),
        _scaled(depths_at(lines, whole, hz[:, :4])),
        lines.at(lines.heights, hz[:, :3], whole[:, None]),
        (by_band * own).sum(axis=0) / own.sum(axis=0),
        _scaled(np.sqrt(lines.at(lines.floor, families.hz, rows))),
        (hz < lines.hz[-1]).mean(axis=-1),
        raw[:, :2].mean(axis=-1),
        raw[:, 2:].mean(axis=-1),
        direct.at(direct.heights, families.turning_hz, channels),
        np.log(rotor / (direct.spectrum.sum(axis=-1)[channels] + 1e-30) + 1e-4),
        np.log1p(families.merits),
        np.log1p(families.merits.max()),
    ]


def _sidebands(lines: Lines, families: Families) -> list[Floats]:
    """A defect that circles the bearing is modulated by its ring's turning, or by the cage's."""
    rows, turning, cage = families.rows, families.turning_hz, families.cage_hz
    found = []
    for spacing in (turning, 2 * turning, cage, turning - cage):
        depths = depths_at(lines, rows, sidebands_hz(families.hz, spacing))
        found += [
            _scaled(depths[:, 0].min(axis=-1)),
            _scaled(depths.mean(axis=(1, 2))),
            _scaled(depths_at(lines, rows, spacing)),
        ]
    found.append(_scaled(depths_at(lines, rows, np.outer(turning, range(2, 9))).mean(axis=-1)))
    return found


def _relatives(lines: Lines, families: Families) -> list[Floats]:
    """How the families of which this one could be a harmonic or a sideband compare with it."""
    hz, turning = families.hz[:, None], families.turning_hz[:, None]
    sides = np.array([-1, 1])
    groups = [
        hz,
        hz / 2,
        hz / [3, 4, 5],
        hz * [2, 1.5, 2 / 3],
        hz + turning * sides,
        hz + turning * [-3, -2, 2, 3],
        (hz + turning * [-2, -1, 1, 2]) / 2,
        hz + families.cage_hz[:, None] * sides,
    ]
    sums = depths_at(lines, families.rows, np.hstack(groups)[..., None] * HARMONICS[:4]).mean(
        axis=-1
    )
    starts = np.cumsum([0, *(group.shape[1] for group in groups[:-1])])
    best = np.log(np.maximum.reduceat(sums, starts, axis=1) + FAINT / 2)
    between = depths_at(lines, families.rows, hz * [0.5, 1.5, 1 / 3, 2 / 3])
    return [
        best[:, 1:] - best[:, :1],
        best[:, 0] - best[:, 0].max(),
        _scaled(between[:, :2]),
        _scaled(between[:, 2:].min(axis=-1)),
    ]


def _locking(lines: Lines, families: Families, machine: Machine) -> list[Floats]:
    """How near it is to what repeats in a sound machine. A bearing keeps step with none of it."""
    hz, order = families.hz, families.hz / families.speeds_hz

    def distance(rates: Floats) -> Floats:
        return np.log(np.abs(rates / hz[:, None] - 1).min(axis=-1, initial=0.1) + 2e-4)

    shafts = np.outer(families.speeds_hz, machine.shaft_orders)
    multiples = np.maximum(np.rint(hz[:, None] / shafts), 1) * shafts
    parts = np.outer(
        [*(stage.mesh_order for stage in machine.stages), machine.vanes or 0], (1, 2, 3)
    )
    # An induction motor's field turns a little faster than its shaft, and pulls twice a pole pair.
    ahead = order / np.maximum(2 * np.rint(order / 2.04), 2) - 1
    return [
        distance(multiples[:, :1]),
        distance(multiples),
        distance(np.outer(families.speeds_hz, parts)),
        distance(np.outer(machine.mains_hz, _HUM).reshape(1, -1)),
        np.exp(-(((ahead - 0.02) / 0.02) ** 2)),
        np.log(lines.bin_hz / hz),
        families.speed_chances,
    ]


def _bursts(envelopes: Envelopes, families: Families) -> list[Floats]:
    """Impacts that keep no steady rate make humps and not lines, as a ball's often do."""
    lines, bands = envelopes.lines, envelopes.bands
    squares = np.square(bands)
    variances = squares.mean(axis=-1) + 1e-9
    kurtoses = np.einsum("bt,bt->b", squares, squares) / bands.shape[-1] / variances**2
    roughest = int(variances.argmax())
    rows = np.full(families.hz.size, roughest)
    found = []
    for row, hz, width in (
        (families.rows, families.hz, 0.025),
        (families.rows, 2 * families.hz, 0.025),
        (rows, families.expected_hz, 0.08),
        (rows, families.cage_hz, 0.1),
    ):
        edges = hz[:, None] * (1 + width * np.array([-4, -1.5, -1, 1, 1.5, 4]))
        below, within, above = lines.mean_power(row[:, None], edges[:, ::2], edges[:, 1::2]).T
        found.append(np.log(within / np.sqrt(below * above)))
    power = envelopes.depths[roughest]
    edges = np.outer(families.turning_hz, [0.05, 0.3, 1.5, 6, 20])
    slope = np.log(lines.mean_power(rows[:, None], edges[:, :-1], edges[:, 1:]))
    echo = fft.irfft(power, fft.next_fast_len(4 * power.size, real=True))
    lags = np.column_stack(
        [
            np.outer(1 / families.expected_hz, [0.5, 1, 1.5, 2, 2.5]),
            np.outer(1 / families.cage_hz, [0.8, 1, 1.2]),
        ]
    )
    echoes = np.interp(lags * lines.bin_hz * echo.size, np.arange(echo.size), echo) / (
        echo[0] + 1e-30
    )
    floors = lines.floor[roughest] / lines.bins
    noise = np.trapezoid(floors, lines.hz) / lines.bin_hz
    return [
        *found,
        slope[:, :-1] - slope[:, 1:],
        10 * (echoes[:, [1, 3, 6]] - (echoes[:, [0, 2, 5]] + echoes[:, [2, 4, 7]]) / 2),
        np.log(noise / (power.sum() + 1e-30) + 1e-3),
        np.log(np.array([variances.max(), np.median(variances)]) / NOISE_VARIANCE)[None].repeat(
            rows.size, 0
        ),
        np.log(np.array([kurtoses.max(), np.median(kurtoses)]) + 1)[None].repeat(rows.size, 0),
        np.log(envelopes.mix[families.rows] @ variances / NOISE_VARIANCE),
        np.log(envelopes.mix[families.rows] @ kurtoses + 1),
    ]


def _setting(envelopes: Envelopes, families: Families, machine: Machine) -> list[Floats]:
    """Which fault it would be, how well its order fits, and the band that shows it."""
    kinds, rows = families.kinds, families.rows
    own = families.priors[np.arange(kinds.size), np.minimum(kinds, STRAY - 1)]
    counts = np.count_nonzero(envelopes.mix[rows], axis=-1)
    shares = envelopes.shares[: len(envelopes.bands)].reshape(len(envelopes.direct), -1)
    by_band = shares[envelopes.channels[rows]] + 1e-6
    return [
        kinds[:, None] == np.arange(STRAY + 1),
        np.where(kinds == STRAY, families.best_priors, own),
        families.priors,
        families.best_priors,
        np.log(families.hz / families.turning_hz),
        np.log(families.turning_hz),
        np.log(envelopes.shares[rows] + 1e-3),
        np.log(counts),
        np.log(envelopes.shares[rows] / counts / by_band[:, 0] + 1e-3),
        np.log(by_band.max(axis=-1) / by_band[:, 0]),
        np.log(np.array(len(envelopes.bands))),
        np.log(np.array(envelopes.held)),
        np.array(bool(machine.gears)),
    ]
