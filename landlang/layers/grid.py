"""The cells that a study is computed on."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from affine import Affine
from rasterio.crs import CRS

from landlang.layers.geodesy import Lattice, apply, lattice
from landlang.raster.tiled import Array, Shape, Tile

# A projection that distorts by less than this is taken at its word.
DISTORTION = 0.01

Bounds = tuple[float, float, float, float]  # west, south, east, north


@dataclass(frozen=True)
class Grid:
    shape: Shape
    transform: Affine
    crs: CRS | None = None
    unit: float | None = None  # metres in one map unit, where there is no CRS

    def __reduce__(self) -> tuple[Any, ...]:
        return Grid, (self.shape, self.transform, self.crs, self.unit)

    @property
    def units_known(self) -> bool:
        """If not, lengths and areas are in map units."""
        return self.crs is not None or self.unit is not None

    @cached_property
    def wkt(self) -> str:
        return self.crs.to_wkt() if self.crs else ""

    @cached_property
    def bounds(self) -> Bounds:
        rows, cols = self.shape
        x, y = apply(self.transform, np.array([0, cols, 0, cols]), np.array([0, 0, rows, rows]))
        return float(x.min()), float(y.min()), float(x.max()), float(y.max())

    @cached_property
    def equal_cells(self) -> bool:
        if self.crs is None or self.crs.is_geographic:
            return self.crs is None
        stated = math.prod(_sides(self._stated_steps))
        return bool(np.abs(self._survey.areas / stated - 1).max() < DISTORTION)

    @cached_property
    def true_lengths(self) -> bool:
        """Whether `cell` serves for distances everywhere."""
        if self.crs is None or not self.equal_cells:
            return self.equal_cells
        stated = np.reshape(self._stated_steps, (2, 2))
        true = self._survey.steps.reshape(2, 2, -1).transpose(2, 0, 1)
        scales = np.linalg.svd(np.linalg.inv(stated) @ true, compute_uv=False)
        return bool(np.abs(scales - 1).max() < DISTORTION)

    @cached_property
    def cell(self) -> tuple[float, float]:
        """Width and height in ground metres; those of the middle cell where cells differ."""
        if self.equal_cells:
            return _sides(self._stated_steps)
        _, rows, cols = self._survey.steps.shape
        return _sides(self._survey.steps[:, rows // 2, cols // 2].tolist())

    @property
    def cell_area(self) -> float:
        return self.cell[0] * self.cell[1]

    @property
    def on_earth(self) -> bool:
        """False if the coordinates cannot be in the CRS, such as metres labelled as degrees."""
        if self.crs is None:
            return True
        right_angle = math.pi / 2 / self.crs.units_factor[1]
        if self.crs.is_geographic and max(-self.bounds[1], self.bounds[3]) > 1.05 * right_angle:
            return False
        return bool(np.isfinite(self._survey.areas).all())

    @cached_property
    def ground(self) -> Lattice:
        return lattice(self.wkt, self.transform, self.shape, 257)

    def areas(self, tile: Tile) -> Array:
        """True square metres, in an array that broadcasts to the tile."""
        if self.equal_cells:
            return np.full((1, 1), self.cell_area)
        return self.ground.on(self.ground.areas, tile)

    def steps(self, tile: Tile) -> tuple[Array, ...]:
        """Metres east and north from one column to the next, then from one row to the next."""
        if self.true_lengths:
            return tuple(np.full((1, 1), step) for step in self._stated_steps)
        return tuple(self.ground.on(knots, tile) for knots in self.ground.steps)

    def row_steps(self, tile: Tile) -> list[Array]:
        """`steps` down the middle of a tile, for each row."""
        middle = Tile(tile.row, tile.col + tile.width // 2, tile.height, 1)
        return [np.full(tile.height, step[:, 0], float) for step in self.steps(middle)]

    def row_sides(self, tile: Tile) -> tuple[Array, Array]:
        """The ground width and height of the cells down the middle of a tile."""
        steps = self.row_steps(tile)
        return np.hypot(steps[0], steps[1]), np.hypot(steps[2], steps[3])

    def describe(self) -> dict[str, Any]:
        return {
            "shape": list(self.shape),
            "transform": list(self.transform[:6]),
            "crs": self._crs_text,
            "unit": self.unit,
            "cell": list(self.cell),
            "equal_cells": self.equal_cells,
        }

    @cached_property
    def _crs_text(self) -> str | None:
        code = self.crs and self.crs.to_authority(confidence_threshold=100)
        return ":".join(code) if code else self.wkt or None

    @cached_property
    def _stated_steps(self) -> tuple[float, ...]:
        metres = self.crs.units_factor[1] if self.crs else self.unit or 1.0
        a, b, _, d, e, _ = self.transform[:6]
        return a * metres, d * metres, b * metres, e * metres

    @cached_property
    def _survey(self) -> Lattice:
        return lattice(self.wkt, self.transform, self.shape, 17)


def _sides(steps: tuple[float, ...]) -> tuple[float, float]:
    return math.hypot(*steps[:2]), math.hypot(*steps[2:])
