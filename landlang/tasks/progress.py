"""How a run reports its progress."""

import contextlib
from collections.abc import Callable, Iterator

from landlang.tasks.task import Task

# The label of the bar that counts the runs of all the scenarios and hindcasts.
RUNS = "Runs"


class ProgressListener:
    """Is told how a run is going. This base class shows nothing.

    `task` is called only for the tasks of this process. A bar may be advanced from another thread.
    """

    @contextlib.contextmanager
    def task(self, task: Task) -> Iterator[None]:
        """The block lasts while one task is computed."""
        yield

    @contextlib.contextmanager
    def bar(self, label: str, total: int) -> Iterator[Callable[[], None]]:
        """Open a progress bar. The function that it yields is called after each unit of work."""
        yield lambda: None
