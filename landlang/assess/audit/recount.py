"""What each kind of rule counts in one tile of a series of maps."""

from collections.abc import Iterator, Sequence

import numpy as np

from landlang.outcomes.areas import AreaCounter, ZoneParts
from landlang.outcomes.map_change import MapChange
from landlang.raster.tiled import Array, Tile
from landlang.study.rules import Allow, AreaBound, FlowCap, Forbid, Hold, Protect, Rule, Target

Counts = dict[int, Array]


def recount(
    rule: Rule,
    passages: Sequence[MapChange],
    parts: ZoneParts,
    allowed: Array | None,
    ground: AreaCounter,
    tile: Tile,
) -> Array:
    """Areas by [map, part]. For a rule on area: the start area, then each step's net gain.
    For a rule on conversions: nothing, then each step's conversions that count against it."""
    part_of = parts.of(tile)

    def area(cells: Array) -> Array:
        return ground.sum(tile, cells, part_of[cells], parts.count)

    if isinstance(rule, AreaBound | Target):
        counted = _among(rule.classes)
        gains = [
            area(step.cells[counted[step.targets]]) - area(step.cells[counted[step.sources]])
            for step in passages
        ]
        return np.array([area(np.flatnonzero(counted[passages[0].before])), *gains])
    out = np.zeros((len(passages) + 1, parts.count))
    rows = [row for row, step in enumerate(passages) if step.under(rule)]
    governed = [passages[row] for row in rows]
    for row, caught in zip(rows, _caught(rule, governed, allowed), strict=True):
        out[row + 1] = area(passages[row].cells[caught])
    return out


def _caught(rule: Rule, steps: Sequence[MapChange], allowed: Array | None) -> Iterator[Array]:
    """For each step, which of its changes the rule counts."""
    held_until = np.zeros(steps[0].before.size if steps and isinstance(rule, Hold) else 0, int)
    for step in steps:
        match rule:
            case Protect(classes=None):
                yield np.ones(step.cells.size, bool)
            case Protect(classes=tuple() as classes):
                yield _among(classes)[step.sources]
            case FlowCap():
                yield _among(rule.sources)[step.sources] & _among(rule.targets)[step.targets]
            case Forbid():
                barred, origins = _among(rule.sources), steps[0].before[step.cells]
                detour = barred[origins] & (origins != step.targets)
                yield (barred[step.sources] | detour) & _among(rule.targets)[step.targets]
            case Allow():
                assert allowed is not None
                yield ~allowed[step.sources, step.targets]
            case Hold():
                yield held_until[step.cells] >= step.year
                arrivals = step.cells[_among(rule.classes)[step.targets]]
                held_until[arrivals] = step.year + rule.years
            case _:
                raise TypeError(f"the audit has no check for {type(rule).__name__}")


def _among(classes: Sequence[int]) -> Array:
    """Whether each byte is one of `classes`."""
    table = np.zeros(256, bool)
    table[list(classes)] = True
    return table
