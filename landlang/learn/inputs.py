"""What learners are given and what they give back.

A learner's module has two functions:

    fit(options, training, context) -> Fitted
    predictor(options, fitted, context) -> Predictor
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from landlang.raster.tiled import Array, Tile, TiledRaster


@dataclass(frozen=True)
class DriverLayer:
    """float32, NaN where unknown. A categorical one holds whole-number codes."""

    name: str
    plane: TiledRaster
    categorical: bool = False


@dataclass(frozen=True)
class Scene:
    """The land as known in one year: every class map up to it, and the drivers as they stood."""

    maps: Mapping[int, TiledRaster]  # by rising year; uint8 class indices, or OUTSIDE
    drivers: tuple[DriverLayer, ...]
    classes: int
    wanted: Array | None = None  # a predictor may skip the cells of its tile where this is false
    shared: dict[Any, Any] | None = None  # work on one tile that its predictors can reuse

    @property
    def year(self) -> int:
        return max(self.maps)

    @property
    def current(self) -> TiledRaster:
        return self.maps[self.year]


@dataclass(frozen=True)
class Interval:
    before: Scene
    after: TiledRaster  # OUTSIDE wherever the learner may not see the outcome
    years: int


@dataclass(frozen=True)
class Training:
    intervals: tuple[Interval, ...]  # oldest first
    seed: int


@dataclass(frozen=True)
class Fitted:
    """Stored as safetensors and JSON. `findings` is for the report."""

    arrays: dict[str, Array] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    findings: dict[str, Any] = field(default_factory=dict)


# float32 [class, row, column]: the chance that each cell of a tile has each class one interval
# later. Called from several threads at once.
Predictor = Callable[[Scene, Tile], Array]
