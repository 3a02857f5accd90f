"""The tasks that wait to be computed, and the order in which they become ready."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from landlang.tasks.task import Task


class WaitingTasks:
    """A task is *ready* once the tasks that it needs, among those given, are finished.

    Fits come first in `ready`, because much waits for them. The rest keep the given order.
    """

    def __init__(self, tasks: Sequence[Task]) -> None:
        self._rank = {task.key: (task.phase != "fit", place) for place, task in enumerate(tasks)}
        self._missing = Counter[str]()
        self._users = defaultdict[str, list[Task]](list)
        for task in tasks:
            for key in {need.key for need in task.needs} & self._rank.keys():
                self._missing[task.key] += 1
                self._users[key].append(task)
        self.ready: list[Task] = []
        self.unfinished = len(tasks)
        self.offer([task for task in tasks if not self._missing[task.key]])

    def offer(self, tasks: Sequence[Task]) -> None:
        """Add tasks to those that are ready."""
        self.ready = sorted([*self.ready, *tasks], key=lambda task: self._rank[task.key])

    def finish(self, task: Task) -> None:
        self.unfinished -= 1
        users = self._users.pop(task.key, [])
        self._missing.subtract(user.key for user in users)
        self.offer([user for user in users if not self._missing[user.key]])
