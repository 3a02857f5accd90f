"""What a caller's folders and choices must not stand in the way of."""

import os
import subprocess
import sys

import pytest

from landlang import api
from landlang.diagnostics.diagnostic import StudyError
from landlang.tasks.progress import ProgressListener
from tests.disks import read_only
from tests.gis import block, write_vector
from tests.studies import sprawling, write_study

TREND = "scenario trend { until = 2011, model = random }\n"


def test_only_spares_a_run_the_conflicts_of_other_scenarios(tmp_path):
    text = TREND + "scenario greedy extends trend { redline forest >= 9000 km2 }"
    path = write_study(tmp_path, sprawling(), text)
    assert [found.code.id for found in api.check(path)] == ["P001"]
    assert list(api.run(path, only=["trend"]).summary.scenarios) == ["trend"]


def test_check_writes_nothing_in_a_read_only_folder(tmp_path):
    path = write_study(tmp_path, sprawling(), TREND)
    before = sorted(tmp_path.iterdir())
    with read_only(tmp_path):
        assert api.check(path) == []
    assert sorted(tmp_path.iterdir()) == before


def test_an_output_folder_under_a_file_is_refused_before_any_fit(tmp_path):
    class NoFit(ProgressListener):
        def task(self, task):
            assert task.phase != "fit"
            return super().task(task)

    path = write_study(tmp_path, sprawling(), TREND)
    with pytest.raises(StudyError) as raised:
        api.run(path, out=path / "out", listener=NoFit())
    assert [found.code.id for found in raised.value.diagnostics] == ["R001"]


def test_labels_in_a_table_stay_text(tmp_path):
    labels = ["-1", "007", "nan"]
    write_vector(tmp_path / "d.gpkg", [block(9 * i, 0, 9, 40, 1000) for i in range(3)], ID=labels)
    text = TREND + 'zone district = partition(vector("d.gpkg", field = "ID"))'
    rows = api.run(write_study(tmp_path, sprawling(), text)).areas("trend")
    assert {row["part"] for row in rows if row["zone"] == "district"} == set(labels)
    assert sum(r["area_km2"] for r in rows if (r["year"], r["part"]) == (2011, "007")) == 360


def test_names_in_any_script_print_under_a_windows_code_page(tmp_path):
    path = write_study(tmp_path, sprawling(), "scenario 趋势 { until = 2011 }")
    command = [sys.executable, "-m", "landlang", "explain", path]
    legacy = os.environ | {"PYTHONIOENCODING": "cp1252"}
    printed = subprocess.run(command, env=legacy, capture_output=True, check=True).stdout
    assert printed.decode().startswith("scenario 趋势 {")
