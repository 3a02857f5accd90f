"""The list of a learner's features, and their computation for the cells of a tile.

Each feature is one byte for each cell, and is one column of the feature table.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from landlang.learn.features.columns import ANY, Column, MaskName
from landlang.learn.features.driver_coding import DriverCoding
from landlang.learn.features.shared_columns import SharedColumns
from landlang.learn.features.table import FeatureTable
from landlang.learn.inputs import Scene
from landlang.raster.tiled import Array, Tile


@dataclass(frozen=True)
class Features:
    """The settings that decide which feature columns there are."""

    classes: int
    radii: tuple[int, ...]
    distances: bool
    history: bool
    drivers: tuple[DriverCoding, ...]
    texture: bool = False
    gain_rate: bool = False

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Features":
        drivers = tuple(
            DriverCoding(d["name"], tuple(d["edges"]), tuple(d["levels"]), tuple(d["categories"]))
            for d in data["drivers"]
        )
        return cls(**{**data, "radii": tuple(data["radii"]), "drivers": drivers})

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        """All the columns. Those of one driver or class are adjacent, because they share work."""
        drivers = (c for index in range(len(self.drivers)) for c in self._of_driver(index))
        classes = (column for k in range(self.classes) for column in self._of_class(k))
        return (*drivers, *classes, *self._of_any_class())

    def _of_driver(self, index: int) -> Iterator[Column]:
        coding = self.drivers[index]
        if coding.edges:
            yield Column("driver", subject=index)
        for place in range(len(coding.categories)):
            yield Column("category", subject=index, size=place)
        if self.texture and len(coding.edges) > 1 and not coding.categories:
            yield from (Column("relief", subject=index), Column("roughness", subject=index))

    def _of_class(self, k: int) -> Iterator[Column]:
        yield from (Column("share", "now", k, radius) for radius in self.radii)
        if self.distances:
            yield Column("distance", "now", k)
        if self.gain_rate or self.history:
            yield Column("gain_rate", subject=k)
        if self.history:
            yield Column("earlier_class", subject=k)
            yield from (Column("share", "gained", k, radius) for radius in self.radii[1::2])

    def _of_any_class(self) -> Iterator[Column]:
        masks: list[MaskName] = ["edge"] if self.texture else []
        for mask in [*masks, "changed", "ever_changed"] if self.history else masks:
            yield from (Column("share", mask, ANY, radius) for radius in self.radii)
            if self.distances:
                yield Column("distance", mask)
        if self.history:
            yield Column("has_history")

    def contribution_name(self, column: Column) -> str:
        """Return the name under which the report shows a column's contribution."""
        if column.kind in ("relief", "roughness"):
            return "relief of drivers"
        if column.of_driver:
            return self.drivers[column.subject].name
        if column.of_history:
            return "earlier change"
        return "classes nearby" if column.kind == "share" else "distance to classes"

    @cached_property
    def levels(self) -> Array:
        """The number that each byte stands for, about -2 to 2, as float32 [column, byte]."""
        levels = np.tile(np.linspace(-2, 2, 256, dtype=np.float32), (len(self.columns), 1))
        for row, column in zip(levels, self.columns, strict=True):
            if column.kind == "driver":
                known = self.drivers[column.subject].levels
                row[:] = 0
                row[1 : len(known) + 1] = known
        return levels

    def compute(self, scene: Scene, tile: Tile, cells: Array) -> Array:
        """Return uint8 [column, cell] for some land cells, numbered row by row within the tile."""
        return self.table(scene, tile, cells).stacked()

    def table(self, scene: Scene, tile: Tile, cells: Array) -> FeatureTable:
        """Return the same, but use the columns that other learners left in `scene.shared`."""
        shared = {} if scene.shared is None else scene.shared
        if SharedColumns not in shared:
            shared[SharedColumns] = SharedColumns(tile, cells)
        wanted = [(c, self.drivers[c.subject] if c.of_driver else None) for c in self.columns]
        return shared[SharedColumns].table(scene, wanted, self.radii)
