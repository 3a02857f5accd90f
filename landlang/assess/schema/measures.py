"""What summary.json holds on measures, beside their values: best plans, costs and priorities."""

from pydantic import BaseModel

from landlang.assess.schema.ranges import Range


class NetChange(BaseModel):
    """The change of the stock behind a gross flow, in the flow's unit and with its sign."""

    central: float
    range: Range | None


class CurveStep(BaseModel):
    """One conversion on an opportunity-cost curve."""

    source: str
    target: str
    area: float
    emissions: float
    cost: float  # what it earns for each unit that it emits


class CostCurves(BaseModel):
    money: str  # the names and the units of the two measures
    money_unit: str
    emissions: str
    emissions_unit: str
    mapped: list[CurveStep]  # from the first map to the last
    scenarios: dict[str, list[CurveStep]]  # from the start map to the first run's last map


class ExpectedLoss(BaseModel):
    """How the expected loss of a measure lies on the land."""

    total: float
    land_with_half: float  # the smallest share of the land that holds half of it
    steps: list[float] = []  # the least loss for a hectare in each colour of the map, but the last


class CostOfRule(BaseModel):
    """What one rule costs a best plan, in the unit of the objective."""

    rule: str
    whole: float  # what the objective would gain without the rule
    marginal: float | None  # what it loses for each `per` added to the rule's amount
    per: str | None
    part: str | None  # of a partition, in which `marginal` is largest


class BestPlanSummary(BaseModel):
    objective: str
    measure: str
    unit: str  # with "a year" for a yearly flow
    start: float  # if no land changed
    best: float  # in fractions of cells
    reached: float  # by the first run
    costs: list[CostOfRule]
