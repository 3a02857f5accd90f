"""What the planner intended in one simulation. The audit checks the maps without it."""

from pydantic import BaseModel


class TurnedAway(BaseModel):
    """A rule that bound in one step, and the demand that it stopped or moved elsewhere."""

    rule: int  # index in the course's rules
    refused: float = 0.0  # m2 of wanted change that did not happen, or unwanted change that did


class YearEntry(BaseModel):
    year: int
    wanted: list[int]  # cells of each class that demand asked for
    planned: list[int]  # cells of each class on the map
    wanted_flows: list[list[int]]  # cells [source][target] in this step; the diagonal is 0
    flows: list[list[int]]
    turned_away: list[TurnedAway] = []
    stocks: dict[str, float] = {}


class Alternative(BaseModel):
    """The end totals that Markov demand would give from another interval."""

    period: tuple[int, int]
    cells: list[float]


class Ledger(BaseModel):
    start: list[int]  # cells of each class
    years: list[YearEntry]
    period: int  # years between refreshes of the potentials
    root_residual: float = 0.0  # largest error of a fractional power of the Markov matrix
    alternatives: list[Alternative] = []
    notes: list[str] = []  # plain sentences for the report
