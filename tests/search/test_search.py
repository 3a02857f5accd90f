"""Searches on a study that is small enough to simulate every candidate as a plain scenario."""

import csv
import itertools
from unittest.mock import Mock

import numpy as np
import pytest

from landlang import api
from landlang.pipeline.search import trials
from landlang.simulation import placement
from tests.studies import FOREST, simulate, sprawling, write_study, written

CARBON, INCOME = np.array([200, 20, 0]), np.array([0, 10, 30])
CEILINGS, UNITS = (450, 500), (1, 2, 3)
STUDY = """
param ceiling = 600 km2
zone unit = partition(raster("unit.tif"))
zone reserve = nowhere
measure carbon { forest = 200, crop = 20, unit = "tC", per = 1 km2 }
measure emissions = losses(carbon)
measure income { crop = 10, town = 30, unit = "USD", per = 1 km2 per year }
scenario trend { model = nearest_edge, until = 2020, step = 5 years }
scenario green extends trend {
  protect reserve
  cap town <= ceiling
  displace = 0 %
}
"""
CHANGES = "scenario = green\n vary ceiling = [450 km2, 500 km2]\n choose reserve from unit"


def study(folder, text):
    rows = np.broadcast_to(np.digitize(np.arange(40), [7, 18])[:, None] + 1, (40, 40))
    return write_study(folder, sprawling(), STUDY + text, layers={"unit": rows})


def figures(maps):
    return 5 * INCOME[maps[1:]].sum(), (-np.diff(CARBON[maps], axis=0)).clip(0).sum()


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    """Return the results of three searches, and the income and the emissions of each candidate."""
    folder, every = tmp_path_factory.mktemp("search"), {}
    trend = figures(simulate(study(folder, ""), "trend")[0])[1]
    for ceiling, *chosen in itertools.product(CEILINGS, *[(0, 1)] * 3):
        parts = tuple(itertools.compress(UNITS, chosen))
        rules = [f"cap town <= {ceiling} km2", *(f"protect unit == {part}" for part in parts)]
        text = f"scenario one extends trend {{ displace = 0 %, {', '.join(rules)} }}"
        every[ceiling, parts] = figures(simulate(study(folder, text), "one")[0])
    text = f"""
search richest {{ {CHANGES}\n maximise income\n require emissions <= 50 % of emissions(trend) }}
search both {{ {CHANGES}\n maximize income\n minimise emissions }}
search hopeless {{ {CHANGES}\n minimise area(reserve)\n require forest >= 900 km2 }}"""
    path = study(folder, text)
    return path, api.run(path), every, trend


def key(trial):
    return int(trial.values["ceiling"].split()[0]), tuple(map(int, trial.parts["reserve"]))


def test_it_finds_the_true_best_and_the_true_frontier(searched):
    _, results, every, trend = searched
    richest, both = (results.summary.searches[name] for name in ("richest", "both"))
    assert {key(each): tuple(np.round(each.goals, 6)) for each in both.trials} == every
    allowed = {point: income for point, (income, emitted) in every.items() if emitted <= trend / 2}
    assert 1 < len(allowed) < len(every) and richest.complete
    assert key(richest.trial(richest.winner)) == max(allowed, key=allowed.get)
    pairs = set(every.values())
    beaten = {p for p in pairs for q in pairs if q != p and q[0] >= p[0] and q[1] <= p[1]}
    found = [every[key(both.trial(number))] for number in both.frontier]
    assert len(found) > 2 and found == sorted(pairs - beaten, reverse=True)
    assert (results.folder / "figures/search-both.svg").exists()
    with (results.folder / "searches/both/trials.csv").open(encoding="utf-8-sig") as file:
        outcomes = [row["result"] for row in csv.DictReader(file)]
    assert (outcomes.count("winner"), outcomes.count("frontier")) == (1, len(found) - 1)


def test_a_goal_that_nothing_meets_is_an_error_that_gives_the_nearest(searched):
    _, results, _, _ = searched
    [error] = results.diagnostics
    assert (error.code.id, error.severity) == ("P009", "error")
    assert "`reserve` holds 1, 2 and 3" in error.message
    assert "has 720 km2 against a limit of 900" in error.message
    assert not list((results.folder / "searches/hopeless").glob("*.lus"))


def test_the_saved_winner_runs_and_its_later_runs_are_the_fresh_ones(searched, tmp_path):
    path, results, _, _ = searched
    found = results.summary.searches["richest"]
    text = (results.folder / "searches/richest/richest_winner.lus").read_text()
    saved = path.parent / "richest_winner.lus"
    saved.write_text(text.replace("extends green {", "extends green { runs = 5"))
    again = api.run(saved, out=tmp_path / "again")
    maps = written(again, "richest_winner", [2010, 2015, 2020])
    assert figures(maps)[0] == pytest.approx(found.trial(found.winner).goals[0])
    with (again.folder / "scenarios/richest_winner/runs.csv").open(encoding="utf-8-sig") as file:
        _, *fresh = [float(row["income"]) for row in csv.DictReader(file)]
    assert (found.fresh.runs, found.fresh.goals[0].mean) == (4, pytest.approx(np.mean(fresh)))
    assert np.ptp(fresh) > 0 and (maps[-1] == FOREST).any()


def test_it_resumes_from_the_cache_and_fits_nothing(searched, tmp_path):
    path, results, _, _ = searched
    again = api.run(path, only=["both"], out=tmp_path / "again")
    assert again.computed["allocate"] == again.computed["fit"] == 0
    assert again.summary.searches["both"] == results.summary.searches["both"]
    assert not again.summary.scenarios


def test_a_candidate_whose_rules_conflict_is_passed_over(tmp_path):
    text = """
scenario firm extends green { protect town }
search lowest {
  scenario = firm
  vary ceiling = between(300 km2, 70_000 ha)
  minimise ceiling
  trials = 24
}"""
    found = api.run(study(tmp_path, text), only=["lowest"]).summary.searches["lowest"]
    assert "cannot all hold" in found.trials[0].fault and not found.complete
    assert found.trial(found.winner).values == {"ceiling": "440 km2"}


def test_a_failing_trial_is_proved_and_simulated_once(tmp_path, monkeypatch):
    proof, plan = Mock(wraps=trials.rule_faults), Mock(side_effect=placement.NoAllocation)
    monkeypatch.setattr(trials, "rule_faults", proof)
    monkeypatch.setattr(placement, "plan_step", plan)
    text = (
        "search stuck { scenario = green\n vary ceiling = [450 km2, 500 km2]\n minimise ceiling }"
    )
    found = api.run(study(tmp_path, text), only=["stuck"]).summary.searches["stuck"]
    assert ["found no whole cells" in each.fault for each in found.trials] == [True, True]
    assert proof.call_count == plan.call_count == 2


def test_a_trial_of_several_runs_is_the_scenarios_own_and_an_aim_may_have_no_value(tmp_path):
    text = """
scenario thrice extends green { runs = 3 }
search ratio {
  scenario = green
  choose reserve from unit
  maximise income / emissions
  require carbon >= 50 % of carbon(2010)
  runs = 3
  trials = 2
}"""
    results = api.run(study(tmp_path, text), only=["thrice", "ratio"])
    none, every = results.summary.searches["ratio"].trials
    with (results.folder / "scenarios/thrice/runs.csv").open(encoding="utf-8-sig") as file:
        carbon = [float(row["carbon"]) for row in csv.DictReader(file)]
    [need] = none.requirements
    assert (need.figure, need.limit) == pytest.approx((np.mean(carbon), (720 * 200 + 440 * 20) / 2))
    assert every.fault == "a goal or a requirement divides by zero"
