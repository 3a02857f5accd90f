"""What a zoned rule restrains, so that two scenarios can be compared on it."""

from collections.abc import Sequence

import numpy as np

from landlang.assess.wording import listed
from landlang.raster.tiled import Array
from landlang.study.rules import AreaBound, FlowCap, Forbid, Protect, Rule


def restrained(rule: Rule, labels: Sequence[str]) -> tuple[str, Array] | None:
    """Words for the change that a rule works against, and each conversion's part in it."""
    every = range(len(labels))

    def flows(sources: Sequence[int], targets: Sequence[int]) -> Array:
        return np.outer(np.isin(every, sources), np.isin(every, targets)) * (1 - np.eye(len(every)))

    def named(classes: Sequence[int], others: Sequence[int] = ()) -> str:
        everything = len(classes) > 1 and len({*classes, *others}) == len(labels)
        return "any class" if everything else listed(labels[c] for c in classes)

    match rule:
        case Protect(classes=None):
            return "change", flows(every, every)
        case Protect(classes=tuple() as classes):
            return f"loss of {named(classes)}", flows(classes, every)
        case Forbid() | FlowCap():
            sources, targets = named(rule.sources, rule.targets), named(rule.targets, rule.sources)
            return f"change from {sources} to {targets}", flows(rule.sources, rule.targets)
        case AreaBound():
            loss = flows(rule.classes, every) - flows(every, rule.classes)
            if rule.kind == "redline":
                return f"net loss of {named(rule.classes)}", loss
            return f"net gain of {named(rule.classes)}", -loss
    return None
