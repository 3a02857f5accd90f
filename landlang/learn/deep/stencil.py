"""Graph attention on a grid, where every cell has the same neighbours and no edge list is needed.

Tensors are [head, channel, row, column, lane]. The lanes are the windows and dates of a batch:
being last, they make every inner loop long and contiguous, however small a window is.

An edge weighs exp(LeakyReLU(source + target)). That is the larger of exp(source) exp(target) and
the same with both scaled by the slope, so exponentials are taken once a cell, not once an edge.
"""

import functools
import importlib.util
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array

SLOPE = 0.2
# Scores are held within this, which keeps a sum of products of exponentials inside float32.
LIMIT = 40.0
TINY = 1e-30


def attend(values: Tensor, source: Tensor, target: Tensor, valid: Tensor) -> Tensor:
    """For each inner cell, the mean of its valid neighbours' values, weighted by attention.

    `source` is [head, row, column, lane] and `valid` is [row, column, lane]. `target` and the
    result cover the inner cells, those whose whole neighbourhood is in view.
    """
    source, target = (score.float().clamp(-LIMIT, LIMIT) for score in (source, target))
    return _Attend.apply(values.float(), source, target, valid)


class _Attend(torch.autograd.Function):
    """Keeps nothing for each edge: the backward pass works the weights out again."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, source: Tensor, target: Tensor, valid: Tensor) -> Tensor:
        senders = torch.stack([source, SLOPE * source], 1).exp_().mul_(valid)
        receivers = torch.stack([target, SLOPE * target], 1).exp_()
        values = values.contiguous()
        if values.is_cpu:
            out = values.new_empty(*values.shape[:2], *target.shape[1:])
            _forward(*map(_rows, (values, senders, receivers, out)))
        else:
            out = _compiled(forward_by_slices, values.is_cuda)(values, senders, receivers)
        ctx.save_for_backward(values, senders, receivers, out)
        return out

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        values, senders, receivers, out = ctx.saved_tensors
        gradient = gradient.contiguous()
        given = values, senders, receivers, gradient, (gradient * out).sum(1, True)
        if not values.is_cpu:
            return *_compiled(backward_by_slices, values.is_cuda)(*given), None
        found = [torch.zeros_like(like) for like in (values, senders[:, :1], receivers[:, :1])]
        _backward(*map(_rows, (*given, *found)))
        return found[0], found[1][:, 0], found[2][:, 0], None


def _rows(tensor: Tensor) -> Array:
    """The tensor's own memory, with columns and lanes as one axis."""
    return tensor.detach().flatten(3).numpy()


@kernel
def _attention(senders: Array, receivers: Array, row: int, batch: int, weights: Array) -> None:
    """One head's attention to each neighbour [down, right], for a row of inner cells."""
    side, _, length = weights.shape
    unscaled, scaled = receivers[0, row], receivers[1, row]
    total = np.full(length, TINY, np.float32)
    for down in range(side):
        for right in range(side):
            a, b = senders[0, row + down, right * batch :], senders[1, row + down, right * batch :]
            weight = weights[down, right]
            for i in range(length):
                weight[i] = max(a[i] * unscaled[i], b[i] * scaled[i])
                total[i] += weight[i]
    for i in range(length):
        total[i] = np.float32(1) / total[i]
    for down in range(side):
        for right in range(side):
            for i in range(length):
                weights[down, right, i] *= total[i]


@kernel
def _forward(values: Array, senders: Array, receivers: Array, out: Array) -> None:
    heads, channels, rows, length = out.shape
    side = values.shape[2] - rows + 1
    batch = (values.shape[3] - length) // (side - 1)
    weights = np.empty((side, side, length), np.float32)
    for h in range(heads):
        for row in range(rows):
            _attention(senders[h], receivers[h], row, batch, weights)
            for c in range(channels):
                for i in range(np.uint64(length)):
                    out[h, c, row, i] = 0
                for down in range(side):
                    for right in range(side):
                        # Unsigned, so that no test for a negative index blocks vectorising.
                        shift = np.uint64(right * batch)
                        for i in range(np.uint64(length)):
                            out[h, c, row, i] += (
                                weights[down, right, i] * values[h, c, row + down, shift + i]
                            )


@kernel
def _backward(
    values: Array,
    senders: Array,
    receivers: Array,
    gradient: Array,
    mean: Array,
    d_values: Array,
    d_source: Array,
    d_target: Array,
) -> None:
    heads, channels, rows, length = gradient.shape
    side = values.shape[2] - rows + 1
    batch = (values.shape[3] - length) // (side - 1)
    weights = np.empty((side, side, length), np.float32)
    d_score = np.empty(length, np.float32)
    for h in range(heads):
        for row in range(rows):
            _attention(senders[h], receivers[h], row, batch, weights)
            for down in range(side):
                for right in range(side):
                    shift, other = np.uint64(right * batch), row + down
                    for i in range(np.uint64(length)):
                        d_score[i] = -mean[h, 0, row, i]
                    for c in range(channels):
                        for i in range(np.uint64(length)):
                            g = gradient[h, c, row, i]
                            d_score[i] += g * values[h, c, other, shift + i]
                            d_values[h, c, other, shift + i] += g * weights[down, right, i]
                    for i in range(np.uint64(length)):
                        unscaled = senders[h, 0, other, shift + i] * receivers[h, 0, row, i]
                        scaled = senders[h, 1, other, shift + i] * receivers[h, 1, row, i]
                        slope = np.float32(1 if unscaled > scaled else SLOPE)
                        d_score[i] *= weights[down, right, i] * slope
                    for i in range(np.uint64(length)):
                        d_source[h, 0, other, shift + i] += d_score[i]
                        d_target[h, 0, row, i] += d_score[i]


@functools.cache
def _compiled(function: Callable[..., Any], cuda: bool) -> Callable[..., Any]:
    """With Triton, the shifted views compile to a few kernels."""
    return torch.compile(function) if cuda and importlib.util.find_spec("triton") else function


def _shifts(senders: Tensor, receivers: Tensor) -> list[tuple[Any, ...]]:
    rows, cols = receivers.shape[2:4]
    side = range(senders.shape[2] - rows + 1)
    return [(..., slice(r, r + rows), slice(c, c + cols), slice(None)) for r in side for c in side]


def forward_by_slices(values: Tensor, senders: Tensor, receivers: Tensor) -> Tensor:
    """`_forward` for any device."""
    out, total = values.new_zeros(()), values.new_full((), TINY)
    for shift in _shifts(senders, receivers):
        weight = (senders[shift] * receivers).amax(1, True)
        out, total = torch.addcmul(out, weight, values[shift]), total + weight
    return out / total


def backward_by_slices(
    values: Tensor, senders: Tensor, receivers: Tensor, gradient: Tensor, mean: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """`_backward` for any device."""
    shifts = _shifts(senders, receivers)
    total = sum((senders[shift] * receivers).amax(1, True) for shift in shifts) + TINY
    d_values, d_source = torch.zeros_like(values), torch.zeros_like(senders[:, :1])
    d_target = torch.zeros_like(mean)
    for shift in shifts:
        unscaled, scaled = (senders[shift] * receivers).split(1, 1)
        weight = torch.maximum(unscaled, scaled) / total
        d_score = ((gradient * values[shift]).sum(1, True) - mean) * weight
        d_score = torch.where(unscaled > scaled, d_score, SLOPE * d_score)
        d_values[shift] += gradient * weight
        d_source[shift] += d_score
        d_target += d_score
    return d_values, d_source[:, 0], d_target[:, 0]
