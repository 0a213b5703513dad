import numpy as np
import pytest

from vibshift.dsp.lines import LINE_WIDTH, find_lines

BIN_HZ = 0.5


@pytest.fixture
def power():
    """Noise, with one line so strong that a running sum in single precision would lose the rest."""
    noise = np.random.default_rng(0).exponential(size=(3, 2000)).astype(np.float32)
    noise[1, 40] = 1e9
    return noise


def test_a_cell_holds_the_bins_within_a_lines_width(power):
    lines = find_lines(power, BIN_HZ, low_hz=5, floor_hz=20)
    places = np.arange(power.shape[-1])
    for cell in range(7, lines.hz.size, 37):
        centre = lines.hz[cell] / BIN_HZ
        half = max(LINE_WIDTH * centre, 2) / 2
        own = power[:, (places >= centre - half) & (places < centre + half)]
        np.testing.assert_allclose(lines.power[:, cell], own.sum(axis=-1), rtol=1e-4)


def test_mean_power_is_the_mean_of_the_bins_in_any_order_and_up_to_the_last(power):
    lines, random = find_lines(power, BIN_HZ, low_hz=5, floor_hz=20), np.random.default_rng(1)
    rows, low = random.integers(3, size=(40, 1)), random.integers(2000, size=(40, 4))
    rows[0], low[0] = 2, 1999
    high = low + random.integers(300, size=low.shape)
    means = lines.mean_power(rows, low * BIN_HZ, high * BIN_HZ)
    for place in np.ndindex(low.shape):
        own = power[rows[place[0], 0], low[place] : high[place] + 1]
        assert means[place] == pytest.approx(own.mean(), rel=1e-4)
