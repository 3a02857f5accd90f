"""The context runs tasks. It has the cache, the threads, the memory budget and the listener."""

import contextlib
import copy
import os
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import Any, Self, TypeVar

import psutil
from pydantic_core import from_json, to_json

from landlang.raster.tiled import TiledRaster
from landlang.tasks.cache import Cache, DiskCache, MemoryCache
from landlang.tasks.entry import Entry
from landlang.tasks.memo import Memo
from landlang.tasks.progress import ProgressListener
from landlang.tasks.task import Task

Item = TypeVar("Item")
Mapped = TypeVar("Mapped")

# The file that holds what a task's function returned.
RESULT = "result.json"
# Bytes for Python with its libraries, and for the tiles that one thread works on.
BASE_MEMORY = 500_000_000
WORKER_MEMORY = 250_000_000

_inside_worker = threading.local()


@dataclass
class Tally:
    """What has been computed, by phase. Seconds in several processes add up."""

    seconds: dict[str, float] = field(default_factory=dict)
    tasks: Counter[str] = field(default_factory=Counter)

    def add(self, other: "Tally") -> None:
        for phase, seconds in other.seconds.items():
            self.seconds[phase] = self.seconds.get(phase, 0) + seconds
        self.tasks.update(other.tasks)


# Computes tasks that come in a possible order, and calls a function as each one is finished.
Scheduler = Callable[[Sequence[Task], "Context", Callable[[Task], None]], None]
# Like the built-in `map`, on other machines.
RemoteMap = Callable[[Callable[[Any], Any], list[Any]], Iterator[Any]]


def one_by_one(tasks: Sequence[Task], context: "Context", finished: Callable[[Task], None]) -> None:
    for task in tasks:
        context.run(task)
        finished(task)


