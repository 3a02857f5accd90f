"""landlang from Python. The commands are built on these functions."""

import contextlib
import os
import tempfile
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.study.load import diagnose, resolve
from landlang.study.resolve.program import Program
from landlang.study.study import Study

if TYPE_CHECKING:
    from landlang.pipeline.outputs.results import Results
    from landlang.tasks.context import ProgressListener
    from landlang.tasks.task import Task

File = str | os.PathLike[str]
Params = Mapping[str, object] | None
CACHE_LIMIT = 40_000_000_000


def load(path: File, params: Params = None) -> Study:
    """The resolved study. Reads no data. Raises `StudyError` with every fault of the language."""
    return resolve(_program(path, params))[0]


def check(
    path: File,
    params: Params = None,
    *,
    data: bool = True,
    cache: File | None = None,
    listener: "ProgressListener | None" = None,
) -> list[Diagnostic]:
    """Every error and warning in the language and then, with `data`, in the data and the rules."""
    try:
        if not data:
            return diagnose(_program(path, params))
        study, warnings = resolve(_program(path, params))
        from landlang.pipeline.job import Job, opened
        from landlang.tasks.context import Context

        job = Job(study, warnings)
        with (
            cache_for_reading(path, cache) as folder,
            opened(Context(folder, listener=listener), job.span) as context,
        ):
            job.check(context)
    except StudyError as error:
        return list(error.diagnostics)
    return job.warnings


def plan(
    path: File,
    params: Params = None,
    *,
    only: Collection[str] = (),
    cache: File | None = None,
    device: str = "auto",
) -> "list[tuple[Task, bool]]":
    """The steps of a run in order, each with whether the cache spares it. Computes none."""
    from landlang.pipeline.job import Job
    from landlang.tasks.cache import Cache

    return Job(*resolve(_program(path, params)), only, device).steps(Cache(cache_of(path, cache)))


def run(
    path: File,
    params: Params = None,
    *,
    out: File | None = None,
    only: Collection[str] = (),
    workers: int | None = None,
    memory: int | None = None,
    cache: File | None = None,
    cache_limit: int = CACHE_LIMIT,
    device: str = "auto",
    cluster: str | None = None,
    listener: "ProgressListener | None" = None,
) -> "Results":
    """Check a study, compute what the cache lacks, and write the results. Sizes are in bytes.

    Raises `StudyError` if the study or its data is at fault. An unmet `expect` raises nothing: it
    is an error among the result's `diagnostics`.
    """
    study, warnings = resolve(_program(path, params))
    from landlang.pipeline.job import Job, opened
    from landlang.pipeline.outputs.results import Results
    from landlang.tasks.context import Context

    job = Job(study, warnings, [only] if isinstance(only, str) else only, device)
    folder = out_of(path, out)
    context = Context(cache_of(path, cache), workers, memory, device, listener)
    with opened(context, job.span):
        job.check(context)
        summary = job.run(folder, context, cluster)
        context.cache.trim(cache_limit)
    return Results(folder, [*job.warnings, *job.outputs.unmet(summary)], context.computed)


def cache_of(path: File, cache: File | None = None) -> Path:
    return Path(cache) if cache else Path(path).parent / ".landlang"


def out_of(path: File, out: File | None = None) -> Path:
    return Path(out) if out else Path(path).parent / "out" / Path(path).stem


@contextlib.contextmanager
def cache_for_reading(path: File, cache: File | None = None) -> Iterator[Path]:
    """For what writes no results: a passing cache, if the study's folder is read-only."""
    usual = cache_of(path, cache)
    if cache or os.access(usual if usual.exists() else usual.parent, os.W_OK):
        yield usual
    else:
        with tempfile.TemporaryDirectory(prefix="landlang-") as folder:
            yield Path(folder)


def _program(path: File, params: Params) -> Program:
    def text(value: object) -> str:
        return str(value).lower() if isinstance(value, bool) else str(value)

    return Program(Path(path), {name: text(value) for name, value in (params or {}).items()})
