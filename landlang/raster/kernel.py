"""The decorator that compiles a loop to machine code with numba."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import numba
from numba.core import event

KernelFunction = TypeVar("KernelFunction", bound=Callable[..., Any])


def kernel(function: KernelFunction) -> KernelFunction:
    """Compile a function that runs on one thread and releases the GIL.

    Other threads can then work on other tiles at the same time. numba's own `parallel` option is
    not used, because it would make sums depend on the number of threads.
    """
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    try:
        compiled.enable_caching()
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        return cast(KernelFunction, compiled)
    return cast(KernelFunction, compiled)


@contextlib.contextmanager
def on_first_compile(tell: Callable[[], object]) -> Iterator[None]:
    """Call `tell` once if a kernel must be compiled in the block, because no earlier run did it."""
    waiting = [tell]

    class Listener(event.Listener):
        def on_start(self, _: object) -> None:
            if waiting:
                waiting.pop()()

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
