"""The district error: how well a simulated map gives the area of each class in each district.

The districts here are squares, so that every study has them and their errors can be compared.
"""

import numpy as np

from landlang.raster.squares import district_side
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.tasks.context import Context


def district_error(
    start: TiledRaster, observed: TiledRaster, simulated: TiledRaster, context: Context
) -> float | None:
    """Return the error of the class areas in squares, as a share of the start map's error.

    The squares begin at the top left of the grid. The absolute errors of every class in every
    square are added up, in cells. So 0 is perfect, and above 1 is worse than saying that nothing
    changes. Only cells that have a class on all three maps count as land.

    The result is None if no class gained or lost area in any square.
    """

    def read(tile: Tile) -> tuple[Array, Array, Array, Array]:
        a, b, c = start.get(tile), observed.get(tile), simulated.get(tile)
        return a, b, c, np.maximum(np.maximum(a, b), c) != OUTSIDE

    tiles = start.tiles()
    side = district_side(sum(context.map(lambda t: int(np.count_nonzero(read(t)[3])), tiles)))
    across = -(-start.shape[1] // side)

    def surpluses(tile: Tile) -> list[tuple[Array, Array]]:
        """Return, for the simulated and the start map, the cells too many by square and class."""
        before, real, made, land = read(tile)
        found = []
        for guess in (made, before):
            rows, cols = np.nonzero(land & (guess != real))
            square = ((rows + tile.row) // side * across + (cols + tile.col) // side) << 8
            keys = np.concatenate([square + guess[rows, cols], square + real[rows, cols]])
            found.append(_sum_by_key(keys, np.repeat([1, -1], rows.size)))
        return found

    # Only squares with an error are kept, because scattered land lies in a great many squares.
    totals = [(np.zeros(0, np.int64), np.zeros(0))] * 2
    for more in context.map(surpluses, tiles):
        totals = [
            _sum_by_key(np.concatenate([keys, new_keys]), np.concatenate([cells, new_cells]))
            for (keys, cells), (new_keys, new_cells) in zip(totals, more, strict=True)
        ]
    error, of_no_change = (np.abs(cells).sum() for _, cells in totals)
    return float(error / of_no_change) if of_no_change else None


def _sum_by_key(keys: Array, values: Array) -> tuple[Array, Array]:
    distinct, slots = np.unique(keys, return_inverse=True)
    return distinct, np.bincount(slots, values, distinct.size)
