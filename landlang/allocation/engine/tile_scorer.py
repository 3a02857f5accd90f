"""The work of a round on one tile."""

import functools
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from landlang.allocation.engine.score import (
    ROULETTE,
    Candidates,
    RoundSettings,
    ScoredCells,
    gather,
    score_cells,
)
from landlang.allocation.engine.screen import CutoffCodes, screen, screen_by_group, seed_limit
from landlang.allocation.engine.working_map import WorkingMap
from landlang.raster.rng import stream, uniforms
from landlang.raster.tiled import Array, Tile, TiledRaster

# If more than this share of a tile passes the screen, a second one for each group saves time.
MANY_PASSED = 0.25
# A strip of fewer cells takes less time than handing it to a thread does.
LEAST_STRIP = 60_000


class RowStrip(NamedTuple):
    """The rows of a tile from `top` to just before `end`."""

    tile: Tile
    top: int
    end: int


def row_strips(tiles: list[Tile], workers: int) -> list[RowStrip]:
    """Cut the tiles into strips, if that gives idle workers something to do."""
    strips = []
    for tile in tiles:
        count = max(1, min(workers // len(tiles), tile.height * tile.width // LEAST_STRIP))
        edges = [tile.height * index // count for index in range(count + 1)]
        strips += [RowStrip(tile, top, end) for top, end in pairwise(edges)]
    return strips


@dataclass(frozen=True)
class TileScorer:
    """Finds the candidates of a tile that reach `cutoffs[pool, class]`.

    This is not a closure, because a cluster would send the kernels with it and compile them again.
    """

    land: WorkingMap
    groups: TiledRaster
    potentials: TiledRaster
    pool_of: Array
    factor: Array
    cutoffs: Array
    settings: RoundSettings

    def sampled(self, stride: int, tile: Tile) -> tuple[Tile, Candidates]:
        """Score a fixed sample of the cells, 1 in `stride`."""
        rasters = self._read(tile)
        return tile, self._score(tile, _sample_positions(rasters[1].size, stride), *rasters)

    def screened(self, codes: CutoffCodes, rows: RowStrip) -> tuple[Tile, Candidates]:
        """Score the cells that pass the screen, and those that may start a patch."""
        tile, top, end = rows
        padded, start, groups, potentials = self._read(tile)
        padded, start, groups, potentials = rasters = (
            padded[top : end + 2 * self.land.halo],
            start[top:end],
            groups[top:end],
            np.ascontiguousarray(potentials[:, top:end]),
        )
        strip = tile._replace(row=tile.row + top, height=end - top)
        settings = self.settings
        base, slope = settings.base, settings.slope
        if settings.mode == ROULETTE:  # Its keys need only some neighbour, however few there are.
            base, slope = (1.0, 0.0) if base else (0.0, 1.0)
        seeding = (*self._place(strip), settings.draw_stream, seed_limit(settings.seeds))
        positions = screen(padded, start, potentials, codes.by_class, base, slope, *seeding)
        if positions.size > MANY_PASSED * start.size and not settings.seeds:
            bands = potentials.reshape(len(potentials), -1)
            positions = screen_by_group(positions, groups.ravel(), bands, codes.by_group)
        if settings.develops:
            passed = settings.development.any(axis=1).take(groups.ravel())
            passed[positions] = True
            positions = np.flatnonzero(passed).astype(np.int32)
        return tile, self._score(strip, positions, *rasters)

    def _read(self, tile: Tile) -> tuple[Array, Array, Array, Array]:
        return *self.land.tile(tile), self.groups.get(tile), self.potentials.get(tile)

    def _place(self, tile: Tile) -> tuple[int, int]:
        """Return the index of the tile's first cell in the whole grid, and the grid's width."""
        width = self.groups.shape[1]
        return tile.row * width + tile.col, width

    def _score(self, tile: Tile, positions: Array, *rasters: Array) -> Candidates:
        cells = ScoredCells(*gather(positions, *self._place(tile), *rasters))
        return score_cells(cells, self.pool_of, self.factor, self.cutoffs, self.settings)


@functools.lru_cache(maxsize=16)
def _sample_positions(cells: int, stride: int) -> Array:
    """Return one random position in each block of `stride` cells, the same on every call."""
    starts = np.arange(0, cells, stride)
    positions = starts + (uniforms(stream("sample"), starts) * stride).astype(np.int64)
    return positions[positions < cells].astype(np.int32)
