"""Running tasks on a Dask cluster. Every worker must see the same cache folder."""

import contextlib
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from landlang.diagnostics.codes.run import RunCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.diagnostics.extras import install_extra
from landlang.diagnostics.span import Span
from landlang.tasks.cache import DiskCache
from landlang.tasks.context import Context
from landlang.tasks.task import Task, in_order
from landlang.tasks.versions import code_version

LOOPBACK = "127.0.0.1"
SECONDS_TO_CONNECT, SECONDS_FOR_A_WORKER = 10, 600


def run_on_cluster(tasks: Sequence[Task], context: Context, address: str, span: Span) -> None:
    """Compute `tasks` into the cache.

    A task goes to a worker as soon as the tasks that it needs are done. A tiled task stays in this
    process, and sends its tiles to the workers. If a worker is lost, Dask repeats its work.
    """
    cache = context.cache
    assert isinstance(cache, DiskCache)
    with _connected(address, context, span) as client:
        from distributed import wait

        waiting = in_order(tasks, lambda task: cache.find(task.key) is not None)
        waiting = [task for task in waiting if not cache.holds(task.key)]
        running: dict[Any, Task] = {}
        memory = context.memory // context.workers
        with context.listener.bar("On the cluster", len(waiting)) as advance:
            while waiting or running:
                unfinished = {task.key for task in (*waiting, *running.values())}
                ready = [t for t in waiting if not any(n.key in unfinished for n in t.needs)]
                waiting = [task for task in waiting if task not in ready]
                for task in (task for task in ready if not task.tiled):
                    running[client.submit(_compute, task, cache.root, memory, pure=False)] = task
                for task in (task for task in ready if task.tiled):
                    threads = sum(client.nthreads().values())
                    context.spread_over(client.get_executor(pure=False), threads).run(task)
                    advance()
                if running and not any(task.tiled for task in ready):
                    for future in wait(list(running), return_when="FIRST_COMPLETED").done:
                        seconds, computed = future.result()
                        context.seconds.update(Counter(context.seconds) + Counter(seconds))
                        context.computed.update(computed)
                        del running[future]
                        advance()


def _compute(task: Task, cache: Path, memory: int) -> tuple[dict[str, float], Counter[str]]:
    with Context(cache, 1, memory) as context:
        context.run(task)
        return context.seconds, context.computed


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
