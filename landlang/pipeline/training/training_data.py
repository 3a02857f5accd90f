"""The maps and layers that a fit or a prediction may see, as steps."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from landlang.layers.landscape import Landscape
from landlang.learn.inputs import DriverLayer, Interval, Scene, Training
from landlang.learn.regions import Regions
from landlang.raster.tiled import OUTSIDE, TiledRaster
from landlang.study.demand import Period
from landlang.study.models import Driver
from landlang.study.rules import Zone
from landlang.tasks.context import Context
from landlang.tasks.task import Task


class View:
    """Class maps, and drivers as they stand in `year` on the latest of them."""

    def __init__(
        self, land: Landscape, maps: Mapping[int, Task], drivers: Iterable[Driver], year: int
    ) -> None:
        self.classes = len(land.study.classes)
        self.maps = dict(sorted(maps.items()))
        self.layers = [(d, land.layer(d.expr, year, maps[max(maps)])) for d in drivers]
        self.needs = [*self.maps.values(), *(step for _, step in self.layers)]
        self.recipe = [
            self.classes,
            [*self.maps],
            [[d.name, d.categorical] for d, _ in self.layers],
        ]

    def scene(self, context: Context) -> Scene:
        return Scene(
            {year: context.raster(step) for year, step in self.maps.items()},
            tuple(DriverLayer(d.name, context.raster(s), d.categorical) for d, s in self.layers),
            self.classes,
        )


class Evidence:
    """The intervals to learn from. With no periods, the land in `known` and no outcome."""

    def __init__(
        self, land: Landscape, known: int, periods: Sequence[Period], drivers: Sequence[Driver]
    ) -> None:
        def view(year: int) -> View:
            maps = {m.year: land.map(m.year) for m in land.study.maps if m.year <= year}
            return View(land, maps, drivers, year)

        self.periods = sorted(periods, key=lambda period: period[::-1])
        self.views = [view(start) for start, _ in self.periods] or [view(known)]
        self.outcomes = [land.map(end) for _, end in self.periods]
        self.needs = [*(step for view in self.views for step in view.needs), *self.outcomes]
        self.recipe = [self.periods, [view.recipe for view in self.views]]

    def training(self, seed: int, context: Context) -> Training:
        scenes = [view.scene(context) for view in self.views]
        if not self.periods:
            nothing = TiledRaster(scenes[0].current.shape, np.uint8, OUTSIDE)
            return Training((Interval(scenes[0], nothing, 1),), seed)
        intervals = (
            Interval(scene, context.raster(outcome), end - start)
            for scene, outcome, (start, end) in zip(
                scenes, self.outcomes, self.periods, strict=True
            )
        )
        return Training(tuple(intervals), seed)


class Division:
    """How the land is shared among fits: by a model's zone, and by blocks of `block` metres."""

    def __init__(self, land: Landscape, zone: Zone | None, known: int, block: float | None) -> None:
        self.zone = land.zone(zone.expr, known) if zone and not zone.partition else None
        self.parts = land.partition(zone.expr, known) if zone and zone.partition else None
        width, height = land.grid.cell
        self.block = (
            (max(1, round(block / height)), max(1, round(block / width))) if block else None
        )
        self.needs = [step for step in (self.zone, self.parts) if step]
        self.recipe: Any = [self.parts is not None, self.block]

    def regions(self, context: Context) -> Regions:
        zone, parts = (context.raster(step) if step else None for step in (self.zone, self.parts))
        return Regions(zone, parts, self.block)


def known_periods(land: Landscape, known: int) -> list[Period]:
    return list(pairwise(m.year for m in land.study.maps if m.year <= known))
