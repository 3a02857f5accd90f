"""The features that are computed from one driver."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from landlang.learn.features.columns import Column
from landlang.learn.features.driver_coding import DriverCoding
from landlang.learn.features.picking import WORD, CellPicker
from landlang.learn.features.relief import relief
from landlang.learn.inputs import DriverLayer
from landlang.raster.tiled import Array, Tile


@dataclass(frozen=True, kw_only=True)
class SmallDriver(DriverLayer):
    """A driver whose features are remembered, because every run predicts from it again."""

    # Takes a key and a function, and returns what that function gives.
    remembered: Callable[[Hashable, Callable[[], Array]], Array]


@dataclass(frozen=True)
class DriverFeatures:
    """Computes these features for some cells of one tile."""

    coding: DriverCoding
    driver: DriverLayer
    tile: Tile
    picker: CellPicker

    def fill(self, column: Column, out: Array) -> None:
        """Write one column's byte for each cell, as `CellPicker.pick` does."""
        if isinstance(self.driver, SmallDriver):
            key = (column.kind, column.size, self.coding, self.tile)
            self.picker.pick(self.driver.remembered(key, partial(self._whole_tile, column)), out)
        elif column.kind in ("relief", "roughness"):
            self.picker.pick(self._whole_tile(column), out)
        else:
            out[: self._values.size] = self._encoded(column, self._values)

    def _whole_tile(self, column: Column) -> Array:
        if column.kind in ("relief", "roughness"):
            codes = self._relief[int(column.kind == "roughness")]
        else:
            codes = self._encoded(column, self.driver.plane.get(self.tile).ravel())
        return np.append(codes, np.zeros(WORD, np.uint8))

    def _encoded(self, column: Column, values: Array) -> Array:
        if column.kind == "category":
            return (values == self.coding.categories[column.size]) * np.uint8(255)
        codes = np.empty(values.size, np.uint8)
        self.coding.encode(values, codes)
        return codes

    @cached_property
    def _values(self) -> Array:
        return self.driver.plane.get(self.tile).take(self.picker.cells)

    @cached_property
    def _relief(self) -> Array:
        return relief(self.driver.plane, self.tile, self.coding.spread)
