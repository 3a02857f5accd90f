"""The coding of a driver's values as bytes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array

# Only this many of the commonest categories get their own feature. The others can be told apart
# only by the order of their codes.
MAX_CATEGORIES = 32


@dataclass(frozen=True)
class DriverCoding:
    """Byte 0 means an unknown value. The bytes from 1 are quantiles of the sampled values."""

    name: str
    edges: tuple[float, ...]  # where bytes 2, 3... begin; empty if the order is not used
    levels: tuple[float, ...]  # the standardised mean of the values in bytes 1, 2...
    categories: tuple[float, ...] = ()

    @classmethod
    def of(cls, name: str, values: Array, categorical: bool) -> "DriverCoding":
        """Make the coding of a driver from a sample of its values."""
        values = np.sort(values[np.isfinite(values)])
        codes, counts = np.unique(values, return_counts=True)
        if codes.size < 2:
            return cls(name, (), ())
        commonest = np.sort(codes[np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]])
        categories = tuple(commonest.tolist()) if categorical else ()
        if len(categories) == codes.size:
            return cls(name, (), (), categories)
        if codes.size > 255:
            codes = np.unique(values[np.arange(255) * values.size // 255])
        starts = np.searchsorted(values, codes)
        # An outlier, such as an untagged -9999, must not make all the other levels nearly equal.
        low, high = np.quantile(values.astype(float), [0.005, 0.995])
        clipped = np.clip(values.astype(float), low, high) if low < high else values.astype(float)
        means = np.add.reduceat(clipped, starts) / np.diff(starts, append=values.size)
        levels = (means - clipped.mean()) / clipped.std() * (not categorical)
        return cls(name, tuple(codes[1:].tolist()), tuple(levels.tolist()), categories)

    @property
    def spread(self) -> float:
        """The distance from about the 10th to about the 90th percentile of the values."""
        tail = len(self.edges) // 10
        return self.edges[-1 - tail] - self.edges[tail]

    @cached_property
    def _padded(self) -> Array:
        edges = np.full(256, np.nan, np.float32)
        edges[1 : len(self.edges) + 2] = (-np.inf, *self.edges)
        return edges

    def encode(self, values: Array, out: Array) -> None:
        """Write the byte of each value into `out`."""
        _search(self._padded, values, out)


@kernel
def _search(edges: Array, values: Array, out: Array) -> None:
    """Count the edges at or below each value by binary search.

    Each of the 8 rounds handles all the values, so the processor need not wait for one result
    before it starts the next.
    """
    out[:] = 0
    for level in range(8):
        step = np.uint8(128 >> level)
        for i in range(values.size):
            out[i] += step * np.uint8(values[i] >= edges[out[i] | step])
