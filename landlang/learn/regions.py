"""Fitting a model on some of the land only, or separately on several regions.

A partition divides the land into parts, such as districts. For spatial cross-validation the grid is
also cut into blocks, and each block belongs to one of four folds. The cells of a fold are predicted
by a fit that did not see their outcomes.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from landlang.learn.inputs import Predictor, Scene, Training
from landlang.learn.listed import CellList, chances_by_batch
from landlang.raster.potential import encode
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster

FOLDS = 4
MIN_CHANGES = 100

TileMask = Callable[[Tile], Array]


class MaskedRaster(TiledRaster):
    """A class map that reads as OUTSIDE wherever `where` is false."""

    def __init__(self, raster: TiledRaster, where: TileMask) -> None:
        super().__init__(raster.shape, raster.dtype, OUTSIDE)
        self._raster, self._where = raster, where
        self._has: dict[Tile, bool] = {}

    def has(self, tile: Tile) -> bool:
        if tile not in self._has:
            self._has[tile] = self._raster.has(tile) and bool((self.get(tile) != OUTSIDE).any())
        return self._has[tile]

    def get(self, tile: Tile) -> Array:
        return np.where(self._where(tile), self._raster.get(tile), np.uint8(OUTSIDE))

    def _part(self, tile: Tile, rows: slice, cols: slice) -> Array:
        return self.get(tile)[rows, cols]


def hide_outcomes(training: Training, where: TileMask) -> Training:
    """Return the training data with the outcomes hidden wherever `where` is false."""
    intervals = (
        replace(each, after=MaskedRaster(each.after, where)) for each in training.intervals
    )
    return replace(training, intervals=tuple(intervals))


def folds(tile: Tile, block: tuple[int, int]) -> Array:
    """Return each cell's fold, from 0 to 3. Blocks of one fold never touch, even at a corner."""
    rows, cols = np.ogrid[tile.slices]
    return rows // block[0] % 2 * 2 + cols // block[1] % 2


class Region(NamedTuple):
    """Names one fit by its part (None for all the land) and by the fold that is hidden from it."""

    part: int | None
    fold: int | None


@dataclass(frozen=True)
class Regions:
    """Describes how the land is divided among the separate fits of one model."""

    zone: TiledRaster | None = None  # a fit sees only the outcomes in this zone
    parts: TiledRaster | None = None  # labels from 1; each part may get its own fit
    block: tuple[int, int] | None = None  # rows and columns of a block

    def visible_training(self, region: Region, training: Training) -> Training:
        """Return the training data with only the outcomes that this region's fit may see."""
        if self == Regions():
            return training

        def where(tile: Tile) -> Array:
            seen = np.ones((tile.height, tile.width), bool)
            if self.zone is not None:
                seen &= self.zone.get(tile) == 1
            if self.parts is not None and region.part is not None:
                seen &= self.parts.get(tile) == region.part
            if self.block is not None:
                seen &= folds(tile, self.block) != region.fold
            return seen

        return hide_outcomes(training, where)

    def potentials(self, predictors: Mapping[Region, Predictor], scene: Scene, tile: Tile) -> Array:
        """Return each land cell's encoded chances from the fit of its region. Other cells get 0."""
        regions = list(predictors)
        out = np.zeros((scene.classes, tile.height, tile.width), np.uint16)
        for region, predict in predictors.items():
            served = self._served(region, regions, tile) if len(regions) > 1 else None
            own = replace(scene, wanted=served, shared={})
            CellList.of(own, tile).put(map(encode, chances_by_batch(predict, own, tile)), out)
        return out

    def _served(self, region: Region, regions: list[Region], tile: Tile) -> Array:
        """Return which cells a fit predicts.

        The fit of all the land predicts the parts that have no fit of their own.
        """
        served = np.ones((tile.height, tile.width), bool)
        if self.parts is not None and region.part is not None:
            served &= self.parts.get(tile) == region.part
        elif self.parts is not None:
            own = [other.part for other in regions if other.fold == region.fold and other.part]
            served &= ~np.isin(self.parts.get(tile), own)
        if self.block is not None:
            served &= folds(tile, self.block) == region.fold
        return served

    def to_fit(self, training: Training) -> list[Region]:
        """Return the regions to fit. A part needs MIN_CHANGES changed cells for its own fit."""
        regions = []
        for fold in range(FOLDS) if self.block else [None]:
            regions.append(Region(None, fold))
            if self.parts is not None:
                changes = changed_cells(self.visible_training(regions[-1], training), self.parts)
                enough = np.flatnonzero(changes[1:] >= MIN_CHANGES) + 1
                regions += [Region(int(part), fold) for part in enough]
        return regions


def changed_cells(training: Training, parts: TiledRaster | None = None) -> Array:
    """Return the number of changed cells with a visible outcome, by part.

    Without `parts`, all the cells are counted in part 0.
    """
    counts = np.zeros(1 << 16, np.int64)
    for interval in training.intervals:
        for tile in interval.after.tiles():
            before, after = interval.before.current.get(tile), interval.after.get(tile)
            changed = (before != after) & (before != OUTSIDE) & (after != OUTSIDE)
            if parts is None:
                counts[0] += np.count_nonzero(changed)
            else:
                counts += np.bincount(parts.get(tile)[changed], minlength=counts.size)
    return counts
