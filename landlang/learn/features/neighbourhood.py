"""The features that are computed from the class maps around a cell."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from landlang.learn.features.columns import ANY, Column, MaskName
from landlang.learn.features.windows import (
    Windows,
    add_gain_rates,
    looked_up_at,
    rate_codes,
    share_codes,
    squared_distances,
    summed_area,
)
from landlang.learn.inputs import Scene
from landlang.raster.tiled import OUTSIDE, Array, Tile

# Distances are exact up to this many cells. The shares in wide windows describe what is further.
MAX_DISTANCE = 32
DISTANCE_CODES = np.round(
    np.log1p(np.sqrt(np.arange(MAX_DISTANCE**2 + 1))) / np.log1p(MAX_DISTANCE) * 255
).astype(np.uint8)
# The features read at most this many maps before the latest one.
MAX_EARLIER_MAPS = 3
GAIN_RATE_RADII = (1, 3, 10, 30)


class Neighbourhood:
    """Computes these features for some land cells of one tile.

    It caches the masks of one class at a time, so ask for the columns of a class together.
    """

    def __init__(self, scene: Scene, tile: Tile, cells: Array, radii: Sequence[int]) -> None:
        # The halo is one cell wider than any window, because an edge depends on the neighbours.
        self.halo = max((MAX_DISTANCE, *radii)) + 1
        self.scene, self.windows = scene, Windows(tile, cells, self.halo)
        self.now = scene.current.around(self.windows.box, self.halo)
        self.land = self.now != OUTSIDE
        self._land = _WindowSums(self.land, self.windows)
        self._cache: dict[tuple[MaskName, int], _WindowSums] = {}

    def fill(self, column: Column, out: Array) -> None:
        """Write one column's byte for each cell into `out`."""
        codes = np.zeros(self.windows.count, np.uint8)
        if column.kind == "has_history":
            codes[:] = 255 * (len(self.scene.maps) > 1)
        elif column.kind == "earlier_class":
            for age, classes in enumerate(self._earlier_classes):
                codes += (classes == column.subject) * np.uint8(144 >> age)
        elif column.kind == "gain_rate":
            rate_codes(self._gain_rates(column.subject), len(GAIN_RATE_RADII), codes)
        elif column.kind == "distance":
            mask = self._sums(column.mask, column.subject).mask
            squares = squared_distances(mask, self.halo, MAX_DISTANCE)
            looked_up_at(DISTANCE_CODES, squares.ravel(), self.windows.in_box, codes)
        else:
            sums, radius = self._sums(column.mask, column.subject), column.size
            share_codes(sums.count(radius), sums.count(0), self._land.count(radius), codes)
        self.windows.given.pick(codes, out)

    @cached_property
    def _earlier(self) -> list[Array]:
        """The earlier maps, latest first. A cell with no data counts as unchanged."""
        maps = [self.now]
        for year in sorted(self.scene.maps, reverse=True)[1 : MAX_EARLIER_MAPS + 1]:
            classes = self.scene.maps[year].around(self.windows.box, self.halo)
            unknown = (classes == OUTSIDE) != ~self.land
            maps.append(np.where(unknown, maps[-1], classes) if unknown.any() else classes)
        return maps[1:] or maps

    @cached_property
    def _earlier_classes(self) -> list[Array]:
        past = [classes.take(self.windows.positions) for classes in self._earlier]
        return past + past[-1:] * (MAX_EARLIER_MAPS - len(past))

    def _gain_rates(self, k: int) -> Array:
        """Return the share of the other land nearby that class `k` gained in the last interval.

        It is a sum over four windows. Each window counts two extra cells that were not gained, so
        that a window with little land gives no extreme rate.
        """
        now, gained = self._sums("now", k), self._sums("gained", k)
        rate = np.zeros(self.windows.count, np.float32)
        for radius in GAIN_RATE_RADII:
            add_gain_rates(gained.count(radius), now.count(radius), self._land.count(radius), rate)
        return rate

    def _sums(self, mask: MaskName, k: int) -> "_WindowSums":
        if (mask, k) not in self._cache:
            self._cache = {key: sums for key, sums in self._cache.items() if key[1] == k != ANY}
            self._cache[mask, k] = _WindowSums(self._mask(mask, k), self.windows)
        return self._cache[mask, k]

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


class _WindowSums:
    """Counts the cells of a mask in the window around each of the chosen cells."""

    def __init__(self, mask: Array, windows: Windows) -> None:
        self.mask, self._windows, self._table = mask, windows, summed_area(mask)
        self._counts: dict[int, Array] = {}

    def count(self, radius: int) -> Array:
        if radius not in self._counts:
            self._counts[radius] = self._windows.counts(self._table, radius)
        return self._counts[radius]
