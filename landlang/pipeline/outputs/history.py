"""What is mapped, not simulated: pictures of the past and of zones, and growth diagnostics."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from landlang.assess import wording
from landlang.assess.schema.scenario import ByClass
from landlang.layers.derive.deriver import first_year
from landlang.layers.landscape import Landscape
from landlang.outcomes import growth
from landlang.outcomes.areas import AreaCounter
from landlang.outcomes.growth import GrowthDiagnostics
from landlang.outcomes.zoning import Zoning
from landlang.report import pictures
from landlang.study.expressions import Dated, Distance, KMeans
from landlang.study.node import walk
from landlang.study.study import Scenario
from landlang.tasks.context import Context
from landlang.tasks.document import document
from landlang.tasks.task import Task

# Each period needs a distance layer of its own, so rings are drawn for the latest few.
RING_PERIODS, RING_DRIVERS = 3, 4
MOST_OUTLINES = 12


def outlines(land: Landscape, scenarios: Sequence[Scenario]) -> dict[str, Task]:
    """A picture of each zone's border, those that rules use first."""

    def draw(zone: Task, folder: Path, context: Context) -> None:
        pictures.save_outline(folder / "outline.png", context.raster(zone), context)

    zones = [(rule.zone, each.start) for each in scenarios for rule in each.rules if rule.zone]
    zones += [(zone, each.start) for each in scenarios for zone in each.zones]
    found: dict[str, Task] = {}
    for zone, start in zones:
        if zone.name not in found and len(found) < MOST_OUTLINES:
            needs = Zoning(land, zone, start).steps
            label = f"outline {zone.name}"
            found[zone.name] = Task("report", label, "outline", needs, partial(draw, needs[0]))
    return found


def clusterings(land: Landscape) -> dict[str, Task]:
    """The k-means layer within each driver or zone that has one, as of the latest map."""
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
        self.land, self.ground, study = land, AreaCounter(land.grid), land.study
        self.maps = {each.year: land.map(each.year) for each in study.maps}
        self._periods = list(pairwise(self.maps))
        self._colors = [each.color for each in study.classes]
        recipe = ["history", list(self.maps), self._colors]
        self.frames = Task("report", "picture the maps", recipe, self.maps.values(), self._draw)
        self.steps = [self.frames]
        if self._periods:
            districts = next((zone for zone in study.zones if zone.partition), None)
            self._districts = Zoning(land, districts, max(self.maps))
            self._distances = self._distance_layers()
            layers = [step for each in self._distances.values() for step in each.values()]
            names = [[each.name for each in study.classes], districts and districts.name]
            needs = [*self.maps.values(), *self._districts.steps, *layers]
            recipe = ["growth", list(self.maps), names, list(self._distances)]
            self._growth = document("diagnose growth", recipe, needs, self._diagnose)
            self.steps.append(self._growth)

    def areas(self, context: Context) -> dict[int, ByClass]:
        names = [each.name for each in self.land.study.classes]
        return {
            year: dict(zip(names, self.ground.shown_m2(context.result(step)["area"]), strict=True))
            for year, step in self.maps.items()
        }

    def growth(self, context: Context) -> GrowthDiagnostics | None:
        return GrowthDiagnostics(**context.result(self._growth)) if self._periods else None

    def _distance_layers(self) -> dict[str, dict[tuple[int, int], Task]]:
        found: dict[str, dict[tuple[int, int], Task]] = {}
        for driver in self.land.study.drivers if self.land.grid.units_known else ():
            latest = driver.expr.layers[-1][1] if isinstance(driver.expr, Dated) else driver.expr
            layers = {
                (a, b): self.land.layer(driver.expr, a, self.maps[a])
                for a, b in self._periods[-RING_PERIODS:]
                if isinstance(latest, Distance) and a >= first_year(driver.expr)
            }
            if layers and len(found) < RING_DRIVERS:
                found[driver.name] = layers
        return found

    def _draw(self, folder: Path, context: Context) -> None:
        for year, step in self.maps.items():
            shown = pictures.sample(context.raster(step), context)
            pictures.save(folder / f"{year}.png", shown, self._colors)

    def _diagnose(self, context: Context) -> GrowthDiagnostics:
        classes, ground = self.land.study.classes, self.ground
        first, *_, last = (np.array(context.result(step)["area"]) for step in self.maps.values())
        grower = growth.growing_class(classes, first, last)
        maps = {year: context.raster(step) for year, step in self.maps.items()}
        districts = self._districts.parts(context)
        if zone := self._districts.zone:  # A bare number would be lost in a sentence.
            districts.labels = [f"{zone.name} {n}" if n.isdigit() else n for n in districts.labels]
        rows = [
            row
            for a, b in self._periods
            for row in growth.measure(
                (a, b), (maps[a], maps[b]), grower, districts, ground, context
            )
        ]
        rings = []
        for name, layers in self._distances.items():
            fine = {
                wording.period((a, b)): growth.gain_by_distance(
                    (maps[a], maps[b]), grower, context.raster(step), ground, context
                )
                for (a, b), step in layers.items()
            }
            rings.append(growth.rings(name, fine, ground))
        return GrowthDiagnostics(
            land_class=classes[grower].name,
            periods=rows,
            rings=rings,
            warnings=growth.warning_signs(rows),
        )
