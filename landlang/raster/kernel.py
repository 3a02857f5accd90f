"""Compiling hot loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

KernelFunction = TypeVar("KernelFunction", bound=Callable[..., Any])


def kernel(function: KernelFunction) -> KernelFunction:
    """A serial loop that releases the GIL, so that tiles run side by side on threads.

    numba's own `parallel` would make sums depend on the thread count.
    """
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    try:
        compiled.enable_caching()
    except RuntimeError:  # Nowhere is writable, so each process compiles for itself.
        return cast(KernelFunction, compiled)
    return cast(KernelFunction, compiled)
