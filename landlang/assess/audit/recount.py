"""Counting the area that a rule limits, in one tile of a series of maps."""

from collections.abc import Iterator, Sequence

import numpy as np

from landlang.outcomes.areas import AreaCounter, ZoneParts
from landlang.outcomes.map_change import MapChange
from landlang.raster.tiled import Array, Tile
from landlang.study.rules import (
    Allow,
    AreaBound,
    FlowCap,
    FlowTarget,
    Forbid,
    Hold,
    Protect,
    Rule,
    Target,
)

AreasByRule = dict[int, Array]


def recount(
    rule: Rule,
    changes: Sequence[MapChange],
    parts: ZoneParts,
    allowed: Array | None,
    counter: AreaCounter,
    tile: Tile,
) -> Array:
    """Return the areas that a rule limits, in nominal cells by [map, part].

    For a rule on area, row 0 is the start area and each later row is the net gain of one step. For
    a rule on conversions, row 0 is zero and each later row is the area of one step's conversions
    that count against the rule. For a target on a conversion, each is the net gain of the land
    that has converted, and still has its new class.

    `allowed` is the table of an `allow` rule, by [source class, target class].
    """
    part_of = parts.of(tile)

    def area(cells: Array) -> Array:
        return counter.sum(tile, cells, part_of[cells], parts.count)

    if isinstance(rule, AreaBound | Target):
        counted = _class_lookup(rule.classes)
        gains = [
            area(step.cells[counted[step.targets]]) - area(step.cells[counted[step.sources]])
            for step in changes
        ]
        return np.array([area(np.flatnonzero(counted[changes[0].before])), *gains])
    out = np.zeros((len(changes) + 1, parts.count))
    rows = [row for row, step in enumerate(changes) if step.is_governed_by(rule)]
    governed = [changes[row] for row in rows]
    if isinstance(rule, FlowTarget):
        standing = np.zeros(part_of.size, bool)
        for row, step in zip(rows, governed, strict=True):
            converted = _converts(rule, step)
            out[row + 1] = area(step.cells[converted]) - area(step.cells[standing[step.cells]])
            standing[step.cells] = converted
        return out
    for row, mask in zip(rows, counted_cells(rule, governed, allowed), strict=True):
        out[row + 1] = area(changes[row].cells[mask])
    return out


def counted_cells(rule: Rule, steps: Sequence[MapChange], allowed: Array | None) -> Iterator[Array]:
    """Yield, for each step, a mask of the changed cells that count against the rule."""
    held_until = np.zeros(steps[0].before.size if steps and isinstance(rule, Hold) else 0, int)
    for step in steps:
        match rule:
            case Protect(classes=None):
                yield np.ones(step.cells.size, bool)
            case Protect(classes=tuple() as classes):
                yield _class_lookup(classes)[step.sources]
            case FlowCap():
                yield _converts(rule, step)
            case Forbid():
                banned, origins = _class_lookup(rule.sources), steps[0].before[step.cells]
                # A cell may not reach a banned target by way of another class, either.
                indirect = banned[origins] & (origins != step.targets)
                yield (banned[step.sources] | indirect) & _class_lookup(rule.targets)[step.targets]
            case Allow():
                assert allowed is not None
                yield ~allowed[step.sources, step.targets]
            case Hold():
                yield held_until[step.cells] >= step.year
                arrivals = step.cells[_class_lookup(rule.classes)[step.targets]]
                held_until[arrivals] = step.year + rule.years
            case _:
                raise TypeError(f"the audit has no check for {type(rule).__name__}")


def detours(
    rule: Allow,
    changes: Sequence[MapChange],
    parts: ZoneParts,
    allowed: Array,
    counter: AreaCounter,
    tile: Tile,
) -> Array:
    """Return the area [source, target] that made a barred conversion in several steps."""
    governed, classes = [step for step in changes if step.is_governed_by(rule)], len(allowed)
    first, last = governed[0].before, governed[-1].before.copy()
    last[governed[-1].cells] = governed[-1].targets
    cells = np.flatnonzero((first != last) & (parts.of(tile) > 0))
    pairs = first[cells].astype(np.int64) * classes + last[cells]
    return counter.sum(tile, cells, pairs, classes**2).reshape(classes, classes) * ~allowed


def _converts(rule: FlowCap | FlowTarget, step: MapChange) -> Array:
    return _class_lookup(rule.sources)[step.sources] & _class_lookup(rule.targets)[step.targets]


def _class_lookup(classes: Sequence[int]) -> Array:
    """Return a lookup table that says, for each byte value, whether it is one of `classes`."""
    table = np.zeros(256, bool)
    table[list(classes)] = True
    return table
