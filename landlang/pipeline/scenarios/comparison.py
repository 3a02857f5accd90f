"""Comparing one scenario with another, in pairs of runs that use the same random numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from landlang.assess.effects import restrained_change
from landlang.assess.metrics.significance import estimate
from landlang.assess.schema.scenario import Comparison, Effect
from landlang.layers.grid import Grid
from landlang.layers.write import write_classes
from landlang.outcomes.areas import AreaCounter, ZoneParts
from landlang.pipeline.geotiffs import ComputedRaster
from landlang.pipeline.scenarios.scenario import ScenarioResults
from landlang.pipeline.scenarios.simulation import Simulation
from landlang.raster.tiled import OUTSIDE, Array, Tile
from landlang.report import pictures
from landlang.study.study import LandClass, Scenario
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task

# If a scenario has more runs than its reference, the reference is run up to this many times. That
# is enough to tell a difference from noise.
PAIRS = 5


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


def pairs(scenario: Scenario, other: Scenario) -> int:
    """Return how many pairs of runs compare `scenario` with its reference."""
    return min(scenario.runs, max(other.runs, PAIRS))


class _RuleEffect(NamedTuple):
    """The tasks that measure the effect of one rule, inside and outside its zone."""

    rule: str
    zone: str
    words: str  # the change that the rule works against, such as "loss of forest"
    weights: Array  # [source, target]: what each conversion adds to that change
    transitions: list[list[Task]]  # [with or without the rule][run]


class ComparisonResults:
    def __init__(self, own: ScenarioResults, other: ScenarioResults) -> None:
        self._own, self._other, land = own, other, own.land
        self._year = max(set(own.years) & set(other.years))
        self._pairs = pairs(own.scenario, other.scenario)
        runs = own.runs.first, other.runs.first
        self.difference = Task(
            "report",
            f"compare {own.scenario.name} with {other.scenario.name}",
            call(_write_difference, *runs, self._year, land.grid, land.study.classes),
        )
        labels = [each.label for each in land.study.classes]
        shared = {rule.text for rule in other.scenario.rules}
        self._effects = []
        for rule in own.scenario.rules:
            change = restrained_change(rule, labels)
            if change and rule.zone and not rule.zone.partition and rule.text not in shared:
                zone = land.zone_task(rule.zone, own.scenario.start)
                tasks = [
                    [side.transitions(run, self._year, zone) for run in range(self._pairs)]
                    for side in (own, other)
                ]
                self._effects.append(_RuleEffect(rule.text, rule.zone.name, *change, tasks))
        counts = [task for each in self._effects for side in each.transitions for task in side]
        self.tasks = [self.difference, *counts]

    def summary(self, context: Context) -> Comparison:
        gaps = self._region_areas(self._own, context) - self._region_areas(self._other, context)
        return Comparison(
            reference=self._other.scenario.name,
            year=self._year,
            pairs=self._pairs,
            different=context.result(self.difference),
            areas={name: estimate(gaps[:, c].tolist()) for c, name in enumerate(self._own.names)},
            measures={k: estimate(gap.tolist()) for k, gap in self._own.measures(gaps).items()},
            effects=[_effect(each, context) for each in self._effects],
        )

    def _region_areas(self, side: ScenarioResults, context: Context) -> Array:
        """Return the areas in the year of the comparison, by [run, class]."""
        year = side.years.index(self._year)
        return np.array([side.areas(run, context)[0, year] for run in range(self._pairs)])


def _effect(tasks: _RuleEffect, context: Context) -> Effect:
    flows = np.array([[context.result(task) for task in side] for side in tasks.transitions])
    with_rule, without = (flows * tasks.weights).sum(axis=(-2, -1))
    return Effect(
        rule=tasks.rule,
        zone=tasks.zone,
        counts=tasks.words,
        reference_inside=round(without[:, 1].mean(), 9),
        saved_inside=estimate((without - with_rule)[:, 1].tolist()),
        moved_outside=estimate((with_rule - without)[:, 0].tolist()),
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
