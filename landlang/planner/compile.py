"""From a course's rules to a rulebook."""

from collections.abc import Iterator

import numpy as np

from landlang.demand.counts import LandCounts, conversions, districts, governed
from landlang.demand.scalars import evaluate
from landlang.diagnostics.codes.policy import Policy
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.layers.tables.allow import read_allow
from landlang.planner.constraints import (
    ALWAYS,
    TOLERANCE,
    Constraints,
    Limit,
    MinimumStay,
    TransitionBan,
)
from landlang.raster.tiled import Array
from landlang.study import rules
from landlang.study.expressions import Area, Expr
from landlang.study.study import LandClass, SimulationSpec


def compile_rules(
    spec: SimulationSpec, counts: LandCounts, legend: tuple[LandClass, ...]
) -> Constraints:
    items: list[TransitionBan | MinimumStay | Limit] = []
    if not counts.scored.all():
        always = np.ones(len(spec.years), bool)
        items.append(
            TransitionBan(ALWAYS, ~counts.scored, always, ~np.eye(counts.classes, dtype=bool))
        )
    for index, rule in enumerate(spec.rules):
        items += _RuleCompiler(index, rule, spec, counts).items(legend)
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

    def items(self, legend: tuple[LandClass, ...]) -> Iterator[TransitionBan | MinimumStay | Limit]:
        rule, classes = self.rule, self.counts.classes
        every = tuple(range(classes))
        scope = (self.index, self.part >= 0, governed(rule, self.spec))
        match rule:
            case rules.Protect():
                yield TransitionBan(*scope, conversions(classes, rule.classes or every, every))
            case rules.Forbid():
                yield TransitionBan(
                    *scope, conversions(classes, rule.sources, rule.targets), detours=True
                )
            case rules.Allow():
                yield TransitionBan(*scope, ~read_allow(rule, legend))
            case rules.Hold():
                release = np.searchsorted(self.years, self.years + rule.years, side="right")
                yield MinimumStay(*scope, np.isin(every, rule.classes), release)
            case rules.FlowCap():
                lengths = np.diff(self.years, prepend=self.spec.start)
                upper_bound = lengths[:, None] * self._cells(rule.limit)
                if (self._most(upper_bound, scope[2]) < -TOLERANCE).any():
                    message, fix = "this cap is below zero, so it cannot hold", "raise it"
                    raise StudyError(Diagnostic(Policy.CONFLICT, message, rule.span, fix))
                effect = conversions(classes, rule.sources, rule.targets) * 1.0
                yield Limit(
                    self.index, self.part, effect, self._most(upper_bound, scope[2]), flow=True
                )
            case rules.AreaBound():
                steps = governed(rule, self.spec, maps=True) & (self.years >= (rule.by or 0))
                sign = 1 if rule.kind == "cap" else -1
                upper_bound = self._most(sign * self._cells(rule.limit), steps)
                yield Limit(self.index, self.part, sign * self._effect(rule.classes), upper_bound)
            case rules.Target():
                yield from self._target(rule)

    def _target(self, rule: rules.Target) -> Iterator[Limit]:
        steps = governed(rule, self.spec, maps=True)
        by = rule.by or int(self.years[steps].max())
        if not steps[0]:  # Its ramp starts from an area that only the simulation knows.
            steps &= self.years >= by
        start, end = self._cells(Area(classes=rule.classes)), self._cells(rule.area)
        gone = np.minimum((self.years - self.spec.start) / (by - self.spec.start), 1)
        line = start + gone[:, None] * (end - start)
        leeway = 0.999 * (self.counts.largest_cell or 1.0)
        for sign in (1, -1):
            upper_bound = self._most(sign * line + leeway, steps)
            aim = by, self._most(sign * end + leeway, np.array([True]))[0]
            yield Limit(
                self.index, self.part, sign * self._effect(rule.classes), upper_bound, aim=aim
            )

    def _effect(self, classes: tuple[int, ...]) -> Array:
        counted = np.isin(np.arange(self.counts.classes), classes) * 1.0
        return np.tile(counted, (self.counts.classes, 1))

    def _cells(self, expr: Expr) -> Array:
        def look_up(node: Expr) -> Array:
            assert isinstance(node, Area)
            return self.counts.measure(node, self.part)

        value = evaluate(expr, self.counts.cell_area, look_up) / self.counts.cell_area
        return np.broadcast_to(value, max(self.part.max(), 0) + 1)

    def _most(self, cells: Array, steps: Array) -> Array:
        """[step, part], rounded to the safe side. A part with no land is not governed."""
        if not self.counts.largest_cell:
            cells = np.floor(cells + TOLERANCE)
        land = self._cells(Area()) > 0
        return np.where(steps[:, None] & land, cells, np.inf)
