"""A view of the class map that includes the changes from the earlier rounds of a step."""

from dataclasses import dataclass
from functools import partial

from landlang.allocation.by_tile import TilePart, positions_in
from landlang.allocation.inputs import ChangedCells, Changes
from landlang.raster.tiled import Array, Tile, TiledRaster
from landlang.tasks.context import Context


@dataclass(frozen=True)
class WorkingMap:
    """The halo is a border around a tile, `halo` cells wide, which neighbourhoods reach into."""

    start: TiledRaster
    now: TiledRaster  # the same raster as `start`, until there are changes
    halo: int

    def tile(self, tile: Tile) -> tuple[Array, Array]:
        """Return the classes of a tile in two forms.

        `padded` has the halo and shows the changes, and is used to count neighbours. `start` has
        neither. A cell in which they differ cannot change again.
        """
        padded = self.now.around(tile, self.halo) if self.halo else self.now.get(tile)
        is_same = self.now is self.start and not self.halo
        return padded, padded if is_same else self.start.get(tile)


def write_changed(start: TiledRaster, changes: Changes, out: TiledRaster, context: Context) -> None:
    """Write the map `start` with the changes to `out`, which may be `start` itself."""
    parts = {part.tile: part for part in changes.parts()}
    tiles = parts if out is start else start.tiles()
    context.each(partial(_write, start, out), [(tile, parts.get(tile)) for tile in tiles])


def _write(
    start: TiledRaster, out: TiledRaster, item: tuple[Tile, TilePart[ChangedCells] | None]
) -> None:
    (tile, changes), classes = item, start.get(item[0])
    if changes:
        classes, rows = classes.copy(), changes.load()
        classes.ravel()[positions_in(tile, rows.cells, start.shape[1])] = rows.targets
    out.put(tile, classes)
