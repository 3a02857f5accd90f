"""A fitted tabular learner, which combines its binary fits into a chance for each class."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from types import ModuleType

import numpy as np

from landlang.learn.class_sums import class_sums, normalise
from landlang.learn.estimators.dataset import LOG_ODDS_LIMIT, add_decoded
from landlang.learn.estimators.trees import TreeSums
from landlang.learn.features.builder import Features
from landlang.learn.features.columns import ANY, Column
from landlang.learn.features.neighbourhood import MAX_DISTANCE
from landlang.learn.features.table import FeatureTable
from landlang.learn.inputs import Fitted, Scene
from landlang.learn.listed import CellList
from landlang.learn.sampling.table import BinaryTarget
from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array, Tile

# A conversion with fewer positive cells than this uses the fit of all the gains of its new class.
# If that fit also has too few, the odds are assumed to fall with the distance d to the class: they
# are multiplied by 2 / (1 + d).
MIN_POSITIVES = 30
DISTANCE_LOG_ODDS = np.log(2 / (1 + MAX_DISTANCE) ** np.linspace(0, 1, 256), dtype=np.float32)


@dataclass(frozen=True)
class FittedLearner:
    """The fit of each binary target, and what is needed to predict with these fits.

    A fit holds the estimator's arrays and three more: the `columns` that it reads, its number of
    `positives`, and the `log_odds` of its dataset. The fit of a conversion that was never seen
    holds only `positives`.
    """

    estimator: ModuleType
    features: Features
    fits: dict[BinaryTarget, dict[str, Array]]
    priors: Array  # [source, target]: the log odds on the whole map
    momentum: Array  # [class, byte of the gain rate]: added to the log odds
    presence: bool
    _trees: dict[int, TreeSums] = field(default_factory=dict, init=False, repr=False)  # by source

    def as_fitted(self, findings: dict[str, object]) -> Fitted:
        arrays = {
            f"{source} {target} {name}": array
            for (source, target), fit in self.fits.items()
            for name, array in fit.items()
        }
        settings = {"features": self.features.as_json(), "presence": self.presence}
        return Fitted(
            {**arrays, "priors": self.priors, "momentum": self.momentum}, settings, findings
        )

    @classmethod
    def from_fitted(cls, estimator: ModuleType, fitted: Fitted) -> "FittedLearner":
        fits: dict[BinaryTarget, dict[str, Array]] = {}
        for label, array in fitted.arrays.items():
            if " " in label:
                source, target, name = label.split()
                fits.setdefault(BinaryTarget(int(source), int(target)), {})[name] = array
        features = Features.from_json(fitted.settings["features"])
        return cls(
            estimator,
            features,
            fits,
            fitted.arrays["priors"],
            fitted.arrays["momentum"],
            fitted.settings["presence"],
        )

    @cached_property
    def _column_index(self) -> dict[Column, int]:
        return {column: index for index, column in enumerate(self.features.columns)}

    def predict(self, scene: Scene, tile: Tile) -> Iterator[Array]:
        """Yield the chances of each batch of the tile's `CellList`."""
        listed = CellList.of(scene, tile)
        table = self.features.table(scene, tile, listed.cells)
        return (self._chances(table.at(batch), source) for source, batch in listed.batches())

    def chances(self, x: Array, source: int) -> Array:
        """Return float32 [class, cell] for cells of class `source` with the features `x`."""
        return self._chances(FeatureTable.of(x), int(source))

    def _chances(self, table: FeatureTable, source: int) -> Array:
        out = np.empty((self.features.classes, table.size), np.float32)
        estimates = self._estimates(table, source)
        for target, fit in self._fits_from(source).items():
            row, prior = out[target], self.priors[source, target]
            if "columns" in fit:
                np.subtract(np.add(next(estimates), prior, out=row), fit["log_odds"], out=row)
            else:
                row[:] = prior
            self._add_fixed_terms(table, target, fit, row)
            _negate_within_limit(row)
            np.exp(row, out=row)
        _share_out(out, ANY if self.presence else source)
        return out

    def _fits_from(self, source: int) -> dict[int, dict[str, Array]]:
        """Return the fit for each class that a cell may get. It is empty if there is none."""
        return {
            k: self.fits.get(BinaryTarget(source, k), self.fits.get(BinaryTarget(ANY, k), {}))
            for k in range(self.features.classes)
            if self.presence or k != source
        }

    def _estimates(self, table: FeatureTable, source: int) -> Iterator[Array]:
        """Yield the estimator's log odds for each of those fits that it made."""
        fits = [fit for fit in self._fits_from(source).values() if "columns" in fit]
        if hasattr(self.estimator, "from_sums"):
            if source not in self._trees:
                self._trees[source] = TreeSums.of(fits, [fit["columns"] for fit in fits])
            yield from self.estimator.from_sums(self._trees[source](table))
        else:
            x, levels = table.stacked(), self.features.levels
            yield from (self.estimator.log_odds(fit, x, fit["columns"], levels) for fit in fits)

    def _add_fixed_terms(
        self, table: FeatureTable, target: int, fit: dict[str, Array], log_odds: Array
    ) -> None:
        distance = self._column_index.get(Column("distance", "now", target))
        if distance is not None and (not fit or fit["positives"] < MIN_POSITIVES):
            add_decoded(DISTANCE_LOG_ODDS, table.column(distance), log_odds)
        if self.features.gain_rate and self.momentum[target].any():
            rates = table.column(self._column_index[Column("gain_rate", subject=target)])
            add_decoded(self.momentum[target], rates, log_odds)


@kernel
def _negate_within_limit(log_odds: Array) -> None:
    limit = np.float32(LOG_ODDS_LIMIT)
    for i in range(log_odds.size):
        value = -log_odds[i]
        value = limit if value > limit else value
        log_odds[i] = -limit if value < -limit else value


@kernel
def _share_out(values: Array, stays: int) -> None:
    """Turn the odds against each class into chances that add up to 1.

    The class that `stays` gets what the others leave, unless it is ANY.
    """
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
