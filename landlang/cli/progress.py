"""What a run shows while it works, and when it ends."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Table

from landlang.raster.kernel import on_first_compile
from landlang.tasks.progress import RUNS, ProgressListener
from landlang.tasks.task import Task

if TYPE_CHECKING:
    from landlang.pipeline.outputs.results import Results

# A log gets a line after each such share of the runs, and at least once in so many seconds.
RUN_SHARE, QUIET_SECONDS = 4, 120
STAGES = {"read": "Reading the data", "fit": "Fitting the models"}
COMPILING = "Compiling some inner loops. They are kept, so later runs will be quicker."


class WorkDone:
    """The units of work that a bar has done, and the time that the rest will take."""

    def __init__(self, total: int) -> None:
        self.total, self._times = total, list[float]()

    @property
    def done(self) -> int:
        return len(self._times)

    def advance(self) -> None:
        self._times.append(time.monotonic())

    def __str__(self) -> str:
        # The early units may have waited for a fit, so only the later half sets the pace.
        recent = self._times[self.done // 2 :]
        text = f"{self.done} of {self.total}"
        if len(recent) < 2 or self.done == self.total:
            return text
        left = (recent[-1] - recent[0]) / (len(recent) - 1) * (self.total - self.done)
        amount = f"{math.ceil(left)} s" if left < 100 else f"{left / 60:.0f} min"
        return f"{text}, about {amount} left"


class ProgressLines(ProgressListener):
    """Prints a few plain lines. This suits a log file."""

    def __init__(self, console: Console) -> None:
        self._console, self._begun, self._printed = console, set[str](), time.monotonic()

    @contextlib.contextmanager
    def task(self, task: Task) -> Iterator[None]:
        if (stage := STAGES.get(task.phase)) and stage not in self._begun:
            self._begun.add(stage)
            self._print(stage)
        yield

    @contextlib.contextmanager
    def bar(self, label: str, total: int) -> Iterator[Callable[[], None]]:
        count = WorkDone(total)

        def advance() -> None:
            count.advance()
            share_done = label == RUNS and count.done * RUN_SHARE % total < RUN_SHARE
            if share_done or time.monotonic() > self._printed + QUIET_SECONDS:
                self._print(f"{label[:1].upper()}{label[1:]}: {count}")

        yield advance

    def _print(self, line: str) -> None:
        self._console.print(line, soft_wrap=True)
        self._printed = time.monotonic()


class ProgressBars(ProgressListener):
    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    @contextlib.contextmanager
    def task(self, task: Task) -> Iterator[None]:
        with self.bar(task.label, 1):
            yield

    @contextlib.contextmanager
    def bar(self, label: str, total: int) -> Iterator[Callable[[], None]]:
        indent, count, counted = "  " * len(self._progress.task_ids), WorkDone(total), total > 1
        bar = self._progress.add_task(
            indent + label,
            total=total if counted else None,
            visible=total > 0,
            count=count if counted else "",
        )

        def advance() -> None:
            count.advance()
            self._progress.advance(bar)

        try:
            yield advance
        finally:
            self._progress.remove_task(bar)


@contextlib.contextmanager
def show_progress() -> Iterator[ProgressListener]:
    console = _console()
    with on_first_compile(lambda: console.print(COMPILING, soft_wrap=True)):
        if not console.is_interactive:
            yield ProgressLines(console)
            return
        label = TextColumn("{task.description}", markup=False)
        count = TextColumn("{task.fields[count]}")
        with Progress(label, BarColumn(), count, console=console, transient=True) as progress:
            yield ProgressBars(progress)


def print_results(results: "Results") -> None:
    console = _console()
    if not console.is_terminal:
        console.width = 200
    for title, header, rows in results.summary.headlines():
        table = Table(header[0], box=box.SIMPLE_HEAD)
        for name in header[1:]:
            table.add_column(name, justify="right", overflow="fold")
        for row in rows:
            table.add_row(*map(str, row))
        console.print(title, style="bold")
        console.print(table)
    summary = results.summary
    for name, compared in summary.comparisons.items():
        console.print(f"{name} against {compared.reference}", style="bold")
        console.print(*summary.effects(name), "", sep="\n")
    for name, sentences in summary.decisions().items():
        console.print(name, style="bold")
        console.print(*sentences, "", sep="\n")
    on_rules = (*summary.not_judged(), *summary.cautions())
    for remark in (*on_rules, *summary.surprises, *summary.remarks):
        console.print(remark)
    computed = results.computed.total()
    console.print(f"Tasks computed: {computed}." if computed else "Every task was cached.")
    console.print(f"Report: {results.report}", soft_wrap=True)


def _console() -> Console:
    """Return a console that never reads a user's names and labels as markup."""
    return Console(markup=False, emoji=False, highlight=False)
