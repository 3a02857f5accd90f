"""Proving, before any training, that a course's rules can all hold."""

from collections.abc import Collection, Iterator

from landlang.demand.schedule import DemandSchedule
from landlang.diagnostics.codes.policy import Policy
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.layers.landscape import Landscape
from landlang.pipeline.scenarios.counts import Survey
from landlang.planner.constraints import TOLERANCE
from landlang.planner.feasibility import conflicts
from landlang.planner.groups import groups_at_start
from landlang.planner.solver.exhaustive import Undecided
from landlang.study.rules import Rule
from landlang.study.study import SimulationSpec, Study
from landlang.tasks.context import Context
from landlang.tasks.document import document
from landlang.tasks.task import Task


def _courses(study: Study, only: Collection[str]) -> Iterator[SimulationSpec]:
    yield from study.chosen(only)
    for validation in (each for each in study.validations if not only or each.name in only):
        yield from (validation.hindcast, *validation.earlier)
        yield from (point for sweep in validation.sweeps for _, point in sweep.points)


def check_feasibility(
    land: Landscape, context: Context, only: Collection[str] = ()
) -> list[Diagnostic]:
    """A fault that scenarios inherit is reported once, for the first of them."""
    found: dict[object, Diagnostic] = {}
    for spec in _courses(land.study, only):
        try:
            faults = list(_faults(land, spec, context))
        except StudyError as error:
            faults = list(error.diagnostics)
        for fault in faults:
            found.setdefault((fault.code, fault.span, fault.related), fault)
    return list(found.values())


def _faults(land: Landscape, spec: SimulationSpec, context: Context) -> Iterator[Diagnostic]:
    survey = Survey(land, spec)
    try:
        for rules, miss in context.result(_proof(survey)):
            yield _conflict(land, spec, [spec.rules[index] for index in rules], miss)
    except Undecided:
        yield Diagnostic(
            Policy.UNDECIDED,
            f"the rules of {spec.name} leave so little room that no whole-cell plan was found",
            spec.span,
            "loosen a redline, a cap or a target by a few cells",
        )
    counts = survey.counts(context)
    # A table, or the first year of a stock, may be at fault too.
    wishes = DemandSchedule(spec, counts, survey.trend(counts), None)
    wishes.wish(groups_at_start(survey.rulebook(counts), counts))
    if spec.class_demands and spec.rules:
        yield Diagnostic(
            Policy.FEEDBACK,
            f"this demand is known only as {spec.name} runs, so only its rules are proved",
            spec.class_demands[0].span,
            "nothing needs mending: the rules will hold, and the report shows any demand not met",
            severity="warning",
        )


def _proof(survey: Survey) -> Task:
    land, spec = survey.land, survey.spec

    def prove(context: Context) -> object:
        counts = survey.counts(context)
        constraints = survey.rulebook(counts)
        groups = groups_at_start(constraints, counts)
        return [(conflict.rules, conflict.miss) for conflict in conflicts(constraints, groups)]

    recipe = ["proof", land.recipe(spec.rules), spec.start, spec.years, land.grid.describe()]
    return document(f"prove the rules of {spec.name}", recipe, survey.steps, prove, "allocate")


def _conflict(land: Landscape, spec: SimulationSpec, rules: list[Rule], cells: float) -> Diagnostic:
    amount = f"{cells:,.6g} cells"
    if land.grid.units_known:
        km2 = cells * land.grid.cell_area / 1e6
        amount = f"{km2:,.2f}".rstrip("0").rstrip(".") if km2 >= 1 else f"{km2:.3g}"
        amount += " km2"
    if len(rules) > 1:
        subject, misses, loosen = f"these {len(rules)} rules cannot all", "they miss", "a limit"
    else:
        subject, misses, loosen = "this rule cannot", "it misses", "it"
    message = f"{subject} hold in {spec.name}: {misses} by {amount}"
    if cells < TOLERANCE:
        message, amount = f"{subject} hold in {spec.name} in whole cells", "a cell or two"
    fix = f"loosen {loosen} by {amount}" + ", or drop any one of these rules" * (len(rules) > 1)
    related = tuple((rule.span, "it conflicts with this rule") for rule in rules[:-1])
    return Diagnostic(Policy.CONFLICT, message, rules[-1].span, fix, related)
