"""BLAS is the library behind numpy's matrix products. It has threads of its own."""

import functools
import sys
from contextlib import AbstractContextManager

from threadpoolctl import ThreadpoolController


def one_blas_thread() -> AbstractContextManager[object]:
    """Limit BLAS to one thread. Tiles already use every core, and its sums depend on the count."""
    return _libraries(len(sys.modules)).limit(limits=1, user_api="blas")


@functools.lru_cache(maxsize=1)
def _libraries(modules: int) -> ThreadpoolController:
    """The search takes long, and can find more only after an import."""
    return ThreadpoolController()
