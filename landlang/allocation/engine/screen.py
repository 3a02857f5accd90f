"""The quick first look at a tile: which cells could score high enough to matter."""

import numpy as np

from landlang.raster.kernel import kernel
from landlang.raster.potential import OFFSET, SHIFT
from landlang.raster.tiled import Array

NEVER = np.iinfo(np.uint16).max


@kernel
def screen(
    around: Array,
    own: Array,
    potentials: Array,
    least: Array,
    base: float,
    slope: float,
    gate: int,
) -> Array:
    """Positions of the cells of class a whose potential for some b, times `base + slope x
    neighbours of class b`, has a code of `least[b, a]` or more.

    Potentials under the code `gate` count for nothing. Every inner loop runs along one row with no
    branch, so that it vectorises, and makes no view, which would count references.
    """
    classes, height, width = potentials.shape
    side = around.shape[0] - height + 1
    found, count = np.empty(height * width + 1, np.int32), 0
    words = np.zeros((width + 3) // 4, np.uint64)
    passed = words.view(np.uint16)
    source, codes = np.empty(width, np.uint16), np.empty(width, np.uint16)
    columns, neighbours = np.empty(width + side - 1, np.uint8), np.empty(width, np.uint8)
    low, rise, bar = np.float32(base), np.float32(slope), np.uint16(gate)
    present = _present(own, classes)
    # For each class, those that may become it, to be tested four at a time.
    sources, count_of = np.zeros((classes, classes + 4), np.uint16), np.zeros(classes, np.int64)
    for b in range(classes):
        for a in range(classes):
            if present[a] and least[b, a] != NEVER:
                sources[b, count_of[b] :] = a
                count_of[b] += 1
    for y in range(height):
        for x in range(width):
            source[x], passed[x] = own[y, x], 0
        for b in range(classes):
            if count_of[b] == 0:
                continue
            if slope > 0 or gate > 0:
                for x in range(columns.size):
                    columns[x] = around[y, x] == np.uint8(b)
                for row in range(y + 1, y + side):
                    for x in range(columns.size):
                        columns[x] += np.uint8(around[row, x] == np.uint8(b))
                for x in range(width):
                    neighbours[x] = columns[x]
                for dx in range(1, side):
                    for x in range(width):
                        neighbours[x] += columns[np.uint64(x + dx)]
                for x in range(width):
                    code = potentials[b, y, x]
                    weighted = chance_of(code) * (low + rise * np.float32(neighbours[x]))
                    raw = np.int32(np.float32(weighted).view(np.int32) >> SHIFT)
                    above = np.uint16(max(raw, np.int32(OFFSET - 1)) - (OFFSET - 1))
                    codes[x] = above if code >= bar else np.uint16(0)
            else:
                for x in range(width):
                    codes[x] = potentials[b, y, x]
            for at in range(0, count_of[b], 4):
                a0, a1, a2, a3 = (
                    sources[b, at],
                    sources[b, at + 1],
                    sources[b, at + 2],
                    sources[b, at + 3],
                )
                f0, f1, f2, f3 = least[b, a0], least[b, a1], least[b, a2], least[b, a3]
                for x in range(width):
                    a, floor = source[x], np.uint16(NEVER)
                    floor = f0 if a == a0 else floor
                    floor = f1 if a == a1 else floor
                    floor = f2 if a == a2 else floor
                    floor = f3 if a == a3 else floor
                    passed[x] |= np.uint16(codes[x] >= floor)
        for word in range(words.size):
            if words[word]:
                for x in range(4 * word, 4 * word + 4):
                    found[count] = y * width + x
                    count += passed[x]
    return found[:count]


@kernel
def chance_of(code: np.uint16) -> np.float32:
    """A potential decoded, with 0 as the least chance that a code can hold."""
    return np.int32((np.int32(code) + OFFSET) << SHIFT).view(np.float32)


@kernel
def _present(own: Array, classes: int) -> Array:
    present, cells = np.zeros(classes, np.bool_), own.ravel()
    for a in range(classes):
        for first in range(0, cells.size, 4096):
            seen = np.uint8(0)
            for i in range(np.uint64(first), np.uint64(min(first + 4096, cells.size))):
                seen = np.uint8(seen | np.uint8(cells[i] == np.uint8(a)))
            if seen:
                present[a] = True
                break
    return present
