"""A view of the class map that includes the changes from the earlier rounds of a step."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from landlang.allocation.by_tile import Part, positions_in
from landlang.allocation.inputs import ChangedCells, Changes
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.tasks.context import Context


@dataclass(frozen=True)
class WorkingMap:
    """The halo is a border around a tile, `halo` cells wide, which neighbourhoods reach into."""

    start: TiledRaster
    now: TiledRaster  # the same raster as `start`, until there are changes
    halo: int

    def tile(self, tile: Tile) -> tuple[Array, Array]:
        """Return the classes of a tile in two forms.

        `padded` has the halo and shows the changes, and is used to count neighbours. `unchanged`
        has no halo and shows each changed cell as OUTSIDE, so that it cannot change again.
        """
        halo = self.halo
        padded = self.now.around(tile, halo) if halo else self.now.get(tile)
        if self.now is self.start:
            return padded, self.start.get(tile) if halo else padded
        start, now = self.start.get(tile), padded[halo:, halo:][: tile.height, : tile.width]
        return padded, start | (now != start).view(np.uint8) * np.uint8(OUTSIDE)


def write_changed(start: TiledRaster, changes: Changes, out: TiledRaster, context: Context) -> None:
    """Write the map `start` with the changes to `out`, which may be `start` itself."""
    parts = {part.tile: part for part in changes.parts()}
    if out is not start:
        parts = {tile: parts.get(tile) or Part(tile, []) for tile in start.tiles()}
    context.each(partial(_write, start, out), parts.values())


def _write(start: TiledRaster, out: TiledRaster, part: Part[ChangedCells]) -> None:
    classes = start.get(part.tile)
    if part.pieces:
        classes, rows = classes.copy(), part.load()
        classes.ravel()[positions_in(part.tile, rows.cells, start.shape[1])] = rows.targets
    out.put(part.tile, classes)
