"""The land of a mapped year, as a model sees it."""

from collections.abc import Iterable

from landlang.layers.landscape import Landscape
from landlang.learn.scene_tasks import DriverTask, SceneTasks
from landlang.study.models import Driver


def scene_tasks(
    land: Landscape, year: int, drivers: Iterable[Driver], driver_year: int | None = None
) -> SceneTasks:
    """Return the maps up to `year`, and the drivers as they are then or in `driver_year`."""
    maps = land.maps_until(year)
    layers = (
        DriverTask(d.name, d.categorical, land.layer(d.expr, driver_year or year, maps[max(maps)]))
        for d in drivers
    )
    return SceneTasks(maps, tuple(layers), len(land.study.classes))
