"""A fitted tabular learner, which combines its binary fits into a chance for each class."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from types import ModuleType

import numpy as np

from landlang.learn.features.builder import Features
from landlang.learn.features.columns import ANY, Column
from landlang.learn.features.neighbourhood import MAX_DISTANCE
from landlang.learn.features.table import FeatureTable
from landlang.learn.inputs import Fitted, Scene
from landlang.learn.listed import CellList
from landlang.learn.sampling.table import BinaryTarget
from landlang.learn.tabular.source_chances import SourceChances, TargetOdds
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
    _by_source: dict[int, SourceChances] = field(default_factory=dict, init=False, repr=False)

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
        return (self._from(k).chances(table.at(batch)) for k, batch in listed.batches())

    def chances(self, x: Array, source: int) -> Array:
        """Return float32 [class, cell] for cells of class `source` with the features `x`."""
        return self._from(int(source)).chances(FeatureTable.of(x))

    def _from(self, source: int) -> SourceChances:
        if source not in self._by_source:
            targets = [k for k in range(self.features.classes) if self.presence or k != source]
            odds = {k: self._target_odds(source, k) for k in targets}
            self._by_source[source] = SourceChances(self.estimator, self.features, odds)
        return self._by_source[source]

    def _target_odds(self, source: int, target: int) -> TargetOdds:
        for_any = self.fits.get(BinaryTarget(ANY, target), {})
        fit, terms = self.fits.get(BinaryTarget(source, target), for_any), []
        distance = self._column_index.get(Column("distance", "now", target))
        if distance is not None and (not fit or fit["positives"] < MIN_POSITIVES):
            terms.append((distance, DISTANCE_LOG_ODDS))
        if self.features.gain_rate and self.momentum[target].any():
            rate = self._column_index[Column("gain_rate", subject=target)]
            terms.append((rate, self.momentum[target]))
        return TargetOdds(self.priors[source, target], fit if "columns" in fit else None, terms)
