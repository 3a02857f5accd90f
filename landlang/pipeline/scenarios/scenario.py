"""One scenario: its steps, its entry in the summary, and its files."""

from pathlib import Path

import numpy as np

from landlang.assess import wording
from landlang.assess.schema.scenario import ByClass, ScenarioSummary, Spread, ZoneAreas
from landlang.layers.landscape import Landscape
from landlang.outcomes import ensemble
from landlang.outcomes.areas import AreaCounter, ZoneParts
from landlang.outcomes.class_areas import class_areas
from landlang.outcomes.zoning import Zoning
from landlang.pipeline.outputs import geotiffs
from landlang.pipeline.scenarios.runs import Runs
from landlang.pipeline.training.model_tasks import fit_step
from landlang.raster.tiled import Array
from landlang.report import pictures
from landlang.report.spreadsheet import write_csv
from landlang.study.study import Scenario
from landlang.tasks.context import RESULT, Context
from landlang.tasks.document import document
from landlang.tasks.task import Task


class ScenarioResults:
    """`runs` may exceed the scenario's own number, to pair with those of another."""

    def __init__(self, land: Landscape, scenario: Scenario, runs: int) -> None:
        self.land, self.scenario, self.ground = land, scenario, AreaCounter(land.grid)
        self.names = [each.name for each in land.study.classes]
        self.years = [scenario.start, *scenario.years]
        fit = fit_step(land, scenario.model, scenario.start, land.study.seed)
        self.runs = Runs(land, scenario, scenario.model, [fit] * runs, scenario.years)
        self._zonings = [Zoning(land, zone, scenario.start) for zone in (None, *scenario.zones)]
        self._censuses = [self._census(run) for run in range(runs)]
        self._transitions = self.transitions(0, self.years[-1], self._zonings[0])
        self.frames = Task(
            "report",
            f"picture {scenario.name}",
            ["frames", geotiffs.legend(land)],
            [self.runs.first.step],
            self._draw,
        )
        self.ensemble = self._ensemble() if scenario.runs > 1 else None
        self.steps = [*self.runs.audits, *self._censuses, self._transitions, self.frames]
        self.steps += [self.ensemble] if self.ensemble else []

    def transitions(self, run: int, year: int, zoning: Zoning) -> Task:
        """Areas by [outside or inside the zone][class at the start][class in `year`]."""
        simulation = self.runs.simulations[run]

        def count(context: Context) -> object:
            maps = simulation.maps(context)
            ends = [maps[self.scenario.start], maps[year]]
            tally = self.ground.tally(ends, len(self.names), zoning.parts(context), context)
            return self.ground.shown(tally)

        label = f"count the transitions of {self.scenario.name}, run {run + 1}"
        return document(label, ["transitions", year], [simulation.step, *zoning.steps], count)

    def areas(self, run: int, context: Context) -> Array:
        """By [place, year, class]. The places are the region, then each zone or part."""
        return np.array(context.result(self._censuses[run])["areas"])

    def measures(self, areas: Array) -> dict[str, Array]:
        """Each measure's total over the last axis, which is the classes'."""
        return {
            measure.name: areas @ np.array(measure.per_square_metre) * self.ground.square_metres
            for measure in self.land.study.measures
        }

    def outcome(self, context: Context) -> ScenarioSummary:
        scenario, ledger = self.scenario, self.runs.first.ledger(context)
        runs = np.array([self.areas(run, context) for run in range(scenario.runs)])
        region, last = runs[0, 0], ledger.years[-1]
        flows = np.array(context.result(self._transitions)[1])
        shortfall = np.array(self.ground.shown(np.subtract(last.wanted, last.planned)))
        gains = self.measures(runs[:, :, -1] - runs[:, :, 0])
        zones = [
            ZoneAreas(
                zone=zone,
                part=part or None,
                start=self._by_class(runs[0, place, 0]),
                end=self._by_class(runs[0, place, -1]),
                measures={name: _spread(gain[:, place]) for name, gain in gains.items()},
            )
            for place, (zone, part) in enumerate(self._places(context))
        ]
        intervals = {
            year: {name: _spread(runs[:, 0, y, c]) for c, name in enumerate(self.names)}
            for y, year in enumerate(self.years if self.ensemble else ())
        }
        return ScenarioSummary(
            model=scenario.model.name,
            parent=scenario.parent,
            start=scenario.start,
            until=self.years[-1],
            runs=scenario.runs,
            demand=wording.demand(scenario.demand),
            displace=scenario.displace,
            areas=dict(zip(self.years, map(self._by_class, region), strict=True)),
            intervals=intervals,
            agreement=context.result(self.ensemble) if self.ensemble else None,
            zones=zones,
            measures={
                name: dict(zip(self.years, totals.tolist(), strict=True))
                for name, totals in self.measures(region).items()
            },
            transitions=dict(zip(self.names, map(self._by_class, flows), strict=True)),
            changed=round(flows.sum() - np.trace(flows), 9),
            rules=self.runs.rules(context),
            lifted=[rule.text for rule in scenario.lifted],
            wanted=self._by_class(region[-1] + shortfall),
            shortfall=self._by_class(shortfall),
            other_trends={
                wording.period(each.period): self._by_class(self.ground.shown(each.cells))
                for each in ledger.alternatives
            },
            root_residual=ledger.root_residual,
            stocks={name: {y.year: y.stocks[name] for y in ledger.years} for name in last.stocks},
            notes=ledger.notes,
        )

    def write(self, folder: Path, outcome: ScenarioSummary, context: Context) -> None:
        geotiffs.copy_maps(context.run(self.runs.files), folder)
        if self.ensemble:
            geotiffs.copy_maps(context.run(self.ensemble) / "maps", folder / "ensemble")
        unit, measures = self.ground.unit, self.land.study.measures
        areas = self.areas(0, context)
        amounts = [np.array(m.per_square_metre) * self.ground.square_metres for m in measures]
        rows = (
            [year, zone, part, name, area, *(round(area * each[c], 9) for each in amounts)]
            for (zone, part), years in zip(self._places(context), areas.tolist(), strict=True)
            for year, classes in zip(self.years, years, strict=True)
            for c, (name, area) in enumerate(zip(self.names, classes, strict=True))
        )
        columns = [f"area_{unit}", *("_".join(filter(None, (m.name, m.unit))) for m in measures)]
        write_csv(folder / "areas.csv", ["year", "zone", "part", "class", *columns], rows)
        flows = (
            [outcome.start, outcome.until, source, target, area]
            for source, targets in outcome.transitions.items()
            for target, area in targets.items()
        )
        header = ["from_year", "to_year", "from", "to", columns[0]]
        write_csv(folder / "transitions.csv", header, flows)

    def _by_class(self, areas: Array) -> ByClass:
        return dict(zip(self.names, np.round(areas, 9).tolist(), strict=True))

    def _places(self, context: Context) -> list[tuple[str, str]]:
        labels = context.result(self._censuses[0])["labels"]
        zones = ["region", *(zone.name for zone in self.scenario.zones)]
        return [(zone, part) for zone, parts in zip(zones, labels, strict=True) for part in parts]

    def _census(self, run: int) -> Task:
        simulation = self.runs.simulations[run]

        def count(context: Context) -> object:
            zones: list[ZoneParts] = [zoning.parts(context) for zoning in self._zonings]
            found = class_areas(
                simulation.maps(context), len(self.names), zones, self.ground, context
            )
            areas = self.ground.shown(np.concatenate(found))
            return {"areas": areas, "labels": [parts.labels for parts in zones]}

        needs = [simulation.step, *(step for zoning in self._zonings for step in zoning.steps)]
        return document(
            f"count areas of {self.scenario.name}, run {run + 1}", "areas", needs, count
        )

    def _draw(self, folder: Path, context: Context) -> None:
        colors = [each.color for each in self.land.study.classes]
        pictures.save_changes(folder, self.runs.first.maps(context), colors, context)

    def _ensemble(self) -> Task:
        count = self.scenario.runs

        def build(folder: Path, context: Context) -> None:
            ends = [self.runs.end(run, context) for run in range(count)]
            with context.cache.scratch() as scratch:
                votes = ensemble.votes(ends, len(self.names), scratch, context)
                maps = folder / "maps"
                geotiffs.write_ensemble(maps, self.land, ends[0], votes, count, context)
                pictures.save_agreement(folder / "agreement.png", votes[-1], count, context)
                (folder / RESULT).write_text(str(ensemble.unanimity(votes[-1], count, context)))

        needs = [each.step for each in self.runs.simulations[:count]]
        label = f"pool the runs of {self.scenario.name}"
        return Task("report", label, ["ensemble", self.names], needs, build)


def _spread(values: Array) -> Spread:
    mean, low, high = np.round([values.mean(), values.min(), values.max()], 9)
    return Spread(mean=mean, low=low, high=high)
