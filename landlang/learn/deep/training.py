"""Training a network with AdamW on batches of windows, with early stopping on held-out blocks."""

import copy
import functools
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from landlang.learn.deep.batches import WINDOWS, Batch, BatchSampler
from landlang.learn.deep.device import is_serial, on_device, one_thread, training_precision
from landlang.learn.deep.network import Network
from landlang.raster.rng import stream
from landlang.raster.tiled import Array
from landlang.tasks.context import Context

# The gradient of an optimiser step is summed over this many batches, for any number of workers.
SHARDS = 2
MIN_STEPS = 20
MAX_HELD_OUT_BATCHES = 48
# The held-out loss must fall by this share to count as an improvement.
MIN_IMPROVEMENT = 1e-3


class TrainingCurves(NamedTuple):
    """The losses of each epoch, and the voters' mean weights in the best epoch.

    `train` and `held_out` are [epoch, 1 + voter]. Their first column is the loss of the fused
    chances.
    """

    train: Array
    held_out: Array
    shares: Array


def losses(network: Network, batch: Batch) -> tuple[Tensor, Tensor]:
    """Return the weighted negative log-likelihoods [1 + voter], and each voter's mean weight."""
    with training_precision(batch.weight.device):
        output = network(batch.inputs, batch.prior)
    chances = torch.cat([output.fused()[None], output.chances])
    observed = chances.gather(1, batch.outcome.expand(len(chances), 1, -1))[:, 0]
    return -observed @ batch.weight, output.weights.detach().exp() @ batch.weight


def objective(loss: Tensor) -> Tensor:
    """Return the mean of the fused loss and the voters' own mean loss.

    Each voter then learns to predict alone, so any of them can be suppressed later.
    """
    return (loss[0] + loss[1:].mean()) / 2


def train(
    network: Network,
    sampler: BatchSampler,
    held_out: Array,
    seed: int,
    device: torch.device,
    context: Context,
) -> TrainingCurves:
    """Train `network`, and leave it on the CPU with the weights that did best on `held_out`."""
    options = [spec.options for spec in network.specs]
    epochs, patience = max(o.epochs for o in options), max(o.patience for o in options)
    # If either side would have no block, as on a map of one block, both use all the blocks.
    train_sums, held_out_sums = (
        _cumulative_weights(sampler, b | held_out.all() | ~held_out.any())
        for b in (~held_out, held_out)
    )
    steps = min(max(o.batches for o in options), max(MIN_STEPS, _batch_count(train_sums) // SHARDS))
    spread = map if is_serial(device) else context.map
    on_device(device, network.to, device)
    # A moving average of the weights is scored and kept, because it has less noise.
    averaged = on_device(device, copy.deepcopy, network).requires_grad_(False)
    parameters: list[Tensor] = list(network.parameters())
    # Plain Adam makes the decay stronger where gradients are small, and so erases weights that have
    # not learned yet. AdamW does not.
    optimiser = torch.optim.AdamW(network.parameter_groups(), fused=True)

    def gradients(key: np.uint64) -> tuple[Tensor, tuple[Tensor, ...]]:
        with one_thread():
            loss, _ = losses(network, sampler.batch(train_sums, key, device, training=True))
            found = torch.autograd.grad(objective(loss) / SHARDS, parameters)
            return loss.detach(), found

    def evaluate(number: int) -> Tensor:
        with one_thread():
            key = stream(seed, "judge", number)
            batch = sampler.batch(held_out_sums, key, device, training=False)
            return torch.cat(losses(averaged, batch))

    def step(number: int) -> Tensor:
        keys = [stream(seed, "batch", number, shard) for shard in range(SHARDS)]
        found, shards = zip(*spread(gradients, keys), strict=True)
        with one_thread(), torch.no_grad():
            for parameter, *parts in zip(parameters, *shards, strict=True):
                parameter.grad = functools.reduce(torch.add, parts).contiguous()
            torch.nn.utils.clip_grad_norm_(parameters, 2.0)
            optimiser.step()
            rate = max(1 / steps, 4 / (number + 4))
            torch._foreach_lerp_(list(averaged.parameters()), parameters, rate)
        return torch.stack(found).mean(0)

    def run_epoch(epoch: int) -> tuple[Array, Array]:
        trained = _mean([step(epoch * steps + number) for number in range(steps)])
        checks = range(min(MAX_HELD_OUT_BATCHES, 4 + _batch_count(held_out_sums)))
        return trained, _mean(list(spread(evaluate, checks)))

    def snapshot() -> dict[str, Tensor]:
        return {name: value.to("cpu", copy=True) for name, value in averaged.state_dict().items()}

    train_losses, held_out_losses = [], []
    best, last_improved = on_device(device, snapshot), 0
    shares = np.ones(len(network.voters))
    with context.listener.bar("Training " + ", ".join(network.voters), epochs) as advance:
        for epoch in range(epochs):
            trained, scored = on_device(device, run_epoch, epoch)
            train_losses.append(trained)
            held_out_losses.append(scored)
            advance()
            lowest = min((row[0] for row in held_out_losses[:-1]), default=np.inf)
            if held_out_losses[-1][0] < lowest:
                best = on_device(device, snapshot)
                shares = held_out_losses[-1][len(train_losses[0]) :]
            if held_out_losses[-1][0] < held_out_losses[last_improved][0] * (1 - MIN_IMPROVEMENT):
                last_improved = epoch
            if epoch - last_improved >= patience:
                break
    on_device(device, network.cpu).load_state_dict(best)
    return TrainingCurves(
        np.array(train_losses),
        np.array(held_out_losses)[:, : len(train_losses[0])],
        shares / shares.sum(),
    )


def _cumulative_weights(sampler: BatchSampler, blocks: Array) -> Array:
    """Return the running sum [interval, window] of the windows' weights in the chosen blocks."""
    weights = sampler.window_weights * blocks[:, None, None]
    return weights.reshape(len(weights), -1).cumsum(axis=1)


def _batch_count(cumulative: Array) -> int:
    """Return how many batches are needed to show each window once."""
    return int(np.count_nonzero(np.diff(cumulative, prepend=0))) // WINDOWS


def _mean(rows: list[Tensor]) -> Array:
    return torch.stack(rows).cpu().numpy().mean(axis=0, dtype=float)
