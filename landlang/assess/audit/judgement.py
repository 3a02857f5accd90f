"""Comparing the areas that the audit recounted with a rule's limit."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from landlang.outcomes.areas import AreaCounter
from landlang.raster.tiled import Array
from landlang.study.rules import AreaBound, FlowCap, Rule, Target
from landlang.study.study import SimulationSpec

# A sum of areas may pass its limit by this much, because of rounding errors.
RELATIVE_TOLERANCE = 1e-11  # a share of the limit
ABSOLUTE_TOLERANCE = 2e-6  # a share of a cell


class RuleCheck(BaseModel):
    """How near a rule came to its limit, in the part and the year where it came nearest."""

    limit: float = 0.0
    reached: float = 0.0
    year: int | None = None
    part: str | None = None
    limits: dict[int, float] = {}  # in each year that the rule governs
    series: dict[int, float] = {}  # the value reached in each year
    at_limit: list[int] = []  # the years with less than one cell to spare
    broken: bool = False


def check_rule(
    rule: Rule,
    spec: SimulationSpec,
    counts: Array,
    limit: Array,
    cell: float,
    labels: Sequence[str],
    counter: AreaCounter,
) -> RuleCheck:
    """Return whether a rule was broken, and how near it came to its limit.

    `counts` are the areas from `recount`, by [year, part]. `limit` and `labels` are by part, and
    `cell` is the area of the largest cell. All areas are in nominal cells.

    A target must stay within one cell of its ramp, the straight line from the start area to the
    target. If it does, it is reported for the last year that it governs.
    """
    years = np.array([spec.start, *spec.years])
    lengths = np.diff(years, prepend=spec.start - 1)
    governed = _governed(rule, years, lengths)
    if not governed.any() or not labels:
        return RuleCheck()
    bound = np.broadcast_to(limit, counts.shape)
    values = counts.cumsum(axis=0) if isinstance(rule, AreaBound | Target) else counts
    one_cell = np.full(years.size, cell)
    if isinstance(rule, FlowCap):
        values, one_cell = values / lengths[:, None], cell / lengths
    if isinstance(rule, Target):
        deadline = rule.by or years[governed].max()
        progress = np.minimum((years - spec.start) / (deadline - spec.start), 1)[:, None]
        bound = values[0] + progress * (limit - values[0])
        slack = cell - np.abs(values - bound)
    elif isinstance(rule, AreaBound) and rule.kind == "redline":
        slack = values - bound
    else:
        slack = bound - values
    slack = np.where(
        governed[:, None], slack + ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * np.abs(bound), np.inf
    )
    row, part = np.unravel_index(slack.argmin(), slack.shape)
    broken = not (slack >= 0).all()
    if isinstance(rule, Target) and not broken:
        row = np.flatnonzero(governed)[-1]

    def by_year(table: Array, rows: Array) -> dict[int, float]:
        return dict(zip(years[rows].tolist(), counter.to_unit(table[rows, part]), strict=True))

    check = RuleCheck(
        limit=counter.to_unit(bound[row, part]),
        reached=counter.to_unit(values[row, part]),
        year=int(years[row]),
        part=labels[int(part)] or None,
        broken=broken,
    )
    if isinstance(rule, AreaBound | FlowCap | Target):
        check.limits = by_year(bound, governed)
        check.series = by_year(values, years >= years[int(isinstance(rule, FlowCap))])
    if isinstance(rule, AreaBound | FlowCap):
        check.at_limit = years[slack.min(axis=1) < one_cell].tolist()
    return check


def _governed(rule: Rule, years: Array, lengths: Array) -> Array:
    """Return whether a rule applies in each of `years`.

    A rule on area applies to the map of a year. A rule on conversions applies to the step that ends
    in that year, and `lengths` has the number of years in each step.
    """
    begun = years >= max(rule.first_year or 0, years[0] + 1)
    last = rule.last_year or years[-1]
    if not isinstance(rule, AreaBound | Target):
        return begun & (years - lengths < last)
    governed = begun & (years <= last)
    # If a target begins late, the start of its ramp is not known. Check it from its deadline only.
    if isinstance(rule, Target) and not governed[1]:
        return governed & (years >= (rule.by or years[governed].max(initial=0)))
    return governed & (years >= (rule.by or 0)) if isinstance(rule, AreaBound) else governed
