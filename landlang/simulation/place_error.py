"""The error of the fitted chances: change gathers in other places than the model expects.

In each run but the first, each class's odds are multiplied by a smooth random field that lasts
through all periods. The field is as rough in a village as in a district or a province.
"""

import functools
from dataclasses import dataclass

import numpy as np

from landlang.allocation.luck import smooth_noise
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

    def factors(self, tile: Tile, classes: int) -> Array:
        """Return float32 [class, row, column]."""
        spacing = self.district_side / POINTS
        rows, cols = (np.arange(each.start, each.stop) / spacing for each in tile.slices)
        top, left = (int(each[0]) // BLOCK * BLOCK for each in (rows, cols))
        height, width = ((int(each[-1]) // BLOCK + 1) * BLOCK + 1 for each in (rows, cols))
        points = _points(self, Tile(top, left, height - top, width - left), classes)
        points = points[:, int(rows[0]) - top : int(rows[-1]) - top + 2]
        return _between(_between(points, cols, left, axis=2), rows, int(rows[0]), axis=1)


@functools.lru_cache(maxsize=16)
def _points(error: PlaceError, lattice: Tile, classes: int) -> Array:
    noise = np.array(
        [
            [smooth_noise(stream("place error", error.run, k, g), lattice, g) for g in GRAINS]
            for k in range(classes)
        ]
    )
    return np.exp(np.float32(error.spread / DISTRICT_DEVIATION) * noise.sum(axis=1))


def _between(points: Array, places: Array, first: int, axis: int) -> Array:
    """Interpolate along one axis, whose points are numbered from `first`."""
    index = places.astype(np.intp) - first
    share = (places % 1).astype(np.float32).reshape(-1, *[1] * (2 - axis))
    values = np.diff(points, axis=axis).take(index, axis)
    values *= share
    values += points.take(index, axis)
    return values
