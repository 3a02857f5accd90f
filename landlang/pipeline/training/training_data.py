"""The tasks behind a `Training`: the mapped intervals that a learner is fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from landlang.layers.landscape import Landscape
from landlang.learn.fitted_model import RegionTasks
from landlang.learn.inputs import Interval, Training
from landlang.learn.scene_tasks import SceneTasks
from landlang.raster.tiled import OUTSIDE, TiledRaster
from landlang.simulation.scenes import scene_tasks
from landlang.study.demand import Period
from landlang.study.models import Driver
from landlang.study.rules import Zone
from landlang.tasks.context import Context
from landlang.tasks.task import Task

# An estimate of the bytes that one fit needs.
FIT_MEMORY = 400_000_000


@dataclass(frozen=True)
class TrainingTasks:
    # For each interval: the land at its start, the map at its end, and its length in years.
    intervals: tuple[tuple[SceneTasks, Task | None, int], ...]
    seed: int

    def open(self, context: Context) -> Training:
        intervals = []
        for tasks, end, years in self.intervals:
            before = tasks.open(context)
            unknown = TiledRaster(before.current.shape, np.uint8, OUTSIDE)
            intervals.append(Interval(before, context.raster(end) if end else unknown, years))
        return Training(tuple(intervals), self.seed)


def training_tasks(
    land: Landscape, known: int, periods: Sequence[Period], drivers: Sequence[Driver], seed: int
) -> TrainingTasks:
    """Return the tasks of the intervals `periods`.

    With none, there is one interval. It starts in `known`, and its end is unknown.
    """
    intervals = tuple(
        (scene_tasks(land, start, drivers), land.map(end), end - start)
        for start, end in sorted(periods, key=lambda period: period[::-1])
    )
    return TrainingTasks(intervals or ((scene_tasks(land, known, drivers), None, 1),), seed)


def region_tasks(land: Landscape, zone: Zone | None, year: int, block: float | None) -> RegionTasks:
    """Divide the land by a model's zone as it is in `year`, and by blocks of `block` metres."""
    width, height = land.grid.cell
    return RegionTasks(
        land.zone(zone.expr, year) if zone and not zone.partition else None,
        land.partition(zone.expr, year) if zone and zone.partition else None,
        (max(1, round(block / height)), max(1, round(block / width))) if block else None,
    )


def known_periods(land: Landscape, known: int) -> list[Period]:
    """Return the intervals between the maps up to the year `known`."""
    return list(pairwise(land.maps_until(known)))
