"""The chances that a tabular learner gives to the cells of one source class."""

from collections.abc import Iterator
from types import ModuleType
from typing import NamedTuple

import numpy as np

from landlang.learn.class_sums import class_sums, normalise
from landlang.learn.estimators.dataset import LOG_ODDS_LIMIT, add_decoded, decode_bytes
from landlang.learn.estimators.trees import TreeSums
from landlang.learn.features.builder import Features
from landlang.learn.features.columns import ANY
from landlang.learn.features.table import FeatureTable
from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array

ZERO = np.float32(0)


class TargetOdds(NamedTuple):
    """The parts of the log odds of one new class."""

    prior: np.float32
    fit: dict[str, Array] | None  # says how much each cell differs from the prior
    terms: list[tuple[int, Array]]  # a column, and what each of its bytes adds


class SourceChances:
    """A class that has no `odds` is the source. It gets the chance that the others leave."""

    def __init__(
        self, estimator: ModuleType, features: Features, odds: dict[int, TargetOdds]
    ) -> None:
        self._estimator, self._features, self._odds = estimator, features, odds
        self._stays = min(set(range(features.classes)) - set(odds), default=ANY)
        self._fits, self._trees = [each.fit for each in odds.values() if each.fit], None
        if self._fits and hasattr(estimator, "from_sums"):
            self._trees = TreeSums(self._fits, [fit["columns"] for fit in self._fits])

    def chances(self, table: FeatureTable) -> Array:
        """Return float32 [class, cell]."""
        out = np.empty((self._features.classes, table.size), np.float32)
        estimates = self._estimates(table)
        for target, (prior, fit, terms) in self._odds.items():
            row = out[target]
            if not fit and len(terms) == 1:  # There are only 256 different odds.
                [(column, levels)] = terms
                against = _odds_against(levels, prior, ZERO, np.empty_like(levels))
                row[:] = decode_bytes(table.column(column)[None], against[None])
            elif fit and not terms:
                _odds_against(next(estimates), prior, fit["log_odds"][0], row)
            else:
                row[:] = next(estimates) + prior - fit["log_odds"] if fit else prior
                for column, levels in terms:
                    add_decoded(levels, table.column(column), row)
                _odds_against(row.copy(), ZERO, ZERO, row)
        _share_out(out, self._stays)
        return out

    def _estimates(self, table: FeatureTable) -> Iterator[Array]:
        """Yield the estimator's log odds from each fit."""
        if self._trees:
            yield from self._estimator.from_sums(self._trees(table))
        else:
            x, levels = table.stacked(), self._features.levels
            for fit in self._fits:
                yield self._estimator.log_odds(fit, x, fit["columns"], levels)


def _odds_against(log_odds: Array, plus: np.float32, minus: np.float32, out: Array) -> Array:
    _negate_within_limit(log_odds, plus, minus, out)
    return np.exp(out, out=out)


@kernel
def _negate_within_limit(log_odds: Array, plus: np.float32, minus: np.float32, out: Array) -> None:
    limit = np.float32(LOG_ODDS_LIMIT)
    for i in range(out.size):
        value = -(log_odds[i] + plus - minus)
        value = limit if value > limit else value
        out[i] = -limit if value < -limit else value


@kernel
def _share_out(values: Array, stays: int) -> None:
    """Turn the odds against each class into chances that add up to 1."""
    one, least = np.float32(1), np.float32(1e-6)
    for k in range(len(values)):
        row = values[k]
        for i in range(row.size):
            row[i] = np.float32(0) if k == stays else one / (row[i] + one)
    if stays != ANY:
        row, others = values[stays], class_sums(values)
        for i in range(row.size):
            row[i] = max(one - others[i], least)
    normalise(values)
