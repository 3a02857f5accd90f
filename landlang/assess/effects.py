"""The change that a rule works against, so that two scenarios can be compared on it."""

from collections.abc import Sequence

import numpy as np

from landlang.assess.wording import listed
from landlang.raster.tiled import Array
from landlang.study.rules import (
    Allow,
    AreaBound,
    FlowCap,
    FlowTarget,
    Forbid,
    Protect,
    Rule,
    Scale,
    Target,
)

NET_LOSS, NET_GAIN = "net loss of ", "net gain of "


def class_of(rule: Rule) -> int | None:
    """Return the one class that a rule is about. Of a ban, that is its source, if single."""
    sides: list[Sequence[int]] = [getattr(rule, "classes", None) or ()]
    if isinstance(rule, Forbid | FlowCap | Scale):
        sides = [rule.sources, rule.targets]
    elif isinstance(rule, FlowTarget):
        sides = [rule.targets]
    return next((side[0] for side in sides if len(side) == 1), None)


def can_be_displaced(rule: Rule) -> bool:
    """Return whether the change that a rule bars or forces could be made up on other land."""
    if isinstance(rule, AreaBound | Target):
        return rule.zone is not None
    return isinstance(rule, Protect | Forbid | Allow | FlowCap)


def restrained_change(rule: Rule, labels: Sequence[str]) -> tuple[str, Array] | None:
    """Return a description of the change that a rule works against, and weights that count it.

    The weights are by [source class, target class]. A weight is 1 for a conversion that adds to
    that change, -1 for one that undoes it, and otherwise 0. The result is None unless the rule is a
    `protect`, `forbid`, `cap`, `redline` or a target on a conversion.
    """
    every = range(len(labels))

    def conversions(sources: Sequence[int], targets: Sequence[int]) -> Array:
        return np.outer(np.isin(every, sources), np.isin(every, targets)) * (1 - np.eye(len(every)))

    def named(classes: Sequence[int], others: Sequence[int] = ()) -> str:
        everything = len(classes) > 1 and len({*classes, *others}) == len(labels)
        return "any class" if everything else listed(labels[c] for c in classes)

    match rule:
        case Protect(classes=None):
            return "change", conversions(every, every)
        case Protect(classes=tuple() as classes):
            return f"loss of {named(classes)}", conversions(classes, every)
        case Forbid() | FlowCap():
            sources, targets = named(rule.sources, rule.targets), named(rule.targets, rule.sources)
            return f"change from {sources} to {targets}", conversions(rule.sources, rule.targets)
        case AreaBound():
            loss = conversions(rule.classes, every) - conversions(every, rule.classes)
            if rule.kind == "redline":
                return NET_LOSS + named(rule.classes), loss
            return NET_GAIN + named(rule.classes), -loss
        case FlowTarget():
            loss = conversions(rule.targets, every) - conversions(every, rule.targets)
            return NET_LOSS + named(rule.targets), loss
    return None
