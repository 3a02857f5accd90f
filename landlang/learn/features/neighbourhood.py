"""The features that are computed from the class maps around a cell."""

from collections.abc import Sequence
from functools import cached_property, reduce

import numpy as np

from landlang.learn.features.columns import ANY, Column, MaskName
from landlang.learn.features.distances import squared_distances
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

    def codes(self, column: Column) -> Array:
        """Return one column's byte for each cell."""
        windows, k = self.windows, column.subject
        if column.kind == "has_history":
            return np.full(windows.given.cells.size, 255 * (len(self.maps) > 1), np.uint8)
        if column.kind == "earlier_class":
            past = enumerate(self._earlier_classes)
            return reduce(np.add, ((each == k).view(np.uint8) * np.uint8(144 >> age) for age, each in past))
        if column.kind == "gain_rate":
            gained, now = self._table("gained", k), self._table("now", k)
            codes = windows.gain_rate_codes(gained, now, self._land_table)
        elif column.kind == "distance":
            squares = squared_distances(self._mask(column.mask, k), windows.strips, MAX_DISTANCE)
            codes = _looked_up(DISTANCE_CODES, squares)
        else:
            codes = windows.share_codes(self._table(column.mask, k), self._land_table, column.size)
        return windows.given.pick(codes)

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
        past = [self.windows.given.pick(self.windows.values(classes)) for classes in self._earlier]
        return past + past[-1:] * (MAX_EARLIER_MAPS - len(past))

    def _table(self, mask: MaskName, k: int) -> Array:
        if (mask, k) not in self._tables:
            self._tables = {key: each for key, each in self._tables.items() if key[1] == k != ANY}
            self._tables[mask, k] = summed_area(self._mask(mask, k))
        return self._tables[mask, k]

    def _mask(self, mask: MaskName, k: int) -> Array:
        now, land = self.now, self.land
        match mask:
            case "now":
                return now == k
            case "gained":
                return (now == k) & (self._earlier[0] != k)
            case "changed":
                return now != self._earlier[0]
            case "ever_changed":
                return np.any([now != classes for classes in self._earlier], axis=0)
        edge = np.zeros_like(land)
        for a, b in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
            differs = (now[a] != now[b]) & land[a] & land[b]
            edge[a] |= differs
            edge[b] |= differs
        return edge


@kernel
def _looked_up(table: Array, values: Array) -> Array:
    out = np.empty(values.size, np.uint8)
    for i in range(out.size):
        out[i] = table[values[i]]
    return out
