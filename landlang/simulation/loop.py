"""The automaton's loop: wish, plan, place and write, one step after another."""

import contextlib
import shutil
from pathlib import Path

import numpy as np

from landlang.allocation import dispatch
from landlang.allocation.inputs import NO_CHANGES, AllocationInput, Quotas
from landlang.demand.counts import LandCounts, governed
from landlang.demand.schedule import DemandSchedule
from landlang.diagnostics.codes.policy import Policy
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.pipeline.scenarios.counts import Survey
from landlang.planner.constraints import Constraints
from landlang.planner.groups import CellGroups, Moves, groups_at_start
from landlang.planner.objective import StepDemand
from landlang.planner.ramps import rushed_deadlines, with_ramps
from landlang.planner.trials import Planner, Request, Unplaceable
from landlang.raster.tiled import OUTSIDE, Array, TiledRaster
from landlang.simulation.ledger import YearEntry
from landlang.simulation.potentials import PotentialProvider
from landlang.simulation.state import LandState, open_state, resident
from landlang.study.options.allocators import Scored
from landlang.study.rules import Prefer
from landlang.tasks.context import Context


class Stepper:
    def __init__(
        self,
        survey: Survey,
        outlook: PotentialProvider,
        run: int,
        counts: LandCounts,
        context: Context,
    ) -> None:
        self.entries: list[YearEntry] = []
        self.binding: list[dict[int, bool]] = []  # by step: for rules with limits, if any is tight
        self.in_force: list[int] = []
        self._survey, self._outlook, self._run, self._census = survey, outlook, run, counts
        self._course, self._context = survey.spec, context
        assert isinstance(outlook.model.allocator, Scored)
        self._options = outlook.model.allocator
        known = [context.raster(step) for step in list(outlook.mapped.values())[-2:]]
        area = counts.cell_area
        self._calibration = dispatch.calibrate(self._options, known[0], known[-1], area, context)
        self._abrupt: dict[int, Array] = {}
        self._changes = NO_CHANGES

    def run(self, constraints: Constraints, wishes: DemandSchedule, folder: Path) -> bool:
        """Write every year's map. False asks for another go, in which a deadline that this one met
        at the last minute is approached gradually."""
        spec, context, counts = self._course, self._context, self._census
        self.entries, self.binding, planner = [], [], Planner(constraints)
        history: dict[int, Path] = {}
        period = before = refreshed = spec.start
        with contextlib.ExitStack() as opened:
            groups = groups_at_start(constraints, counts)
            state = opened.enter_context(open_state(self._survey, groups, context))
            advance = opened.enter_context(context.listener.bar("Years", len(spec.years)))
            current = opened.enter_context(contextlib.ExitStack())
            for step, year in enumerate(spec.years):
                opens = step in wishes.trend.periods
                if opens:
                    state.open_period()
                    period = before
                if opens or any(refreshed < at <= before for at in self._outlook.switches):
                    latest = {before: folder / str(before)} if step else {}
                    older = {at: path for at, path in history.items() if opens or at != period}
                    current.close()
                    outlook = self._outlook.potentials(older | latest, self._run, context)
                    potentials = resident(current.enter_context(outlook), context)
                    history, refreshed = history | (latest if opens else {}), before

                groups, wish = state.groups, wishes.wish(state.groups)
                planner.constraints = constraints = with_ramps(
                    constraints, spec, groups, self._abrupt
                )
                moves = self._settle(planner, state, wish, potentials, period)
                wishes.placed(groups, moves.cells)
                shutil.rmtree(folder / str(year), ignore_errors=True)
                out = TiledRaster.create(folder / str(year), state.classes.shape, np.uint8, OUTSIDE)
                state.advance(constraints, self._changes, moves, out)
                state.classes = resident(out, context)

                self.in_force = constraints.rules[: planner.in_force]
                late = rushed_deadlines(constraints, spec, self.in_force, groups, state.groups)
                if late.keys() - self._abrupt.keys():
                    self._abrupt = late | self._abrupt
                    return False
                self._record(constraints, groups, state.groups, wish, moves, wishes.stocks)
                before = year
                advance()
        return True

    def _settle(
        self,
        planner: Planner,
        state: LandState,
        wish: StepDemand,
        potentials: TiledRaster,
        period: int,
    ) -> Moves:
        groups, spec = state.groups, self._course
        year, weight = spec.years[groups.step], self._preferences(groups)

        def place(request: Request) -> Moves:
            pools, class_of = request.pool_of.astype(np.int32), groups.classes.astype(np.uint8)
            orders = Quotas(class_of, pools, request.allowed, weight, request.quota)
            when = (self._survey.land.study.seed, self._run, year, period, self._calibration)
            turn = AllocationInput(state.classes, state.group_map, potentials, orders, *when)
            if not request.quota.any():
                self._changes = NO_CHANGES
            elif request.amend:
                self._changes = dispatch.amend(self._options, turn, self._changes, self._context)
            else:
                self._changes = dispatch.allocate(self._options, turn, self._context)
            return state.moves(self._changes, self._census.classes)

        try:
            return planner.settle(groups, wish, place)
        except Unplaceable:
            message = f"found no whole cells that keep the rules of {spec.name} in {year}"
            fix = "loosen a redline, a cap or a target by a few cells"
            raise StudyError(Diagnostic(Policy.UNDECIDED, message, spec.span, fix)) from None

    def _preferences(self, groups: CellGroups) -> Array:
        weight = np.ones((len(groups.cells), self._census.classes), np.float32)
        for rule in self._course.rules:
            if isinstance(rule, Prefer) and governed(rule, self._course)[groups.step]:
                inside = self._census.parts(rule.zone)[groups.strata] >= 0
                weight[np.ix_(np.flatnonzero(inside), np.array(rule.classes))] *= rule.factor
        return weight

    def _record(
        self,
        constraints: Constraints,
        before: CellGroups,
        after: CellGroups,
        wish: StepDemand,
        moves: Moves,
        stocks: dict[str, float],
    ) -> None:
        flows = np.zeros((constraints.classes, constraints.classes), np.int64)
        np.add.at(flows, before.classes, moves.cells)
        entry = YearEntry(
            year=self._course.years[before.step],
            wanted=wish.totals.sum(axis=0).tolist(),
            planned=np.bincount(after.classes, after.cells, constraints.classes)
            .astype(int)
            .tolist(),
            wanted_flows=wish.flows.sum(axis=0).tolist(),
            flows=flows.tolist(),
            stocks=stocks,
        )
        binding: dict[int, bool] = {}
        for limit in constraints.limits:
            room = limit.upper_bound[before.step] - moves.measured(before, limit)
            tight = limit.rule in self.in_force and bool(
                (room < max(constraints.largest_cell, 1)).any()
            )
            binding[limit.rule] = tight or binding.get(limit.rule, False)
        self.entries.append(entry)
        self.binding.append(binding)
