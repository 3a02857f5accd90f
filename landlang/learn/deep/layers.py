"""Layers for tensors that have the features on the first axis and the cells on the last."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array


def project(weight: Tensor, x: Tensor, bias: Tensor | None = None) -> Tensor:
    """Apply a linear map to the first axis of `x`."""
    out = weight @ x.flatten(1)
    if bias is not None:
        out += bias[:, None].to(out.dtype)
    return out.view(-1, *x.shape[1:])


class Dense(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return project(self.weight, input, self.bias)


def normalise(x: Tensor) -> Tensor:
    """Apply layer normalisation, with no gain or offset because the next `Dense` has its own."""
    centred = x - x.mean(0)
    return centred * torch.rsqrt((centred * centred).mean(0) + 1e-5)


def feed_forward(width: int, hidden: int) -> nn.Module:
    return nn.Sequential(Dense(width, hidden), nn.ReLU(inplace=True), Dense(hidden, width))


def cellwise_matmul(a: Tensor, b: Tensor) -> Tensor:
    """Multiply small matrices in each cell: [head, i, k, cell] by [head, k, j, cell]."""
    if not a.is_cpu:
        return (a[:, :, :, None] * b[:, None]).sum(2)
    return _CellwiseMatmul.apply(a.float(), b.float())


class _CellwiseMatmul(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor) -> Tensor:
        ctx.save_for_backward(a, b)
        return _matmul(a, b)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        a, b = ctx.saved_tensors
        return _matmul(gradient, b.transpose(1, 2)), _matmul(a.transpose(1, 2), gradient)


def _matmul(a: Tensor, b: Tensor) -> Tensor:
    out = a.new_empty(*a.shape[:2], *b.shape[2:])
    _matmul_loop(*_memory(a), *_memory(b), a.shape[2], out.numpy())
    return out


def _memory(tensor: Tensor) -> tuple[Array, tuple[int, ...]]:
    """Return a tensor's memory as a flat array, and its strides, so a transpose needs no copy."""
    tensor = tensor.detach() if tensor.stride(3) == 1 else tensor.detach().contiguous()
    span = 1 + sum((n - 1) * step for n, step in zip(tensor.shape, tensor.stride(), strict=True))
    return tensor.as_strided((span,), (1,)).numpy(), tensor.stride()


@kernel
def _matmul_loop(
    a: Array, a_step: tuple[int, ...], b: Array, b_step: tuple[int, ...], inner: int, out: Array
) -> None:
    heads, rows, cols, cells = out.shape
    a_next, b_next = np.uint64(a_step[2]), np.uint64(b_step[1])
    for h in range(heads):
        for i in range(rows):
            for j in range(cols):
                left = np.uint64(h * a_step[0] + i * a_step[1])
                right = np.uint64(h * b_step[0] + j * b_step[2])
                for n in range(np.uint64(cells)):
                    out[h, i, j, n] = a[left + n] * b[right + n]
                for _ in range(1, inner):
                    left, right = left + a_next, right + b_next
                    for n in range(np.uint64(cells)):
                        out[h, i, j, n] += a[left + n] * b[right + n]
