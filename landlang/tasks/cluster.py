"""Running tasks on a Dask cluster. Every worker must see the same cache folder."""

import contextlib
import itertools
import logging
import pickle
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from landlang.diagnostics.codes.run import RunCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.diagnostics.extras import install_extra
from landlang.diagnostics.span import Span
from landlang.tasks.blas import one_blas_thread
from landlang.tasks.cache import DiskCache
from landlang.tasks.context import Context, Tally
from landlang.tasks.freed_memory import keep_freed_memory
from landlang.tasks.task import Task
from landlang.tasks.versions import code_version
from landlang.tasks.waiting import WaitingTasks

LOOPBACK = "127.0.0.1"
SECONDS_TO_CONNECT, SECONDS_FOR_A_WORKER = 10, 600
# A batch of so many tiles takes far longer to compute than to send.
LARGEST_BATCH = 16


@contextlib.contextmanager
def with_cluster(context: Context, address: str, span: Span) -> Iterator[Context]:
    """Give a context whose `run_all` uses a cluster. If a worker is lost, Dask repeats its work."""
    with _connected(address, context, span) as client:
        yield context.scheduled_by(partial(_run_all, client))


def _run_all(
    client: Any, tasks: Sequence[Task], context: Context, finished: Callable[[Task], None]
) -> None:
    """Send each task to a worker as soon as it is ready.

    If too few tiled tasks are ready to keep the workers busy, they stay in this process, one after
    another, and send their tiles to the workers.
    """
    from distributed import wait

    assert isinstance(context.cache, DiskCache)
    waiting, running = WaitingTasks(tasks), dict[Any, Task]()
    where = context.cache.root, context.memory // context.workers
    while waiting.unfinished:
        ready, waiting.ready = waiting.ready, []
        tiled = [task for task in ready if task.tiled]
        spread = tiled if tiled and len(tiled) < sum(client.nthreads().values()) else []
        for task in (task for task in ready if task not in spread):
            running[client.submit(_compute, task, *where, pure=False)] = task
        if spread:
            waiting.offer(spread[1:])
            context.spread_over(partial(_map, client)).run(spread[0])
            done = [spread[0]]
        else:
            futures = wait(list(running), return_when="FIRST_COMPLETED").done
            for future in futures:
                context.tally.add(future.result())
            done = [running.pop(future) for future in futures]
        for task in done:
            waiting.finish(task)
            finished(task)


def _compute(task: Task, root: Path, memory: int) -> Tally:
    keep_freed_memory()
    with Context(root, 1, memory) as context:
        context.run(task)
        return context.tally


def _map(client: Any, function: Callable[[Any], Any], items: list[Any]) -> Iterator[Any]:
    """Yield the function's result for each item, in order. Items travel in batches."""
    import cloudpickle
    from distributed import wait

    threads = [address for address, count in client.nthreads().items() for _ in range(count)]
    ahead, in_turn = 2 * max(len(threads), 1), itertools.cycle(threads or [None])
    size = min(len(items) // ahead + 1, LARGEST_BATCH)
    # The function is sent once. The workers then pass it on to each other.
    sent = client.submit(bytes, cloudpickle.dumps(function), pure=False)
    # Dask would queue every batch at the worker that has the function. So each is given a worker,
    # though another may take it if that one is busy or lost.
    submit = partial(client.submit, _apply, sent, pure=False, allow_other_workers=bool(threads))
    pending: deque[Any] = deque()
    try:
        for first in range(0, len(items), size):
            batch = cloudpickle.dumps(items[first : first + size])
            pending.append(submit(batch, workers=next(in_turn)))
            if len(pending) > ahead:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    finally:
        # No worker may still be writing when the task's folder is removed.
        wait(list(pending))


def _apply(function: bytes, batch: bytes) -> list[Any]:
    keep_freed_memory()  # Dask has it given back at once, which doubles the time of a tile.
    with one_blas_thread():
        return list(map(pickle.loads(function), pickle.loads(batch)))


def _is_ready(folder: Path, version: str) -> bool:
    """Return whether a worker sees the cache, and has the same software."""
    return folder.exists() and version == code_version()


@contextlib.contextmanager
def _connected(address: str, context: Context, span: Span) -> Iterator[Any]:
    def fault(message: str, fix: str) -> StudyError:
        return StudyError(Diagnostic(RunCode.NO_CLUSTER, message, span, fix))

    try:
        from distributed import Client, LocalCluster
    except ImportError:
        raise fault("--cluster needs Dask", install_extra("cluster")) from None
    with contextlib.ExitStack() as opened:
        scratch = opened.enter_context(context.cache.scratch()).path()
        target: Any = address
        if address == "local":
            target = opened.enter_context(
                LocalCluster(
                    n_workers=context.workers,
                    threads_per_worker=1,
                    host=LOOPBACK,
                    dashboard_address=None,
                    scheduler_kwargs={"dashboard_address": f"{LOOPBACK}:0"},
                    worker_dashboard_address=None,
                    memory_limit=0,
                    local_directory=str(scratch),
                    silence_logs=logging.CRITICAL,
                )
            )
        try:
            client = opened.enter_context(Client(target, timeout=SECONDS_TO_CONNECT))
            client.wait_for_workers(1, SECONDS_FOR_A_WORKER)
        except (OSError, ValueError):
            fix = "start a Dask scheduler and its workers there, or use --cluster local"
            raise fault(f"no cluster with a worker answers at {address}", fix) from None
        answers = client.run(_is_ready, scratch, code_version(), on_error="return")
        if unfit := sorted(name for name, answer in answers.items() if answer is not True):
            message = f"the worker {unfit[0]} cannot see the cache, or has other software"
            fix = "give workers this environment, and put the study and --cache on shared storage"
            raise fault(message, fix)
        yield client
