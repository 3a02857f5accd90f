"""Many redlines on overlapping discs. The work is counted in groups, trials and solves."""

import numpy as np
import pytest

from landlang.planner import feasibility, review, step_plan, trials
from landlang.planner.rows import distinct_rows
from landlang.planner.solver import matrices, programme, revision
from landlang.simulation import placement
from tests.planner.random_checks import assert_sound, feasible_part, seeds
from tests.planner.random_measures import StudyWithMeasures
from tests.planner.random_rules import RandomStudy, StudyWithAdditions
from tests.planner.test_guarantees import run_in_degrees
from tests.studies import FOREST, evolving, simulate, totals, write_study

SIDE, ZONES, STEPS = 60, 20, 4
SCENARIO = f"""scenario s {{
  model = random, until = {2010 + STEPS}
  demand = matrix({{ forest: {{ crop: 4 %, town: 1 % }}, crop: {{ forest: 1 % }} }}, years = 1)
"""
FEW_BIND = [0.5] * (ZONES - 2) + [0.98, 0.99]
ALL_BIND = [1] * ZONES


def discs():
    rows, cols = np.indices((SIDE, SIDE)) / SIDE
    drawn = np.random.default_rng(0).uniform([0.2, 0.2, 0.15], [0.8, 0.8, 0.3], (ZONES + 1, 3))
    return [np.hypot(rows - row, cols - col) < radius for row, col, radius in drawn]


def run(folder, shares, child=()):
    """Simulate with a redline at each share of a disc's forest, and check that they all hold.

    The redlines of `child` are in a scenario that extends the first.
    """
    inherited, shares = len(shares), [*shares, *child]
    zones = discs()[: len(shares)]
    lines = [f'zone z{i} = raster("z{i}.tif") == 1' for i in range(len(zones))]
    rules = [f"redline forest >= {share} * area(forest) in z{i}" for i, share in enumerate(shares)]
    rules.insert(inherited, "}\nscenario child extends s {")
    text = "\n".join([*lines, SCENARIO, *rules, "}"])
    layers = {f"z{i}": zone.astype(np.uint8) for i, zone in enumerate(zones)}
    path = write_study(folder, {2010: evolving(0, (SIDE, SIDE))[0]}, text, 3, layers)
    maps = simulate(path, cache=None, workers=1)[0]
    for zone, share in zip(zones, shares, strict=True):
        forest = (maps[:, zone] == FOREST).sum(axis=1)
        assert forest.min() >= share * forest[0]
    return maps


@pytest.fixture
def calls(monkeypatch):
    """Gives a function that starts to record the arguments of each call of `module.name`."""

    def record(module, name):
        made, original = [], getattr(module, name)

        def recorded(*arguments, **options):
            made.append(arguments)
            return original(*arguments, **options)

        monkeypatch.setattr(module, name, recorded)
        return made

    return record


@pytest.fixture
def always_crowded(monkeypatch):
    monkeypatch.setattr(trials, "FEW_RULES", 0)
    monkeypatch.setattr(trials, "FEW_GROUPS", 0)


def test_only_the_zones_that_bind_divide_the_land_of_a_plan(tmp_path, calls):
    plans, revisions = calls(placement, "plan_step"), calls(step_plan, "RevisedMoves")
    run(tmp_path, FEW_BIND)
    assert len(plans[-1][0].problem.groups.cells) > 300
    # Two zones make four strata. Each has three classes, which have changed or not.
    assert max(len(groups.cells) for _, groups, *_ in revisions) <= 4 * 3 * 2


def test_each_rule_that_breaks_in_the_same_step_costs_about_one_trial(tmp_path, calls):
    plans = calls(placement, "plan_step")
    run(tmp_path, ALL_BIND)
    first_step = [trial for (trial,) in plans if trial.problem.groups.step == 0]
    assert first_step[-1].problem.rules_enforced > ZONES - 3
    assert len(first_step) <= ZONES + 2 * trials.FEW_RULES


def test_redlines_that_hold_if_nothing_changes_need_no_search_of_later_steps(tmp_path, calls):
    searches, graphs = calls(feasibility, "feasible_plan"), calls(programme, "PathGraph")
    run(tmp_path, [0.98, 0.99])
    assert searches == graphs == []


