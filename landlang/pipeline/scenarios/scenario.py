"""One scenario: its tasks, its part of the summary, and its files."""

from pathlib import Path

import numpy as np

from landlang.assess import wording
from landlang.assess.schema.scenario import ByClass, ScenarioSummary, Spread, ZoneAreas
from landlang.layers.landscape import Landscape, ZoneTask
from landlang.outcomes.areas import AreaCounter
from landlang.pipeline.geotiffs import copy_maps, write_chance_maps, write_class_map
from landlang.pipeline.scenarios import scenario_tasks
from landlang.pipeline.scenarios.runs import Runs
from landlang.pipeline.training.model_fit import fit_model
from landlang.raster.tiled import Array
from landlang.report.spreadsheet import write_csv
from landlang.simulation.ledger import Ledger
from landlang.study.study import Scenario
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task


class ScenarioResults:
    """`runs` may be more than the scenario asks for, to pair with the runs of another."""

    def __init__(self, land: Landscape, scenario: Scenario, runs: int, device: str) -> None:
        self.land, self.scenario, self._counter = land, scenario, AreaCounter(land.grid)
        self.names = [each.name for each in land.study.classes]
        self.years = [scenario.start, *scenario.years]
        fitted = fit_model(land, scenario.model, scenario.start, land.study.seed, device=device)
        self.runs = Runs(land, scenario, scenario.model, [fitted] * runs, scenario.years)
        self._zones = [None, *(land.zone_task(zone, scenario.start) for zone in scenario.zones)]
        self._areas = [self._areas_task(run) for run in range(runs)]
        self._transitions = self.transitions(0, self.years[-1], None)
        colors = [each.color for each in land.study.classes]
        draw = call(scenario_tasks.draw_years, self.runs.first, colors)
        self.frames = Task("report", f"picture {scenario.name}", draw)
        self.ensemble = self._ensemble_task() if scenario.runs > 1 else None
        self.best_guess_picture = None
        if self.runs.best_guesses:
            draw = call(scenario_tasks.draw_map, self.runs.best_guesses[0], colors)
            self.best_guess_picture = Task(
                "report", f"picture the best guess for {scenario.name}", draw
            )
        self._files = self._file_tasks()
        last = [self._transitions, self.frames, self.runs.turned_away, self.ensemble]
        last += [self.best_guess_picture, *(task for task, _ in self._files)]
        self.tasks = [*self.runs.audits, *self._areas, *filter(None, last)]

    def transitions(self, run: int, year: int, zone: ZoneTask | None) -> Task:
        simulation, grid = self.runs.simulations[run], self.land.grid
        return Task(
            "report",
            f"count the transitions of {self.scenario.name}, run {run + 1}",
            call(scenario_tasks.count_transitions, simulation, year, zone, grid, len(self.names)),
        )

    def areas(self, run: int, context: Context) -> Array:
        """Return areas by [place, year, class]. A place is the region, a zone or a part."""
        return np.array(context.result(self._areas[run])["areas"])

    def measures(self, areas: Array) -> dict[str, Array]:
        """Return the total of each measure. The last axis of `areas` is the class."""
        return {
            measure.name: areas @ np.array(measure.per_square_metre) * self._counter.square_metres
            for measure in self.land.study.measures
        }

    def summary(self, context: Context) -> ScenarioSummary:
        scenario, ledger = self.scenario, self.runs.first.ledger(context)
        runs = np.array([self.areas(run, context) for run in range(scenario.runs)])
        region, last = runs[0, 0], ledger.years[-1]
        flows = np.array(context.result(self._transitions)[1])
        shortfall = np.array(self._counter.to_unit(np.subtract(last.wanted, last.planned)))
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
                wording.period(each.period): self._by_class(self._counter.to_unit(each.cells))
                for each in ledger.other_trends
            },
            root_residual=ledger.root_residual,
            stocks={name: {y.year: y.stocks[name] for y in ledger.years} for name in last.stocks},
            notes=self._notes(ledger),
        )

    def write(self, folder: Path, summary: ScenarioSummary, context: Context) -> None:
        for task, place in self._files:
            copy_maps(context.run(task).path(), folder / place)
        if self.ensemble:
            copy_maps(context.run(self.ensemble).path("maps"), folder / "ensemble")
        unit, measures = self._counter.unit, self.land.study.measures
        areas = self.areas(0, context)
        amounts = [np.array(m.per_square_metre) * self._counter.square_metres for m in measures]
        rows = (
            [year, zone, part, name, area, *(round(area * each[c], 9) for each in amounts)]
            for (zone, part), years in zip(self._places(context), areas.tolist(), strict=True)
            for year, classes in zip(self.years, years, strict=True)
            for c, (name, area) in enumerate(zip(self.names, classes, strict=True))
        )
        columns = [f"area_{unit}", *("_".join(filter(None, (m.name, m.unit))) for m in measures)]
        write_csv(folder / "areas.csv", ["year", "zone", "part", "class", *columns], rows)
        flows = (
            [summary.start, summary.until, source, target, area]
            for source, targets in summary.transitions.items()
            for target, area in targets.items()
        )
        header = ["from_year", "to_year", "from", "to", columns[0]]
        write_csv(folder / "transitions.csv", header, flows)

    def _by_class(self, areas: Array) -> ByClass:
        return dict(zip(self.names, np.round(areas, 9).tolist(), strict=True))

    def _places(self, context: Context) -> list[tuple[str, str]]:
        labels = context.result(self._areas[0])["labels"]
        zones = ["region", *(zone.name for zone in self.scenario.zones)]
        return [(zone, part) for zone, parts in zip(zones, labels, strict=True) for part in parts]

    def _areas_task(self, run: int) -> Task:
        simulation, grid = self.runs.simulations[run], self.land.grid
        count = call(scenario_tasks.count_areas, simulation, self._zones, grid, len(self.names))
        return Task("report", f"count areas of {self.scenario.name}, run {run + 1}", count)

    def _file_tasks(self) -> list[tuple[Task, str]]:
        """Return the tasks that write maps, each with its place in the scenario's folder."""
        land, runs, start = self.land, self.runs, self.scenario.start
        write = call(
            write_class_map, land.map(start), f"{start}.tif", land.grid, land.study.classes
        )
        tasks = [(runs.files, ""), (Task("report", f"write the map of {start}", write), "")]
        if runs.best_guess_file:
            tasks.append((runs.best_guess_file, "ensemble"))
            # Several runs give the chances by their votes.
            if not self.ensemble:
                write = call(
                    write_chance_maps, runs.chances, land.map(start), land.grid, self.names
                )
                label, disk = f"write the chances of {self.scenario.name}", runs.chances.disk // 3
                tasks.append((Task("report", label, write, disk=disk), "ensemble/probability"))
        return tasks

    def _ensemble_task(self) -> Task:
        runs = self.runs.simulations[: self.scenario.runs]
        pool = call(scenario_tasks.pool_runs, runs, self.land.grid, self.names)
        return Task("report", f"pool the runs of {self.scenario.name}", pool)

    def _notes(self, ledger: Ledger) -> list[str]:
        labels = [each.label for each in self.land.study.classes]
        flows = [f"{labels[a]} to {labels[b]} ({n:,} cells)" for a, b, n in ledger.unseen_flows]
        opening = f"{self.scenario.name} needed conversions that its demand's maps never showed"
        return [f"{opening}: {', '.join(flows)}."] if flows else []


def _spread(values: Array) -> Spread:
    mean, low, high = np.round([values.mean(), values.min(), values.max()], 9)
    return Spread(mean=mean, low=low, high=high)
