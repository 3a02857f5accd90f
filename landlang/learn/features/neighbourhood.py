"""The features that are computed from the class maps around a cell."""

from collections.abc import Sequence
from functools import cached_property, reduce
from operator import ior

import numpy as np

from landlang.learn.features.columns import ANY, Column, MaskName
from landlang.learn.features.distances import squared_distances
from landlang.learn.features.picking import WORD
from landlang.learn.features.summed_area import summed_area
from landlang.learn.features.windows import Windows
from landlang.learn.inputs import Scene
from landlang.raster.kernel import kernel
from landlang.raster.tiled import OUTSIDE, Array, Tile

# Distances are exact up to this many cells. The shares in wide windows describe what is further.
MAX_DISTANCE = 32
DISTANCE_CODES = np.round(
    np.log1p(np.sqrt(np.arange(MAX_DISTANCE**2 + 1))) / np.log1p(MAX_DISTANCE) * 255
).astype(np.uint8)
# The features read at most this many maps before the latest one.
MAX_EARLIER_MAPS = 3


def halo_for(radii: Sequence[int]) -> int:
    """The halo is one cell wider than any window, because an edge depends on the neighbours."""
    return max((MAX_DISTANCE, *radii)) + 1


class Neighbourhood:
    """Computes these features for some land cells of one tile.

    It caches the tables of one class at a time, so ask for the columns of a class together.
    """

    def __init__(self, scene: Scene, tile: Tile, cells: Array, halo: int) -> None:
        self.maps, self.windows = scene.maps, Windows(tile, cells, halo)
        self.now = scene.current.around(self.windows.box, halo)
        self.land = self.now != OUTSIDE
        self._land_table = summed_area(self.land)
        self._tables: dict[tuple[MaskName, int], Array] = {}

    def fill(self, column: Column, out: Array) -> None:
        """Write one column's byte for each cell, as `CellPicker.pick` does."""
        windows, k = self.windows, column.subject
        if column.kind == "has_history":
            out[:] = 255 * (len(self.maps) > 1)
            return
        if column.kind == "earlier_class":
            last, second, third = self._earlier_classes
            codes = _earlier_class_codes(last, second, third, np.uint8(k))
        elif column.kind == "gain_rate":
            gained, now = self._table("gained", k), self._table("now", k)
            codes = windows.gain_rate_codes(gained, now, self._land_table)
        elif column.kind == "distance":
            squares = squared_distances(self._mask(column.mask, k), windows.strips, MAX_DISTANCE)
            codes = _looked_up(DISTANCE_CODES, squares)
        else:
            codes = windows.share_codes(self._table(column.mask, k), self._land_table, column.size)
        windows.given.pick(codes, out)

    @cached_property
    def _earlier(self) -> list[Array]:
        """The earlier maps, latest first. A cell with no data counts as unchanged."""
        maps = [self.now]
        for year in sorted(self.maps, reverse=True)[1 : MAX_EARLIER_MAPS + 1]:
            classes = self.maps[year].around(self.windows.box, self.windows.halo)
            unknown = (classes == OUTSIDE) != ~self.land
            maps.append(np.where(unknown, maps[-1], classes) if unknown.any() else classes)
        return maps[1:] or maps

    @cached_property
    def _earlier_classes(self) -> list[Array]:
        past = [self.windows.values(classes) for classes in self._earlier]
        return past + past[-1:] * (MAX_EARLIER_MAPS - len(past))

    def _table(self, mask: MaskName, k: int) -> Array:
        if (mask, k) not in self._tables:
            self._tables = {key: each for key, each in self._tables.items() if key[1] == k != ANY}
            self._tables[mask, k] = summed_area(self._mask(mask, k))
        return self._tables[mask, k]

    def _mask(self, mask: MaskName, k: int) -> Array:
        now = self.now
        match mask:
            case "now":
                return now == k
            case "gained":
                return (now == k) & (self._earlier[0] != k)
            case "changed":
                return now != self._earlier[0]
            case "ever_changed":
                return reduce(ior, (now != classes for classes in self._earlier))
        return _edges(now)


@kernel
def _edges(classes: Array) -> Array:
    """Return which land cells touch another class. The outermost cells are left out."""
    out = np.zeros(classes.shape, np.bool_)
    for y in range(1, len(classes) - 1):
        up, here, down, row = classes[y - 1], classes[y], classes[y + 1], out[y]
        for left in range(here.size - 2):
            own, differs = here[left + 1], False
            for other in (here[left], here[left + 2], up[left + 1], down[left + 1]):
                differs |= (other != own) & (other != OUTSIDE)
            row[left + 1] = differs & (own != OUTSIDE)
    return out


@kernel
def _earlier_class_codes(last: Array, second: Array, third: Array, k: np.uint8) -> Array:
    """Return a byte that is higher for each earlier map with the class, and most for the last."""
    out = np.empty(last.size, np.uint8)
    for i in range(out.size):
        out[i] = 144 * (last[i] == k) + 72 * (second[i] == k) + 36 * (third[i] == k)
    return out


@kernel
def _looked_up(table: Array, values: Array) -> Array:
    out = np.empty(values.size + WORD, np.uint8)
    for i in range(values.size):
        out[i] = table[values[i]]
    return out
