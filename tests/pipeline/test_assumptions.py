"""What `vary` and `sweep` give in a run."""

import pytest

from landlang import api
from tests.pipeline.test_ranges import rows
from tests.studies import faults, sprawling, write_study

TEXT = """
param pace = 1
param density = 100
param ceiling = 900 km2
measure carbon { forest = density, unit = "tC", per = 1 km2 }
scenario fixed {
  model = nearest_edge, until = 2020, step = 10 years, runs = 10
  demand = matrix({ forest: { town: 10 % } }, years = 10)
  scale forest -> town times pace
  cap town <= ceiling
}
scenario unsure extends fixed { vary pace = between(0.5, 2), vary density = [50, 100, 150] }
scenario capped extends fixed { sweep ceiling = [450 km2, 500 km2, 600 km2] }
scenario faster extends fixed { override param pace = 2 }
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return api.run(write_study(tmp_path_factory.mktemp("vary"), sprawling(), TEXT), workers=1)


def test_each_run_follows_its_own_values(results):
    runs = rows(results.folder / "scenarios/unsure/runs.csv")
    assert len({row["pace"] for row in runs}) > 7
    for row in runs:
        assert float(row["forest"]) == pytest.approx(720 - 72 * float(row["pace"]), abs=1)
        assert float(row["carbon"]) == pytest.approx(float(row["forest"]) * float(row["density"]))


def test_an_overridden_param_is_a_policy_like_any_other(results):
    gap = results.summary.comparisons["faster"].areas["town"]
    assert (gap.low, gap.high, gap.above) == (72, 72, 10)


def test_the_report_says_which_assumption_each_result_turns_on(results):
    found = results.summary.scenarios["unsure"].sensitivity
    assert [each.param for each in found["carbon"]][:2] == ["density", "pace"]
    pace, *others = found["forest"]
    assert pace.param == "pace" and pace.high - pace.low == pytest.approx(0.8 * 1.5 * 72, rel=0.05)
    assert all(each.high - each.low < 2 for each in others)
    page = results.report.read_text("utf-8")
    assert "turn most on <code>pace</code>; carbon turns most on <code>density</code>" in page


def test_a_sweep_gives_each_value_and_its_effect(results):
    points = results.summary.scenarios["capped"].sweeps["ceiling"]
    assert [(p.value, p.central["town"], p.differences["forest"].middle) for p in points] == [
        ("450 km2", 450, 62),
        ("500 km2", 500, 12),
        ("600 km2", 512, 0),
    ]
    table = rows(results.folder / "scenarios/capped/sweeps.csv")
    assert [float(row["high"]) for row in table if row["quantity"] == "town"] == [450, 500, 512]


def test_check_proves_the_rules_for_every_value(tmp_path):
    text = (
        TEXT + "scenario s extends fixed { protect town, vary ceiling = between(400 km2, 900 km2) }"
    )
    [fault] = faults(write_study(tmp_path, sprawling(), text))
    assert fault.code.id == "P001" and "in s (ceiling = 4" in fault.message
