"""The factors that `prefer` rules put on scores.

A score is stored as a chance, so it cannot exceed 1. A layer therefore acts in two parts: its
highest value is a factor for the whole zone, and each cell's share of that value lowers its score.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from landlang.demand.counts import LandCounts, governed
from landlang.planner.groups import CellGroups
from landlang.raster.potential import decode, encode
from landlang.raster.tiled import Array, Tile, TiledRaster
from landlang.simulation.state import StartLand, resident
from landlang.study.rules import FlowTarget, Prefer
from landlang.study.specs import SimulationSpec
from landlang.tasks.context import Context

# Land that a target adds is chosen, and not forecast. So a layer decides where it goes, and the
# model's score is raised to this power, with which it only settles near ties.
TIE_BREAK = np.float32(0.005)
LEAST_SCORE = np.float32(1e-9)


class LayerShares(NamedTuple):
    shares: TiledRaster  # of the highest value; NaN outside the rule's zone
    highest: float


@dataclass(frozen=True)
class Preferences:
    spec: SimulationSpec
    counts: LandCounts
    land: StartLand
    layers: dict[int, LayerShares]  # by the index of the rule

    def by_group(self, groups: CellGroups) -> Array:
        """Return the factor [group, class] for a step."""
        factor = np.ones((len(groups.cells), self.counts.classes), np.float32)
        for index, rule, where in self._in_force(groups):
            factor[where] *= rule.factor * (self.layers[index].highest if rule.layer else 1)
        return factor

    def favoured(self, groups: CellGroups) -> Array:
        """Return bool [group, class]: whether a rule on a zone has a plain factor above 1."""
        found = np.zeros((len(groups.cells), self.counts.classes), bool)
        for _, rule, where in self._in_force(groups):
            found[where] |= bool(rule.zone and not rule.layer and rule.factor > 1)
        return found

    def _in_force(self, groups: CellGroups) -> Iterator[tuple[int, Prefer, tuple[Array, ...]]]:
        """Yield each preference of a step with its index, and the [group, class] it acts on."""
        for index, rule in enumerate(self.spec.rules):
            if isinstance(rule, Prefer) and governed(rule, self.spec)[groups.step]:
                inside = np.flatnonzero(self.counts.parts(rule.zone)[groups.strata] >= 0)
                yield index, rule, np.ix_(inside, np.array(rule.classes))

    @contextlib.contextmanager
    def by_cell(
        self, context: Context
    ) -> Iterator[Callable[[TiledRaster, TiledRaster, Sequence[int]], TiledRaster]]:
        """Give a function that returns scores with the layers of some steps applied.

        It takes the scores, the map and those steps. A result lasts until it is called again.
        """
        with context.cache.scratch() as scratch:

            def weighted(
                scores: TiledRaster, land: TiledRaster, steps: Sequence[int]
            ) -> TiledRaster:
                rules = self._rules_in(steps)
                if not any(index in self.layers for index in rules):
                    return scores
                out = resident(
                    scratch.create_raster(land.shape, np.uint16, 0, scores.bands), context
                )
                context.each(
                    lambda t: out.put(t, self._weighted(scores.get(t), land.get(t), t, rules)),
                    land.tiles(),
                )
                return out

            yield weighted

    def _rules_in(self, steps: Sequence[int]) -> list[int]:
        rules = enumerate(self.spec.rules)
        return [index for index, rule in rules if governed(rule, self.spec)[steps].any()]

    def _weighted(self, codes: Array, classes: Array, tile: Tile, rules: list[int]) -> Array:
        codes, bands = codes.copy(), dict[int, list[Array]]()
        for index in rules:
            if isinstance(rule := self.spec.rules[index], Prefer) and rule.layer:
                for target in rule.classes:
                    bands.setdefault(target, []).append(self.layers[index].shares.get(tile))
        for target, shares in bands.items():
            score, chosen = np.maximum(decode(codes[target]), LEAST_SCORE), np.zeros(tile[2:], bool)
            for index in rules:
                if (
                    isinstance(rule := self.spec.rules[index], FlowTarget)
                    and target in rule.targets
                ):
                    inside = (self.counts.parts(rule.zone) >= 0)[self.land.strata.get(tile)]
                    chosen |= inside & np.isin(classes, rule.sources)
            chosen &= ~np.isnan(shares).all(axis=0)
            score = np.where(chosen, score**TIE_BREAK, score) * np.nanprod(shares, axis=0)
            codes[target] = np.where(classes == target, codes[target], encode(score))
        return codes
