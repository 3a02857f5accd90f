"""The decorator that compiles a loop to machine code with numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

KernelFunction = TypeVar("KernelFunction", bound=Callable[..., Any])


def kernel(function: KernelFunction) -> KernelFunction:
    """Compile a function that runs on one thread and releases the GIL.

    Other threads can then work on other tiles at the same time. numba's own `parallel` option is
    not used, because it would make sums depend on the number of threads.
    """
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    try:
        compiled.enable_caching()
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        return cast(KernelFunction, compiled)
    return cast(KernelFunction, compiled)
