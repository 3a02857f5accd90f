"""The ledger records what was asked for and what was done in each step of one simulation.

The report uses it. The audit does not: it checks the maps on its own.
"""

from pydantic import BaseModel

from landlang.demand.trend import MatricesByStep, OtherTrend
from landlang.planner.trials import Fallback


class YearEntry(BaseModel):
    year: int
    wanted: list[int]  # the cells of each class that demand would ask for with no rules
    planned: list[int]  # the cells of each class on the map
    flows: list[list[int]]  # cells [source][target] in this step; the diagonal is 0
    stocks: dict[str, float]
    binding: dict[int, bool]  # for each rule with a limit: whether less than a cell was to spare
    fallbacks: list[Fallback]
    by_score: int  # the changed cells that were placed by score, after the allocator's own rounds


class Ledger(BaseModel):
    years: list[YearEntry]
    enforced: list[int]  # the rules that had to be enforced, by their index in the spec
    root_residual: float  # the largest error in scaling the Markov matrix to another period
    other_trends: list[OtherTrend]
    # The source, the target and the cells of each flow that the demand's maps never showed.
    unseen_flows: list[tuple[int, int, int]]
    responses: MatricesByStep  # empty unless this simulation made responsive demand
