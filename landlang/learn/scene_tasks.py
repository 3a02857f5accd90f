"""The tasks behind a `Scene`: the class maps and the drivers that a learner may see."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import NamedTuple

from landlang.learn.features.driver_features import SmallDriver
from landlang.learn.inputs import DriverLayer, Scene
from landlang.raster.tiled import Array
from landlang.tasks.context import Context
from landlang.tasks.task import Task


class DriverTask(NamedTuple):
    name: str
    categorical: bool
    task: Task

    def open(self, context: Context) -> DriverLayer:
        texts = (context.result(self.task) or {}).get("texts") if self.categorical else None
        labels = {code: text for text, code in (texts or {}).items()}
        plane = context.raster(self.task)
        if plane.nbytes > context.spare_memory // 100:
            return DriverLayer(self.name, plane, self.categorical, labels)

        def remembered(key: Hashable, make: Callable[[], Array]) -> Array:
            return context.remembered((self.task.key, key), make)

        return SmallDriver(self.name, plane, self.categorical, labels, remembered=remembered)


@dataclass(frozen=True)
class SceneTasks:
    maps: dict[int, Task]  # by rising year
    drivers: tuple[DriverTask, ...]
    classes: int
    replaced: tuple[DriverTask, ...] = ()

    def open(self, context: Context) -> Scene:
        maps = {year: context.raster(task) for year, task in self.maps.items()}
        # Each tile is read again for the halos of its neighbours.
        if sum(each.nbytes for each in maps.values()) <= context.spare_memory // 20:
            maps = {year: each.in_memory() for year, each in maps.items()}
        drivers, replaced = (
            tuple(each.open(context) for each in tasks) for tasks in (self.drivers, self.replaced)
        )
        return Scene(maps, drivers, self.classes, replaced=replaced)
