"""What a step works with: the cache, threads, a memory budget and someone to tell."""

import contextlib
import copy
import json
import os
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self, TypeVar

import psutil

from landlang.raster.tiled import TiledRaster
from landlang.tasks.cache import Cache
from landlang.tasks.task import Task

Item = TypeVar("Item")
Result = TypeVar("Result")

# Where a step that makes one plane, or one JSON document, puts it.
RASTER = "plane"
RESULT = "result.json"
# The interpreter with its libraries, and one thread's tiles at their widest.
BASE_MEMORY = 500_000_000
WORKER_MEMORY = 250_000_000

_inside_worker = threading.local()


class ProgressListener:
    """Hears how a run is going. This one says nothing."""

    @contextlib.contextmanager
    def task(self, step: Task) -> Iterator[None]:
        yield

    @contextlib.contextmanager
    def bar(self, label: str, total: int) -> Iterator[Callable[[], None]]:
        """A progress bar; call what it yields once for each of `total` units of work."""
        yield lambda: None


class Context:
    """Use as `with Context(cache_folder) as context`. No setting here changes any result,
    except `device`, which steps that use it put in their recipe."""

    def __init__(
        self,
        cache: Path,
        workers: int | None = None,
        memory: int | None = None,
        device: str = "auto",
        listener: ProgressListener | None = None,
    ) -> None:
        self.cache = Cache(cache)
        self.memory = memory or psutil.virtual_memory().total // 2
        affordable = (self.memory - BASE_MEMORY) // WORKER_MEMORY
        self.workers = max(1, min(workers or _cores(), affordable))
        self.device = device
        self.listener = listener or ProgressListener()
        self.seconds: dict[str, float] = {}
        self.computed: Counter[str] = Counter()
        self._executor: Executor = ThreadPoolExecutor(self.workers)
        self._window = 2 * self.workers
        self._passing: Path | None = None
        self._nested_seconds = [0.0]

    def __enter__(self) -> Self:
        self.cache.open()
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.shutdown(cancel_futures=True)
        self.cache.close()

    @property
    def spare_memory(self) -> int:
        """Bytes that a step may hold beyond the tiles in its threads' hands."""
        return max(0, self.memory - BASE_MEMORY - self.workers * WORKER_MEMORY)

    def least_memory(self, steps: Iterable[Task]) -> int:
        """An estimate of the bytes that these steps need, whatever the budget."""
        held = max((step.memory for step in steps), default=0)
        return BASE_MEMORY + self.workers * WORKER_MEMORY + held

    def run(self, step: Task) -> Path:
        """The folder of a step's result, computed first if need be. Not for worker threads."""
        if self._passing is not None and (self._passing / step.key).exists():
            return self._passing / step.key
        if found := self.cache.find(step.key):
            return found
        with self.listener.task(step), self.timed(step.phase):
            if self._passing is not None:
                (self._passing / step.key).mkdir()
                step.build(self._passing / step.key, self)
                return self._passing / step.key
            with self.cache.writing(step.key) as folder:
                step.build(folder, self)
        self.computed[step.phase] += 1
        return self.run(step)

    def raster(self, step: Task) -> TiledRaster:
        return TiledRaster.open(self.run(step) / RASTER)

    def result(self, step: Task) -> Any:
        return json.loads((self.run(step) / RESULT).read_bytes())

    def map(
        self, function: Callable[[Item], Result], items: Iterable[Item], label: str | None = None
    ) -> Iterator[Result]:
        """Results in the order of `items`, with only a few computed ahead of the reader."""
        items = list(items)
        listener = self.listener if label else ProgressListener()
        with listener.bar(label or "", len(items)) as advance:
            alone = len(items) == 1 or self._window <= 2 or hasattr(_inside_worker, "busy")
            for result in map(function, items) if alone else self._ahead(function, items):
                advance()
                yield result

    def each(
        self, function: Callable[[Item], object], items: Iterable[Item], label: str | None = None
    ) -> None:
        deque(self.map(function, items, label), maxlen=0)

    @contextlib.contextmanager
    def passing(self) -> Iterator["Context"]:
        """A context that reads the cache but keeps what it computes only until the block ends."""
        with self.cache.scratch() as folder:
            inner = copy.copy(self)
            inner._passing = folder
            inner.listener = ProgressListener()
            yield inner

    def spread_over(self, executor: Executor, workers: int) -> "Context":
        """This context, with `map` running on other machines."""
        inner = copy.copy(self)
        inner._executor, inner._window = executor, 2 * workers + 1
        return inner

    @contextlib.contextmanager
    def timed(self, phase: str) -> Iterator[None]:
        """Count a block's seconds under `phase`, less those of timed blocks inside it."""
        began = time.perf_counter()
        self._nested_seconds.append(0.0)
        try:
            yield
        finally:
            whole = time.perf_counter() - began
            self.seconds[phase] = self.seconds.get(phase, 0) + whole - self._nested_seconds.pop()
            self._nested_seconds[-1] += whole

    def _ahead(self, function: Callable[[Item], Result], items: list[Item]) -> Iterator[Result]:
        pending: deque[Future[Result]] = deque()
        try:
            for item in items:
                pending.append(self._executor.submit(_as_worker, function, item))
                if len(pending) >= self._window:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            # No worker may still be writing when the step's folder is removed.
            for future in pending:
                if not future.cancel():
                    future.exception()


def _as_worker(function: Callable[[Item], Result], item: Item) -> Result:
    _inside_worker.busy = True
    try:
        return function(item)
    finally:
        del _inside_worker.busy


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