class Context:
    """Use it as `with Context(cache_folder) as context`. With no folder, nothing goes to disk.

    The number of workers and the memory budget must never change a result. A task's function gets
    a copy of the context, in which `output` and `device` are the task's own.
    """

    output: Entry

    def __init__(
        self,
        cache: Path | None,
        workers: int | None = None,
        memory: int | None = None,
        listener: ProgressListener | None = None,
    ) -> None:
        self.cache: Cache = MemoryCache() if cache is None else DiskCache(cache)
        self.memory = memory or psutil.virtual_memory().total // 2
        affordable = (self.memory - BASE_MEMORY) // WORKER_MEMORY
        self.workers = max(1, min(workers or _cores(), affordable))
        self.device = "cpu"
        self.listener = listener or ProgressListener()
        self.tally, self._memo = Tally(), Memo()
        self._executor = ThreadPoolExecutor(self.workers)
        self._scheduler: Scheduler = one_by_one
        self._cluster: RemoteMap | None = None
        self._on_cluster = False  # whether the running task sends its tiles there
        self._temporary: _Temporary | None = None
        self._nested_seconds = [0.0]

    def __enter__(self) -> Self:
        self.cache.open()
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.shutdown(cancel_futures=True)
        self.cache.close()

    def __copy__(self) -> Self:
        copied = object.__new__(type(self))
        vars(copied).update(vars(self))
        return copied

    def __reduce__(self) -> tuple[Any, ...]:
        """A function that goes to a cluster may hold its context. There it gets a plain one."""
        return Context, (None, 1, 1)

    @property
    def seconds(self) -> dict[str, float]:
        return self.tally.seconds

    @property
    def computed(self) -> Counter[str]:
        """The number of tasks that the cache did not have, by phase."""
        return self.tally.tasks

    @property
    def spare_memory(self) -> int:
        """The bytes that a task may hold, besides the tiles that its threads work on."""
        if self._on_cluster:  # The other machines can reach only what is on the disk.
            return 0
        return max(0, self.memory - BASE_MEMORY - self.workers * WORKER_MEMORY)

    def least_memory(self, tasks: Iterable[Task]) -> int:
        """Estimate the bytes that these tasks need, even if the budget is smaller."""
        held = max((task.memory for task in tasks), default=0)
        return BASE_MEMORY + self.workers * WORKER_MEMORY + held

    def run(self, task: Task) -> Entry:
        """Return a task's entry, and compute it first if the cache lacks it.

        Do not call this from a function that `map` runs.
        """
        if found := self.cache.find(task.key):
            return found
        if self._temporary is not None:
            entries = self._temporary.entries
            if task.key not in entries:
                self._compute(task, self._temporary.add(task, self.cache, self.spare_memory // 10))
            return entries[task.key]
        with self.cache.writing(task.key) as entry:
            self._compute(task, entry)
        self.computed[task.phase] += 1
        return self.run(task)

    def run_all(
        self, tasks: Iterable[Task], finished: Callable[[Task], None] = lambda _: None
    ) -> None:
        """Compute the tasks that the cache lacks, in other processes too if the context has any.

        If one of the tasks needs another, that one must come before it.
        """
        lacking = {task.key: task for task in tasks if not self.cache.holds(task.key)}
        self._scheduler(list(lacking.values()), self, finished)

    def raster(self, task: Task) -> TiledRaster:
        """Return the raster of a task that makes one."""
        return self.run(task).raster()

    def result(self, task: Task) -> Any:
        """Return what a task's function returned, as JSON data."""
        return from_json(self.run(task).read(RESULT))

    def remembered(
        self,
        key: Hashable,
        make: Callable[[], Item],
        size: Callable[[Item], int] = attrgetter("nbytes"),
    ) -> Item:
        """Return `make()`, or the value that it gave for this key before. Do not change it."""
        return self._memo.get(key, make, size, self.spare_memory // 10)

    def map(
        self, function: Callable[[Item], Mapped], items: Iterable[Item], label: str | None = None
    ) -> Iterator[Mapped]:
        """Apply a function to each item on the workers, and yield the results in order.

        Only a few results are computed ahead, which bounds the memory. `label` shows a bar.
        """
        items = list(items)
        listener = self.listener if label else ProgressListener()
        with listener.bar(label or "", len(items)) as advance:
            for result in self._mapped(function, items):
                advance()
                yield result

    def each(
        self, function: Callable[[Item], object], items: Iterable[Item], label: str | None = None
    ) -> None:
        """Like `map`, for a function that returns nothing."""
        deque(self.map(function, items, label), maxlen=0)

    @contextlib.contextmanager
    def temporary(self) -> Iterator["Context"]:
        """Yield a context that reads the cache, and keeps new results only until the block ends."""
        with contextlib.ExitStack() as cleanup:
            inner = copy.copy(self)
            inner._temporary = _Temporary(cleanup)
            inner.listener = ProgressListener()
            yield inner

    @contextlib.contextmanager
    def share(self, workers: int, spare_memory: int) -> Iterator["Context"]:
        """Yield a context with only a part of the threads and of the memory."""
        inner = copy.copy(self)
        inner.workers, inner.memory = workers, BASE_MEMORY + workers * WORKER_MEMORY + spare_memory
        inner._executor = ThreadPoolExecutor(workers)
        with inner._executor:
            yield inner

    def scheduled_by(self, scheduler: Scheduler) -> "Context":
        """Return this context, with another way to do `run_all`."""
        inner = copy.copy(self)
        inner._scheduler = scheduler
        return inner

    def spread_over(self, cluster: RemoteMap) -> "Context":
        """Return this context, with the `map` of each tiled task running on other machines."""
        inner = copy.copy(self)
        inner._cluster = cluster
        return inner

    @contextlib.contextmanager
    def timed(self, phase: str) -> Iterator[None]:
        """Add a block's seconds to `phase`, without the seconds of timed blocks inside it."""
        began = time.perf_counter()
        self._nested_seconds.append(0.0)
        try:
            yield
        finally:
            whole = time.perf_counter() - began
            self.seconds[phase] = self.seconds.get(phase, 0) + whole - self._nested_seconds.pop()
            self._nested_seconds[-1] += whole

    def _compute(self, task: Task, entry: Entry) -> None:
        own = copy.copy(self)
        own.output, own.device = entry, task.device
        own._on_cluster = task.tiled and self._cluster is not None
        with self.listener.task(task), self.timed(task.phase):
            entry.write(RESULT, to_json(task.compute(own)))

    def _mapped(self, function: Callable[[Item], Mapped], items: list[Item]) -> Iterator[Mapped]:
        if self._cluster and self._on_cluster:
            return self._cluster(function, items)
        alone = len(items) == 1 or self.workers == 1 or hasattr(_inside_worker, "busy")
        return map(function, items) if alone else self._on_workers(function, items)

    def _on_workers(
        self, function: Callable[[Item], Mapped], items: list[Item]
    ) -> Iterator[Mapped]:
        pending: deque[Future[Mapped]] = deque()
        try:
            for item in items:
                pending.append(self._executor.submit(_as_worker, function, item))
                if len(pending) >= 2 * self.workers:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            # No worker may still be writing when the task's folder is removed.
            for future in pending:
                if not future.cancel():
                    future.exception()


class _Temporary:
    """Entries that last only until `cleanup` ends."""

    def __init__(self, cleanup: contextlib.ExitStack) -> None:
        self.entries: dict[str, Entry] = {}
        self._cleanup, self._held = cleanup, 0

    def add(self, task: Task, cache: Cache, room: int) -> Entry:
        """Return an empty entry. Rasters stay in memory while they fit in `room` together."""
        in_memory = task.tiled and 0 < task.disk <= room - self._held
        self._held += task.disk * in_memory
        entry = Entry() if in_memory else self._cleanup.enter_context(cache.scratch())
        return self.entries.setdefault(task.key, entry)


def _as_worker(function: Callable[[Item], Mapped], item: Item) -> Mapped:
    _inside_worker.busy = True
    try:
        return function(item)
    finally:
        del _inside_worker.busy


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
