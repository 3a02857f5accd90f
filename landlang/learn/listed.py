"""Predicting for a list of a tile's cells, so that no time goes to the sea between them.

The list is predicted in batches, so that the chances stay in the processor's cache. A predictor
yields float32 [class, cell] for each batch, which its caller may change.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from landlang.learn.inputs import Predictor, Scene
from landlang.raster.kernel import kernel
from landlang.raster.tiled import OUTSIDE, Array, Tile

BATCH = 16_000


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

    def batches(self) -> Iterator[tuple[int, slice]]:
        """Yield the class of each batch, and its places in the list."""
        end = 0
        for source, count in enumerate(self.counts):
            first, end = end, end + count
            for start in range(first, end, BATCH):
                yield source, slice(start, min(start + BATCH, end))

    def put(self, by_batch: Iterable[Array], out: Array) -> None:
        """Write each batch's [band, cell] into `out` [band, row, column]."""
        for (_, batch), values in zip(self.batches(), by_batch, strict=True):
            _scatter(values, self.cells[batch], out.reshape(len(out), -1))


@dataclass(frozen=True)
class ListPredictor:
    """A predictor whose own function yields the batches of the `CellList`."""

    by_batch: Callable[[Scene, Tile], Iterator[Array]]

    def __call__(self, scene: Scene, tile: Tile) -> Array:
        out = np.zeros((scene.classes, tile.height, tile.width), np.float32)
        CellList.of(scene, tile).put(chances_by_batch(self, scene, tile), out)
        return out


def chances_by_batch(predict: Predictor, scene: Scene, tile: Tile) -> Iterator[Array]:
    """Yield any predictor's chances for the batches of the `CellList`."""
    if not (listed := CellList.of(scene, tile)).cells.size:
        return
    if isinstance(predict, ListPredictor):
        yield from predict.by_batch(scene, tile)
    else:
        chances = np.asarray(predict(scene, tile), np.float32).reshape(scene.classes, -1)
        yield from (chances.take(listed.cells[batch], axis=1) for _, batch in listed.batches())


@kernel
def _scatter(values: Array, cells: Array, out: Array) -> None:
    for band in range(len(out)):
        for i in range(cells.size):
            out[band, np.uint64(cells[i])] = values[band, i]
