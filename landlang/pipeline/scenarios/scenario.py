"""One scenario: its tasks, its part of the summary, and its files."""

from pathlib import Path

import numpy as np

from landlang.assess import wording
from landlang.assess.risk import WORST, ranked_parts
from landlang.assess.schema.measures import NetChange
from landlang.assess.schema.ranges import PartRisk, Range, Surprise
from landlang.assess.schema.scenario import ByClass, RuleAudit, ScenarioSummary, Spread, ZoneAreas
from landlang.assess.surprise_causes import Causes, Outcome
from landlang.assess.surprises import find_surprises
from landlang.demand.trend import interval_of, periods_of
from landlang.outcomes.areas import AreaCounter
from landlang.pipeline.scenarios import scenario_tasks, tables
from landlang.pipeline.scenarios.assumptions import AssumptionResults
from landlang.pipeline.scenarios.best_plan_results import BestPlanResults
from landlang.pipeline.scenarios.ensemble import Ensembles
from landlang.pipeline.scenarios.scenario_maps import ScenarioMaps
from landlang.raster.tiled import Array
from landlang.simulation.ledger import Ledger
from landlang.study.specs import Scenario
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task


class ScenarioResults:
    """`paired` has the runs of the scenario's reference, as many as its own and in its places."""

    def __init__(
        self, ensembles: Ensembles, scenario: Scenario, reference: Scenario | None
    ) -> None:
        land = ensembles.land
        self.land, self.scenario, self._counter = land, scenario, AreaCounter(land.grid)
        self.names = [each.name for each in land.study.classes]
        self.ensemble = ensemble = ensembles.of(scenario, scenario.zones)
        self.paired = ensembles.of(reference, scenario.zones, ensemble.count) if reference else None
        self.runs, self.maps = ensemble.runs, ScenarioMaps(ensemble)
        self._assumptions = AssumptionResults(ensembles, ensemble, reference)
        self._transitions = ensemble.transitions(0, scenario.years[-1], None)
        mapped = land.maps_until(land.study.maps[-1].year)
        count = call(
            scenario_tasks.fastest_change, mapped, ensemble.zone_tasks, land.grid, len(self.names)
        )
        self._fastest = Task(
            "report", f"count the mapped change in the zones of {scenario.name}", count
        )
        self._best = BestPlanResults(land, scenario, self.runs) if scenario.objective else None
        self.tasks = [
            *ensemble.tasks,
            *(self.paired.tasks if self.paired else ()),
            *filter(None, (self._transitions, self.runs.turned_away, self._fastest)),
            *(self._best.tasks if self._best else ()),
            *self.maps.tasks,
            *self._assumptions.tasks,
        ]

    def summary(self, context: Context) -> ScenarioSummary:
        scenario, ensemble, ledger = self.scenario, self.ensemble, self.runs.first.ledger(context)
        values, years, classes = ensemble.quantities(context), ensemble.years, len(self.names)
        region, last, rules = values[0, 0, :, :classes], ledger.years[-1], self.runs.rules(context)
        flows = np.array(context.result(self._transitions)[1])
        shortfall = np.array(self._counter.to_unit(np.subtract(last.wanted, last.planned)))
        ranged = list(enumerate(years)) if ensemble.count > 1 else []
        best_plan = self._best.summary(context) if self._best else None
        if best_plan:
            costly = {each.rule for each in best_plan.costs if each.whole}
            for rule in (rule for rule in rules if rule.rule in costly and not rule.binds):
                rule.binds = years[1:]
        return ScenarioSummary(
            model=scenario.model.name,
            parent=scenario.parent,
            start=scenario.start,
            until=years[-1],
            runs=ensemble.count,
            demand=wording.demand_of(scenario),
            displace=scenario.displace,
            params=dict(scenario.values),
            varied={each.param: each.text for each in scenario.varies},
            areas=dict(zip(years, map(self._by_class, region), strict=True)),
            ranges={year: self._ranges(values[:, 0, y]) for y, year in ranged},
            changed_range=Range.of(ensemble.losses(context)[:, 0].sum(axis=1)) if ranged else None,
            range_basis=ensemble.basis(context),
            intervals={
                year: {name: _spread(values[:, 0, y, c]) for c, name in enumerate(self.names)}
                for y, year in ranged
            },
            agreement=context.result(self.maps.agreement) if self.maps.agreement else None,
            zones=[
                self._zone_areas(zone, part, values[:, place])
                for place, (zone, part) in enumerate(ensemble.places(context))
            ],
            measures={
                name: dict(zip(years, values[0, 0, :, q].tolist(), strict=True))
                for q, name in list(enumerate(ensemble.names))[classes:]
            },
            transitions=dict(zip(self.names, map(self._by_class, flows), strict=True)),
            changed=round(flows.sum() - np.trace(flows), 9),
            rules=rules,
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
            risks=[each for each in self._risks(context) if each.rank <= WORST],
            surprises=self._surprises(rules, context),
            net=self._net(context),
            priorities={name: context.result(task) for name, task in self.maps.priorities.items()},
            best_plan=best_plan,
            placed_by_score=self.runs.placed_by_score(context),
            sweeps=self._assumptions.sweeps(context),
            sensitivity=self._assumptions.sensitivity(context),
        )

    def write(self, folder: Path, summary: ScenarioSummary, context: Context) -> None:
        ensemble = self.ensemble
        self.maps.write(folder, context)
        tables.write_areas(folder, ensemble, summary, context)
        if self.scenario.measures:
            tables.write_measures(folder / "measures.csv", ensemble, context)
        if ensemble.count > 1:
            values = ensemble.quantities(context)
            tables.write_ranges(folder / "ranges.csv", values, ensemble, ensemble.years, context)
            tables.write_runs(folder / "runs.csv", ensemble, context)
        if summary.risks:
            tables.write_risks(folder / "risk.csv", self._risks(context))
        if summary.sweeps:
            tables.write_sweeps(folder / "sweeps.csv", summary)

    def _net(self, context: Context) -> dict[str, NetChange]:
        gross = self.ensemble.gross
        changes = self.ensemble.net_changes(context).T if gross else ()
        return {
            name: NetChange(central=runs[0], range=Range.of(runs) if len(runs) > 1 else None)
            for name, runs in zip(gross, changes, strict=True)
        }

    def _by_class(self, areas: Array) -> ByClass:
        return dict(zip(self.names, np.round(areas, 9).tolist(), strict=True))

    def _ranges(self, values: Array) -> dict[str, Range]:
        """Return the ranges of `values` [run, quantity], if there are several runs."""
        ranges = Range.of_each(values) if len(values) > 1 else ()
        return dict(zip(self.ensemble.names, ranges, strict=False))

    def _zone_areas(self, zone: str, part: str, values: Array) -> ZoneAreas:
        """`values` has the quantities of one place, by [run, year, quantity]."""
        classes, change = len(self.names), values[:, -1] - values[:, 0]
        measures = zip(self.ensemble.names[classes:], change.T[classes:], strict=True)
        return ZoneAreas(
            zone=zone,
            part=part or None,
            start=self._by_class(values[0, 0, :classes]),
            end=self._by_class(values[0, -1, :classes]),
            measures={name: _spread(gains) for name, gains in measures},
            changes=self._ranges(change),
        )

    def _risks(self, context: Context) -> list[PartRisk]:
        """Return the ranked parts of each partition. One run is too few to rank them."""
        ensemble, found = self.ensemble, list[PartRisk]()
        partitions = [zone.name for zone in self.scenario.zones if zone.partition]
        if ensemble.count == 1 or not partitions:
            return found
        places, losses = ensemble.places(context), ensemble.losses(context)
        start = ensemble.areas(context)[0, :, 0]
        for zone in partitions:
            own = [i for i, (name, _) in enumerate(places) if i and name == zone]
            parts = [places[i][1] for i in own]
            found += ranked_parts(zone, parts, self.names, start[own], losses[:, own])
        return found

    def _surprises(self, rules: list[RuleAudit], context: Context) -> list[Surprise]:
        scenario, mapped = self.scenario, [each.year for each in self.land.study.maps]
        if len(mapped) == 1:
            return []
        paired = self.paired
        causes = Causes(
            Outcome(scenario, self.ensemble.areas(context)),
            Outcome(paired.scenario, paired.areas(context)) if paired else None,
            rules,
            self.land.study.classes,
        )
        return find_surprises(
            causes,
            self.ensemble.places(context),
            periods_of(scenario, interval_of(scenario, mapped)),
            context.run(self._fastest).read_array(scenario_tasks.AREAS),
            self._counter.to_unit(1),
        )

    def _notes(self, ledger: Ledger) -> list[str]:
        labels = [each.label for each in self.land.study.classes]
        flows = [f"{labels[a]} to {labels[b]} ({n:,} cells)" for a, b, n in ledger.unseen_flows]
        opening = f"{self.scenario.name} needed conversions that its demand's maps never showed"
        if self.scenario.objective:
            opening = (
                f"{self.scenario.name} may use any conversion that no rule bars. Check that these, "
                "which the latest maps never showed, can be made"
            )
        return [f"{opening}: {', '.join(flows)}."] if flows else []


def _spread(values: Array) -> Spread:
    mean, low, high = np.round([values.mean(), values.min(), values.max()], 9)
    return Spread(mean=mean, low=low, high=high)
