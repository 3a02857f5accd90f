import io

import numba
import pytest
from rich.console import Console
from rich.progress import Progress, TextColumn

from landlang.cli import progress
from landlang.raster.kernel import on_first_compile
from landlang.tasks.progress import RUNS


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: now[0])
    return now


def logged(label, seconds, clock):
    console = Console(file=io.StringIO())
    with progress.ProgressLines(console).bar(label, len(seconds)) as advance:
        for each in seconds:
            clock[0] += each
            advance()
    return console.file.getvalue().splitlines()


def test_a_log_gets_four_lines_for_the_runs_and_a_slow_start_is_forgotten(clock):
    assert logged(RUNS, [20, 20, *[2] * 98], clock) == [
        "Runs: 25 of 100, about 2 min left",
        "Runs: 50 of 100, about 2 min left",
        "Runs: 75 of 100, about 50 s left",
        "Runs: 100 of 100",
    ]


def test_other_work_is_logged_only_if_it_takes_long(clock):
    assert logged("Years", [1] * 10, clock) == []
    assert logged("Years", [45] * 5, clock) == ["Years: 3 of 5, about 90 s left"]


def test_a_terminal_shows_the_runs_done_and_the_time_left(clock):
    console = Console(file=io.StringIO())
    bars = Progress(TextColumn("{task.description} {task.fields[count]}"), console=console)
    with progress.ProgressBars(bars).bar(RUNS, 10) as advance:
        for _ in range(4):
            clock[0] += 3
            advance()
        console.print(bars.get_renderable())
    assert console.file.getvalue().strip() == "Runs 4 of 10, about 18 s left"


def test_compiling_is_told_once_and_only_if_it_happens():
    double, told = numba.njit(lambda value: 2 * value), []
    for _ in range(2):
        with on_first_compile(lambda: told.append(True)):
            assert (double(1), double(1.5)) == (2, 3)
    assert told == [True]
