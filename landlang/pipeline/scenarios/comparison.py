"""One scenario against another, run by run on the same random numbers."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from landlang.assess.effects import restrained
from landlang.assess.metrics.significance import estimate
from landlang.assess.schema.scenario import Comparison, Effect
from landlang.layers.write import write_classes
from landlang.outcomes.areas import ZoneParts
from landlang.outcomes.zoning import Zoning
from landlang.pipeline.outputs.geotiffs import Derived, legend
from landlang.pipeline.scenarios.scenario import ScenarioResults
from landlang.raster.tiled import OUTSIDE, Array, Tile
from landlang.report import pictures
from landlang.study.study import Scenario
from landlang.tasks.context import RESULT, Context
from landlang.tasks.task import Task

# A reference with fewer runs than its child is run this often, so that noise can be judged.
PAIRS = 5


def reference(scenario: Scenario, scenarios: Sequence[Scenario]) -> Scenario | None:
    """Of those that start alike and share a simulated year, the parent. Failing that, the one with
    the fewest rules that extends no other."""
    years = set(scenario.years)
    alike = [each for each in scenarios if each.start == scenario.start and years & set(each.years)]
    choices = [each for each in alike if each.name == scenario.parent]
    choices = choices or [each for each in alike if each.parent is None]
    other = min(choices, key=lambda each: len(each.rules), default=None)
    return None if other is scenario else other


def pairs(scenario: Scenario, other: Scenario) -> int:
    return min(scenario.runs, max(other.runs, PAIRS))


class ComparisonResults:
    def __init__(self, own: ScenarioResults, other: ScenarioResults) -> None:
        self.own, self.other, self.land = own, other, own.land
        self.year = max(set(own.years) & set(other.years))
        self.pairs = pairs(own.scenario, other.scenario)
        self.difference = Task(
            "report",
            f"compare {own.scenario.name} with {other.scenario.name}",
            ["difference", self.year, legend(self.land)],
            [own.runs.first.step, other.runs.first.step],
            self._differ,
        )
        labels = [each.label for each in self.land.study.classes]
        shared = {rule.text for rule in other.scenario.rules}
        self._effects = []
        for rule in own.scenario.rules:
            change = restrained(rule, labels)
            if change and rule.zone and not rule.zone.partition and rule.text not in shared:
                zoning = Zoning(self.land, rule.zone, own.scenario.start)
                tables = [
                    [side.transitions(run, self.year, zoning) for run in range(self.pairs)]
                    for side in (own, other)
                ]
                self._effects.append((rule.text, rule.zone.name, *change, tables))
        counts = [step for *_, tables in self._effects for side in tables for step in side]
        self.steps = [self.difference, *counts]

    def comparison(self, context: Context) -> Comparison:
        own, other = (
            np.array([side.areas(run, context)[0] for run in range(self.pairs)])[
                :, side.years.index(self.year)
            ]
            for side in (self.own, self.other)
        )
        gaps = own - other
        effects = []
        for rule, zone, words, counted, tables in self._effects:
            flows = np.array([[context.result(step) for step in side] for side in tables])
            with_rule, without = (flows * counted).sum(axis=(-2, -1))
            effect = Effect(
                rule=rule,
                zone=zone,
                counts=words,
                reference_inside=round(without[:, 1].mean(), 9),
                saved_inside=estimate((without - with_rule)[:, 1].tolist()),
                moved_outside=estimate((with_rule - without)[:, 0].tolist()),
            )
            effects.append(effect)
        return Comparison(
            reference=self.other.scenario.name,
            year=self.year,
            pairs=self.pairs,
            different=context.result(self.difference),
            areas={name: estimate(gaps[:, c].tolist()) for c, name in enumerate(self.own.names)},
            measures={k: estimate(gap.tolist()) for k, gap in self.own.measures(gaps).items()},
            effects=effects,
        )

    def _differ(self, folder: Path, context: Context) -> None:
        classes, ground = self.land.study.classes, self.own.ground
        own, other = (side.runs.first.maps(context)[self.year] for side in (self.own, self.other))

        def read(tile: Tile) -> Array:
            values = own.get(tile)
            return values | (values == other.get(tile)) * np.uint8(OUTSIDE)

        differing = Derived(own, np.uint8, OUTSIDE, read)
        write_classes(folder / "difference.tif", differing, self.land.grid, classes)
        colors = [each.color for each in classes]
        pictures.save_difference(folder / "difference.png", own, other, colors, context)
        area = ground.tally([differing], len(classes), ZoneParts(), context).sum()
        (folder / RESULT).write_text(str(ground.shown(area)))
