"""The predictors that come from the class maps around a cell."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from landlang.learn.features.columns import ANY, Column, Mask
from landlang.learn.features.windows import neighbours, share_codes, squared_distances, summed_area
from landlang.learn.inputs import Scene
from landlang.raster.tiled import OUTSIDE, Array, Tile

# Distances are exact up to this many cells; wide shares speak for what lies beyond.
REACH = 32
DISTANCE_CODES = np.round(
    np.log1p(np.sqrt(np.arange(REACH**2 + 1))) / np.log1p(REACH) * 255
).astype(np.uint8)
# How many earlier maps a cell remembers.
MEMORY = 3
PACE_RADII = (1, 3, 10, 30)


class Around:
    """Some land cells of a tile. It keeps the work on the masks of the class last asked about."""

    def __init__(self, scene: Scene, tile: Tile, cells: Array, radii: Sequence[int]) -> None:
        self.scene, self.tile, self.cells = scene, tile, cells
        # One cell more than any window needs, because an edge is found from its neighbours.
        self.halo = halo = max((REACH, *radii)) + 1
        self.now = scene.current.around(tile, halo)
        self.land = self.now != OUTSIDE
        width, rows = self.now.shape[1], cells // tile.width
        self.places = cells + rows * (2 * halo) + (halo * width + halo)
        corners = (self.places + rows + halo).astype(np.uint32)
        self._patch = partial(_Patch, corners=corners, places=self.places)
        self._land = self._patch(self.land)
        self._held: dict[tuple[Mask, int], _Patch] = {}

    def fill(self, column: Column, out: Array) -> None:
        if column.kind == "dated":
            out[:] = 255 * (len(self.scene.maps) > 1)
        elif column.kind == "was":
            out[:] = 0
            for age, classes in enumerate(self._own_past):
                out += (classes == column.subject) * np.uint8(144 >> age)
        elif column.kind == "pace":
            out[:] = np.sqrt(self._pace(column.subject)) * 255 + 0.5
        elif column.kind == "distance":
            mask = self._of(column.mask, column.subject).mask
            squares = squared_distances(mask, self.halo, REACH)
            DISTANCE_CODES.take(squares.take(self.cells), out=out, mode="clip")
        else:
            patch, radius = self._of(column.mask, column.subject), column.size
            share_codes(patch.count(radius), patch.own, self._land.count(radius), out)

    @cached_property
    def _earlier(self) -> list[Array]:
        """Latest first. Where an earlier map has a hole, nothing is taken to have changed."""
        maps = [self.now]
        for year in sorted(self.scene.maps, reverse=True)[1 : MEMORY + 1]:
            classes = self.scene.maps[year].around(self.tile, self.halo)
            maps.append(np.where((classes == OUTSIDE) | ~self.land, maps[-1], classes))
        return maps[1:] or maps

    @cached_property
    def _own_past(self) -> list[Array]:
        past = [classes.take(self.places) for classes in self._earlier]
        return past + past[-1:] * (MEMORY - len(past))

    def _pace(self, k: int) -> Array:
        """A mean over windows, each with two more cells that were not taken, to steady it."""
        now, gained = self._of("now", k), self._of("gained", k)
        pace = np.zeros(self.cells.size, np.float32)
        for radius in PACE_RADII:
            taken = gained.count(radius)
            pace += taken / (self._land.count(radius) - now.count(radius) + taken + np.float32(2))
        return pace / len(PACE_RADII)

    def _of(self, mask: Mask, k: int) -> "_Patch":
        if (mask, k) not in self._held:
            self._held = {key: patch for key, patch in self._held.items() if key[1] == k != ANY}
            self._held[mask, k] = self._patch(self._where(mask, k))
        return self._held[mask, k]

    def _where(self, mask: Mask, k: int) -> Array:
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


class _Patch:
    """A mask, and how many of its cells lie in windows around the chosen cells."""

    def __init__(self, mask: Array, corners: Array, places: Array) -> None:
        self.mask, self._corners, self._places = mask, corners, places
        self._table = summed_area(mask)
        self._counts: dict[int, Array] = {}

    @cached_property
    def own(self) -> Array:
        return self.mask.take(self._places)

    def count(self, radius: int) -> Array:
        if radius not in self._counts:
            stride = self.mask.shape[1] + 1
            self._counts[radius] = neighbours(self._table, stride, radius, self._corners)
        return self._counts[radius]
