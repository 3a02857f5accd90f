"""The tasks behind a `Scene`: the class maps and the drivers that a learner may see."""

from dataclasses import dataclass
from typing import NamedTuple

from landlang.learn.inputs import DriverLayer, Scene
from landlang.tasks.context import Context
from landlang.tasks.task import Task


class DriverTask(NamedTuple):
    name: str
    categorical: bool
    task: Task

    def open(self, context: Context) -> DriverLayer:
        texts = (context.result(self.task) or {}).get("texts") if self.categorical else None
        labels = {code: text for text, code in (texts or {}).items()}
        return DriverLayer(self.name, context.raster(self.task), self.categorical, labels)


@dataclass(frozen=True)
class SceneTasks:
    maps: dict[int, Task]  # by rising year
    drivers: tuple[DriverTask, ...]
    classes: int
    replaced: tuple[DriverTask, ...] = ()

    def open(self, context: Context) -> Scene:
        maps = {year: context.raster(task) for year, task in self.maps.items()}
        drivers, replaced = (
            tuple(each.open(context) for each in tasks) for tasks in (self.drivers, self.replaced)
        )
        return Scene(maps, drivers, self.classes, replaced=replaced)