def test_the_later_steps_are_checked_once_for_all_the_rules_that_are_not_enforced(tmp_path, calls):
    checks = calls(review, "can_hold")
    run(tmp_path, FEW_BIND[:-1])
    assert len(checks) <= 2 * (STEPS + 1)


@pytest.mark.parametrize("shares", [FEW_BIND, ALL_BIND])
def test_a_rule_that_the_parent_already_keeps_changes_no_cell(shares, tmp_path):
    assert (run(tmp_path, shares) == run(tmp_path, shares, child=[0.1])).all()


@pytest.mark.parametrize("shares", [FEW_BIND, ALL_BIND])
def test_the_totals_are_those_of_a_plan_that_sees_every_zone(shares, tmp_path, monkeypatch):
    crowded = run(tmp_path, shares)
    monkeypatch.setattr(trials, "FEW_RULES", ZONES)
    assert (totals(crowded) == totals(run(tmp_path, shares))).all()


@pytest.mark.parametrize("few_rules", [0, ZONES], ids=["crowded", "not crowded"])
def test_no_more_forest_regrows_in_an_overlap_to_let_more_be_cleared(
    few_rules, tmp_path, monkeypatch
):
    monkeypatch.setattr(trials, "FEW_RULES", few_rules)
    monkeypatch.setattr(trials, "FEW_GROUPS", 0)
    # The zones cover all the land, and all three cover the middle.
    band = np.broadcast_to(np.arange(SIDE) * 4 // SIDE, (SIDE, SIDE))
    layers = {f"z{i}": np.isin(band, (1, i)).astype(np.uint8) for i in (0, 2, 3)}
    zones = "".join(f'zone {name} = raster("{name}.tif") == 1\n' for name in layers)
    rules = "".join(f"redline forest >= area(forest) in {name}\n" for name in layers)

    def gained_and_lost(rules):
        start, text = {2010: evolving(0, (SIDE, SIDE))[0]}, f"{zones}{SCENARIO}{rules}}}"
        maps = simulate(write_study(tmp_path, start, text, 3, layers), cache=None, workers=1)[0]
        steps = np.diff((maps == FOREST).astype(int), axis=0)
        return (steps > 0).sum(), (steps < 0).sum()

    (trend_gained, trend_lost), (gained, lost) = gained_and_lost(""), gained_and_lost(rules)
    assert 0 < gained <= trend_gained
    assert lost <= 3 * gained < trend_lost


def test_the_general_programme_takes_over_if_a_revision_fails(tmp_path, monkeypatch):
    revised = run(tmp_path, FEW_BIND)
    monkeypatch.setattr(revision.RevisedMoves, "solve", lambda _: None)
    assert (totals(revised) == totals(run(tmp_path, FEW_BIND))).all()


def test_dense_and_sparse_matrices_give_the_same_maps(tmp_path, monkeypatch):
    dense = run(tmp_path, ALL_BIND[:3])
    monkeypatch.setattr(matrices, "MOST_DENSE", 0)
    assert (dense == run(tmp_path, ALL_BIND[:3])).all()


@seeds(3)
@pytest.mark.parametrize("kind", [RandomStudy, StudyWithAdditions, StudyWithMeasures])
def test_crowded_steps_keep_rules_of_every_kind(kind, seed, tmp_path, always_crowded):
    study = kind(8000 + seed, tmp_path, (12, 15), steps=4, classes=3 + seed % 3, rules=6)
    assert_sound(study, simulate(feasible_part(study))[0])


@seeds(2)
def test_crowded_steps_keep_the_rules_on_unequal_cells(seed, tmp_path, always_crowded):
    run_in_degrees(RandomStudy, 500 + seed, tmp_path, (20, 15), steps=4, rules=4)


def test_rows_with_more_columns_than_an_integer_has_bits_are_told_apart():
    table = np.random.default_rng(0).integers(0, 3, (40, 150))[np.arange(100) % 40]
    rows, index = distinct_rows(table)
    assert (rows == np.unique(table, axis=0)).all() and (rows[index] == table).all()
