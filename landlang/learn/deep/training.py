"""Adam on mini-batches of windows, stopped on spatial blocks that it never trains on."""

import copy
import functools
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from landlang.learn.deep.device import one_thread, training_precision
from landlang.learn.deep.network import Network
from landlang.learn.deep.pool import WINDOWS, Batch, Pool
from landlang.raster.rng import stream
from landlang.raster.tiled import Array
from landlang.tasks.context import Context

# A step's gradient is the sum of this many batches', whatever the number of workers.
SHARDS = 2
FEWEST_STEPS = 20
MOST_HELD_OUT = 48
# A smaller fall in the held-out loss is no reason to go on.
GAIN = 1e-3


class Course(NamedTuple):
    """Losses are [epoch, 1 + voter]: the fused chances' first. `shares` is by voter."""

    train: Array
    held_out: Array
    shares: Array


def losses(network: Network, batch: Batch) -> tuple[Tensor, Tensor]:
    """The weighted negative log-likelihoods [1 + voter], and each voter's mean weight."""
    with training_precision(batch.weight.device):
        verdict = network(batch.view, batch.prior)
    chances = torch.cat([verdict.fused()[None], verdict.chances])
    observed = chances.gather(1, batch.outcome.expand(len(chances), 1, -1))[:, 0]
    return -observed @ batch.weight, verdict.weights.detach().exp() @ batch.weight


def objective(loss: Tensor) -> Tensor:
    """Each branch answers for itself too, so that none withers and any can be suppressed."""
    return (loss[0] + loss[1:].mean()) / 2


def train(
    network: Network, pool: Pool, held: Array, seed: int, device: torch.device, context: Context
) -> Course:
    """Leaves `network` with its best weights. `held` marks the blocks to stop on."""
    options = [member.options for member in network.members]
    epochs, patience = max(o.epochs for o in options), max(o.patience for o in options)
    # A map of one block can spare none.
    learning, judging = (_running_mass(pool, b | held.all() | ~held.any()) for b in (~held, held))
    steps = min(max(o.batches for o in options), max(FEWEST_STEPS, _batches(learning) // SHARDS))
    # The running mean of the weights is what is judged and kept: it is free of the steps' noise.
    mean = copy.deepcopy(network).requires_grad_(False)
    parameters: list[Tensor] = list(network.parameters())
    # Plain Adam scales the decay up where gradients are faint, and erases what has yet to learn.
    optimiser = torch.optim.AdamW(network.groups(), fused=True)

    def gradients(key: np.uint64) -> tuple[Tensor, tuple[Tensor, ...]]:
        with one_thread():
            loss, _ = losses(network, pool.batch(learning, key, device, drop=True))
            found = torch.autograd.grad(objective(loss) / SHARDS, parameters)
            return loss.detach(), found

    def judge(number: int) -> Tensor:
        with one_thread():
            batch = pool.batch(judging, stream(seed, "judge", number), device, drop=False)
            return torch.cat(losses(mean, batch))

    def step(number: int) -> Tensor:
        keys = [stream(seed, "batch", number, shard) for shard in range(SHARDS)]
        found, shards = zip(*context.map(gradients, keys), strict=True)
        with one_thread(), torch.no_grad():
            for parameter, *parts in zip(parameters, *shards, strict=True):
                parameter.grad = functools.reduce(torch.add, parts).contiguous()
            torch.nn.utils.clip_grad_norm_(parameters, 2.0, foreach=True)
            optimiser.step()
            pace = max(1 / steps, 4 / (number + 4))
            torch._foreach_lerp_(list(mean.parameters()), parameters, pace)
        return torch.stack(found).mean(0)

    trained, judged, best, gained = [], [], copy.deepcopy(mean.state_dict()), 0
    shares = np.ones(len(network.voters))
    checks = range(min(MOST_HELD_OUT, 4 + _batches(judging)))
    with context.listener.bar("Training " + ", ".join(network.voters), epochs) as advance:
        for epoch in range(epochs):
            trained.append(_mean([step(epoch * steps + number) for number in range(steps)]))
            judged.append(_mean(list(context.map(judge, checks))))
            advance()
            lowest = min((row[0] for row in judged[:-1]), default=np.inf)
            if judged[-1][0] < lowest:
                best, shares = copy.deepcopy(mean.state_dict()), judged[-1][len(trained[0]) :]
            if judged[-1][0] < judged[gained][0] * (1 - GAIN):
                gained = epoch
            if epoch - gained >= patience:
                break
    network.load_state_dict(best)
    return Course(np.array(trained), np.array(judged)[:, : len(trained[0])], shares / shares.sum())


def _running_mass(pool: Pool, blocks: Array) -> Array:
    return (pool.mass * blocks[:, None, None]).reshape(len(pool.mass), -1).cumsum(axis=1)


def _batches(running: Array) -> int:
    """How many batches would show each window once."""
    return int(np.count_nonzero(np.diff(running, prepend=0))) // WINDOWS


def _mean(rows: list[Tensor]) -> Array:
    return torch.stack(rows).cpu().numpy().mean(axis=0, dtype=float)
