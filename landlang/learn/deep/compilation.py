"""Compiling a function for CUDA, which fuses its operations into a few kernels."""

import functools
from collections.abc import Callable
from typing import TypeVar

import torch
from torch import Tensor

Computed = TypeVar("Computed")


def compiled_on_cuda(function: Callable[..., Computed]) -> Callable[..., Computed]:
    """Run a function of tensors compiled if they are on CUDA, until the compiler first fails.

    The compiler needs Triton, which Windows lacks, and a C compiler. It starts at the first call,
    and again for new shapes, so any call may fail. That call is then repeated without it. So the
    function must not change its arguments, and autograd must not record it.
    """
    compiled = functools.cache(lambda: torch.compile(function))
    failed = False

    @functools.wraps(function)
    def call(*tensors: Tensor) -> Computed:
        nonlocal failed
        if tensors[0].is_cuda and not failed:
            try:
                return compiled()(*tensors)
            # Its errors have no common class. A fault of the function itself is raised below.
            except Exception:
                failed = True
        return function(*tensors)

    return call
