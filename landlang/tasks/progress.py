"""How a run reports its progress."""

import contextlib
from collections.abc import Callable, Iterator

from landlang.tasks.task import Task


class ProgressListener:
    """Is told how a run is going. This base class shows nothing."""

    @contextlib.contextmanager
    def task(self, task: Task) -> Iterator[None]:
        """The block lasts while one task is computed."""
        yield

    @contextlib.contextmanager
    def bar(self, label: str, total: int) -> Iterator[Callable[[], None]]:
        """Open a progress bar. The function that it yields is called after each unit of work."""
        yield lambda: None
