"""Showing a learner only some of the land."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from landlang.learn.inputs import Predictor, Scene, Training
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster

FOLDS = 4
MIN_CHANGES = 100

TileMask = Callable[[Tile], Array]


class MaskedRaster(TiledRaster):
    """A class map that reads as OUTSIDE except where `where` is true."""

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

    def _rows(self, tile: Tile, first: int, last: int) -> Array:
        return self.get(tile)[first:last]


def hide_outcomes(training: Training, where: TileMask) -> Training:
    """The same training, with outcomes hidden except where `where` is true."""
    intervals = (
        replace(each, after=MaskedRaster(each.after, where)) for each in training.intervals
    )
    return replace(training, intervals=tuple(intervals))


def folds(tile: Tile, block: tuple[int, int]) -> Array:
    """The fold of each cell. Blocks of one fold never touch, even at a corner."""
    rows, cols = np.ogrid[tile.slices]
    return rows // block[0] % 2 * 2 + cols // block[1] % 2


class Region(NamedTuple):
    """One fit: `part` of a partition or None for the whole, and the fold hidden from it."""

    part: int | None
    fold: int | None


@dataclass(frozen=True)
class Regions:
    """How the land is shared among separate fits of one model."""

    zone: TiledRaster | None = None  # outcomes are seen only here
    parts: TiledRaster | None = None  # each label from 1 has a fit of its own
    block: tuple[int, int] | None = None  # rows and columns of a block

    def seen(self, region: Region, training: Training) -> Training:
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

    def predict(self, predictors: Mapping[Region, Predictor], scene: Scene, tile: Tile) -> Array:
        """Each land cell's chances from the fit that serves it, and zeros elsewhere."""
        regions, land = list(predictors), scene.current.get(tile) != OUTSIDE
        if len(regions) == 1:
            return predictors[regions[0]](scene, tile) * land
        out = np.zeros((scene.classes, *land.shape), np.float32)
        for region, predict in predictors.items():
            served = self._served(region, regions, tile) & land
            if served.any():
                np.copyto(out, predict(replace(scene, wanted=served), tile), where=served)
        return out

    def _served(self, region: Region, regions: list[Region], tile: Tile) -> Array:
        """The cells that a fit predicts. The whole's fit serves those whose part has none."""
        served = np.ones((tile.height, tile.width), bool)
        if self.parts is not None and region.part is not None:
            served &= self.parts.get(tile) == region.part
        elif self.parts is not None:
            own = [other.part for other in regions if other.fold == region.fold and other.part]
            served &= ~np.isin(self.parts.get(tile), own)
        if self.block is not None:
            served &= folds(tile, self.block) == region.fold
        return served

    def needed(self, training: Training) -> list[Region]:
        """A part in which too few cells are seen to change gets no fit of its own."""
        regions = []
        for fold in range(FOLDS) if self.block else [None]:
            regions.append(Region(None, fold))
            if self.parts is not None:
                changes = changed_cells(self.seen(regions[-1], training), self.parts)
                enough = np.flatnonzero(changes[1:] >= MIN_CHANGES) + 1
                regions += [Region(int(part), fold) for part in enough]
        return regions


def changed_cells(training: Training, parts: TiledRaster | None = None) -> Array:
    """How many cells are seen to change in each part; all are in part 0 if there are none."""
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
