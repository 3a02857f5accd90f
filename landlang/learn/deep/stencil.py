"""Graph attention on a grid, where all cells have the same pattern of neighbours (a stencil).

No list of edges is needed. Tensors are [head, channel, row, column, batch], where the batch axis
holds the windows and dates. It comes last so that every inner loop is long and contiguous, even
when the windows are small.

The weight of an edge is exp(LeakyReLU(source + target)). That is the larger of the unscaled product
exp(source) * exp(target) and the scaled product exp(SLOPE * source) * exp(SLOPE * target). So the
exponentials are computed once for each cell, and not once for each edge.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from landlang.learn.deep.compilation import compiled_on_cuda
from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array

SLOPE = 0.2
# Scores are clipped to this size, so that a sum of products of exponentials fits in float32.
LIMIT = 40.0
TINY = 1e-30


def attend(values: Tensor, source: Tensor, target: Tensor, valid: Tensor) -> Tensor:
    """Return the attention-weighted mean of the valid neighbours' values for each inner cell.

    `source` is [head, row, column, batch], and `valid` is [row, column, batch]. `target` and the
    result cover only the inner cells, which are those whose neighbours all lie inside `values`.
    """
    source, target = (score.float().clamp(-LIMIT, LIMIT) for score in (source, target))
    return _Attend.apply(values.float(), source, target, valid)


class _Attend(torch.autograd.Function):
    """Saves nothing for each edge. The backward pass computes the edges' weights again."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, source: Tensor, target: Tensor, valid: Tensor) -> Tensor:
        senders = torch.stack([source, SLOPE * source], 1).exp_().mul_(valid)
        receivers = torch.stack([target, SLOPE * target], 1).exp_()
        values = values.contiguous()
        if values.is_cpu:
            out = values.new_empty(*values.shape[:2], *target.shape[1:])
            _forward(*map(_rows, (values, senders, receivers, out)))
        else:
            out = forward_by_slices(values, senders, receivers)
        ctx.save_for_backward(values, senders, receivers, out)
        return out

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        values, senders, receivers, out = ctx.saved_tensors
        gradient = gradient.contiguous()
        given = values, senders, receivers, gradient, (gradient * out).sum(1, True)
        if not values.is_cpu:
            return *backward_by_slices(*given), None
        found = [torch.zeros_like(like) for like in (values, senders[:, :1], receivers[:, :1])]
        _backward(*map(_rows, (*given, *found)))
        return found[0], found[1][:, 0], found[2][:, 0], None


def _rows(tensor: Tensor) -> Array:
    """Return the tensor's own memory, with the column and batch axes joined into one."""
    return tensor.detach().flatten(3).numpy()


@kernel
def _attention(senders: Array, receivers: Array, row: int, batch: int, weights: Array) -> None:
    """Write one head's weights [down, right, cell] for the neighbours of a row of inner cells."""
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
                        # An unsigned index needs no test for its sign, so the loop vectorises.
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


def _shifts(senders: Tensor, receivers: Tensor) -> list[tuple[Any, ...]]:
    rows, cols = receivers.shape[2:4]
    side = range(senders.shape[2] - rows + 1)
    return [(..., slice(r, r + rows), slice(c, c + cols), slice(None)) for r in side for c in side]


@compiled_on_cuda
def forward_by_slices(values: Tensor, senders: Tensor, receivers: Tensor) -> Tensor:
    """Compute the same as `_forward` with shifted slices, which work on any device."""
    out, total = values.new_zeros(()), values.new_full((), TINY)
    for shift in _shifts(senders, receivers):
        weight = (senders[shift] * receivers).amax(1, True)
        out, total = torch.addcmul(out, weight, values[shift]), total + weight
    return out / total


@compiled_on_cuda
def backward_by_slices(
    values: Tensor, senders: Tensor, receivers: Tensor, gradient: Tensor, mean: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Compute the same as `_backward` with shifted slices, which work on any device."""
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
