"""Adam on mini-batches of windows, stopped on spatial blocks that it never trains on."""

import copy
import functools
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from landlang.learn.deep.batches import WINDOWS, Batch, BatchSampler
from landlang.learn.deep.device import one_thread, training_precision
from landlang.learn.deep.network import Network
from landlang.raster.rng import stream
from landlang.raster.tiled import Array
from landlang.tasks.context import Context

# A step's gradient is the sum of this many batches', whatever the number of workers.
SHARDS = 2
MIN_STEPS = 20
MAX_HELD_OUT_BATCHES = 48
# A smaller fall in the held-out loss is no reason to go on.
MIN_IMPROVEMENT = 1e-3


class TrainingCurves(NamedTuple):
    """Losses are [epoch, 1 + voter]: the fused chances' first. `shares` is by voter."""

    train: Array
    held_out: Array
    shares: Array


def losses(network: Network, batch: Batch) -> tuple[Tensor, Tensor]:
    """The weighted negative log-likelihoods [1 + voter], and each voter's mean weight."""
    with training_precision(batch.weight.device):
        output = network(batch.inputs, batch.prior)
    chances = torch.cat([output.fused()[None], output.chances])
    observed = chances.gather(1, batch.outcome.expand(len(chances), 1, -1))[:, 0]
    return -observed @ batch.weight, output.weights.detach().exp() @ batch.weight


def objective(loss: Tensor) -> Tensor:
    """Each branch answers for itself too, so that none withers and any can be suppressed."""
    return (loss[0] + loss[1:].mean()) / 2


def train(
    network: Network,
    sampler: BatchSampler,
    held_out: Array,
    seed: int,
    device: torch.device,
    context: Context,
) -> TrainingCurves:
    """Leaves `network` with its best weights. `held` marks the blocks to stop on."""
    options = [spec.options for spec in network.specs]
    epochs, patience = max(o.epochs for o in options), max(o.patience for o in options)
    # A map of one block can spare none.
    train_sums, held_out_sums = (
        _cumulative_weights(sampler, b | held_out.all() | ~held_out.any())
        for b in (~held_out, held_out)
    )
    steps = min(max(o.batches for o in options), max(MIN_STEPS, _batch_count(train_sums) // SHARDS))
    # The running mean of the weights is what is judged and kept: it is free of the steps' noise.
    averaged = copy.deepcopy(network).requires_grad_(False)
    parameters: list[Tensor] = list(network.parameters())
    # Plain Adam scales the decay up where gradients are faint, and erases what has yet to learn.
    optimiser = torch.optim.AdamW(network.parameter_groups(), fused=True)

    def gradients(key: np.uint64) -> tuple[Tensor, tuple[Tensor, ...]]:
        with one_thread():
            loss, _ = losses(network, sampler.batch(train_sums, key, device, training=True))
            found = torch.autograd.grad(objective(loss) / SHARDS, parameters)
            return loss.detach(), found

    def evaluate(number: int) -> Tensor:
        with one_thread():
            batch = sampler.batch(
                held_out_sums, stream(seed, "judge", number), device, training=False
            )
            return torch.cat(losses(averaged, batch))

    def step(number: int) -> Tensor:
        keys = [stream(seed, "batch", number, shard) for shard in range(SHARDS)]
        found, shards = zip(*context.map(gradients, keys), strict=True)
        with one_thread(), torch.no_grad():
            for parameter, *parts in zip(parameters, *shards, strict=True):
                parameter.grad = functools.reduce(torch.add, parts).contiguous()
            torch.nn.utils.clip_grad_norm_(parameters, 2.0, foreach=True)
            optimiser.step()
            rate = max(1 / steps, 4 / (number + 4))
            torch._foreach_lerp_(list(averaged.parameters()), parameters, rate)
        return torch.stack(found).mean(0)

    train_losses, held_out_losses, best, last_improved = (
        [],
        [],
        copy.deepcopy(averaged.state_dict()),
        0,
    )
    shares = np.ones(len(network.voters))
    checks = range(min(MAX_HELD_OUT_BATCHES, 4 + _batch_count(held_out_sums)))
    with context.listener.bar("Training " + ", ".join(network.voters), epochs) as advance:
        for epoch in range(epochs):
            train_losses.append(_mean([step(epoch * steps + number) for number in range(steps)]))
            held_out_losses.append(_mean(list(context.map(evaluate, checks))))
            advance()
            lowest = min((row[0] for row in held_out_losses[:-1]), default=np.inf)
            if held_out_losses[-1][0] < lowest:
                best, shares = (
                    copy.deepcopy(averaged.state_dict()),
                    held_out_losses[-1][len(train_losses[0]) :],
                )
            if held_out_losses[-1][0] < held_out_losses[last_improved][0] * (1 - MIN_IMPROVEMENT):
                last_improved = epoch
            if epoch - last_improved >= patience:
                break
    network.load_state_dict(best)
    return TrainingCurves(
        np.array(train_losses),
        np.array(held_out_losses)[:, : len(train_losses[0])],
        shares / shares.sum(),
    )


def _cumulative_weights(sampler: BatchSampler, blocks: Array) -> Array:
    return (
        (sampler.window_weights * blocks[:, None, None])
        .reshape(len(sampler.window_weights), -1)
        .cumsum(axis=1)
    )


def _batch_count(cumulative: Array) -> int:
    """How many batches would show each window once."""
    return int(np.count_nonzero(np.diff(cumulative, prepend=0))) // WINDOWS


def _mean(rows: list[Tensor]) -> Array:
    return torch.stack(rows).cpu().numpy().mean(axis=0, dtype=float)
