"""Predicting a tile with trained networks, in squares that fit in the processor's cache."""

import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from landlang.learn.deep.batches import ages, decode_features, latest_years
from landlang.learn.deep.channels import InputEncoding
from landlang.learn.deep.device import on_device, one_thread
from landlang.learn.deep.network import Network
from landlang.learn.deep.network_input import CORE, NetworkInput
from landlang.learn.deep.weighting import log_prior, loss_weights
from landlang.learn.inputs import Scene
from landlang.raster.tiled import OUTSIDE, Array, Tile

CPU_SQUARE = 64
GPU_SQUARE = 256


@dataclass(frozen=True)
class NetworkPredictor:
    """Gives the mean of the networks' chances.

    The loss weights made change look more common than it is. The predictor corrects for that.
    """

    networks: Sequence[Network]
    encoding: InputEncoding
    counts: Array  # the training cells by [source, outcome]
    balance: float
    dates: int  # the number of dates in the longest training history
    span: int  # the most years that a training history covered
    suppress: Collection[str]
    device: torch.device

    def __call__(self, scene: Scene, tile: Tile) -> Array:
        network, years = self.networks[0], latest_years(scene, self.dates)
        halo, side = network.halo, CPU_SQUARE if self.device.type == "cpu" else GPU_SQUARE
        height, width = (-(-size // CORE) * CORE for size in (tile.height, tile.width))
        area = Tile(tile.row - halo, tile.col - halo, height + 2 * halo, width + 2 * halo)
        dates = [self.encoding.read_date(scene.maps[year], area) for year in years]
        drivers = self.encoding.read_drivers(scene, area)
        wanted = np.zeros((height, width), bool)
        wanted[: tile.height, : tile.width] = True if scene.wanted is None else scene.wanted
        source = dates[-1][0, halo : halo + height, halo : halo + width]
        wanted &= source != OUTSIDE
        out = np.zeros((scene.classes, height, width), np.float32)
        for row, col in itertools.product(range(0, height, side), range(0, width, side)):
            inner = np.s_[row : row + side, col : col + side]
            outer = np.s_[:, row : row + side + 2 * halo, col : col + side + 2 * halo, None]
            # A square is computed whole or not at all, so `wanted` cannot change a cell's value.
            if wanted[inner].any():
                land = source[inner] != OUTSIDE
                features, valid = decode_features(
                    network, [date[outer] for date in dates], drivers[outer]
                )
                cells = torch.from_numpy(np.flatnonzero(land))
                classes = torch.from_numpy(source[inner][land]).long()
                inputs = NetworkInput(features, valid, ages(years, self.span), halo, cells, classes)
                out[:, *inner][:, land] = on_device(self.device, self._chances, inputs)
        return out[:, : tile.height, : tile.width]

    def _chances(self, inputs: NetworkInput) -> Array:
        inputs, weights = inputs.to(self.device), loss_weights(self.counts, self.balance)
        weighted, real = (
            torch.from_numpy(log_prior(counts)).to(self.device)
            for counts in (self.counts * weights, self.counts)
        )
        with one_thread(), torch.no_grad():
            correction = (real - weighted)[inputs.source].T
            chances = [
                (network(inputs, weighted, self.suppress).fused() + correction).softmax(0)
                for network in self.networks
            ]
            return torch.stack(chances).mean(0).cpu().numpy()
