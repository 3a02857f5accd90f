"""Raising many float32 values to one power, several times as fast as `np.power`.

The C library works out a power with more digits, one value at a time, and then rounds it. Here a
table and a short series give nearly as many digits. They round to the same float32 unless they
lie almost halfway between two. Those few values are left to the library.
"""

import functools

import numpy as np
from scipy import special

from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array

# The table has the power of each float32 whose last so many bits are 0.
DROPPED = 16
# This is more than the relative errors of the series and of the library together.
DOUBT = 2.0**-30
# The entries of so many values fit in the processor's fastest cache.
BATCH = 512


def powers(values: Array, exponent: np.float32) -> Array:
    """Return the powers of a flat array of positive, normal values. `exponent` is at most 1."""
    out, doubtful = np.empty_like(values), np.empty(values.size, bool)
    _estimate(values, *_table_and_series(float(exponent)), out, doubtful)
    again = np.flatnonzero(doubtful)
    out[again] = np.power(values[again], exponent)
    return out


@functools.lru_cache(maxsize=4)
def _table_and_series(exponent: float) -> tuple[Array, Array]:
    scales, fractions = 2.0 ** np.arange(-127, 128), np.arange(1, 2, 2.0 ** (DROPPED - 23))
    table = np.outer(scales**exponent, fractions**exponent).ravel()
    return table, special.binom(exponent, [1, 2, 3])


@kernel
def _estimate(values: Array, table: Array, series: Array, out: Array, doubtful: Array) -> None:
    """A value is an entry's value times 1 + r, and the series gives the power of 1 + r."""
    entries, (a, b, c) = np.empty(BATCH), (series[0], series[1], series[2])
    for begin in range(0, values.size, BATCH):
        # The loop that reads the table is apart, so that the compiler can vectorise the other.
        first, count = np.uint64(begin), np.uint64(min(BATCH, values.size - begin))
        for i in range(count):
            entries[i] = table[np.uint64(np.float32(values[first + i]).view(np.uint32) >> DROPPED)]
        for i in range(count):
            value = np.float32(values[first + i])
            rounded = np.uint32(value.view(np.uint32) >> DROPPED << DROPPED).view(np.float32)
            r = np.float64(value - rounded) / np.float64(rounded)
            power = entries[i] * (1 + r * (a + r * (b + r * c)))
            low, high = np.float32(power * (1 - DOUBT)), np.float32(power * (1 + DOUBT))
            out[first + i], doubtful[first + i] = low, low != high
