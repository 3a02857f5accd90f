"""A job takes a study from end to end: it checks the study, lists its tasks and runs them."""

import contextlib
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from landlang.assess.summary import Summary
from landlang.diagnostics.codes.run import RunCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError, raise_errors
from landlang.diagnostics.span import Span
from landlang.disk.faults import cannot_write
from landlang.layers.checks.data import check_data
from landlang.layers.errors import collect_errors
from landlang.layers.opening import open_landscape
from landlang.pipeline.early_errors import early_errors
from landlang.pipeline.feasibility import check_feasibility
from landlang.pipeline.outputs.collect import Outputs
from landlang.pipeline.outputs.publish import Destination
from landlang.pipeline.outputs.record import run_record
from landlang.study.study import Study
from landlang.tasks.cache import Cache
from landlang.tasks.cluster import with_cluster
from landlang.tasks.context import Context
from landlang.tasks.processes import with_processes
from landlang.tasks.progress import RUNS
from landlang.tasks.task import Task, in_order

# A layer is huge if it has this many bytes as it is, and this many when packed in the cache.
HUGE_LAYER, HUGE_ENTRY = 1_500_000_000, 100_000_000


class Job:
    """Making a job reads only the headers of the study's files."""

    def __init__(self, study: Study, only: Collection[str] = (), device: str = "auto") -> None:
        self._only, self.span = only, Span(study.file)
        self.warnings = list(study.warnings)
        names = [each.name for each in study.scenarios] + [each.name for each in study.validations]
        names += [each.name for each in study.searches]
        for name in (name for name in only if name not in names):
            message = f"this study has no scenario, validation or search named `{name}`"
            fix = f"give --only one of: {', '.join(names)}" if names else "leave out --only"
            raise StudyError(Diagnostic(RunCode.NO_SUCH_PART, message, self.span, fix))
        self.land = open_landscape(study)
        self.outputs = Outputs(self.land, only, device)

    def check(self, context: Context) -> None:
        """Check the data, then the fits and the rules. Raise every error, and keep warnings."""
        self.warnings = raise_errors([*self.warnings, *check_data(self.land, context)])
        found = early_errors(self.outputs.tasks, context)
        with collect_errors(found):
            found += self.outputs.check(context)
        found += check_feasibility(self.land, context, self._only)
        self.warnings = raise_errors([*self.warnings, *found])

    def plan(self, cache: Cache) -> list[tuple[Task, bool]]:
        """Return every task that a run may compute, in order, and whether the cache spares it.

        A task is spared if it is cached, or if only cached tasks need it.
        """
        tasks = self.outputs.tasks
        pending = {task.key for task in _pending(tasks, cache, optional=True)}
        return [(task, task.key not in pending) for task in in_order(tasks, optional=True)]

    def run(self, out: Path, context: Context, cluster: str | None = None) -> Summary:
        """Compute what the cache lacks, and write the run folder. Call `check` first."""
        destination = Destination(out, self.span)
        destination.check()
        elsewhere = (
            with_cluster(context, cluster, self.span) if cluster else with_processes(context)
        )
        with elsewhere as shared:
            _compute(_pending(self.outputs.tasks, context.cache), shared, tidy=not cluster)
            self.outputs.search(shared)
            with destination.writing(run_record(self.land)) as folder:
                summary = self.outputs.write(folder, shared, self.warnings)
        for path in destination.set_aside:
            message = f"a result had been edited, so it was kept as {path}"
            fix = "delete it when you no longer need it"
            self.warnings.append(
                Diagnostic(RunCode.EDITED, message, self.span, fix, severity="warning")
            )
        return summary


def _compute(tasks: list[Task], context: Context, tidy: bool) -> None:
    """With `tidy`, a huge layer leaves the cache after its last use. It is quick to make again."""
    huge = {task.key: _huge_layers(task) if tidy else set() for task in tasks}
    uses = Counter(key for keys in huge.values() for key in keys)
    with context.listener.bar(RUNS, sum(bool(task.run) for task in tasks)) as advance:

        def finished(task: Task) -> None:
            if task.run:
                advance()
            uses.subtract(huge[task.key])
            for key in (key for key in huge[task.key] if not uses[key]):
                context.cache.drop(key, HUGE_ENTRY)

        context.run_all(tasks, finished)


def _huge_layers(task: Task) -> set[str]:
    needs = [*task.needs, *(need for optional in task.may_need for need in optional.needs)]
    return {need.key for need in needs if need.phase == "read" and need.disk > HUGE_LAYER}


def _pending(tasks: list[Task], cache: Cache, optional: bool = False) -> list[Task]:
    needed = in_order(tasks, lambda task: cache.holds(task.key), optional=optional)
    return [task for task in needed if not cache.holds(task.key)]


@contextlib.contextmanager
def opened(context: Context, span: Span) -> Iterator[Context]:
    """Open a context, and turn a full disk or a read-only folder into a clear error."""
    try:
        with context:
            yield context
    except OSError as error:
        raise cannot_write(error, span, "choose other folders with --out and --cache") from None
