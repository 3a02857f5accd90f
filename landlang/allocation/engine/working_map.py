"""A view of the class map that includes the changes from the earlier rounds of a step."""

import numpy as np

from landlang.allocation.inputs import Changes
from landlang.raster.kernel import kernel
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster


class WorkingMap:
    """Applies changes to copies of the tiles, and never writes to the class map itself.

    The halo is a border around a tile, `halo` cells wide, which neighbourhoods reach into. With
    `keep_tiles`, the copies stay in memory, so each round is applied to a tile only once.
    """

    def __init__(self, classes: TiledRaster, halo: int, keep_tiles: bool) -> None:
        self._classes, self._halo, self._keep_tiles = classes, halo, keep_tiles
        self._rounds: list[tuple[Array, Array]] = []
        self._kept: dict[Tile, tuple[Array, Array, int]] = {}

    def update(self, rounds: list[Changes]) -> None:
        """Take the changes of all rounds so far, and sort the new ones by cell.

        Call this just before reading tiles. The last round of a step then never needs sorting.
        """
        for cells, _, targets, _ in rounds[len(self._rounds) :]:
            order = np.argsort(cells)
            self._rounds.append((cells[order], targets[order]))

    def tile(self, tile: Tile) -> tuple[Array, Array]:
        """Return the classes of a tile in two forms.

        `padded` has the halo and shows the changes, and is used to count neighbours. `unchanged`
        has no halo and shows each changed cell as OUTSIDE, so that it cannot change again.
        """
        if tile in self._kept:
            padded, unchanged, applied = self._kept[tile]
        else:
            unchanged, applied = self._classes.get(tile), 0
            padded = self._classes.around(tile, self._halo) if self._halo else unchanged
        if applied == 0 and self._rounds:
            padded, unchanged = padded.copy(), unchanged.copy()
        for cells, targets in self._rounds[applied:]:
            _apply(cells, targets, self._classes.shape[1], tile.row, tile.col, padded, unchanged)
        if self._keep_tiles:
            self._kept[tile] = (padded, unchanged, len(self._rounds))
        return padded, unchanged


@kernel
def _apply(
    cells: Array, targets: Array, width: int, top: int, left: int, padded: Array, unchanged: Array
) -> None:
    """Write one round's changes into both forms of a tile. `cells` must be sorted."""
    halo = (padded.shape[0] - unchanged.shape[0]) // 2
    for y in range(padded.shape[0]):
        row_start = (top - halo + y) * width
        i = np.searchsorted(cells, row_start + max(left - halo, 0))
        end = row_start + min(left - halo + padded.shape[1], width)
        while i < cells.size and cells[i] < end:
            x = cells[i] - row_start - left + halo
            padded[y, x] = targets[i]
            if halo <= y < halo + unchanged.shape[0] and halo <= x < halo + unchanged.shape[1]:
                unchanged[y - halo, x - halo] = OUTSIDE
            i += 1
