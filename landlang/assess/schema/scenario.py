"""What a scenario led to, as summary.json holds it. Areas are in the summary's unit."""

from collections.abc import Sequence

from pydantic import BaseModel

from landlang.assess.audit.judgement import RuleCheck
from landlang.assess.metrics.significance import Estimate
from landlang.outcomes.areas import AreaCounter
from landlang.simulation.ledger import Ledger
from landlang.study.rules import AreaBound, Target
from landlang.study.study import SimulationSpec

ByClass = dict[str, float]


class RuleAudit(BaseModel):
    """`reached` is the first run's value nearest the limit, with its `year` and `part`. For a rule
    that bars conversions it is the area converted in spite of it; for a yearly cap, a year's."""

    rule: str
    name: str | None
    kind: str
    held: bool | None  # None: a preference, which nothing can break
    limit: float | None = None
    reached: float | None = None
    year: int | None = None
    part: str | None = None
    limits: dict[int, float] = {}
    binds: list[int] = []
    turned_away: float = 0.0
    series: dict[int, float] = {}
    regional_class: str | None = None  # set if the limit is on one class's whole area


class Spread(BaseModel):
    mean: float
    low: float
    high: float


class ZoneAreas(BaseModel):
    zone: str
    part: str | None
    start: ByClass
    end: ByClass
    measures: dict[str, Spread]  # their change, over runs


class ScenarioSummary(BaseModel):
    """Of the first run, but for `intervals`, which span the lowest and highest run."""

    model: str
    parent: str | None
    start: int
    until: int
    runs: int
    demand: str
    displace: float
    areas: dict[int, ByClass]
    intervals: dict[int, dict[str, Spread]]
    agreement: float | None  # the share of the land on which all runs agree
    zones: list[ZoneAreas]
    measures: dict[str, dict[int, float]]
    transitions: dict[str, ByClass]
    changed: float
    rules: list[RuleAudit]
    lifted: list[str]
    wanted: ByClass  # what demand asked for by the end
    shortfall: ByClass  # wanted, less reached
    other_trends: dict[str, ByClass]  # the end totals that other mapped intervals would give
    root_residual: float  # the largest error in scaling the Markov matrix to another period
    stocks: dict[str, dict[int, float]]
    notes: list[str]

    def change(self, land_class: str) -> float:
        return self.areas[self.until][land_class] - self.areas[self.start][land_class]


class Effect(BaseModel):
    """Change of the kind that a rule restrains, against the reference, over paired runs."""

    rule: str
    zone: str
    counts: str
    reference_inside: float
    saved_inside: Estimate
    moved_outside: Estimate


class Comparison(BaseModel):
    reference: str
    year: int
    pairs: int
    different: float  # area with another class, in the first runs
    areas: dict[str, Estimate]
    measures: dict[str, Estimate]
    effects: list[Effect]


def rule_audits(
    spec: SimulationSpec,
    findings: Sequence[RuleCheck | None],
    ledger: Ledger,
    names: Sequence[str],
    ground: AreaCounter,
) -> list[RuleAudit]:
    """The audit's findings, with what the planner says each rule cost."""
    audits = []
    for index, (rule, found) in enumerate(zip(spec.rules, findings, strict=True)):
        kind = rule.kind if isinstance(rule, AreaBound) else type(rule).__name__.lower()
        row = RuleAudit(rule=rule.text, name=rule.name, kind=kind, held=None)
        if found is not None:
            costs = [(y.year, t) for y in ledger.years for t in y.turned_away if t.rule == index]
            row = row.model_copy(update=found.model_dump(exclude={"at_limit", "broken"}))
            row.held = not found.broken
            row.binds = sorted({*found.at_limit, *(year for year, _ in costs)})
            row.turned_away = ground.shown_m2(sum(cost.refused for _, cost in costs))
        if isinstance(rule, AreaBound | Target) and rule.zone is None and len(rule.classes) == 1:
            row.regional_class = names[rule.classes[0]]
        audits.append(row)
    return audits
