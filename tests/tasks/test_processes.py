"""Real worker processes on this machine."""

import os
import threading
import time

import numpy as np
import psutil
import pytest

import landlang
from landlang.report import figure_files
from landlang.tasks import processes
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import RunSize, Task
from tests.figures import draw_in_full
from tests.studies import evolving, write_study


@pytest.fixture(autouse=True)
def eager(monkeypatch):
    monkeypatch.setattr(processes, "SECONDS_PER_PROCESS", 1e-3)


def meet(context, folder, name, main, fault):
    """Wait until two processes are at work, and return the number of this one."""
    os.close(os.open(f"{folder}/{os.getpid()}.here", os.O_CREAT))
    deadline = time.monotonic() + 60
    while len(os.listdir(folder)) < 2 and time.monotonic() < deadline:  # noqa: PTH208
        time.sleep(0.01)
    if fault == "killed" and os.getpid() != main:
        psutil.Process().kill()
    if fault == "error" and name == "second":
        raise ValueError("the task's own error")
    return os.getpid()


def total(context, parts):
    return sorted(map(context.result, parts))


def meeting(folder, fault=None):
    folder.mkdir()
    runs = [
        Task("allocate", n, call(meet, str(folder), n, os.getpid(), fault), run=RunSize(1, True))
        for n in ("first", "second")
    ]
    return [*runs, Task("report", "both", call(total, runs))]


def shared_out(tasks, tmp_path, **settings):
    finished, before = [], psutil.Process().children()
    with Context(tmp_path / "cache", **{"workers": 2} | settings) as context:
        try:
            with processes.with_processes(context) as shared:
                shared.run_all(tasks, finished.append)
        finally:
            assert psutil.Process().children() == before
        assert context.cache.trim(10**9) == 0  # No other process still has the cache open.
        assert context.computed.total() == len(finished) == len(tasks)
        assert finished[-1] is tasks[-1]
        return context.result(tasks[-1])


def test_two_runs_are_made_at_the_same_time(tmp_path):
    assert len(set(shared_out(meeting(tmp_path / "room"), tmp_path))) == 2


def test_an_idle_process_is_woken_for_the_next_tasks(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "LONGEST_WAIT", 600)
    with Context(tmp_path / "cache", 2) as context, processes.with_processes(context) as shared:
        for room in ("one", "two"):
            shared.run_all(tasks := meeting(tmp_path / room))
            assert len(set(context.result(tasks[-1]))) == 2
            time.sleep(0.1)


def test_the_main_process_does_the_task_of_one_that_is_killed(tmp_path):
    assert shared_out(meeting(tmp_path / "room", "killed"), tmp_path) == [os.getpid()] * 2


def test_a_task_that_cannot_be_sent_stays_in_the_main_process(tmp_path):
    tasks = meeting(tmp_path / "room")
    for task in tasks:
        task.unsendable = lambda: None
    threading.Timer(5, (tmp_path / "room" / "nobody.here").touch).start()
    assert shared_out(tasks, tmp_path) == [os.getpid()] * 2


def test_an_error_in_another_process_is_raised_here(tmp_path):
    with pytest.raises(ValueError, match="the task's own error"):
        shared_out(meeting(tmp_path / "room", "error"), tmp_path)


@pytest.mark.parametrize("settings", [{"workers": 1}, {"memory": 1_200_000_000}])
def test_no_process_is_started_without_a_core_and_memory_for_it(tmp_path, settings, monkeypatch):
    monkeypatch.setattr(processes, "WorkerProcess", None)
    tasks = meeting(tmp_path / "room")
    (tmp_path / "room" / "nobody.here").touch()
    assert shared_out(tasks, tmp_path, **settings) == [os.getpid()] * 2


def test_processes_change_no_byte_of_an_ensemble(tmp_path, monkeypatch):
    monkeypatch.setattr(figure_files, "draw", draw_in_full)
    before, after = evolving(0, (70, 80), change=0.1)
    text = """
    zone north = raster("north.tif") == 1
    scenario green { until = 2016, runs = 4, cap town <= area(town) in north }"""
    north = (np.arange(70) < 30)[:, None] * np.ones(80, int)
    study = write_study(tmp_path, {2008: before, 2010: after}, text, layers={"north": north})
    done_there, start, take = [], processes.WorkerProcess.compute, processes._Processes._take

    def compute(self, task, threads):
        done_there.append(tally := start(self, task, threads))
        return tally

    def after_the_other(self, in_main):
        while in_main and not done_there:
            time.sleep(0.01)
        return take(self, in_main)

    monkeypatch.setattr(processes.WorkerProcess, "compute", compute)
    monkeypatch.setattr(processes._Processes, "_take", after_the_other)

    def files(workers):
        folder = tmp_path / str(workers)
        landlang.run(study, out=folder, cache=tmp_path / f"cache{workers}", workers=workers)
        found = (p for p in folder.rglob("*") if p.suffix in (".tif", ".csv", ".svg", ".html"))
        return {path.relative_to(folder): path.read_bytes() for path in found}

    assert files(1) == files(2)
    assert len(done_there) > 1
    assert None not in done_there
