"""What works, and what is asked for, when the `deep` extra is not installed."""

import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

import landlang
from landlang.cli.main import app
from landlang.pipeline.training import requirements
from tests.gis import centre
from tests.studies import sprawling, write_study

# It runs commands in a Python that finds neither torch's modules nor its version.
WITHOUT_TORCH = """
import sys
from importlib.machinery import PathFinder

class Finder(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return None if name.startswith("torch") else PathFinder.find_spec(name, path, target)

    @staticmethod
    def find_distributions(context):
        return () if "torch" in (context.name or "") else PathFinder.find_distributions(context)

sys.meta_path[sys.meta_path.index(PathFinder)] = Finder
import landlang.tools.lsp.server
from landlang.cli.main import main

for command in sys.argv[1:]:
    sys.argv[1:] = command.split()
    try:
        main()
    except SystemExit as stop:
        print("status", stop.code or 0, flush=True)
"""
STUDY = """
    import "std/models/gt_landsds.lus"
    model unfused { learner idle = lstm(), learner near = nearness(), fuse = near }
    scenario plain { model = unfused, until = 2011, runs = 1 }
    scenario network { model = gt_landsds, until = 2011 }"""


def test_only_the_parts_that_train_a_network_are_refused(tmp_path):
    write_study(tmp_path, sprawling(), STUDY)
    statuses = {
        "check study.lus --no-data": 0,
        "check study.lus": 1,
        "run study.lus --device cuda": 1,
        "plan study.lus --only plain": 0,
        "run study.lus --only plain --device cuda": 0,
        "explain study.lus plain --at {},{}".format(*centre(3, 3, 1000)): 0,
        "diff study.lus study.lus": 0,
    }
    command = [sys.executable, "-X", "utf8", "-c", WITHOUT_TORCH, *statuses]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    found = [int(line[7:]) for line in done.stdout.splitlines() if line.startswith("status ")]
    assert found == list(statuses.values()), done.stderr
    assert done.stderr.count("error M004: `agents` needs the library torch,") == 2
    versions = json.loads((tmp_path / "out/study/run.json").read_bytes())["versions"]
    assert "numpy" in versions and "torch" not in versions


@pytest.mark.parametrize(("stencil", "errors"), [("true", 0), ("false", 1)])
def test_only_a_gat_on_edges_needs_torch_geometric(stencil, errors, tmp_path, monkeypatch):
    monkeypatch.setattr(requirements, "find_spec", {"torch": object()}.get)
    text = f"model m {{ fuse = gat(stencil = {stencil}) }}\n"
    text += "scenario s { model = m, until = 2020 }"
    found = landlang.check(write_study(tmp_path, sprawling(), text))
    message = "`gat` needs the library torch_geometric, which is not installed"
    assert [each.message for each in found] == [message] * errors


def test_a_run_of_a_network_can_be_explained_without_torch(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    text = "model m { fuse = agents(epochs = 1, batches = 1) }\n"
    study = write_study(tmp_path, sprawling(), text + "scenario s { model = m, until = 2011 }")
    landlang.run(study)
    monkeypatch.setattr(requirements, "find_spec", lambda name: None)
    point = "{},{}".format(*centre(3, 3, 1000))
    result = CliRunner().invoke(app, ["explain", str(study), "--at", point])
    assert result.exit_code == 0, result.output
    assert "potentials of m in 2010" in result.output
    assert "torch" in json.loads((tmp_path / "out/study/run.json").read_bytes())["versions"]
