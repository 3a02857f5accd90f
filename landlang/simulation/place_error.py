"""The error of the fitted chances: change gathers in other places than the model expects.

In each run but the first, each class's odds are multiplied by a smooth random field that lasts
through all periods. The field is as rough in a village as in a district or a province.
"""

import functools
from dataclasses import dataclass

import numpy as np

from landlang.allocation.luck import smooth_noise
from landlang.allocation.spans import RowSpans
from landlang.raster.kernel import kernel
from landlang.raster.rng import stream
from landlang.raster.tiled import Array, Tile

# The field is drawn on a lattice with this many points along the side of a district, which is a
# square of 1 % of the land. It is the sum of blurred noise with these grains, in lattice points.
POINTS, GRAINS = 8, (1, 3, 8)
# The standard deviation of that sum's mean over a district.
DISTRICT_DEVIATION = 1.25
# The lattice is drawn in squares of this side, so that tiles and periods can share it.
BLOCK = 96


@dataclass(frozen=True)
class PlaceError:
    """The fields do not depend on the seed, so that a range depends on it as little as it can."""

    spread: float  # the standard deviation of a class's log odds, in the mean over a district
    district_side: int  # in cells
    run: int

    def factors(self, spans: RowSpans, classes: int) -> Array:
        """Return float32 [class, cell]."""
        spacing = self.district_side / POINTS
        rows, cols = (np.arange(each.start, each.stop) / spacing for each in spans.box.slices)
        top, left = (int(each[0]) // BLOCK * BLOCK for each in (rows, cols))
        height, width = ((int(each[-1]) // BLOCK + 1) * BLOCK + 1 for each in (rows, cols))
        points = _points(self, Tile(top, left, height - top, width - left), classes)
        points = points[:, int(rows[0]) - top : int(rows[-1]) - top + 2]
        index, share = _before(cols, left)
        lines = np.diff(points).take(index, axis=2) * share + points.take(index, axis=2)
        out = np.empty((classes, spans.cells), np.float32)
        _between_lines(lines, *_before(rows, int(rows[0])), spans.cols, out)
        return out


@functools.lru_cache(maxsize=16)
def _points(error: PlaceError, lattice: Tile, classes: int) -> Array:
    noise = np.array(
        [
            [smooth_noise(stream("place error", error.run, k, g), lattice, g) for g in GRAINS]
            for k in range(classes)
        ]
    )
    return np.exp(np.float32(error.spread / DISTRICT_DEVIATION) * noise.sum(axis=1))


def _before(places: Array, first: int) -> tuple[Array, Array]:
    """Return the point before each place, counted from `first`, and the way to the next one."""
    return places.astype(np.intp) - first, (places % 1).astype(np.float32)


@kernel
def _between_lines(lines: Array, index: Array, share: Array, cols: Array, out: Array) -> None:
    """Interpolate each row's span from the lines [class, line, column] above and below it."""
    for k in range(len(out)):
        done = np.uint64(0)
        for y in range(len(cols)):
            above, below, way = lines[k, index[y]], lines[k, index[y] + 1], share[y]
            first, length = np.uint64(cols[y, 0]), np.uint64(cols[y, 1] - cols[y, 0])
            for x in range(length):
                out[k, done + x] = (below[first + x] - above[first + x]) * way + above[first + x]
            done += length
