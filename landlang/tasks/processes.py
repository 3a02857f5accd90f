"""Sharing tasks among several processes on this machine.

Threads divide a large map well, tile by tile. A small map has few tiles, and much of its run is
Python code, which only one thread can run at a time. So whole runs go to separate processes.
"""

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from landlang.tasks.cache import DiskCache
from landlang.tasks.context import BASE_MEMORY, WORKER_MEMORY, Context, one_by_one
from landlang.tasks.task import Task
from landlang.tasks.waiting import WaitingTasks
from landlang.tasks.worker_process import WorkerProcess

# A process takes about two seconds to start. So one is added for each so many seconds of runs.
SECONDS_PER_PROCESS = 4.0
# With fewer spare bytes than this, a run could keep too little in memory.
LEAST_SPARE = 150_000_000
# In seconds. On Windows, Ctrl+C cannot interrupt a wait that has no end.
LONGEST_WAIT = 0.5


@contextlib.contextmanager
def with_processes(context: Context) -> Iterator[Context]:
    """Give a context whose `run_all` starts other processes, if there are enough runs."""
    with contextlib.closing(_Processes()) as processes:
        # In a program that embeds Python, such as QGIS, this file is that program.
        is_python = Path(sys.executable).name.lower().startswith("python")
        yield context.scheduled_by(processes.run_all if is_python else one_by_one)


class _Processes:
    """The main process computes tasks too. A thread hands tasks to each of the others.

    A task that fails in another process is done again in the main one, which raises its error.
    """

    def __init__(self) -> None:
        self._others: list[tuple[WorkerProcess, threading.Thread]] = []
        self._changed, self._closed = threading.Condition(), False
        self._seconds, self._spare_memory = 0.0, 0
        self._free_threads = self._free_memory = self._running = 0
        self._waiting, self._failed = WaitingTasks([]), set[str]()
        self._finished: Callable[[Task], None] = lambda _: None

    def run_all(
        self, tasks: Sequence[Task], context: Context, finished: Callable[[Task], None]
    ) -> None:
        if any(task.run and not task.run.small for task in tasks):
            return one_by_one(tasks, context, finished)
        self._start_enough(tasks, context)
        if not self._others:
            return one_by_one(tasks, context, finished)
        with self._changed:
            self._waiting, self._finished = WaitingTasks(tasks), finished
            self._changed.notify_all()
        try:
            while taken := self._take(in_main=True):
                done_in = None
                try:
                    with context.share(taken[1], self._spare_memory) as own:
                        own.run(taken[0])
                    done_in = self._waiting
                finally:
                    self._release(*taken, done_in)
        finally:
            with self._changed:
                self._waiting = WaitingTasks([])

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for process, thread in self._others:
            process.close()
            thread.join()

    def _start_enough(self, tasks: Sequence[Task], context: Context) -> None:
        """Room is set aside for the largest task. Each process gets an equal part of the rest."""
        self._seconds += sum(task.run.seconds for task in tasks if task.run)
        own, largest = BASE_MEMORY + WORKER_MEMORY, max((task.memory for task in tasks), default=0)
        most = min(context.workers, (context.memory - largest) // (own + LEAST_SPARE))
        while len(self._others) + 1 < min(most, self._seconds / SECONDS_PER_PROCESS):
            assert isinstance(context.cache, DiskCache)
            if not self._others:
                self._spare_memory = (context.memory - largest) // most - own
                self._free_threads, self._free_memory = most, largest
            process = WorkerProcess(context.cache.root, self._spare_memory)
            thread = threading.Thread(target=self._feed, args=(process, context), daemon=True)
            self._others.append((process, thread))
            thread.start()

    def _feed(self, process: WorkerProcess, context: Context) -> None:
        cache, working = context.cache, process.start()
        assert isinstance(cache, DiskCache)
        while working:
            with self._changed:
                taken, waiting = self._take(in_main=False), self._waiting
            if taken is None:
                return
            tally = process.compute(*taken)
            with self._changed:
                if working := tally is not None:
                    context.tally.add(tally)
                    cache.vouch_for(taken[0].key)
                else:
                    self._failed.add(taken[0].key)
                    waiting.offer([taken[0]])
                self._release(*taken, waiting if working else None)

    def _take(self, in_main: bool) -> tuple[Task, int] | None:
        """Wait for a task, and return it with its share of the free threads."""
        with self._changed:
            while not self._closed and (self._waiting.unfinished or not in_main):
                ready = self._waiting.ready
                task = next((t for t in ready if self._may_start(t, in_main)), None)
                if task and self._free_threads:
                    threads = max(1, self._free_threads // len(ready))
                    ready.remove(task)
                    self._free_threads -= threads
                    self._free_memory -= self._beyond_spare(task)
                    self._running += 1
                    return task, threads
                self._changed.wait(LONGEST_WAIT)
            return None

    def _may_start(self, task: Task, in_main: bool) -> bool:
        fits = self._beyond_spare(task) <= max(self._free_memory, 0) or not self._running
        return fits and (in_main or task.key not in self._failed)

    def _beyond_spare(self, task: Task) -> int:
        return max(task.memory - self._spare_memory, 0)

    def _release(self, task: Task, threads: int, finished_in: WaitingTasks | None) -> None:
        with self._changed:
            self._free_threads += threads
            self._free_memory += self._beyond_spare(task)
            self._running -= 1
            if finished_in is self._waiting:
                self._waiting.finish(task)
                self._finished(task)
            self._changed.notify_all()
