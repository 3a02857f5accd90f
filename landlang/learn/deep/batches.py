"""The blocks of cells that a network trains on, and the batches that are drawn from them.

The blocks are held in memory as bytes, within a fixed budget. A batch is WINDOWS windows from one
interval. Each window has a core of CORE x CORE cells.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from landlang.learn.deep.blocks import Blocks, priority_sample
from landlang.learn.deep.channels import InputEncoding
from landlang.learn.deep.network import Network
from landlang.learn.deep.network_input import CORE, NetworkInput
from landlang.learn.deep.weighting import log_prior, loss_weights
from landlang.learn.inputs import Interval, Scene
from landlang.raster.tiled import OUTSIDE, TILE, Array, Tile, TiledRaster, tile_at
from landlang.tasks.context import Context

# The budget is in bytes. It is fixed, so that no result depends on the machine's memory.
BUDGET = 400_000_000
MIN_BLOCKS, MAX_BLOCKS = 10, 2000
WINDOWS = 16
# The loss is computed on a quarter of a batch's cells, because neighbours are very similar.
CELLS = WINDOWS * CORE**2 // 4
# This share of the training batches have their oldest dates removed.
SHORT_HISTORY_SHARE = 0.5


class Batch(NamedTuple):
    inputs: NetworkInput
    prior: Tensor
    outcome: Tensor
    weight: Tensor


def latest_years(scene: Scene, dates: int) -> list[int]:
    return sorted(scene.maps)[-dates:]


def ages(years: Sequence[int], span: int) -> Tensor:
    """Return the time from each year to the last one, as a share of `span` that is at most 1."""
    return ((years[-1] - torch.tensor(years)) / max(span, 1)).clamp(max=1)


def decode_features(
    network: Network, dates: Sequence[Array], drivers: Array
) -> tuple[Tensor, Tensor]:
    """Return the `features` and `valid` of a `NetworkInput`.

    `dates` and `drivers` hold bytes as [byte, row, column, window].
    """
    date_bytes, rows, cols, windows = dates[0].shape
    stacked = np.stack(dates, axis=3)
    features = np.empty((len(network.bytes), rows, cols, len(dates), windows), np.float32)
    for out, byte, table in zip(features, network.bytes, network.tables, strict=True):
        if byte < date_bytes:
            table.take(stacked[byte], out=out, mode="wrap")
        else:
            out[:] = table.take(drivers[byte - date_bytes, :, :, None])
    return torch.from_numpy(features), torch.from_numpy(stacked[0] != OUTSIDE)


class BatchSampler:
    """Loads the training blocks and draws batches from them.

    `window_weights` is [interval, block, row, column], where the row and column count windows
    within the block. It holds the sum of the loss weights in each window.
    """

    def __init__(
        self,
        intervals: Sequence[Interval],
        counts: Array,
        blocks: Blocks,
        balance: float,
        encoding: InputEncoding,
        network: Network,
        key: np.uint64,
        context: Context,
    ) -> None:
        self.intervals, self.network, self.halo = intervals, network, network.halo
        self.years = [latest_years(interval.before, network.dates) for interval in intervals]
        self.span = max(years[-1] - years[0] for years in self.years)
        weights = loss_weights(counts, balance)
        self.priors = torch.from_numpy(log_prior(counts * weights))
        self.weights = np.zeros((len(intervals), 256, 256), np.float32)
        self.weights[:, : encoding.classes, : encoding.classes] = weights
        self._load(blocks, encoding, key, context)
        self.window_weights = np.array(
            [self._window_weights(index) for index in range(len(intervals))]
        )

    def _load(
        self, blocks: Blocks, encoding: InputEncoding, key: np.uint64, context: Context
    ) -> None:
        """Choose as many blocks as the budget allows, and read their bytes tile by tile."""
        maps = {
            year: interval.before.maps[year]
            for interval, years in zip(self.intervals, self.years, strict=True)
            for year in years
        }
        # Intervals whose drivers are the same files share one copy.
        self._keys = [tuple(_identity(d.plane) for d in i.before.drivers) for i in self.intervals]
        scenes = {key: i.before for key, i in zip(self._keys, self.intervals, strict=True)}
        side, wide = blocks.side, blocks.side + 2 * self.halo
        depth = len(maps) * encoding.date_bytes + len(scenes) * encoding.driver_bytes
        affordable = BUDGET // (wide**2 * (depth + len(self.years)))
        self.blocks = blocks.at_most(min(max(affordable, MIN_BLOCKS), MAX_BLOCKS), key)
        corners, shape = self.blocks.corners, (len(self.blocks.corners), wide, wide)
        self._dates = {year: np.empty((encoding.date_bytes, *shape), np.uint8) for year in maps}
        self._drivers = {key: np.empty((encoding.driver_bytes, *shape), np.uint8) for key in scenes}
        self._after = np.full((len(self.intervals), len(corners), side, side), OUTSIDE, np.uint8)

        def load(indices: list[int]) -> None:
            first = corners[indices].min(axis=0)
            area = Tile(
                *(first - self.halo).tolist(), *(np.ptp(corners[indices], 0) + wide).tolist()
            )

            def keep(values: Array, store: Array) -> None:
                for block, (row, col) in zip(indices, corners[indices] - first, strict=True):
                    store[:, block] = values[:, row : row + wide, col : col + wide]

            for year, raster in maps.items():
                keep(encoding.read_date(raster, area), self._dates[year])
            for key, scene in scenes.items():
                keep(encoding.read_drivers(scene, area), self._drivers[key])
            tile = tile_at(self.intervals[0].after.shape, *first.tolist())
            for interval, store in zip(self.intervals, self._after, strict=True):
                after = interval.after.get(tile)
                for block, (row, col) in zip(indices, corners[indices] % TILE, strict=True):
                    known = after[row : row + side, col : col + side]
                    store[block, : known.shape[0], : known.shape[1]] = known

        by_tile = defaultdict(list)
        for block, corner in enumerate(corners // TILE):
            by_tile[tuple(corner)].append(block)
        context.each(load, by_tile.values(), "Reading training blocks")

    def _window_weights(self, index: int) -> Array:
        inner = slice(self.halo, self.halo + self.blocks.side)
        before = self._dates[self.years[index][-1]][0, :, inner, inner]
        weights = self.weights[index][before, self._after[index]]
        across = self.blocks.side // CORE
        sums = weights.reshape(-1, across, CORE, across, CORE).sum(axis=(2, 4), dtype=float)
        return sums * self.blocks.sampling_weights[:, None, None]

    def _draw(self, cumulative: Array, random: np.random.Generator) -> tuple[int, Array]:
        """Draw an interval and some of its windows, in proportion to their weights."""
        totals = cumulative[:, -1]
        index = int(random.choice(len(totals), p=totals / totals.sum()))
        marks = (np.arange(WINDOWS) + random.random(WINDOWS)) / WINDOWS * totals[index]
        return index, np.searchsorted(cumulative[index], marks)

    def batch(
        self, cumulative: Array, key: np.uint64, device: torch.device, training: bool
    ) -> Batch:
        """Draw a batch in which each cell is expected to count in proportion to its loss weight.

        `cumulative` is the running sum of the windows' weights, as [interval, window]. With
        `training`, the batch uses dropout and may have a shorter history.
        """
        random = np.random.default_rng(key)
        index, windows = self._draw(cumulative, random)
        block, row, col = np.unravel_index(windows, self.window_weights.shape[1:])
        wide, along = self.blocks.side + 2 * self.halo, np.arange(CORE + 2 * self.halo)
        positions = (block * wide + row * CORE + along[:, None, None]) * wide + col * CORE
        positions = positions + along[:, None]

        def cut(store: Array) -> Array:
            return store.reshape(len(store), len(self.blocks.corners) * wide**2).take(
                positions, axis=1
            )

        years = self.years[index]
        # Without this, a network could tell the interval from the length of the history, and would
        # learn what is special to that interval.
        if training and len(years) > 1 and random.random() < SHORT_HISTORY_SHARE:
            years = years[random.integers(1, len(years)) :]
        dates = [cut(self._dates[year]) for year in years]
        inner = np.s_[0, self.halo : self.halo + CORE, self.halo : self.halo + CORE]
        down, right = along[:CORE, None, None], along[:CORE, None]
        before = dates[-1][inner]
        after = self._after[index, block, row * CORE + down, col * CORE + right]
        weights = self.weights[index][before, after]
        weights = (weights / weights.sum(axis=(0, 1)) / WINDOWS).ravel()
        cells, weight = priority_sample(weights, CELLS, 1 - random.random(weights.size))
        source, outcome = (
            torch.from_numpy(np.where(weight > 0, classes.take(cells), 0)).long()
            for classes in (before, after)
        )
        features, valid = decode_features(
            self.network, dates, cut(self._drivers[self._keys[index]])
        )
        age = ages(years, self.span)
        dropout_rng = torch.Generator().manual_seed(int(key)) if training else None
        inputs = NetworkInput(
            features, valid, age, self.halo, torch.from_numpy(cells), source, dropout_rng
        )
        rest = self.priors[index], outcome, torch.from_numpy(weight).float()
        return Batch(inputs.to(device), *(part.to(device) for part in rest))


def _identity(raster: TiledRaster) -> object:
    return raster.folder or id(raster)
