"""Turning the rules of a scenario or a hindcast into constraints."""

from collections.abc import Iterator, Mapping

import numpy as np

from landlang.demand.counts import LandCounts, conversions, districts, governed
from landlang.demand.scalars import evaluate
from landlang.diagnostics.codes.policy import PolicyCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.planner.constraints import (
    NO_RULE,
    TOLERANCE,
    Constraints,
    Limit,
    MinimumStay,
    TransitionBan,
)
from landlang.raster.tiled import Array
from landlang.study import rules
from landlang.study.expressions import Area, Expr
from landlang.study.study import SimulationSpec


def compile_rules(
    spec: SimulationSpec, counts: LandCounts, allow_tables: Mapping[int, Array]
) -> Constraints:
    """Return the constraints. `allow_tables` has each `allow` table, by the index of its rule."""
    items: list[TransitionBan | MinimumStay | Limit] = []
    if not counts.scored.all():  # A hindcast changes no cell that its end map leaves out.
        always = np.ones(len(spec.years), bool)
        items.append(
            TransitionBan(NO_RULE, ~counts.scored, always, ~np.eye(counts.classes, dtype=bool))
        )
    for index, rule in enumerate(spec.rules):
        items += _RuleCompiler(index, rule, spec, counts).items(allow_tables)
    return Constraints(
        counts.classes,
        len(spec.years),
        districts(spec, counts),
        tuple(item for item in items if not isinstance(item, Limit)),
        tuple(item for item in items if isinstance(item, Limit)),
        counts.largest_cell,
    )


class _RuleCompiler:
    def __init__(
        self, index: int, rule: rules.Rule, spec: SimulationSpec, counts: LandCounts
    ) -> None:
        self.index, self.rule, self.spec, self.counts = index, rule, spec, counts
        self.part = counts.parts(rule.zone)
        self.years = np.array(spec.years)

    def items(
        self, allow_tables: Mapping[int, Array]
    ) -> Iterator[TransitionBan | MinimumStay | Limit]:
        rule, classes = self.rule, self.counts.classes
        every = tuple(range(classes))
        scope = (self.index, self.part >= 0, governed(rule, self.spec))
        match rule:
            case rules.Protect():
                yield TransitionBan(*scope, conversions(classes, rule.classes or every, every))
            case rules.Forbid():
                yield TransitionBan(
                    *scope, conversions(classes, rule.sources, rule.targets), bans_detours=True
                )
            case rules.Allow():
                yield TransitionBan(*scope, ~allow_tables[self.index])
            case rules.Hold():
                release = np.searchsorted(self.years, self.years + rule.years, side="right")
                yield MinimumStay(*scope, np.isin(every, rule.classes), release)
            case rules.FlowCap():
                lengths = np.diff(self.years, prepend=self.spec.start)
                upper_bound = lengths[:, None] * self._cells(rule.limit)
                if (self._bounds(upper_bound, scope[2]) < -TOLERANCE).any():
                    message, fix = "this cap is below zero, so it cannot hold", "raise it"
                    raise StudyError(Diagnostic(PolicyCode.CONFLICT, message, rule.span, fix))
                effect = conversions(classes, rule.sources, rule.targets) * 1.0
                yield Limit(
                    self.index,
                    self.part,
                    effect,
                    self._bounds(upper_bound, scope[2]),
                    caps_flow=True,
                )
            case rules.AreaBound():
                steps = governed(rule, self.spec, maps=True) & (self.years >= (rule.by or 0))
                sign = 1 if rule.kind == "cap" else -1
                upper_bound = self._bounds(sign * self._cells(rule.limit), steps)
                yield Limit(self.index, self.part, sign * self._effect(rule.classes), upper_bound)
            case rules.Target():
                yield from self._target(rule)

    def _target(self, rule: rules.Target) -> Iterator[Limit]:
        steps = governed(rule, self.spec, maps=True)
        by = rule.by or int(self.years[steps].max())
        if not steps[0]:  # It begins late, so its ramp is added during the simulation.
            steps &= self.years >= by
        start, end = self._cells(Area(classes=rule.classes)), self._cells(rule.area)
        progress = np.minimum((self.years - self.spec.start) / (by - self.spec.start), 1)
        line = start + progress[:, None] * (end - start)
        # Whole cells cannot follow the line exactly, so the area may differ by less than one cell.
        leeway = 0.999 * (self.counts.largest_cell or 1.0)
        for sign in (1, -1):
            upper_bound = self._bounds(sign * line + leeway, steps)
            aim = by, self._bounds(sign * end + leeway, np.array([True]))[0]
            yield Limit(
                self.index, self.part, sign * self._effect(rule.classes), upper_bound, deadline=aim
            )

    def _effect(self, classes: tuple[int, ...]) -> Array:
        """Return [class before, class after]: 1 for a cell that ends in one of `classes`."""
        counted = np.isin(np.arange(self.counts.classes), classes) * 1.0
        return np.tile(counted, (self.counts.classes, 1))

    def _cells(self, expr: Expr) -> Array:
        """Return an area in nominal cells, for each part of the rule's zone."""

        def look_up(node: Expr) -> Array:
            assert isinstance(node, Area)
            return self.counts.measure(node, self.part)

        value = evaluate(expr, self.counts.cell_area, look_up) / self.counts.cell_area
        return np.broadcast_to(value, max(self.part.max(), 0) + 1)

    def _bounds(self, cells: Array, steps: Array) -> Array:
        """Return upper bounds [step, part], rounded down. A part with no land has no bound."""
        if not self.counts.largest_cell:
            cells = np.floor(cells + TOLERANCE)
        land = self._cells(Area()) > 0
        return np.where(steps[:, None] & land, cells, np.inf)
