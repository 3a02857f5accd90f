"""The feature columns of some cells. Each is computed once, for all the learners."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from operator import itemgetter

import numpy as np

from landlang.learn.features.columns import Column
from landlang.learn.features.driver_coding import DriverCoding
from landlang.learn.features.driver_features import DriverFeatures
from landlang.learn.features.neighbourhood import Neighbourhood, halo_for
from landlang.learn.features.picking import WORD, CellPicker
from landlang.learn.features.table import FeatureTable
from landlang.learn.inputs import Scene
from landlang.raster.tiled import Array, Tile

# Two learners may code one driver in different ways.
CodedColumn = tuple[Column, DriverCoding | None]
# Room for the columns that the next learner may add saves copying all the others.
SPARE_ROWS = 64


class SharedColumns:
    def __init__(self, tile: Tile, cells: Array) -> None:
        self._tile, self._cells = tile, cells
        self._array = np.empty((0, cells.size + WORD), np.uint8)
        self._rows: dict[CodedColumn, int] = {}
        self._neighbourhoods: dict[int, Neighbourhood] = {}

    def table(
        self, scene: Scene, columns: Sequence[CodedColumn], radii: Sequence[int]
    ) -> FeatureTable:
        missing = [each for each in dict.fromkeys(columns) if each not in self._rows]
        if (needed := len(self._rows) + len(missing)) > len(self._array):
            known = self._array[: len(self._rows)]
            self._array = np.empty((needed + SPARE_ROWS, known.shape[1]), np.uint8)
            self._array[: len(known)] = known
        for coding, some in groupby(missing, itemgetter(1)):
            source = self._of_driver(scene, coding) if coding else self._of_maps(scene, radii)
            for each in some:
                source.fill(each[0], self._array[self._rows.setdefault(each, len(self._rows))])
        rows = np.array([self._rows[each] for each in columns], np.int64)
        return FeatureTable(self._array, rows, slice(0, self._cells.size))

    def _of_driver(self, scene: Scene, coding: DriverCoding) -> DriverFeatures:
        [driver] = (each for each in scene.drivers if each.name == coding.name)
        return DriverFeatures(coding, driver, self._tile, self._picker)

    def _of_maps(self, scene: Scene, radii: Sequence[int]) -> Neighbourhood:
        if (halo := halo_for(radii)) not in self._neighbourhoods:
            self._neighbourhoods[halo] = Neighbourhood(scene, self._tile, self._cells, halo)
        return self._neighbourhoods[halo]

    @cached_property
    def _picker(self) -> CellPicker:
        return CellPicker(self._cells)
