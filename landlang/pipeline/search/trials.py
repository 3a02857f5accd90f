"""Simulating one candidate of a search, and computing the figures that its aims name."""

from typing import Any

import numpy as np

from landlang.assess.arithmetic import evaluate
from landlang.assess.schema.search import RequirementResult
from landlang.diagnostics.codes.policy import PolicyCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError, raise_errors
from landlang.layers.grid import Grid
from landlang.outcomes.areas import AreaCounter, ZoneParts
from landlang.pipeline.feasibility import rule_faults
from landlang.pipeline.scenarios.ensemble import Ensembles
from landlang.pipeline.scenarios.measure_tasks import (
    MeasureTasks,
    measures_of_maps,
    measures_of_run,
)
from landlang.pipeline.scenarios.simulation import Simulation
from landlang.raster.tiled import Array
from landlang.study.expressions import Area, CellSize, Expr, operands
from landlang.study.measures import MeasureValue
from landlang.study.search import Candidate, Requirement
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task, in_order

# A figure may pass its limit by this share, because long sums are rounded.
TOLERANCE = 1e-9


class CannotJudge(Exception):
    """A run has no figures, because its rules conflict or an aim has no value in it."""


class CandidateRuns:
    """The runs of one candidate. Only their figures are cached, so that trials fill no disk."""

    def __init__(
        self, ensembles: Ensembles, candidate: Candidate, count: int, used: int = 1
    ) -> None:
        self._land, self._candidate = ensembles.land, candidate
        self.runs = ensembles.runs_of(candidate.scenario, count, used)
        self._trials: dict[int, tuple[Task, list[Expr]]] = {}
        self._rule_faults: dict[int, list[Diagnostic]] = {}
        self._failures: dict[int, StudyError] = {}
        self._references = {
            name: (scenario, ensembles.runs_of(scenario, count, used))
            for name, scenario in candidate.references.items()
        }

    def figures(self, run: int, context: Context) -> Array:
        """Return a run's goals, and then the figure and the limit of each requirement."""
        own = self._candidate.scenario.of_run(run)
        try:
            if run in self._failures:
                raise self._failures[run]
            self._prove_rules(run, context)
            found = self._figures(run, context)
        except StudyError as error:
            first = error.diagnostics[0]
            if first.code not in (PolicyCode.CONFLICT, PolicyCode.UNDECIDED):
                raise
            raise CannotJudge(first.message.replace(f" in {own.name}", "")) from None
        if not np.isfinite(found).all():
            raise CannotJudge("a goal or a requirement divides by zero")
        return found

    def simulate(self, runs: range, context: Context) -> None:
        """Simulate several runs at the same time. `figures` says why one of them failed."""
        try:
            for run in runs:
                self._prove_rules(run, context)
            shared = [need for run in runs for need in self.runs.simulations[run].task.needs]
            shared = in_order(shared, lambda task: context.cache.holds(task.key))
            context.run_all([*shared, *(self._trial(run)[0] for run in runs)])
        except StudyError as error:
            # Among several runs, which one fails first depends on the processes.
            if len(runs) == 1:
                self._failures[runs[0]] = error

    def _prove_rules(self, run: int, context: Context) -> None:
        scenario = self._candidate.scenario
        variant = run if scenario.variants else 0
        if variant not in self._rule_faults:
            self._rule_faults[variant] = rule_faults(self._land, scenario.of_run(run), context)
        raise_errors(self._rule_faults[variant])

    def _expressions(self, run: int) -> list[Expr]:
        aims = self._candidate.aims[run]
        sides = [side for need in aims.requirements for side in (need.figure, need.limit)]
        return [*(goal.figure for goal in aims.goals), *sides]

    def _trial(self, run: int) -> tuple[Task, list[Expr]]:
        """Return the task that simulates a run, and the expressions whose values it gives."""
        if run in self._trials:
            return self._trials[run]
        leaves = dict.fromkeys(leaf for expr in self._expressions(run) for leaf in _leaves(expr))
        measures = [n for n in leaves if isinstance(n, MeasureValue) and n.is_own]
        areas = [node for node in leaves if isinstance(node, Area)]
        simulation = self.runs.simulations[run]
        title = f"{self._candidate.scenario.name}, run {run + 1}"
        indicators = [node.measure.indicator for node in measures]
        totals = measures_of_run(self._land, indicators, simulation, [None], title)
        flows = [each.is_flow for each in indicators]
        counts = [self._area_task(node, simulation) for node in areas]
        work = call(_simulate, simulation, self.runs.audits[run], totals, flows, counts)
        task = Task("allocate", f"try {title}", work, run=simulation.task.run)
        return self._trials.setdefault(run, (task, [*measures, *areas]))

    def _figures(self, run: int, context: Context) -> Array:
        land, exprs, (task, own) = self._land, self._expressions(run), self._trial(run)
        known: dict[Expr, float] = dict(zip(own, context.result(task), strict=True))

        def look_up(node: Expr) -> float:
            if isinstance(node, CellSize):
                return float(land.grid.cell_area ** (node.power / 2))
            if isinstance(node, MeasureValue) and node.scenario:
                return self._of_reference(node.scenario, node.measure.name, run, context)
            if isinstance(node, MeasureValue) and node.year:
                mapped = measures_of_maps(land, [node.measure.indicator], node.year)
                return float(mapped.values(context)[0, 0, -1])
            return known[node]

        return np.array([evaluate(expr, look_up) for expr in exprs], float)

    def _of_reference(self, name: str, measure: str, run: int, context: Context) -> float:
        scenario, runs = self._references[name]
        [found] = (each for each in scenario.of_run(run).measures if each.name == measure)
        context.run(runs.audits[run])
        simulation, title = runs.simulations[run], f"{name}, run {run + 1}"
        totals = measures_of_run(self._land, [found.indicator], simulation, [None], title)
        return _at_end(totals, [found.is_flow], context)[0]

    def _area_task(self, node: Area, run: Simulation) -> Task:
        land, classes = self._land, len(self._land.study.classes)
        zone = land.zone(node.where, run.start) if isinstance(node.where, Expr) else None
        source = land.map(node.year) if node.year else run
        return Task(
            "report", "count an area", call(_area, source, zone, node.classes, land.grid, classes)
        )


