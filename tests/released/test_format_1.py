"""A run folder that the first release wrote still opens.

Commit fa2f564 wrote format_1/results from the synthetic study beside it, with this command:

    landlang run format_1/study.lus --out format_1/results --cache SOME_EMPTY_FOLDER

Never write that folder again with newer code. A new format gets a new folder.
"""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import landlang
from landlang.cli.main import app
from tests.gis import centre, read_raster

RELEASED = Path(__file__).parent / "format_1"
# Row 2, column 10: a crop cell in the park, which becomes town unless it is protected.
IN_THE_PARK = "{},{}".format(*centre(2, 10, cell=1000))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    copy = shutil.copytree(RELEASED, tmp_path / "study")
    monkeypatch.chdir(copy)
    return copy


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def old():
    return landlang.Results("results")


def command(*words):
    result = CliRunner().invoke(app, words)
    assert result.exit_code == 0, result.output
    return result.output


def edit_study(old, new):
    text = Path("study.lus").read_text("utf-8")
    assert old in text
    Path("study.lus").write_text(text.replace(old, new), "utf-8")


def class_totals(codes):
    return np.bincount(codes.compressed())[1:].tolist()


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def test_the_folder_is_whole_and_unchanged(old):
    record = (old.folder / "run.json").read_bytes()
    assert hashlib.sha256(record).hexdigest()[:16] == "05f33fd3bd5a3722"
    listed = json.loads(record)["files"]
    assert files_in(old.folder) == listed.keys()
    for name, digest in listed.items():
        assert digest in (None, hashlib.sha256((old.folder / name).read_bytes()).hexdigest())


def test_the_study_still_loads():
    study = landlang.load("study.lus")
    assert [each.name for each in study.scenarios] == ["trend", "green", "sunken"]
    assert [len(each.rules) for each in study.scenarios] == [0, 4, 0]
    assert [each.name for each in study.validations] == ["past"]


def test_results_reads_the_summary(old):
    summary = old.summary
    assert summary.title == "A synthetic study"
    assert [each.label for each in summary.classes.values()] == ["Forest", "Cropland", "Town"]
    assert {name: each.runs for name, each in summary.scenarios.items()} == {
        "trend": 1,
        "green": 2,
        "sunken": 1,
    }
    assert summary.measure_units == {"carbon": "tC"}


def test_results_reads_the_maps(old):
    assert old.map("trend", 2020).shape == (24, 24)
    assert class_totals(old.map("trend", 2020)) == [199, 170, 207]
    assert class_totals(old.map("green", 2020)) == [226, 180, 170]
    assert class_totals(old.hindcast("past", "simple")) == [282, 156, 138]
    first_cells = old.potential("simple", "town")[0, :3].tolist()
    assert first_cells == pytest.approx([0.1293, 0.0747, 0.0923], abs=1e-4)


def test_results_reads_the_tables(old):
    assert {
        "year": 2020,
        "zone": "district",
        "part": "East",
        "class": "forest",
        "area_km2": 112,
        "carbon_tC": 1_344_000,
    } in old.areas("green")
    flow = {"from_year": 2010, "to_year": 2020, "from": "forest", "to": "crop", "area_km2": 56}
    assert flow in old.transitions("green")
    scores = old.scores("past")
    assert [row["model"] for row in scores] == ["simple", "persistence", "random", "nearest_edge"]
    assert (scores[0]["hits"], scores[0]["fom"]) == (23, pytest.approx(23 / 177))


def test_diff_compares_it_with_a_new_run(cache):
    landlang.run("study.lus", out="new", cache=cache)
    trend, green, sunken = command("diff", "results", "new").strip().split("\n\n")
    assert green.splitlines() == [
        "scenario green, 2020",
        "  forest: 226.00 km2 -> 226.00 km2 (+0.00 km2)",
        "  crop: 180.00 km2 -> 180.00 km2 (+0.00 km2)",
        "  town: 170.00 km2 -> 170.00 km2 (+0.00 km2)",
        "  measure carbon: 2,802,000.00 tC -> 2,802,000.00 tC (+0.00 tC)",
        "  no cell differs",
    ]
    assert trend.endswith("no cell differs")
    assert sunken.endswith("no cell differs")


def test_diff_compares_it_with_a_run_of_an_edited_study(cache):
    edit_study("cap town <= 170 km2", "cap town <= 160 km2")
    landlang.run("study.lus", out="new", cache=cache)
    said = command("diff", "results", "new")
    assert "  crop: 180.00 km2 -> 190.00 km2 (+10.00 km2)\n" in said
    assert "  town: 170.00 km2 -> 160.00 km2 (-10.00 km2)\n" in said
    assert "(+5,000.00 tC)\n  10 cells differ;" in said
    assert np.count_nonzero(read_raster("differences/green_2020.tif")) == 10


def test_explain_tells_the_story_of_a_cell():
    story = command("explain", "study.lus", "green", "--at", IN_THE_PARK, "--out", "results")
    assert story.splitlines()[:11] == [
        "scenario green, row 2, column 10",
        "  mapped",
        "    2000: crop",
        "    2005: crop",
        "    2010: crop",
        "  simulated",
        "    2015 to 2020: crop",
        "  potentials of simple in 2010",
        "    forest: 0.0279",
        "    crop: 0.5544",
        "    town: 0.4175",
    ]
    assert "protect park as reserve (study.lus:31): held it as crop to 2020" in story


@pytest.mark.parametrize("scenario", ["trend", "sunken"])
def test_explain_opens_the_other_scenarios(scenario):
    story = command("explain", "study.lus", scenario, "--at", IN_THE_PARK, "--out", "results")
    assert story.startswith(f"scenario {scenario}, row 2, column 10\n")
    assert "  simulated\n    2015 to 2020: town\n" in story


def test_a_new_run_replaces_it_cleanly(cache):
    edit_study("scenario sunken", "scenario flooded")
    replaced = landlang.run("study.lus", out="results", cache=cache)
    fresh = landlang.run("study.lus", out="new", cache=cache)
    assert replaced.diagnostics == []
    assert files_in(replaced.folder) == files_in(fresh.folder)
    assert not (replaced.folder / "scenarios" / "sunken").exists()
    assert class_totals(replaced.map("flooded", 2020)) == [199, 170, 207]
