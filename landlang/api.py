"""landlang from Python. The commands are built on these functions."""

import hashlib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.diagnostics.span import Span
from landlang.pipeline.folders import FilePath, cache_folder, cache_for_reading, run_folder
from landlang.study.load import diagnose, resolve
from landlang.study.resolve.program import Program
from landlang.study.study import Study
from landlang.syntax.source import read_source

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from landlang.pipeline.in_memory import SimulationResult
    from landlang.pipeline.outputs.results import Results
    from landlang.tasks.progress import ProgressListener
    from landlang.tasks.task import Task

Params = Mapping[str, object] | None
CACHE_LIMIT = 40_000_000_000
# Error messages call the text that `simulate` is given by this name.
TEXT_NAME = "<text>"


def load(path: FilePath, params: Params = None) -> Study:
    """Read a study and check its language. No map is read.

    Parameters
    ----------
    path
        The .lus file.
    params
        Values for the study's params, by name, as `--set` gives them. A value with a unit is
        text, such as `"300 km2"`.

    Returns
    -------
    Study
        The study with its names, units and inheritance resolved. It cannot be changed. `run`,
        `check` and `simulate` accept it.

    Raises
    ------
    StudyError
        If the language has errors. Its `diagnostics` list all of them.

    Examples
    --------
    >>> study = landlang.load("demo.lus")
    >>> [land_class.name for land_class in study.classes]
    ['forest', 'cropland', 'built', 'water']
    """
    study, warnings = resolve(program := Program(Path(path), _as_text(params)))
    digests = {file: hashlib.sha256(file.read_bytes()).hexdigest() for file in study.sources}
    return study.with_origin(warnings, digests, program.dimensions)


def check(
    path: FilePath | Study,
    params: Params = None,
    *,
    data: bool = True,
    cache: FilePath | None = None,
    listener: "ProgressListener | None" = None,
) -> list[Diagnostic]:
    """Check a study's language and data, and prove that its rules can hold. No model is fitted.

    Parameters
    ----------
    path
        The .lus file, or a study from `load`.
    params
        As for `load`. A loaded study already has its params.
    data
        If false, only the language is checked.
    cache
        The cache folder. The default is `.landlang` beside the study.
    listener
        Is told of the progress. By default nothing is shown.

    Returns
    -------
    list of Diagnostic
        Every error and warning. Each has a `severity`, a `code`, a `message`, a `fix`, and a
        `span` that gives its place. The list is empty if all is well.

    Examples
    --------
    >>> landlang.check("demo.lus")
    []
    """
    try:
        if not data and not isinstance(path, Study):
            return diagnose(Program(Path(path), _as_text(params)))
        study = _loaded(path, params)
        if not data:
            return list(study.warnings)
        from landlang.pipeline.job import Job, opened
        from landlang.tasks.context import Context

        job = Job(study)
        with (
            cache_for_reading(path, cache) as folder,
            opened(Context(folder, listener=listener), job.span) as context,
        ):
            job.check(context)
    except StudyError as error:
        return list(error.diagnostics)
    return job.warnings


def run(
    path: FilePath | Study,
    params: Params = None,
    *,
    out: FilePath | None = None,
    only: Collection[str] = (),
    workers: int | None = None,
    memory: int | None = None,
    cache: FilePath | None = None,
    cache_limit: int = CACHE_LIMIT,
    device: str = "auto",
    cluster: str | None = None,
    listener: "ProgressListener | None" = None,
) -> "Results":
    """Check a study, compute what the cache lacks, and write the maps, tables and report.

    Parameters
    ----------
    path
        The .lus file, or a study from `load`.
    params
        As for `load`. A loaded study already has its params.
    out
        The run folder. The default is `out/NAME` beside the study.
    only
        Names of the scenarios, validations and searches to run. The default is all of them.
    workers
        The number of threads or processes that work at once. The default is one for each core.
    memory
        The memory budget, in bytes. The default is half of the machine's memory.
    cache
        The cache folder. The default is `.landlang` beside the study.
    cache_limit
        The size in bytes to which the cache is trimmed after the run.
    device
        Where neural networks run: "auto", "cpu", "cuda" or "mps".
    cluster
        The address of a Dask scheduler, or "local".
    listener
        Is told of the progress. By default nothing is shown.

    Returns
    -------
    Results
        The run folder, opened. An `expect` that is not met is an error in its `diagnostics`.

    Raises
    ------
    StudyError
        If the study or its data has errors, or the results cannot be written.

    Examples
    --------
    >>> results = landlang.run(landlang.load("demo.lus"), only=["trend"])
    >>> list(results.summary.scenarios)
    ['trend']
    """
    study = _loaded(path, params)
    from landlang.pipeline.job import Job, opened
    from landlang.pipeline.outputs.results import Results
    from landlang.tasks.context import Context

    job = Job(study, [only] if isinstance(only, str) else only, device)
    folder = run_folder(path, out)
    with opened(Context(cache_folder(path, cache), workers, memory, listener), job.span) as context:
        job.check(context)
        summary = job.run(folder, context, cluster)
        context.cache.trim(cache_limit)
    return Results(folder, [*job.warnings, *job.outputs.unmet(summary)], context.computed)


