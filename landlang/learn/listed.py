"""Predicting for a list of a tile's cells, so that no time goes to the sea between them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from landlang.learn.inputs import Predictor, Scene
from landlang.raster.tiled import OUTSIDE, Array, Tile


class CellList(NamedTuple):
    """The wanted land cells of a tile, by class. Columns in `scene.shared` have this order."""

    cells: Array  # numbered row by row within the tile
    counts: list[int]  # by class

    @classmethod
    def of(cls, scene: Scene, tile: Tile) -> "CellList":
        shared = {} if scene.shared is None else scene.shared
        if cls not in shared:
            classes = scene.current.get(tile).ravel()
            if scene.wanted is not None:
                classes = np.where(scene.wanted.ravel(), classes, OUTSIDE)
            by_class = [np.flatnonzero(classes == k) for k in range(scene.classes)]
            shared[cls] = cls(np.concatenate(by_class), [each.size for each in by_class])
        return shared[cls]

    def on_tile(self, values: Array, tile: Tile) -> Array:
        """Return `values` [band, cell] as [band, row, column], with 0 for the other cells."""
        out = np.zeros((len(values), tile.height * tile.width), values.dtype)
        for band, listed in zip(out, values, strict=True):
            band[self.cells] = listed
        return out.reshape(-1, tile.height, tile.width)


@dataclass(frozen=True)
class ListPredictor:
    """A predictor whose own function returns float32 [class, cell] for the `CellList`."""

    listed: Callable[[Scene, Tile], Array]

    def __call__(self, scene: Scene, tile: Tile) -> Array:
        return CellList.of(scene, tile).on_tile(self.listed(scene, tile), tile)


def listed_chances(predict: Predictor, scene: Scene, tile: Tile) -> Array:
    """Return any predictor's chances as [class, cell], for the `CellList`."""
    if isinstance(predict, ListPredictor):
        return predict.listed(scene, tile)
    cells = CellList.of(scene, tile).cells
    return predict(scene, tile).reshape(scene.classes, -1).take(cells, axis=1)
