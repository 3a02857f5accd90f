"""Comparing one scenario with another, in pairs of runs that have the same luck and errors."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from landlang.assess.effects import restrained_change
from landlang.assess.schema.ranges import PairedDifference
from landlang.assess.schema.scenario import Comparison, Effect
from landlang.layers.grid import Grid
from landlang.layers.write import write_classes
from landlang.outcomes.areas import AreaCounter, ZoneParts
from landlang.pipeline.geotiffs import ComputedRaster
from landlang.pipeline.scenarios.ensemble import Ensemble
from landlang.pipeline.scenarios.simulation import Simulation
from landlang.pipeline.scenarios.tables import write_ranges
from landlang.raster.tiled import OUTSIDE, Array, Tile
from landlang.report import pictures
from landlang.study.node import describe
from landlang.study.study import LandClass, Scenario
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task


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

    def __init__(self, own: Ensemble, other: Ensemble) -> None:
        self._own, self._other, land = own, other, own.land
        self._years = sorted(set(own.years) & set(other.years))
        self._year, runs = self._years[-1], (own.runs.first, other.runs.first)
        self.difference = Task(
            "report",
            f"compare {own.scenario.name} with {other.scenario.name}",
            call(_write_difference, *runs, self._year, land.grid, land.study.classes),
        )
        labels = [each.label for each in land.study.classes]
        shared = [describe(rule) for rule in other.scenario.rules]
        self._effects = []
        for rule in own.scenario.rules:
            change = restrained_change(rule, labels)
            if change and rule.zone and not rule.zone.partition and describe(rule) not in shared:
                zone = land.zone_task(rule.zone, own.scenario.start)
                tasks = [
                    [side.transitions(run, self._year, zone) for run in range(own.count)]
                    for side in (own, other)
                ]
                self._effects.append(_RuleEffect(rule.text, rule.zone.name, *change, tasks))
        counts = [task for each in self._effects for side in each.transitions for task in side]
        self.tasks = [self.difference, *counts]

    def summary(self, context: Context) -> Comparison:
        gaps = list(zip(self._own.names, self._gaps(context)[:, 0, -1].T, strict=True))
        classes = len(self._own.land.study.classes)
        return Comparison(
            reference=self._other.scenario.name,
            year=self._year,
            pairs=self._own.count,
            different=context.result(self.difference),
            areas={name: PairedDifference.of(gap) for name, gap in gaps[:classes]},
            measures={name: PairedDifference.of(gap) for name, gap in gaps[classes:]},
            effects=[_effect(each, context) for each in self._effects],
        )

    def write(self, folder: Path, context: Context) -> None:
        name = self._own.scenario.name
        folder.mkdir(exist_ok=True)
        shutil.copyfile(context.run(self.difference).path("difference.tif"), folder / f"{name}.tif")
        if self._own.count > 1:
            write_ranges(
                folder / f"{name}.csv", self._gaps(context), self._own, self._years, context
            )

    def _gaps(self, context: Context) -> Array:
        """Return the differences by [run, place, year, quantity], in the years that both have."""
        own, other = (
            side.quantities(context)[:, :, [side.years.index(year) for year in self._years]]
            for side in (self._own, self._other)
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


def _write_difference(
    context: Context,
    own_run: Simulation,
    other_run: Simulation,
    year: int,
    grid: Grid,
    classes: tuple[LandClass, ...],
) -> float:
    """Write the cells whose class differs from the other scenario's, and return their area."""
    own, other = own_run.maps(context)[year], other_run.maps(context)[year]

    def read(tile: Tile) -> Array:
        values = own.get(tile)
        return values | (values == other.get(tile)) * np.uint8(OUTSIDE)

    differing, counter = ComputedRaster(own, np.uint8, OUTSIDE, read), AreaCounter(grid)
    write_classes(context.output.path("difference.tif"), differing, grid, classes)
    colors = [each.color for each in classes]
    pictures.save_difference(context.output.path("difference.png"), own, other, colors, context)
    return counter.to_unit(counter.crosstab([differing], len(classes), ZoneParts(), context).sum())
