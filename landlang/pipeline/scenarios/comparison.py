"""Comparing one scenario with another, in pairs of runs that have the same luck and errors."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from landlang.assess.effects import can_be_displaced, restrained_change
from landlang.assess.schema.ranges import PairedDifference, Range
from landlang.assess.schema.scenario import (
    ClassDifference,
    Comparison,
    DifferentLand,
    DisplacementBounds,
    Effect,
    ZoneDifference,
)
from landlang.layers.grid import Grid
from landlang.layers.landscape import ZoneTask
from landlang.layers.write import write_classes, write_raster
from landlang.outcomes.areas import AreaCounter
from landlang.outcomes.differences import (
    CHANGED_ONLY,
    SPARED,
    count_differences,
    kinds_of_difference,
)
from landlang.outcomes.zone_parts import zone_parts
from landlang.pipeline.geotiffs import ComputedRaster
from landlang.pipeline.scenarios.ensemble import Ensemble, Ensembles
from landlang.pipeline.scenarios.simulation import Simulation
from landlang.pipeline.scenarios.tables import write_ranges
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.report import pictures
from landlang.report.legends import difference_keys
from landlang.study.node import describe
from landlang.study.specs import Scenario
from landlang.study.study import LandClass
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task

CLASSES_FILE, KINDS_FILE = "classes.tif", "kinds.tif"


def reference(scenario: Scenario, scenarios: Sequence[Scenario]) -> Scenario | None:
    """Return the scenario to compare with. It must start in the same year, and share a later one.

    That is the parent if possible. Otherwise it is the scenario with the fewest rules, among those
    that extend no other.
    """
    years = set(scenario.years)
    alike = [each for each in scenarios if each.start == scenario.start and years & set(each.years)]
    choices = [each for each in alike if each.name == scenario.parent]
    choices = choices or [each for each in alike if each.parent is None]
    other = min(choices, key=lambda each: len(each.rules), default=None)
    return None if other is scenario else other


class _RuleEffect(NamedTuple):
    """The tasks that measure the effect of one rule, inside and outside its zone."""

    rule: str
    zone: str
    words: str  # the change that the rule works against, such as "loss of forest"
    weights: Array  # [source, target]: what each conversion adds to that change
    transitions: list[list[Task]]  # [with or without the rule][run]


class ComparisonResults:
    """The two ensembles have as many runs, and are counted in the same places."""

    def __init__(self, ensembles: Ensembles, own: Ensemble, other: Ensemble) -> None:
        self._own, self._other, land = own, other, own.land
        self._years = sorted(set(own.years) & set(other.years))
        self._year, runs = self._years[-1], (own.runs.first, other.runs.first)
        self.difference = Task(
            "report",
            f"compare {own.scenario.name} with {other.scenario.name}",
            call(_write_difference, runs, self._year, land.grid, land.study.classes),
        )
        classes = len(land.study.classes)
        self._counts = Task(
            "report",
            f"count where {own.scenario.name} differs from {other.scenario.name}",
            call(_count_difference, runs, self._year, own.zone_tasks, land.grid, classes),
        )
        labels = [each.label for each in land.study.classes]
        shared = [describe(rule) for rule in other.scenario.rules]
        self._effects = []
        added = [rule for rule in own.scenario.rules if describe(rule) not in shared]
        for rule in added:
            change = restrained_change(rule, labels)
            if change and rule.zone and not rule.zone.partition:
                zone = land.zone_task(rule.zone, own.scenario.start)
                tasks = [
                    [side.transitions(run, self._year, zone) for run in range(own.count)]
                    for side in (own, other)
                ]
                self._effects.append(_RuleEffect(rule.text, rule.zone.name, *change, tasks))
        counts = [task for each in self._effects for side in each.transitions for task in side]
        # Both scenarios again, at 0 % and at 100 % displacement. One pair is usually the same runs.
        self._bounds = [
            [
                ensembles.of(side.scenario.with_displacement(share), own.scenario.zones, own.count)
                for side in (own, other)
            ]
            for share in (0, 1)
            if any(map(can_be_displaced, added)) and not own.scenario.objective
        ]
        bounds = [task for pair in self._bounds for side in pair for task in side.tasks]
        self.tasks = [self.difference, self._counts, *counts, *bounds]

    def summary(self, context: Context) -> Comparison:
        by_pair = self._gaps((self._own, self._other), context)
        gaps = list(self._in_the_end(by_pair).items())
        bounds = [self._in_the_end(self._gaps(pair, context)) for pair in self._bounds]
        classes = len(self._own.land.study.classes)
        by_place, (start, own, other) = map(np.array, context.result(self._counts))
        return Comparison(
            reference=self._other.scenario.name,
            year=self._year,
            pairs=self._own.count,
            different=round(by_place[0].sum(), 9),
            by_class={
                name: ClassDifference(
                    **_by_kind(start[c]),
                    gained=round(own[c].sum() - own[c, SPARED], 9),
                    not_gained=round(other[c].sum() - other[c, CHANGED_ONLY], 9),
                )
                for c, name in enumerate(self._own.names[:classes])
            },
            by_zone=[
                ZoneDifference(
                    **_by_kind(by_place[i]),
                    zone=zone,
                    part=part or None,
                    effects=dict(
                        zip(self._own.names, Range.of_each(by_pair[:, i, -1]), strict=True)
                    ),
                )
                for i, (zone, part) in enumerate(self._own.places(context))
            ],
            areas=dict(gaps[:classes]),
            measures=dict(gaps[classes:]),
            effects=[_effect(each, context) for each in self._effects],
            displacement=DisplacementBounds(none=bounds[0], full=bounds[1]) if bounds else None,
        )

    def write(self, folder: Path, context: Context) -> None:
        name = self._own.scenario.name
        folder.mkdir(exist_ok=True)
        for file, ending in ((CLASSES_FILE, ""), (KINDS_FILE, "-kinds")):
            shutil.copyfile(context.run(self.difference).path(file), folder / f"{name}{ending}.tif")
        if self._own.count > 1:
            gaps = self._gaps((self._own, self._other), context)
            write_ranges(folder / f"{name}.csv", gaps, self._own, self._years, context)

    def _in_the_end(self, gaps: Array) -> dict[str, PairedDifference]:
        """Return the region's difference in each quantity, in the last year that both have."""
        last = gaps[:, 0, -1].T
        return dict(zip(self._own.names, map(PairedDifference.of, last), strict=True))

    def _gaps(self, pair: Sequence[Ensemble], context: Context) -> Array:
        """Return the differences by [run, place, year, quantity], in the years that both have."""
        own, other = (
            side.quantities(context)[:, :, [side.years.index(year) for year in self._years]]
            for side in pair
        )
        return own - other