def simulate(
    study: str | Study,
    arrays: "Mapping[str, ArrayLike]",
    *,
    cell: float,
    scenario: str | None = None,
    params: Params = None,
    device: str = "auto",
) -> "SimulationResult":
    """Simulate one scenario from arrays in memory. No file is written.

    The checks, the model, the rules and the audit are those of `run`, and so are the maps. Only the
    scenario's first run is made.

    Parameters
    ----------
    study
        The text of a study, or a study from `load`. `raster("NAME")` in it reads `arrays["NAME"]`.
        A CSV table or an import is still read from disk. For a text, its path starts from the
        current folder.
    arrays
        Every raster of the study, by name. All have the same rows and columns, with north at the
        top. A cell that is masked or NaN is unknown.
    cell
        The side of a cell, in metres.
    scenario
        The name of the scenario. It may be left out if the study has only one.
    params
        As for `load`. A loaded study already has its params.
    device
        As for `run`.

    Returns
    -------
    SimulationResult
        The `maps` by year, the `potentials`, the `demand`, and the audit of the `rules`.

    Raises
    ------
    StudyError
        If the study or its data has errors, or its rules cannot hold.
    ValueError
        If an array is missing or has the wrong shape, or the scenario is not known.

    Examples
    --------
    >>> text = '''
    ... class forest { codes = [1] }
    ... class built { codes = [2] }
    ... map 2010 = raster("before")
    ... map 2020 = raster("after")
    ... scenario trend { until = 2030, model = nearest_edge }
    ... '''
    >>> arrays = {"before": [[2, 1, 1, 1, 1, 1]], "after": [[2, 2, 1, 1, 1, 1]]}
    >>> landlang.simulate(text, arrays, cell=100).maps[2030].tolist()
    [[2, 2, 2, 1, 1, 1]]
    """
    if isinstance(study, str):
        study, params = _from_text(study, params), None
    elif not isinstance(study, Study):
        raise TypeError("give the text of a study, or a study from landlang.load")
    from landlang.pipeline.in_memory import simulate_arrays

    return simulate_arrays(_loaded(study, params), arrays, cell, scenario, device)


def plan(
    path: FilePath | Study,
    params: Params = None,
    *,
    only: Collection[str] = (),
    cache: FilePath | None = None,
    device: str = "auto",
) -> "list[tuple[Task, bool]]":
    """Return the tasks of a run in order, each with whether the cache spares it. Compute none."""
    from landlang.pipeline.job import Job
    from landlang.tasks.cache import DiskCache

    return Job(_loaded(path, params), only, device).plan(DiskCache(cache_folder(path, cache)))


def _loaded(path: FilePath | Study, params: Params) -> Study:
    if not isinstance(path, Study):
        return load(path, params)
    if params:
        raise ValueError("a loaded study already has its params: give them to landlang.load")
    return path


def _from_text(text: str, params: Params) -> Study:
    if text.endswith(".lus") and len(text.splitlines()) == 1:
        raise ValueError(f'give the text of a study, or landlang.load("{text}")')

    def read(file: Path, asked_at: Span | None) -> str:
        return (
            "\n".join(text.splitlines()) if file.name == TEXT_NAME else read_source(file, asked_at)
        )

    study, warnings = resolve(program := Program(Path.cwd() / TEXT_NAME, _as_text(params), read))
    return study.with_origin(warnings, {}, program.dimensions)


def _as_text(params: Params) -> dict[str, str]:
    """Return the params as the command line would give them."""
    return {
        name: str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in (params or {}).items()
    }
