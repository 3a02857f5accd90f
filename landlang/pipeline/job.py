"""A study from end to end: checked, planned and run."""

import contextlib
import hashlib
import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from landlang.assess.summary import Summary
from landlang.diagnostics.codes.run import Run
from landlang.diagnostics.diagnostic import Diagnostic, StudyError, raise_errors
from landlang.diagnostics.span import Span
from landlang.layers.landscape import Landscape
from landlang.pipeline.feasibility import check_feasibility
from landlang.pipeline.outputs.collect import Outputs
from landlang.pipeline.outputs.publish import Destination
from landlang.study.node import describe, walk
from landlang.study.options.deep import DeepOptions
from landlang.study.study import Study
from landlang.tasks.cache import Cache
from landlang.tasks.cluster import run_on_cluster
from landlang.tasks.context import Context
from landlang.tasks.task import Task, in_order, versions


@dataclass
class Job:
    study: Study
    warnings: list[Diagnostic] = field(default_factory=list)
    only: Collection[str] = ()
    device: str = "auto"

    def __post_init__(self) -> None:
        self.span = Span(self.study.file)
        names = [each.name for each in self.study.scenarios]
        names += [each.name for each in self.study.validations]
        for name in (name for name in self.only if name not in names):
            message = f"this study has no scenario or validation named `{name}`"
            fix = f"give --only one of: {', '.join(names)}" if names else "leave out --only"
            raise StudyError(Diagnostic(Run.NO_SUCH_PART, message, self.span, fix))
        deep = any(isinstance(node, DeepOptions) for node in walk(self.study))
        if deep and self.device in ("cuda", "mps"):
            from landlang.learn.deep.device import choose_device

            choose_device(self.device)
        self.land = Landscape(self.study, self.device)
        self.outputs = Outputs(self.land, self.only)

    def check(self, context: Context) -> None:
        """The data, then the rules. Raises every error found, and keeps the warnings."""
        self.warnings = raise_errors([*self.warnings, *self.land.check(context)])
        found = [*self.outputs.check(context), *check_feasibility(self.land, context, self.only)]
        self.warnings = raise_errors([*self.warnings, *found])

    def steps(self, cache: Cache) -> list[tuple[Task, bool]]:
        """Each step in order, and whether it is spared: cached, or needed only by cached steps."""
        needed = {s.key for s in in_order(self.outputs.steps, lambda step: cache.holds(step.key))}
        every = in_order(self.outputs.steps)
        return [(step, step.key not in needed or cache.holds(step.key)) for step in every]

    def run(self, out: Path, context: Context, cluster: str | None = None) -> Summary:
        """Call `check` first."""
        destination = Destination(out, self.span)
        destination.check()
        if cluster:
            run_on_cluster(self.outputs.steps, context, cluster, self.span)
        pending = [step for step, spared in self.steps(context.cache) if not spared]
        with context.listener.bar("Steps", len(pending)) as advance:
            for step in pending:
                context.run(step)
                advance()
        with destination.writing(self._record()) as folder:
            summary = self.outputs.write(folder, context, self.warnings)
        for path in destination.set_aside:
            message = f"a result had been edited, so it was kept as {path}"
            fix = "delete it when you no longer need it"
            self.warnings.append(
                Diagnostic(Run.EDITED, message, self.span, fix, severity="warning")
            )
        return summary

    def _record(self) -> dict[str, Any]:
        study = self.study

        def shown(path: Path) -> str:
            """From the study's folder, so that a record says nothing of whose machine made it."""
            same_drive = path.drive == study.file.drive
            return Path(os.path.relpath(path, study.file.parent) if same_drive else path).as_posix()

        texts = {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in study.sources}
        return {
            "seed": study.seed,
            "versions": versions(),
            "inputs": {shown(path): digest for path, digest in (texts | self.land.inputs).items()},
            "grid": self.land.grid.describe(),
            "study": describe(study, shown),
        }


@contextlib.contextmanager
def opened(context: Context, span: Span) -> Iterator[Context]:
    """A context in which a full disk or a read-only folder gives a message, not a traceback."""
    try:
        with context:
            yield context
    except OSError as error:
        message = f"cannot write {error.filename or 'the results'}: {error.strerror or error}"
        fix = "free some space, or choose other folders with --out and --cache"
        raise StudyError(Diagnostic(Run.CANNOT_WRITE, message, span, fix)) from None