def _effect(tasks: _RuleEffect, context: Context) -> Effect:
    flows = np.array([[context.result(task) for task in side] for side in tasks.transitions])
    with_rule, without = (flows * tasks.weights).sum(axis=(-2, -1))
    return Effect(
        rule=tasks.rule,
        zone=tasks.zone,
        counts=tasks.words,
        reference_inside=round(without[:, 1].mean(), 9),
        saved_inside=PairedDifference.of((without - with_rule)[:, 1]),
        moved_outside=PairedDifference.of((with_rule - without)[:, 0]),
    )


def _maps(context: Context, runs: Sequence[Simulation], year: int) -> list[TiledRaster]:
    """Return the start map, and then each run's map of a year."""
    own, other = (run.maps(context) for run in runs)
    return [own[runs[0].start], own[year], other[year]]


def _write_difference(
    context: Context,
    runs: Sequence[Simulation],
    year: int,
    grid: Grid,
    classes: tuple[LandClass, ...],
) -> None:
    """Write the scenario's class where it differs from the reference's, and the kind of that."""
    maps = _maps(context, runs, year)

    def own_class(tile: Tile) -> Array:
        values = maps[1].get(tile)
        return values | (values == maps[2].get(tile)) * np.uint8(OUTSIDE)

    def kind(tile: Tile) -> Array:
        return kinds_of_difference(*(each.get(tile) for each in maps))

    differing, kinds = (ComputedRaster(maps[0], np.uint8, OUTSIDE, f) for f in (own_class, kind))
    write_classes(context.output.path(CLASSES_FILE), differing, grid, classes)
    keys = dict(enumerate(difference_keys("the scenario")))
    write_raster(
        context.output.path(KINDS_FILE),
        kinds,
        grid,
        nodata=OUTSIDE,
        dtype=np.uint8,
        colors={code: key.color for code, key in keys.items()},
        names={code: key.label for code, key in keys.items()},
    )
    pictures.save_map(context, kinds)


def _count_difference(
    context: Context,
    runs: Sequence[Simulation],
    year: int,
    zones: list[ZoneTask | None],
    grid: Grid,
    classes: int,
) -> object:
    counter, parts = AreaCounter(grid), [zone_parts(zone, context) for zone in zones]
    counts = count_differences(_maps(context, runs, year), classes, parts, counter, context)
    return [counter.to_unit(each) for each in counts]


def _by_kind(areas: Array) -> dict[str, Any]:
    return dict(zip(DifferentLand.model_fields, areas[SPARED:].tolist(), strict=True))
