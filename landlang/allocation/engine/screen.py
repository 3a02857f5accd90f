"""A fast first pass over a tile, which finds the cells that could reach a cut-off.

Most cells score too low to change, so only those that pass this test are scored in full. The test
works on codes: the two-byte form of `landlang.raster.potential`, which sorts as the values do.
"""

import math
from typing import NamedTuple

import numpy as np

from landlang.raster.kernel import kernel
from landlang.raster.potential import OFFSET, SHIFT, potential_of
from landlang.raster.rng import bits
from landlang.raster.tiled import OUTSIDE, Array

# The cut-off code of a conversion that is banned or not needed.
UNREACHABLE_CODE = np.iinfo(np.uint16).max


class CutoffCodes(NamedTuple):
    """The lowest potential x neighbourhood term with which a cell could reach its cut-off."""

    by_group: Array  # uint16 [group, target]
    by_class: Array  # uint16 [target, source]: the lowest of any group of that class


@kernel
def screen(
    padded: Array,
    start: Array,
    potentials: Array,
    cutoff_codes: Array,
    base: float,
    slope: float,
    corner: int,
    grid_width: int,
    draws: np.uint64,
    seeds: np.uint64,
) -> Array:
    """Return the flat positions of the cells that pass the test for at least one new class.

    For a cell of class a and a new class b, the test multiplies the potential for b by `base +
    slope x the number of neighbours of class b`, or by 1 if that is less. The cell passes if the
    code of the product is at least `cutoff_codes[b, a]`. A cell that `may_seed` passes too.
    `padded` and `start` come from `WorkingMap.tile`, and `corner` is the index of the tile's first
    cell in the whole grid.

    Each inner loop runs along one row and has no branch, so that the compiler can vectorise it. No
    inner loop makes an array view, because numba would count references to it. `np.zeros` is
    not used, because each of its types takes a tenth of a second to compile.
    """
    classes, height, width = potentials.shape
    window = padded.shape[0] - height + 1
    halo = window // 2
    found, count = np.empty(height * width + 1, np.int32), 0
    # One 64-bit word holds the flags of four cells, so one test can skip four cells that failed.
    words = np.empty((width + 3) // 4, np.uint64)
    words[-1] = 0
    passed = words.view(np.uint16)
    row_classes, codes = np.empty(width, np.uint16), np.empty(width, np.uint16)
    column_sums, neighbours = np.empty(width + window - 1, np.uint8), np.empty(width, np.uint16)
    base32, slope32 = np.float32(base), np.float32(slope)
    present = _classes_present(start, classes)
    # List the classes that may become each class. They are tested four at a time, so the last one
    # is repeated to fill the row.
    sources, source_count = np.empty((classes, classes + 4), np.uint16), np.empty(classes, np.int64)
    for b in range(classes):
        source_count[b] = 0
        for a in range(classes):
            if present[a] and cutoff_codes[b, a] != UNREACHABLE_CODE:
                for at in range(source_count[b], classes + 4):
                    sources[b, at] = a
                source_count[b] += 1
    for y in range(height):
        lowest = np.uint8(OUTSIDE)
        for x in range(width):
            before, now = start[y, x], padded[y + halo, np.uint64(x + halo)]
            row_classes[x], passed[x] = (before if now == before else np.uint8(OUTSIDE)), 0
            lowest = min(lowest, before)
        if lowest == OUTSIDE:
            continue
        if seeds:
            for x in range(width):
                passed[x] = may_seed(draws, corner + y * grid_width + x, classes, seeds)
        for b in range(classes):
            if source_count[b] == 0:
                continue
            if slope > 0:
                # Count the cells of class b in each window: first down the columns, then across.
                for x in range(column_sums.size):
                    column_sums[x] = padded[y, x] == np.uint8(b)
                for row in range(y + 1, y + window):
                    for x in range(column_sums.size):
                        column_sums[x] += np.uint8(padded[row, x] == np.uint8(b))
                for x in range(width):
                    neighbours[x] = column_sums[x]
                for dx in range(1, window):
                    for x in range(width):
                        neighbours[x] += column_sums[np.uint64(x + dx)]
                # Encode each product, and round up so that no cell is lost.
                for x in range(width):
                    code = potentials[b, y, x]
                    term = min(base32 + slope32 * np.float32(neighbours[x]), np.float32(1))
                    product = potential_of(code) * term
                    raw = np.int32(np.float32(product).view(np.int32) >> SHIFT)
                    codes[x] = np.uint16(max(raw, np.int32(OFFSET - 1)) - (OFFSET - 1))
            else:
                for x in range(width):
                    codes[x] = potentials[b, y, x]
            for at in range(0, source_count[b], 4):
                a0, a1, a2, a3 = (
                    sources[b, at],
                    sources[b, at + 1],
                    sources[b, at + 2],
                    sources[b, at + 3],
                )
                cutoff0, cutoff1, cutoff2, cutoff3 = (
                    cutoff_codes[b, a0],
                    cutoff_codes[b, a1],
                    cutoff_codes[b, a2],
                    cutoff_codes[b, a3],
                )
                for x in range(width):
                    a, cutoff = row_classes[x], np.uint16(UNREACHABLE_CODE)
                    cutoff = cutoff0 if a == a0 else cutoff
                    cutoff = cutoff1 if a == a1 else cutoff
                    cutoff = cutoff2 if a == a2 else cutoff
                    cutoff = cutoff3 if a == a3 else cutoff
                    passed[x] |= np.uint16(codes[x] >= cutoff)
        for word in range(words.size):
            if words[word]:
                for x in range(4 * word, 4 * word + 4):
                    found[count] = y * width + x
                    count += passed[x]
    return found[:count]


@kernel
def screen_by_group(positions: Array, groups: Array, potentials: Array, codes: Array) -> Array:
    """Return the positions at which some potential reaches `codes[group, class]`.

    `screen` knows only the lowest cut-off of all groups, which among many pools is often 0.
    `groups` and each band of `potentials` are flat.
    """
    found, count = np.empty(positions.size, np.int32), np.uint64(0)
    for position in positions:
        at, passes = np.uint32(position), False
        for target in range(len(potentials)):
            passes |= potentials[target, at] >= codes[groups[at], target]
        if passes:
            found[count] = position
            count += np.uint64(1)
    return found[: np.int64(count)]


def seed_limit(seeds: float) -> np.uint64:
    """Return the limit for `may_seed` that makes seeds of the cells whose `uniform` is lower."""
    return np.uint64(max(math.ceil(seeds * 2**52 - 0.5), 0))


@kernel
def may_seed(draws: np.uint64, cell: int, classes: int, limit: np.uint64) -> bool:
    return bool(bits(draws, 8 * cell * classes + 2) >> np.uint64(12) < limit)


@kernel
def _classes_present(tile: Array, classes: int) -> Array:
    """Return for each class whether the tile has a cell of the class."""
    present, cells = np.empty(classes, np.uint8), tile.ravel()
    for a in range(classes):
        present[a] = False
        for first in range(0, cells.size, 4096):
            seen = np.uint8(0)
            for i in range(np.uint64(first), np.uint64(min(first + 4096, cells.size))):
                seen = np.uint8(seen | np.uint8(cells[i] == np.uint8(a)))
            if seen:
                present[a] = True
                break
    return present
