"""The results of a scenario, as summary.json holds them. Areas are in the summary's unit."""

from collections.abc import Mapping, Sequence

from pydantic import BaseModel, computed_field

from landlang.assess.audit.judgement import RuleCheck
from landlang.assess.effects import class_of
from landlang.assess.schema.measures import BestPlanSummary, ExpectedLoss, NetChange
from landlang.assess.schema.ranges import (
    Influence,
    PairedDifference,
    PartRisk,
    Range,
    RangeBasis,
    Surprise,
    SweepResult,
)
from landlang.assess.turned_away import TurnedAway
from landlang.study.rules import AreaBound, MeasureBound, Target
from landlang.study.specs import SimulationSpec

ByClass = dict[str, float]


class Detour(BaseModel):
    """Land that went from one class to another in several steps, where one step was barred."""

    source: str
    target: str
    area: float


class RuleAudit(BaseModel):
    """How one rule fared in the first run.

    `reached` is the value that came nearest to the limit, in that `year` and `part`. For a rule
    that bans conversions, it is the area converted against the rule. For a yearly cap, it is the
    area converted in one year. If the rule is `due` after the last year, `limit` is its ramp's
    value in that year, and `off_ramp` is the distance from it.
    """

    rule: str
    name: str | None
    kind: str
    held: bool | None  # None if it was not judged, and for a preference, which cannot be broken
    limit: float | None = None
    reached: float | None = None
    year: int | None = None
    part: str | None = None
    limits: dict[int, float] = {}
    binds: list[int] = []
    turned_away: float = 0.0  # the land that ends in another class than without rules
    turned_away_gross: float | None = None  # the barred conversions, summed over the years
    series: dict[int, float] = {}
    regional_class: str | None = None  # set if the limit is on one class's whole area
    land_class: str | None = None  # the one class that the rule is about, in whatever zone
    due: int | None = None
    off_ramp: float = 0.0
    leap: float = 0.0  # the change that it forces in the first step, for lack of a deadline
    detours: list[Detour] = []
    unit: str | None = None  # of a rule on a measure; its `turned_away` is still an area

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> str:
        """The audit's finding, in words."""
        if self.held is None:
            soft = "the objective" if self.kind == "optimise" else "a preference"
            return "not judged" if self.due else soft
        return "held" if self.held else "broken"

    def unit_or(self, area_unit: str) -> str:
        return area_unit if self.unit is None else self.unit

    @property
    def is_hard(self) -> bool:
        return self.held is not None or self.due is not None


class Spread(BaseModel):
    mean: float
    low: float
    high: float


class ZoneAreas(BaseModel):
    zone: str
    part: str | None
    start: ByClass
    end: ByClass
    measures: dict[str, Spread]  # the change of each measure, over the runs
    changes: dict[str, Range] = {}  # of each class and measure, if there are several runs


class ScenarioSummary(BaseModel):
    """Plain figures are those of the first run. `intervals` span the lowest and the highest run."""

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
    measures: dict[str, dict[int, float]]  # a flow has its total since the start
    transitions: dict[str, ByClass]
    changed: float
    rules: list[RuleAudit]
    lifted: list[str]
    wanted: ByClass  # what demand asked for by the end
    shortfall: ByClass  # what was wanted, minus what was reached
    other_trends: dict[str, ByClass]  # the end totals that other mapped intervals would give
    root_residual: float  # the largest error in scaling the Markov matrix to another period
    stocks: dict[str, dict[int, float]]
    notes: list[str]
    params: dict[str, str] = {}  # the values that the scenario gives params in its first run
    varied: dict[str, str] = {}  # the range or list of each param that varies
    ranges: dict[int, dict[str, Range]] = {}  # of the region, by year and then class or measure
    changed_range: Range | None = None
    range_basis: RangeBasis | None = None
    risks: list[PartRisk] = []  # the first ten parts of each partition, for each class
    surprises: list[Surprise] = []
    sweeps: dict[str, list[SweepResult]] = {}
    sensitivity: dict[str, list[Influence]] = {}  # by class or measure, the strongest first
    net: dict[str, NetChange] = {}  # by gross flow
    priorities: dict[str, ExpectedLoss] = {}  # by measure
    best_plan: BestPlanSummary | None = None
    placed_by_score: float | None = None  # under a roulette, the share of the change that it left

    def change(self, quantity: str) -> float:
        return self.value(quantity, self.until) - self.value(quantity, self.start)

    def value(self, quantity: str, year: int) -> float:
        """Return the region's area of a class, or its total of a measure."""
        return (
            self.measures[quantity][year]
            if quantity in self.measures
            else self.areas[year][quantity]
        )

    def change_range(self, quantity: str) -> Range | None:
        """Return the range of the region's change in a class or a measure, if it has one."""
        return self.zones[0].changes.get(quantity)


