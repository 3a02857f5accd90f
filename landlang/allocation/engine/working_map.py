"""The class map as the rounds of one step leave it, without rewriting the map itself."""

import numpy as np

from landlang.allocation.inputs import Changes
from landlang.raster.kernel import kernel
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster


class WorkingMap:
    """With `keep`, tiles stay in memory and each round is drawn on them once."""

    def __init__(self, classes: TiledRaster, halo: int, keep: bool) -> None:
        self._classes, self._halo, self._keep = classes, halo, keep
        self._rounds: list[tuple[Array, Array]] = []
        self._kept: dict[Tile, tuple[Array, Array, int]] = {}

    def catch_up(self, rounds: list[Changes]) -> None:
        """Called before a look at the map, so that a step's last round is never sorted."""
        for cells, _, targets in rounds[len(self._rounds) :]:
            order = np.argsort(cells)
            self._rounds.append((cells[order], targets[order]))

    def tile(self, tile: Tile) -> tuple[Array, Array]:
        """The tile and its halo as changed so far; and the tile with changed cells struck out."""
        if tile in self._kept:
            around, own, drawn = self._kept[tile]
        else:
            own, drawn = self._classes.get(tile), 0
            around = self._classes.around(tile, self._halo) if self._halo else own
        if drawn == 0 and self._rounds:
            around, own = around.copy(), own.copy()
        for cells, targets in self._rounds[drawn:]:
            _draw(cells, targets, self._classes.shape[1], tile.row, tile.col, around, own)
        if self._keep:
            self._kept[tile] = (around, own, len(self._rounds))
        return around, own


@kernel
def _draw(
    cells: Array, targets: Array, width: int, top: int, left: int, around: Array, own: Array
) -> None:
    """`cells` are in rising order."""
    halo = (around.shape[0] - own.shape[0]) // 2
    for y in range(around.shape[0]):
        first = (top - halo + y) * width
        i = np.searchsorted(cells, first + max(left - halo, 0))
        end = first + min(left - halo + around.shape[1], width)
        while i < cells.size and cells[i] < end:
            x = cells[i] - first - left + halo
            around[y, x] = targets[i]
            if halo <= y < halo + own.shape[0] and halo <= x < halo + own.shape[1]:
                own[y - halo, x - halo] = OUTSIDE
            i += 1
