"""The deep models of the standard library, tested through whole studies."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from landlang import api
from tests.studies import CROP, FOREST, TOWN, simulate, sprawling, totals, write_study

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize("model", ["gt_landsds", "gctp", "uesp", "lstm_ca", "ann_ca"])
def test_a_model_runs_with_its_defaults_and_keeps_the_rules(model, tmp_path, monkeypatch):
    if model != "ann_ca":
        pytest.importorskip("torch")
        monkeypatch.setattr("landlang.learn.deep.training.MIN_STEPS", 1)
        monkeypatch.setattr("landlang.learn.deep.training.MIN_IMPROVEMENT", 1)
    text = f"""
        import "std/models/{model}.lus"
        driver row = raster("row.tif")
        scenario ruled {{
          model = {model}, until = 2030, step = 10 years
          protect row < 3
          cap town <= 1.1 * area(town, 2010)
        }}"""
    rows = np.indices((10, 40), np.float32)[0]
    maps, _ = simulate(write_study(tmp_path, sprawling((10, 40)), text, layers={"row": rows}))
    assert (maps[:, :3] == maps[0, :3]).all()
    assert totals(maps)[-1, TOWN] == 121
    assert ((maps[0] == FOREST) & (maps[1] == CROP)).sum() == 18


def test_check_says_how_many_maps_a_history_needs(tmp_path):
    text = "model long { fuse = lstm(dates = 3) }\nscenario s { model = long, until = 2020 }"
    (fault,) = api.check(write_study(tmp_path, sprawling(), text), data=False)
    assert "4" in fault.message


def test_a_study_with_no_deep_learner_never_imports_torch(tmp_path):
    text = """
        import "std/models/gt_landsds.lus"
        import "std/models/ann_ca.lus"
        scenario s { model = ann_ca, until = 2011 }"""
    script = "import sys; from landlang import api; api.run(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", script, write_study(tmp_path, sprawling(), text)]
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "landlang.learn.tabular.learner" in modules
    assert "torch" not in modules


def test_suppression_and_the_weight_sweep_each_train_one_network(data, tmp_path):
    pytest.importorskip("torch")
    for study, label in (("suppression", "fit networks"), ("fusion_weight", "fit deep")):
        path = ROOT / "scenarios" / "kathmandu" / f"{study}.lus"
        tasks = api.plan(path, {"data": data / "kathmandu"}, cache=tmp_path)
        assert sum(task.label.startswith(label) for task, _ in tasks) == 1
