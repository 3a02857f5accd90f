"""Holding a rule's recounted areas against its limit."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from landlang.outcomes.areas import AreaCounter
from landlang.raster.tiled import Array
from landlang.study.rules import AreaBound, FlowCap, Rule, Target
from landlang.study.study import SimulationSpec

# Rounding error in a sum of areas: a share of the limit, and a share of a cell.
RELATIVE_DUST, DUST = 1e-11, 2e-6


class RuleCheck(BaseModel):
    """How near one rule came to its limit, in the part and the year where it came nearest."""

    limit: float = 0.0
    reached: float = 0.0
    year: int | None = None
    part: str | None = None
    limits: dict[int, float] = {}  # in each year that the rule governs
    series: dict[int, float] = {}
    at_limit: list[int] = []
    broken: bool = False


def judge(
    rule: Rule,
    spec: SimulationSpec,
    counts: Array,
    limit: Array,
    cell: float,
    labels: Sequence[str],
    ground: AreaCounter,
) -> RuleCheck:
    """`counts` are by [year, part] as `recount` gives them, `limit` is by part, and `cell` is the
    largest cell's area. A target that holds is reported in its last year."""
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
        gone = np.minimum((years - spec.start) / (deadline - spec.start), 1)[:, None]
        bound = values[0] + gone * (limit - values[0])
        room = cell - np.abs(values - bound)
    elif isinstance(rule, AreaBound) and rule.kind == "redline":
        room = values - bound
    else:
        room = bound - values
    room = np.where(governed[:, None], room + DUST + RELATIVE_DUST * np.abs(bound), np.inf)
    row, part = np.unravel_index(room.argmin(), room.shape)
    broken = not (room >= 0).all()
    if isinstance(rule, Target) and not broken:
        row = np.flatnonzero(governed)[-1]

    def by_year(table: Array, rows: Array) -> dict[int, float]:
        return dict(zip(years[rows].tolist(), ground.shown(table[rows, part]), strict=True))

    found = RuleCheck(
        limit=ground.shown(bound[row, part]),
        reached=ground.shown(values[row, part]),
        year=int(years[row]),
        part=labels[int(part)] or None,
        broken=broken,
    )
    if isinstance(rule, AreaBound | FlowCap | Target):
        found.limits = by_year(bound, governed)
        found.series = by_year(values, years >= years[int(isinstance(rule, FlowCap))])
    if isinstance(rule, AreaBound | FlowCap):
        found.at_limit = years[room.min(axis=1) < one_cell].tolist()
    return found


def _governed(rule: Rule, years: Array, lengths: Array) -> Array:
    """Which maps a rule on area governs, or which steps a rule on conversions does."""
    begun = years >= max(rule.first_year or 0, years[0] + 1)
    last = rule.last_year or years[-1]
    if not isinstance(rule, AreaBound | Target):
        return begun & (years - lengths < last)
    governed = begun & (years <= last)
    # A target that begins late has no known area to ramp from, so only its deadline is a promise.
    if isinstance(rule, Target) and not governed[1]:
        return governed & (years >= (rule.by or years[governed].max(initial=0)))
    return governed & (years >= (rule.by or 0)) if isinstance(rule, AreaBound) else governed