class Effect(BaseModel):
    """How much of the change that a rule works against it saved or moved, over pairs of runs."""

    rule: str
    zone: str
    counts: str
    reference_inside: float
    saved_inside: PairedDifference
    moved_outside: PairedDifference


class DisplacementBounds(BaseModel):
    """The differences of each class and measure, if both scenarios had either end of `displace`."""

    none: dict[str, PairedDifference]  # at 0 %
    full: dict[str, PairedDifference]  # at 100 %


class DifferentLand(BaseModel):
    """The land that ends in another class than under the reference, in the two first runs."""

    spared: float  # It changes only under the reference.
    changed_only: float  # It changes only under this scenario.
    changed_differently: float

    @property
    def areas(self) -> tuple[float, float, float]:
        return self.spared, self.changed_only, self.changed_differently


class ClassDifference(DifferentLand):
    """The three kinds are of land that starts as the class. The two below are of other land."""

    gained: float  # It becomes the class only under this scenario.
    not_gained: float  # It becomes the class only under the reference.

    @property
    def net(self) -> float:
        return round(self.spared + self.gained - self.changed_only - self.not_gained, 7) + 0.0


class ZoneDifference(DifferentLand):
    zone: str
    part: str | None
    effects: dict[str, Range]  # the net difference in each class and measure, over the pairs


class Comparison(BaseModel):
    reference: str
    year: int
    pairs: int
    different: float  # the area whose class differs between the two first runs
    areas: dict[str, PairedDifference]
    measures: dict[str, PairedDifference]
    effects: list[Effect]
    by_class: dict[str, ClassDifference] = {}
    by_zone: list[ZoneDifference] = []  # the region comes first
    displacement: DisplacementBounds | None = None  # set if an added rule can move change


def rule_audits(
    spec: SimulationSpec,
    checks: Sequence[RuleCheck | None],
    turned_away: Mapping[int, TurnedAway],
    names: Sequence[str],
) -> list[RuleAudit]:
    """Join the audit's checks with what each rule turned away."""
    audits = []
    for index, (rule, found) in enumerate(zip(spec.rules, checks, strict=True)):
        kind = (
            rule.kind if isinstance(rule, AreaBound | MeasureBound) else type(rule).__name__.lower()
        )
        row = RuleAudit(rule=rule.text, name=rule.name, kind=kind, held=None)
        if isinstance(rule, MeasureBound):
            row.unit = (rule.measure.unit + " a year" * rule.yearly).strip()
        if found is not None:
            away = turned_away.get(index, TurnedAway())
            row = row.model_copy(update=found.model_dump(exclude={"at_limit", "broken"}))
            row.held = None if found.due else not found.broken
            row.binds = sorted({*found.at_limit, *away.years})
            row.turned_away, row.turned_away_gross = away.net, away.gross
            row.detours = [
                Detour(source=names[a], target=names[b], area=area) for a, b, area in found.detours
            ]
        if (land_class := class_of(rule)) is not None:
            row.land_class = names[land_class]
            if isinstance(rule, AreaBound | Target) and rule.zone is None:
                row.regional_class = row.land_class
        audits.append(row)
    return audits
