"""A run folder stays current when a later release changes the built-in model that it used.

Commit fa2f564 wrote format_1_auto/results from the synthetic study beside it, with this command:

    landlang run format_1_auto/study.lus --out format_1_auto/results --cache SOME_EMPTY_FOLDER

Only the files that `explain --at` reads were kept. Never write that folder again with newer code.
"""

import hashlib
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

import landlang
from landlang.cli.main import app
from landlang.study.resolve import program
from landlang.tools.explain.recorded_run import RecordedRun
from tests.gis import centre, read_raster

RELEASED = Path(__file__).parent / "format_1_auto"
REFUSAL = "holds no run of trend"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "study"))


@pytest.fixture
def another_auto(tmp_path, monkeypatch):
    """Stand in for a release whose `auto` has another learner and another allocator."""
    library = shutil.copytree(program.STDLIB, tmp_path / "stdlib")
    prelude = library / "prelude.lus"
    text = prelude.read_text("utf-8").replace("model auto {", "model former_auto {")
    prelude.write_text(text + "model auto { fuse = nearness(), allocate = sampled() }\n", "utf-8")
    monkeypatch.setattr(program, "STDLIB", library)
    [learner] = landlang.load("study.lus").scenarios[0].model.learners
    assert learner.options.name == "nearness"


def explain(*more):
    point = "{},{}".format(*centre(4, 3, cell=1000))
    words = ["explain", "study.lus", "trend", "--at", point, "--out", "results", *more]
    return CliRunner().invoke(app, words).output


def released_story():
    code = read_raster("results/scenarios/trend/2010.tif")[4, 3]
    chance = read_raster("results/potentials/auto/forest.tif")[4, 3]
    return (
        f"  simulated\n    2010: {['forest', 'town'][code - 1]}\n"
        f"  potentials of auto in 2005\n    forest: {chance:.4f}\n"
    )


def test_the_record_is_unchanged():
    digest = hashlib.sha256(Path("results/run.json").read_bytes()).hexdigest()
    assert digest[:16] == "76ad3171da5ec564"


def test_explain_opens_it():
    assert released_story() in explain()


def test_explain_opens_it_after_auto_has_changed(another_auto):
    assert released_story() in explain()


def test_potentials_that_the_run_may_not_have_had_are_marked(another_auto, monkeypatch):
    monkeypatch.setattr(RecordedRun, "holds_potentials_of", lambda *_: False)
    assert "in 2005\n    (from this version of the model, which may differ" in explain()


def test_explain_refuses_it_after_an_edit(another_auto):
    study = Path("study.lus")
    study.write_bytes(study.read_bytes().replace(b"cap town <= limit", b"cap town <= 2 * limit"))
    assert REFUSAL in explain()


def test_explain_refuses_it_with_another_param(another_auto):
    assert REFUSAL in explain("--set", "limit=31 km2")


def test_explain_refuses_it_with_other_data(another_auto):
    shutil.copyfile("2005.tif", "2000.tif")
    assert REFUSAL in explain()
