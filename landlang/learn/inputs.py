"""What a learner receives and what it returns. This is the public interface for plug-ins.

A learner estimates the chance that each cell has each class one interval later. An interval is
the time between two class maps. A learner's module has two functions:

    fit(options, training, context) -> Fitted
    predictor(options, fitted, context) -> Predictor

`options` holds the arguments that the study gave the learner, and `training` is a `Training`.
`context.map(function, items)` shares work among the run's threads and yields the results in
order. `predictor` may run later and in another process, so `fit` must put all that it learned
into the `Fitted`.

A class is known by its index. The indices start at 0 and follow the order of the classes' first
codes: with the codes 10, 20 and 50, the class with code 50 has index 2. In a class map, `OUTSIDE`
(255, in `landlang.raster.tiled`) marks a cell that has no class, such as one outside the study
area.

Maps and drivers may be larger than memory, so each is a `TiledRaster`: a grid that is cut into
tiles of at most 512 x 512 cells. All the rasters of a study have the same `shape`, which is
(rows, columns), and the same tiles. A `Tile` has the `row` and `col` of its top-left cell, a
`height` and a `width`. A `TiledRaster` has these methods:

- `tiles()` lists the tiles that hold data. The other tiles hold only the fill value, which is
  `OUTSIDE` in a class map and NaN in a driver.
- `get(tile)` returns the values of one tile, as [row, column]. The array may be the raster's own
  memory, so copy it before you change it.
- `around(tile, halo)` returns the tile with `halo` more cells on every side, as a new array.
  Cells beyond the edge of the grid have the fill value.
- `to_array()` returns the whole grid as one array. Use it only if the grid fits in memory.

This example counts the cells that changed in an interval:

>>> import numpy as np
>>> from landlang.raster.tiled import OUTSIDE, TiledRaster
>>> before = TiledRaster.of(np.array([[0, 0, 1, OUTSIDE]], np.uint8))
>>> after = TiledRaster.of(np.array([[0, 1, 1, OUTSIDE]], np.uint8))
>>> interval = Interval(Scene({2000: before}, drivers=(), classes=2), after, years=10)
>>> changed = 0
>>> for tile in interval.after.tiles():
...     old, new = interval.before.current.get(tile), interval.after.get(tile)
...     changed += int(((old != new) & (old != OUTSIDE) & (new != OUTSIDE)).sum())
>>> changed
1
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from landlang.raster.tiled import Array, Tile, TiledRaster


@dataclass(frozen=True)
class DriverLayer:
    """A driver: a layer that may explain change, such as the slope or the distance to roads.

    Attributes:
        name: The driver's name in the study.
        plane: The raster of its values, as float32. A value is NaN where it is unknown.
        categorical: True if the values are whole-number codes with no order, such as soil types.
        labels: The text that each code stands for, if the codes were made from a field of text.
    """

    name: str
    plane: TiledRaster
    categorical: bool = False
    labels: Mapping[float, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Scene:
    """The land as it is known in one year.

    Attributes:
        maps: The class maps up to that year, by year, oldest first. Each holds uint8 class
            indices, or `OUTSIDE`. During a simulation the later maps are simulated ones.
        drivers: The drivers that this learner reads, with their values at that time.
        classes: The number of classes in the study.
        wanted: None, or a boolean array [row, column] for the tile that is being predicted. Only
            the cells where it is true are used, so a predictor may skip the others.
        shared: None, or a dictionary that lasts for one tile. When a model has several learners,
            their predictors may leave work in it for each other. A predictor may ignore it.
        replaced: The drivers that a scenario has changed, as they were at its start without that
            change. Calibration reads them, and a learner has no need to.
    """

    maps: Mapping[int, TiledRaster]
    drivers: tuple[DriverLayer, ...]
    classes: int
    wanted: Array | None = None
    shared: dict[Any, Any] | None = None
    replaced: tuple[DriverLayer, ...] = ()

    @property
    def year(self) -> int:
        """The year of the latest map."""
        return max(self.maps)

    @property
    def current(self) -> TiledRaster:
        """The latest class map."""
        return self.maps[self.year]


@dataclass(frozen=True)
class Interval:
    """One observed change to learn from: the land at the start, and the class map at the end.

    Attributes:
        before: The land at the start. `before.current` is the class map of that year.
        after: The class map at the end. It is also `OUTSIDE` where the outcome is hidden from the
            learner, as in the blocks that a validation holds out. Learn only from the cells that
            have a class on both maps.
        years: The length of the interval in years.
    """

    before: Scene
    after: TiledRaster
    years: int


@dataclass(frozen=True)
class Training:
    """All that a learner may learn from.

    Attributes:
        intervals: One or more intervals, oldest first.
        seed: The seed for all the random numbers of the fit. The same training must always give
            the same fit, because fits are cached.
    """

    intervals: tuple[Interval, ...]
    seed: int


@dataclass(frozen=True)
class Fitted:
    """What `fit` learned. It is stored in the cache and later passed to `predictor`.

    Attributes:
        arrays: NumPy arrays by name, such as weights. They are stored as safetensors, so they must
            hold numbers or booleans.
        settings: Other values that `predictor` needs. They are stored as JSON, so a tuple may come
            back as a list, and a number that is a key as a string.
        findings: Values for the report, such as scores on held-out cells. They are also stored as
            JSON, and may be empty.
    """

    arrays: dict[str, Array] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    findings: dict[str, Any] = field(default_factory=dict)


# A predictor takes a scene and a tile, and returns a float32 array [class, row, column]. Each value
# is the chance, from 0 to 1, that the cell has that class one interval after `scene.year`. The
# values of cells that are `OUTSIDE` on `scene.current` are not used, but they must be finite.
# Several threads call a predictor at once, each with its own tile.
Predictor = Callable[[Scene, Tile], Array]
