"""Files that another program has open, for long as Excel does or briefly as a scanner does."""

import contextlib
import json
import os
import sys
import threading
from collections import Counter

import numpy as np
import pytest

from landlang import api
from landlang.diagnostics.diagnostic import StudyError
from landlang.disk import patience
from landlang.raster.tiled import Tile
from landlang.tasks.entry import Entry
from landlang.tasks.progress import ProgressListener
from tests.command_line import landlang
from tests.disks import denying, files, held_open, read_only, refusal
from tests.studies import sprawling, write_study

TREND = "param end = 2011\nscenario trend { until = end, model = random }"
PAUSES = patience.PAUSES


@pytest.fixture
def study(tmp_path):
    return write_study(tmp_path, sprawling(), TREND)


def scanning():
    """Refuse the first two attempts to move or remove anything."""
    attempts = Counter()

    def refuse(path):
        attempts[path] += 1
        return attempts[path] <= 2 and path.exists() and refusal(path, 32)

    return denying(lambda path: path.suffix != ".lock" and path.name != "gate" and refuse(path))


def test_an_open_result_is_named_before_any_work_and_nothing_changes(study):
    class NoSimulation(ProgressListener):
        def task(self, task):
            assert task.phase != "allocate" or "simulate" not in task.label
            return super().task(task)

    out = api.run(study).folder
    before, table = files(out.parent), out / "scenarios/trend/areas.csv"
    with held_open(table), pytest.raises(StudyError) as raised:
        api.run(study, {"end": 2012}, listener=NoSimulation())
    [error] = raised.value.diagnostics
    assert error.message == f"{table} is open in another program, such as Excel or QGIS"
    assert files(out.parent) == before
    assert api.run(study, {"end": 2012}).map("trend", 2012).shape == (40, 40)


@pytest.mark.parametrize("notes", [False, True])
def test_a_result_that_is_opened_during_the_run_leaves_the_earlier_ones_whole(study, notes):
    class Opening(ProgressListener):
        def task(self, task):
            if task.phase == "report" and not opened:
                opened.append(stack.enter_context(held_open(out / "scenarios/trend/2011.tif")))
            return super().task(task)

    out, opened = api.run(study).folder, []
    if notes:
        (out / "notes.txt").write_text("mine")
    before = files(out.parent)
    with contextlib.ExitStack() as stack, pytest.raises(StudyError, match=r"2011\.tif is open in"):
        api.run(study, {"end": 2012}, listener=Opening())
    assert files(out.parent) == before


def test_a_run_folder_that_cannot_be_moved_gets_its_files_one_by_one(study):
    out = api.run(study, {"end": 2012}).folder
    with denying(lambda path: path == out and refusal(path, 32)):
        results = api.run(study)
    assert [path.name for path in out.parent.iterdir()] == [out.name]
    assert files(out).keys() == json.loads((out / "run.json").read_bytes())["files"].keys()
    assert max(results.summary.scenarios["trend"].areas) == 2011


def test_a_run_waits_for_a_scanner(study):
    expected = api.run(study, out=study.parent / "plain", cache=study.parent / "cache")
    (api.run(study, {"end": 2012}).folder / "notes.txt").write_text("mine")
    with scanning():
        results = api.run(study)
    assert results.computed
    assert files(results.folder / "scenarios") == files(expected.folder / "scenarios")


def test_a_raster_is_rewritten_under_a_scanner(tmp_path):
    entry, tile = Entry(tmp_path), Tile(0, 0, 1, 1)
    raster = entry.create_raster((1, 1), np.uint8, 0)
    raster.put(tile, np.array([[1]]))
    with scanning():
        raster.put(tile, np.array([[2]]))
    assert raster.to_array().tolist() == [[2]]
    with held_open(tmp_path / "raster/0_0.tile"), pytest.raises(PermissionError):
        entry.create_raster((1, 1), np.uint8, 0)  # It would otherwise start with the old tile.


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows refuses to move an open file")
def test_a_real_brief_lock_is_waited_for(tmp_path, monkeypatch):
    monkeypatch.setattr(patience, "PAUSES", PAUSES)
    file = tmp_path / "study.lus"
    file.write_text("seed=1")
    threading.Timer(1, file.open("rb").close).start()
    assert landlang("fmt", file).status == 0
    assert file.read_bytes() == b"seed = 1\n"


def test_clearing_the_cache_skips_an_open_file_and_says_so(study):
    expected = files(api.run(study).folder / "scenarios")
    entries = study.parent / ".landlang/steps"
    with held_open(next(entries.rglob("*.tile"))):
        status, _, err = landlang("cache", study, "--clear")
    assert (status, len(list(entries.iterdir()))) == (1, 1)
    assert "open in another program" in err
    assert files(api.run(study).folder / "scenarios") == expected
    assert landlang("cache", study, "--clear").status == 0
    assert not list(entries.iterdir())


def test_fmt_names_an_open_file_and_goes_on(tmp_path):
    for name in ("a.lus", "b.lus"):
        (tmp_path / name).write_text("seed=1")
    with held_open(tmp_path / "a.lus"):
        status, _, err = landlang("fmt", tmp_path)
    assert status == 1 and f"R002: {tmp_path / 'a.lus'} is open in another program" in err
    assert files(tmp_path) == {"a.lus": b"seed=1", "b.lus": b"seed = 1\n"}


def test_fmt_leaves_a_read_only_file(tmp_path, monkeypatch):
    file = tmp_path / "a.lus"
    file.write_text("seed=1")
    file.chmod(0o444)
    if os.access(file, os.W_OK):  # Permissions do not stop root.
        monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    status, _, err = landlang("fmt", file)
    assert status == 1 and f"R002: cannot write {file}: it is read-only" in err
    assert files(tmp_path) == {"a.lus": b"seed=1"}


def test_fmt_reports_a_read_only_folder(tmp_path):
    (tmp_path / "a.lus").write_text("seed=1")
    with read_only(tmp_path):
        status, _, err = landlang("fmt", tmp_path)
    assert status == 1 and f"R002: cannot write {tmp_path / 'a.lus'}: Access is denied" in err


def test_a_run_folder_may_lie_in_a_read_only_one(study):
    out = study.parent / "share/mine"
    out.mkdir(parents=True)
    with read_only(out.parent):
        assert api.run(study, out=out).report.exists()
