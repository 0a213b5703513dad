"""The one transform of a signal, calibrated, with the noise floor under its lines."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from vibshift.core.arrays import Floats, Ints
from vibshift.core.caching import cached_property
from vibshift.dsp.floor import TINY, running_median

Phasors: TypeAlias = NDArray[np.complexfloating[Any, Any]]

FADE = 0.1
"""The share of a signal that is faded at each end, so that strong lines do not leak."""
_FLOOR_HZ = 100.0  # a floor follows resonances, which are wider than this, and no family of lines
_FLOOR_BLOCKS = 24


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Of all vibration channels, a row each."""

    values: Phasors
    """(channels, bins), of the channels scaled to a peak of 1, so that their squares are finite."""
    gains: Floats
    """(channels, 1): what turns `values` into the root of the density."""
    bin_hz: float
    block_bins: int
    """The bins that hold a line and its skirts."""

    @property
    def block_hz(self) -> float:
        return self.block_bins * self.bin_hz

    @cached_property
    def power(self) -> Floats:
        """(channels, bins): the squares of `values`, where only ratios matter."""
        return np.square(np.abs(self.values))

    @cached_property
    def density(self) -> Floats:
        """(channels, bins): one-sided, in the channel's unit squared per hertz."""
        return self.power * np.square(self.gains)

    @cached_property
    def blocks(self) -> Floats:
        """(channels, blocks): the mean `power` of each run of `block_bins`."""
        whole = self.power[:, : self.power.shape[-1] // self.block_bins * self.block_bins]
        return (
            np.einsum("cbi->cb", whole.reshape(len(whole), -1, self.block_bins)) / self.block_bins
        )

    @cached_property
    def floor(self) -> Floats:
        """(channels, blocks): the `power` of the noise under the lines."""
        run = max(_FLOOR_BLOCKS, round(_FLOOR_HZ / self.block_hz))
        return np.array([running_median(row, run) for row in self.blocks])

    def bandwidth_hz(self, *, range_db: float) -> Floats:
        """By channel, the highest frequency at which the floor is within `range_db` of its top.

        It is under half the sample rate where the signal was low-pass filtered or upsampled.
        """
        alive = self.floor >= self.floor.max(axis=-1, keepdims=True) * 10 ** (-range_db / 10)
        return (alive.shape[-1] - alive[:, ::-1].argmax(axis=-1)) * self.block_hz

    @cached_property
    def filter_blocks(self) -> Ints:
        """By channel, the block at which an anti-aliasing filter has taken 20 dB off the floor."""
        return (self.bandwidth_hz(range_db=20) / self.block_hz).astype(int)


def spectrum_of(samples: Floats, sample_rate_hz: float, *, block_hz: float) -> Spectrum:
    """The spectrum of (channels, time). Its floor ignores lines up to `block_hz` wide."""
    size = fft.prev_fast_len(samples.shape[-1], real=True)
    faded = samples[:, :size] - samples[:, :size].mean(axis=-1, keepdims=True)
    peaks = np.maximum(faded.max(axis=-1, keepdims=True), TINY)
    faded *= 1 / peaks
    ramp = fade_in(size)
    faded[:, : ramp.size] *= ramp
    faded[:, size - ramp.size :] *= ramp[::-1]
    values = fft.rfft(faded.astype(np.float32, copy=False), overwrite_x=True)
    gains = peaks * np.float32(np.sqrt(2 / (size * (1 - 1.25 * FADE) * sample_rate_hz)))
    bin_hz = sample_rate_hz / size
    block_bins = max(1, min(max(4, round(block_hz / bin_hz)), values.shape[-1] // 32))
    return Spectrum(values, gains, bin_hz, block_bins)


@lru_cache(maxsize=4)
def fade_in(size: int) -> Floats:
    """The gain at the start of a signal of `size` samples. Its end has the same, reversed."""
    return np.sin(np.linspace(0, np.pi / 2, int(FADE * size), dtype=np.float32)) ** 2
