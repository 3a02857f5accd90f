"""The loss of one class that a model expects, beside the loss that was mapped, in hectares.

A cell's *risk* is its area times its chance of having another class. Risks become an expected loss
when they are all multiplied by one factor, so that they add up to a given total.
"""

from dataclasses import dataclass

import numpy as np

from landlang.layers.grid import Grid
from landlang.outcomes.areas import ZoneParts
from landlang.raster.potential import decode
from landlang.raster.tiled import OUTSIDE, Array, Shape, Tile, TiledRaster
from landlang.study.measures import HECTARE
from landlang.tasks.context import Context

# The rows of every array of amounts: the class's area at the start, its mapped loss, and its risk.
HELD, LOST, RISK = range(3)


@dataclass(frozen=True)
class LossAmounts:
    """With `after`, only the cells that have a class on it count. Without it, nothing is lost."""

    grid: Grid
    land_class: int
    before: TiledRaster
    after: TiledRaster | None
    potentials: TiledRaster | None

    def of(self, tile: Tile) -> tuple[Array, Array]:
        """Return the cells at risk, as indices into the flattened tile, and their amounts."""
        before = self.before.get(tile).ravel()
        after = self.after.get(tile).ravel() if self.after else before
        cells = np.flatnonzero((before == self.land_class) & (after != OUTSIDE))
        areas = np.broadcast_to(self.grid.areas(tile), (tile.height, tile.width)).ravel()[cells]
        chance = np.zeros(cells.size)
        for target, codes in enumerate(self.potentials.get(tile) if self.potentials else ()):
            if target != self.land_class:
                chance += decode(codes.ravel()[cells])
        shares = np.stack([np.ones(cells.size), after[cells] != self.land_class, chance])
        return cells, shares * areas / HECTARE

    def by_part(self, parts: ZoneParts, context: Context) -> Array:
        """Return the amounts as [amount, part], without the land that is in no part."""

        def add_up(tile: Tile) -> Array:
            cells, amounts = self.of(tile)
            return _sums(parts.at(tile, cells), amounts, parts.count)

        return sum(context.map(add_up, self.before.tiles()), np.zeros((3, parts.count)))[:, 1:]

    def total(self, context: Context) -> Array:
        return self.by_part(ZoneParts(), context)[:, 0]

    def by_square(self, square: Shape, context: Context) -> Array:
        """Return the amounts as [amount, row, column], in squares from the grid's top left."""
        rows, columns = squares_on(self.grid.shape, square)

        def add_up(tile: Tile) -> tuple[Array, Array]:
            cells, amounts = self.of(tile)
            row, col = np.divmod(cells, tile.width)
            keys = (row + tile.row) // square[0] * columns + (col + tile.col) // square[1]
            present, indices = np.unique(keys, return_inverse=True)
            return present, _sums(indices, amounts, present.size)

        total = np.zeros((3, rows * columns))
        for present, sums in context.map(add_up, self.before.tiles()):
            total[:, present] += sums
        return total.reshape(3, rows, columns)

    def risks(self, tile: Tile) -> Array:
        """Return the risk of every cell of a tile."""
        (cells, amounts), out = self.of(tile), np.zeros(tile.height * tile.width)
        out[cells] = amounts[RISK]
        return out.reshape(tile.height, tile.width)


def squares_on(shape: Shape, square: Shape) -> Shape:
    """Return the rows and columns of squares that cover a grid. The last ones may be cut short."""
    return -(-shape[0] // square[0]), -(-shape[1] // square[1])


def scaling(total: float, risk: float) -> float:
    """Return the factor that makes risks add up to `total`. With no risk, nothing is expected."""
    return total / risk if risk else 0.0


def _sums(keys: Array, amounts: Array, size: int) -> Array:
    return np.stack([np.bincount(keys, row, size) for row in amounts])
