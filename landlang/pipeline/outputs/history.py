"""What the report shows of the mapped past: the maps, the zones, and how a class grew."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from landlang.assess import wording
from landlang.assess.schema.scenario import ByClass
from landlang.layers.derive.deriver import first_year
from landlang.layers.grid import Grid
from landlang.layers.landscape import Landscape, ZoneTask
from landlang.outcomes import growth
from landlang.outcomes.areas import AreaCounter
from landlang.outcomes.growth import GrowthDiagnostics
from landlang.outcomes.zone_parts import zone_parts
from landlang.pipeline.zone_shapes import zone_shape
from landlang.report import pictures
from landlang.report.privacy import without_folders
from landlang.study.expressions import ClassMask, Dated, Distance, KMeans
from landlang.study.node import describe, walk
from landlang.study.specs import Scenario
from landlang.study.study import LandClass
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task

# Growth is shown in rings of distance for this many of the latest intervals, and of the drivers.
# Each interval needs a distance layer of its own.
RING_PERIODS, RING_DRIVERS = 3, 4

# By the name of a driver, and then by the interval at whose start it is taken.
DistanceLayers = dict[str, dict[tuple[int, int], Task]]


def zone_shapes(land: Landscape, scenarios: Sequence[Scenario]) -> dict[str, Task]:
    """Return the task that draws each zone. The zones that rules use come first.

    Where a scenario has other land under a zone's name, that is named after the scenario.
    """
    study, latest = land.study, land.study.maps[-1].year
    if not scenarios:
        return {
            z.name: zone_shape(land, z, latest) for z in study.zones if first_year(z.expr) <= latest
        }
    declared = {each.name: describe(each.expr) for each in study.zones}
    uses = [(rule.zone, each) for each in scenarios for rule in each.rules if rule.zone]
    uses += [(zone, each) for each in scenarios for zone in each.zones]
    found, drawn = dict[str, Task](), list[object]()
    for zone, scenario in uses:
        written, name = describe(zone.expr), without_folders(zone.name)
        dated = any(isinstance(node, ClassMask | Dated) for node in walk(zone.expr))
        if (identity := (zone.name, written, dated and scenario.start)) not in drawn:
            drawn.append(identity)
            own = name in found or declared.get(zone.name, written) != written
            found[f"{name} of {scenario.name}" if own else name] = zone_shape(
                land, zone, scenario.start
            )
    return found


def clusterings(land: Landscape) -> dict[str, Task]:
    """Return the k-means layer of each driver or zone that has one, as of the latest map."""
    study, latest = land.study, land.study.maps[-1].year
    named = [(each.name, each.expr) for each in study.drivers]
    named += [(each.name, each.expr) for each in study.zones]
    return {
        name: land.layer(node, latest, land.map(latest))
        for name, expr in named
        for node in walk(expr)
        if isinstance(node, KMeans) and first_year(node) <= latest
    }


class History:
    def __init__(self, land: Landscape) -> None:
        self._land, study, latest = land, land.study, land.study.maps[-1].year
        self._maps = land.maps_until(latest)
        self.frames = Task("report", "picture the maps", call(_draw_maps, self._maps))
        self.tasks, self._growth = [self.frames], None
        if len(self._maps) > 1:
            zone = next((zone for zone in study.zones if zone.partition), None)
            districts = (zone.name, land.zone_task(zone, latest)) if zone else None
            distances = self._distance_layers()
            diagnose = call(_diagnose, self._maps, districts, distances, land.grid, study.classes)
            self._growth = Task("report", "diagnose growth", diagnose)
            self.tasks.append(self._growth)

    def areas(self, context: Context) -> dict[int, ByClass]:
        names = [each.name for each in self._land.study.classes]
        counter = AreaCounter(self._land.grid)
        return {
            year: dict(zip(names, counter.m2_to_unit(context.result(task)["area"]), strict=True))
            for year, task in self._maps.items()
        }

    def growth(self, context: Context) -> GrowthDiagnostics | None:
        return GrowthDiagnostics(**context.result(self._growth)) if self._growth else None

    def _distance_layers(self) -> DistanceLayers:
        land, found = self._land, DistanceLayers()
        for driver in land.study.drivers if land.grid.units_known else ():
            latest = driver.expr.layers[-1][1] if isinstance(driver.expr, Dated) else driver.expr
            layers = {
                (start, end): land.layer(driver.expr, start, self._maps[start])
                for start, end in list(pairwise(self._maps))[-RING_PERIODS:]
                if isinstance(latest, Distance) and start >= first_year(driver.expr)
            }
            if layers and len(found) < RING_DRIVERS:
                found[driver.name] = layers
        return found


def _draw_maps(context: Context, maps: dict[int, Task]) -> None:
    for year, task in maps.items():
        pictures.save(
            context.output.path(str(year)), pictures.sample(context.raster(task), context)
        )


def _diagnose(
    context: Context,
    tasks: dict[int, Task],
    partition: tuple[str, ZoneTask] | None,
    distances: DistanceLayers,
    grid: Grid,
    classes: tuple[LandClass, ...],
) -> GrowthDiagnostics:
    first, *_, last = (np.array(context.result(task)["area"]) for task in tasks.values())
    growing, counter = growth.growing_class(classes, first, last), AreaCounter(grid)
    maps = {year: context.raster(task) for year, task in tasks.items()}
    districts = zone_parts(partition[1] if partition else None, context)
    if partition:  # A sentence about "district 7" is clearer than one about "7".
        districts.labels = [f"{partition[0]} {n}" if n.isdigit() else n for n in districts.labels]
    rows = [
        row
        for a, b in pairwise(maps)
        for row in growth.measure_growth(
            (a, b), (maps[a], maps[b]), growing, districts, counter, context
        )
    ]
    rings = []
    for name, layers in distances.items():
        gains = {
            wording.period((a, b)): growth.gain_by_distance(
                (maps[a], maps[b]), growing, context.raster(task), counter, context
            )
            for (a, b), task in layers.items()
        }
        rings.append(growth.merge_rings(name, gains, counter))
    return GrowthDiagnostics(
        land_class=classes[growing].name,
        partition=partition[0] if partition else None,
        periods=rows,
        rings=rings,
        warnings=growth.warning_signs(rows),
    )