def judged(need: Requirement, figure: float, limit: float) -> RequirementResult:
    miss = (figure - limit) * (1 if "<" in need.op else -1) / (abs(limit) or 1)
    met = miss <= TOLERANCE if "=" in need.op else miss < -TOLERANCE
    return RequirementResult(
        figure=figure, limit=limit, met=met, miss=min(miss, 0) if met else miss
    )


def _leaves(expr: Expr) -> list[Expr]:
    if isinstance(expr, Area | MeasureValue):
        return [expr]
    return [leaf for operand in operands(expr) for leaf in _leaves(operand)]


def _simulate(
    context: Context,
    run: Simulation,
    audit: Task,
    totals: MeasureTasks,
    flows: list[bool],
    areas: list[Task],
) -> list[Any]:
    # What other trials may share goes into the cache. The rest lasts only as long as this one.
    for task in (run.task, audit, *totals.tasks, *areas):
        for shared in (need for need in task.needs if need.key != run.task.key):
            context.run(shared)
    with context.temporary() as inner:
        inner.run(audit)
        return [*_at_end(totals, flows, inner), *map(inner.result, areas)]


def _at_end(totals: MeasureTasks, flows: list[bool], context: Context) -> list[float]:
    """Return the region's last value of each stock, and its total of each flow."""
    values = totals.values(context)[:, 0] if flows else np.empty((0, 0))
    return [float(row.sum() if flow else row[-1]) for row, flow in zip(values, flows, strict=True)]


def _area(
    context: Context,
    source: Task | Simulation,
    zone: Task | None,
    chosen: tuple[int, ...] | None,
    grid: Grid,
    classes: int,
) -> float:
    land = source.end(context) if isinstance(source, Simulation) else context.raster(source)
    parts = ZoneParts(context.raster(zone) if zone else None)
    cells = AreaCounter(grid).crosstab([land], classes, parts, context)[1]
    return float((cells if chosen is None else cells[list(chosen)]).sum() * grid.cell_area)
