"""Whole runs: what is cached, what a hindcast may see, and what may never change the maps."""

import gc
import json
import subprocess
import sys

import numpy as np
import pytest

import landlang
from landlang import api
from tests.disks import files
from tests.studies import OUTSIDE, evolving, simulate, sprawling, totals, write_study

POLICY = """
zone north = raster("north.tif") == 1
scenario trend { until = 2014, runs = 2 }
scenario green extends trend {
  protect north
  cap town <= 450 km2
}"""


@pytest.fixture
def study(tmp_path):
    north = np.repeat([1, 0], 20)[:, None] * np.ones(40, int)
    return write_study(tmp_path, sprawling(), POLICY, layers={"north": north})


def command(*words):
    return [sys.executable, "-m", "landlang", *map(str, words)]


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_a_second_run_computes_nothing_and_a_policy_edit_refits_nothing(study):
    first = landlang.run(study)
    maps = files(first.folder, "*.tif")
    assert first.computed["fit"] > 0
    edit(study, "scenario trend", "# A comment moves every line.\nscenario trend")
    assert all(spared for _, spared in api.plan(study))
    assert not landlang.run(study).computed
    assert files(first.folder, "*.tif") == maps
    edit(study, "450 km2", "445 km2")
    edited = landlang.run(study)
    assert (edited.computed["fit"], edited.computed["predict"]) == (0, 0)
    assert (edited.map("green", 2014) == 3).sum() == 445


def test_no_tile_waits_for_the_cycle_collector(tmp_path):
    """It counts objects and not bytes, so such tiles would pile up past any memory budget."""
    before, after = evolving(0, (200, 200))
    path = write_study(tmp_path, {2008: before, 2010: after}, "scenario s { until = 2013 }")
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        landlang.run(path)
        gc.collect()
        held = [each for each in gc.get_referents(*gc.garbage) if isinstance(each, np.ndarray)]
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
    assert [each.shape for each in held if each.size >= before.size] == []


def test_a_run_records_its_inputs_and_opens_from_python(study):
    results = landlang.Results(landlang.run(study, only=["trend"]).folder)
    record = json.loads((results.folder / "run.json").read_bytes())
    assert record["inputs"].keys() == {"study.lus", "2000.tif", "2010.tif", "north.tif"}
    assert str(study.parent) not in json.dumps(record)
    assert [path.name for path in (results.folder / "scenarios").iterdir()] == ["trend"]
    assert 0 < results.potential("auto", "crop").max() <= 1
    assert {row["year"] for row in results.areas("trend")} == set(range(2010, 2015))


def test_mistakes_exit_with_1_and_leave_earlier_results_whole(study, monkeypatch, capsys):
    from landlang.cli.main import main

    before, text = files(landlang.run(study).folder), study.read_text()
    monkeypatch.setattr(sys, "argv", ["landlang", "run", str(study)])
    mistakes = [
        ("2000.tif", "2001.tif", "2001.tif"),
        ("codes = [1]", "codes = [7]", "code"),
        ("protect north", "protect nort", "nort"),
        ("450 km2", "450 km", "length"),
    ]
    for right, wrong, clue in mistakes:
        study.write_text(text.replace(right, wrong))
        with pytest.raises(SystemExit) as exit:
            main()
        message = capsys.readouterr().err
        assert exit.value.code == 1
        assert "study.lus:" in message and clue in message
        assert files(study.parent / "out/study") == before


@pytest.mark.parametrize("demand", ["observed", "markov()"])
def test_a_hindcast_cannot_see_its_end_map(demand, tmp_path):
    first, start = evolving(0)
    end = np.where(np.random.default_rng(1).random(start.shape) < 0.1, first, start)
    shuffled = np.random.default_rng(2).permutation(end.ravel()).reshape(end.shape)
    text = f"validate v {{ period = 2005 -> 2010, demand = {demand} }}"
    runs = [
        landlang.run(write_study(tmp_path, {2000: first, 2005: start, 2010: answer}, text))
        .hindcast("v", "auto")
        .data
        for answer in (end, shuffled)
    ]
    assert (runs[0] == runs[1]).all()
    assert (runs[0] - 1 != start).any()


def test_observed_demand_has_exact_totals_and_holds_unscored_cells_still(tmp_path):
    first, start = evolving(3)
    end = np.where(np.random.default_rng(1).random(start.shape) < 0.2, 2, start)
    end[:10], start[-3:] = OUTSIDE, OUTSIDE
    text = "validate v { period = 2005 -> 2010, demand = observed, models = [random] }"
    results = landlang.run(write_study(tmp_path, {2000: first, 2005: start, 2010: end}, text))
    simulated = results.hindcast("v", "random").data - 1
    assert (simulated[:10] == start[:10]).all()
    assert (totals(simulated[10:-3]) == totals(end[10:-3])).all()


def test_a_policy_in_its_own_file_changes_no_other_scenario(study):
    alone = simulate(study, "green", cache=study.parent / "first")[0]
    policy = study.with_name("policy.lus")
    policy.write_text("""import "study.lus"
    driver extra = distance(town)
    scenario strict extends green { forbid forest -> crop }""")
    assert (simulate(policy, "green", cache=study.parent / "second")[0] == alone).all()
    assert (simulate(policy, "strict", cache=study.parent / "second")[0] != alone).any()


def test_a_killed_run_resumes_and_two_may_run_at_once(study):
    with subprocess.Popen(command("run", study), stdout=subprocess.PIPE, text=True) as killed:
        next(line for line in killed.stdout if line.startswith("Runs: "))
        killed.kill()
    assert not (study.parent / "out/study").exists()
    with subprocess.Popen(command("run", study), stdout=subprocess.DEVNULL) as other:
        resumed = landlang.run(study)
    assert (other.returncode, resumed.computed["fit"]) == (0, 0)
    fresh = landlang.run(study, out=study.parent / "fresh", cache=study.parent / "cache")
    assert files(resumed.folder, "*.tif") == files(fresh.folder, "*.tif")
