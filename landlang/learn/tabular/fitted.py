"""A fitted tabular learner, which combines its binary fits into a chance for each class."""

from dataclasses import dataclass
from functools import cached_property
from types import ModuleType

import numpy as np

from landlang.learn.estimators.dataset import sigmoid
from landlang.learn.features.builder import Features
from landlang.learn.features.columns import ANY, Column
from landlang.learn.features.neighbourhood import MAX_DISTANCE
from landlang.learn.inputs import Fitted, Scene
from landlang.learn.listed import CellList
from landlang.learn.sampling.table import BinaryTarget
from landlang.raster.tiled import Array, Tile

# The features of this many cells fit in the processor's cache.
BATCH = 16_000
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

    def chances(self, x: Array, source: int, out: Array | None = None) -> Array:
        """Return float32 [class, cell] for cells of class `source` with the features `x`."""
        x = np.ascontiguousarray(x)
        log_odds = np.repeat(self.priors[source, :, None], x.shape[1], axis=1)
        for target in range(self.features.classes):
            if self.presence or target != source:
                self._add_evidence(x, BinaryTarget(source, target), log_odds[target])
        chances = sigmoid(log_odds)
        if not self.presence:
            chances[source] = 0
            chances[source] = np.maximum(1 - chances.sum(axis=0), 1e-6)
        return np.divide(chances, chances.sum(axis=0), out=chances if out is None else out)

    def _add_evidence(self, x: Array, binary_target: BinaryTarget, log_odds: Array) -> None:
        """Add to `log_odds` how much each cell differs from the prior of this conversion."""
        target = binary_target.target
        fit = self.fits.get(binary_target, self.fits.get(BinaryTarget(ANY, target), {}))
        if "columns" in fit:
            log_odds += self.estimator.log_odds(fit, x, fit["columns"], self.features.levels)
            log_odds -= fit["log_odds"]
        distance = self._column_index.get(Column("distance", "now", target))
        if distance is not None and (not fit or fit["positives"] < MIN_POSITIVES):
            log_odds += DISTANCE_LOG_ODDS.take(x[distance])
        if self.features.gain_rate and self.momentum[target].any():
            log_odds += self.momentum[target].take(
                x[self._column_index[Column("gain_rate", subject=target)]]
            )

    def predict(self, scene: Scene, tile: Tile) -> Array:
        """Return float32 [class, cell] for the tile's `CellList`."""
        cells, counts = CellList.of(scene, tile)
        x = self.features.compute(scene, tile, cells)
        out, end = np.empty((scene.classes, cells.size), np.float32), 0
        for source, count in enumerate(counts):
            first, end = end, end + count
            for start in range(first, end, BATCH):
                batch = slice(start, min(start + BATCH, end))
                self.chances(x[:, batch], source, out[:, batch])
        return out
