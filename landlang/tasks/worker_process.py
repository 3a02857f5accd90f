"""A process on this machine that computes tasks into the same cache, one at a time.

It is a plain child process that reads tasks from a pipe. `multiprocessing` would run the user's own
script again on Windows and macOS. When the pipe closes, the process ends, so it cannot outlive a
run that was killed.
"""

import contextlib
import gc
import os
import pickle
import subprocess
import sys
from pathlib import Path

from landlang.tasks.context import Context, Tally
from landlang.tasks.freed_memory import keep_freed_memory
from landlang.tasks.task import Task

# The first task would wait for this import, while the main process could have done that task.
PRELOADED = "landlang.pipeline.job"


class WorkerProcess:
    def __init__(self, cache: Path, spare_memory: int) -> None:
        program = f"import {PRELOADED}, {__name__} as worker; worker.serve()"
        variables = {
            "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
            "OPENBLAS_NUM_THREADS": "1",
        }
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", program, cache, str(spare_memory)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | variables,
        )
        assert self._process.stdin
        assert self._process.stdout
        self._requests, self._answers = self._process.stdin, self._process.stdout
        # One pickler remembers what it has sent, so what several tasks share is sent only once.
        self._pickler = pickle.Pickler(self._requests)
        self._idle = False

    def start(self) -> bool:
        """Wait until the process can take a task, and return whether it can."""
        self._idle = self._answer() is not None
        return self._idle

    def compute(self, task: Task, threads: int) -> Tally | None:
        """Return what was computed, or None if the task failed or the process has ended."""
        self._idle = False
        try:
            self._pickler.dump((task, threads))
            self._requests.flush()
        except Exception:  # A plug-in's options may refuse to be pickled, with any error.
            return None
        tally = self._answer()
        self._idle = tally is not None
        return tally

    def close(self) -> None:
        if not self._idle:
            self._process.kill()
        with contextlib.suppress(OSError):
            self._requests.close()
        self._process.wait()
        self._answers.close()

    def _answer(self) -> Tally | None:
        try:
            tally: Tally = pickle.load(self._answers)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            return None
        return tally


def serve() -> None:
    """Answer each task with its `Tally`. Any error ends the process."""
    cache, spare_memory = sys.argv[1:]
    requests = pickle.Unpickler(sys.stdin.buffer)
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb", buffering=0)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # What a library prints is no answer.
    keep_freed_memory()
    gc.freeze()
    gc.set_threshold(50_000)
    with Context(Path(cache), 1) as context, contextlib.suppress(EOFError):
        while True:
            pickle.dump(context.tally, answers)
            task, threads = requests.load()
            context.tally = Tally()
            with context.share(threads, int(spare_memory)) as own:
                own.run(task)
    os._exit(0)  # The run waits for this process, and Python takes long to tidy up.
