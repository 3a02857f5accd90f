"""One run of one model on one course, as a step."""

from pathlib import Path

import numpy as np

from landlang.demand.counts import LandCounts
from landlang.demand.schedule import DemandSchedule
from landlang.demand.trend import Trend, alternatives
from landlang.layers.landscape import Landscape
from landlang.pipeline.scenarios.counts import Survey
from landlang.planner.constraints import Constraints
from landlang.planner.groups import groups_at_start
from landlang.planner.turned_away import TurnedAwayCounter
from landlang.raster.tiled import Array, TiledRaster
from landlang.simulation.ledger import Ledger, TurnedAway, YearEntry
from landlang.simulation.loop import Stepper
from landlang.simulation.potentials import PotentialProvider
from landlang.simulation.state import open_state
from landlang.study.models import Model
from landlang.study.study import Hindcast, SimulationSpec
from landlang.tasks.context import RESULT, Context
from landlang.tasks.task import Task

# What a course is called and how often it is run change nothing in one run.
CONTENT = sorted(set(SimulationSpec.model_fields) - {"name", "span", "runs", "overrides"})


class Simulation:
    """Its folder holds a plane for each simulated year, and the ledger."""

    def __init__(
        self, land: Landscape, spec: SimulationSpec, model: Model, fit: Task, run: int = 0
    ) -> None:
        self.land, self.spec, self.model, self.fit, self.run = land, spec, model, fit, run
        self._survey = Survey(land, spec)
        self._outlook = PotentialProvider(land, spec, model, fit)
        self.potentials = self._outlook.opening
        recipe = [
            "simulate",
            land.recipe([getattr(spec, name) for name in CONTENT]),
            land.recipe([model.allocator, model.follows_demand]),
            [isinstance(spec, Hindcast), self._survey.interval, land.study.seed, run],
            land.grid.describe(),
            self._outlook.keys,
        ]
        cells = land.grid.shape[0] * land.grid.shape[1]
        self.step = Task(
            "allocate",
            f"simulate {spec.name} with {model.name}" + (f", run {run + 1}" if run else ""),
            recipe,
            [*self._survey.steps, *self._outlook.needs],
            self._build,
            disk=cells * len(spec.years),
            memory=cells // 4,
        )

    def maps(self, context: Context) -> dict[int, TiledRaster]:
        folder, start = context.run(self.step), self.spec.start
        simulated = {year: TiledRaster.open(folder / str(year)) for year in self.spec.years}
        return {start: context.raster(self.land.map(start)), **simulated}

    def ledger(self, context: Context) -> Ledger:
        return Ledger.model_validate(context.result(self.step))

    def _build(self, folder: Path, context: Context) -> None:
        spec, survey = self.spec, self._survey
        counts = survey.counts(context)
        constraints, trend = survey.rulebook(counts), survey.trend(counts)
        if not self.model.follows_demand:
            trend = trend.at_rest(counts, constraints.district)
        forgone = None
        if spec.displace < 1:
            zoned = [index for index in constraints.rules if spec.rules[index].zone]
            forgone = (1 - spec.displace) * self._pressure(
                constraints, counts, zoned, context
            ).flows

        stepper = Stepper(survey, self._outlook, self.run, counts, context)
        while not stepper.run(constraints, DemandSchedule(spec, counts, trend, forgone), folder):
            pass
        if self.run == 0 and stepper.in_force:
            pressure = self._pressure(constraints, counts, constraints.rules, context)
            for rule in stepper.in_force:
                _charge(rule, pressure.area[rule] * counts.cell_area, stepper)
        ledger = Ledger(
            start=counts.cells[spec.start].sum(axis=0).tolist(),
            years=stepper.entries,
            period=survey.interval,
            root_residual=trend.residual,
            alternatives=alternatives(spec, counts),
            notes=self._last_resorts(trend, stepper.entries),
        )
        (folder / RESULT).write_text(ledger.model_dump_json())

    def _last_resorts(self, trend: Trend, entries: list[YearEntry]) -> list[str]:
        labels = [each.label for each in self.land.study.classes]
        unseen = trend.yearly.sum(axis=0) + trend.flows.sum(axis=(0, 1)) == 0
        used = np.sum([entry.flows for entry in entries], axis=0) * unseen
        pairs = [f"{labels[a]} to {labels[b]} ({used[a, b]:,} cells)" for a, b in np.argwhere(used)]
        opening = f"{self.spec.name} needed conversions that its demand's maps never showed"
        return [f"{opening}: {', '.join(pairs)}."] if pairs else []

    def _pressure(
        self, constraints: Constraints, counts: LandCounts, rules: list[int], context: Context
    ) -> TurnedAwayCounter:
        """Replay the same run without some rules. Scenarios share it, as it is often the trend."""
        spec = self.spec
        kept = [rule for index, rule in enumerate(spec.rules) if index not in rules]
        name = f"{spec.name} without {len(rules)} of its rules"
        unruled = spec.model_copy(update={"name": name, "rules": tuple(kept), "displace": 1.0})
        maps = Simulation(self.land, unruled, self.model, self.fit, self.run).maps(context)
        pressure = TurnedAwayCounter(constraints, rules)
        groups = groups_at_start(constraints, counts)
        with open_state(self._survey, groups, context) as state:
            for year in spec.years:
                changes = state.changes_to(maps[year])
                moves = state.moves(changes, constraints.classes)
                pressure.add(state.groups, moves)
                state.advance(constraints, changes, moves, None)
                state.classes = maps[year]
        return pressure


def _charge(rule: int, refused: Array, stepper: Stepper) -> None:
    """Enter what a rule turned away. A limit is charged only in years when it binds, since until
    then other rules were holding that demand back."""
    owed = 0.0
    for entry, binding, area in zip(stepper.entries, stepper.binding, refused, strict=True):
        owed += area
        if binding.get(rule, area > 0):
            entry.turned_away.append(TurnedAway(rule=rule, refused=owed))
            owed = 0.0
