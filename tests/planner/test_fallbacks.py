"""Each fallback of the planner, reached with an allocator that always picks the western cells.

The land is one row of 200 cells of forest. The trend turns 10 of them into crop and 5 into town
in each year. `west` is the first 12 cells, and each `strip` is 20 cells wide.
"""

from dataclasses import replace

import numpy as np
import pytest

from landlang import api
from landlang.demand.schedule import DemandSchedule
from landlang.layers.opening import open_landscape
from landlang.pipeline.scenarios.planner_inputs import planner_inputs
from landlang.planner.groups import Moves, groups_at_start
from landlang.planner.review import review
from landlang.planner.step_plan import plan_step
from landlang.planner.trials import (
    FREE_TRIALS,
    MEAN_AREA_TRIALS,
    MOST_TRIALS,
    Fallback,
    NoAllocation,
    first_trial,
)
from tests.studies import CROP, TOWN, row_of, simulate, write_study

STUDY = """
zone strip = partition(raster("strip.tif"))
zone west = raster("west.tif") == 1
scenario s {{
  model = random, until = 2013
  demand = matrix({{ forest: {{ crop: 5 %, town: 2.5 % }} }}, years = 1)
  {rules}
}}"""
# In degrees, the planner must allow for cells of unequal area. These are about 1 km2 each.
DEGREES = {"cell": 0.009, "crs": "EPSG:4326", "origin": (0, 0.009)}
CROP_CAP = "cap forest -> crop <= 9.5 km2 per year"


def write(folder, rules, **grid):
    columns = np.arange(200)[None]
    layers = {"strip": 1 + columns // 20, "west": 1 * (columns < 12)}
    return write_study(folder, {2010: row_of(200)}, STUDY.format(rules=rules), 3, layers, **grid)


@pytest.fixture
def start(tmp_path, context):
    """Gives the first trial of the first step, with no rule enforced."""

    def trial(rules, **grid):
        study = api.load(write(tmp_path, rules, **grid))
        inputs = planner_inputs(open_landscape(study), study.scenarios[0])
        counts = inputs.counts(context)
        constraints = inputs.constraints(counts, context)
        schedule = DemandSchedule(inputs.spec, counts, inputs.trend(counts, context))
        demand = schedule.demand(0, counts.cells[2010], counts.area[2010], schedule.at_start())
        strata, land = (
            context.raster(inputs.strata).to_array()[0],
            groups_at_start(constraints, counts),
        )
        from_west = 1 + np.argsort([np.argmax(strata == each) for each in land.strata[1:]])
        return first_trial(constraints, 0, land, lambda *_: demand), from_west

    return trial


def settle(trial, from_west, cell_size=lambda number: 1.0):
    """Return the fallbacks used, and the cells moved by [group from the west, class].

    In trial `number`, the allocator's cells have `cell_size(number)` times their group's mean area.
    """
    land = trial.problem.land
    while trial:
        plan = plan_step(trial)
        quota, free, cells = plan.quota.copy(), land.cells.copy(), np.zeros(plan.allowed.shape, int)
        for target in (CROP, TOWN):
            for group in from_west[plan.allowed[from_west, target]]:
                cells[group, target] = min(free[group], quota[plan.pool_of[group], target])
                free[group] -= cells[group, target]
                quota[plan.pool_of[group], target] -= cells[group, target]
        area = cells * land.cell_area[:, None] * cell_size(trial.number)
        trial = review(plan, Moves(cells, area))
    return list(plan.trial.fallbacks), cells[from_west][:, [CROP, TOWN]].tolist()


def test_a_rule_that_holds_anyway_needs_no_fallback(start):
    assert settle(*start("cap town <= 100 km2")) == ([], [[10, 5]])


def test_a_broken_rule_is_enforced(start):
    assert settle(*start("protect west")) == ([Fallback.ENFORCE_RULE], [[0, 0], [10, 5]])


def test_a_zone_whose_limit_is_exceeded_gets_its_own_quota(start):
    fallbacks, moved = settle(*start("cap forest -> crop <= 4 km2 per year in west"))
    assert fallbacks == [Fallback.ENFORCE_RULE, Fallback.SPLIT_OFF_ZONE]
    assert moved == [[4, 2], [6, 3]]


def test_cells_with_different_bans_are_split_when_a_quota_is_not_filled(start):
    """Crop takes 10 of the 12 cells in which town is allowed."""
    fallbacks, moved = settle(*start("forbid forest -> town in not west"))
    assert fallbacks == [Fallback.ENFORCE_RULE, Fallback.SPLIT_BY_BANS]
    assert moved == [[7, 5], [3, 0]]


def test_the_planner_looks_ahead_when_a_step_would_put_a_deadline_out_of_reach(start):
    fallbacks, moved = settle(*start("redline forest >= 194 km2 by 2013\nforbid any -> forest"))
    assert fallbacks == [Fallback.ENFORCE_RULE, Fallback.LOOK_AHEAD]
    assert np.sum(moved) == 6


def test_every_group_gets_its_own_quota_when_the_excess_keeps_moving_on(start):
    fallbacks, moved = settle(*start("cap forest -> crop <= 1 km2 per year in each strip"))
    assert fallbacks[1:] == [Fallback.SPLIT_OFF_ZONE, Fallback.QUOTAS_PER_GROUP]
    assert [crop for crop, _ in moved] == [1] * 10


def test_a_limit_is_corrected_when_the_chosen_cells_are_large(start):
    fallbacks, moved = settle(*start(CROP_CAP, **DEGREES), lambda number: 1.15)
    assert Fallback.CORRECT_FOR_AREAS in fallbacks and Fallback.ADJUST_ALLOCATION not in fallbacks
    assert moved[0][0] == 8


def rejected(start, times):
    """Return the trial that follows so many allocations, each of which exceeded the cap."""
    trial, _ = start(CROP_CAP, **DEGREES)
    problem = trial.problem
    trial = first_trial(problem.constraints, 1, problem.land, problem.demand_under)
    cells = np.array([[0, 0, 0], [0, 9, 5]])
    for _ in range(times):
        trial = review(replace(plan_step(trial), quota=cells), Moves(cells, cells * 1.15))
    return trial


def test_the_last_allocation_is_adjusted_once_the_free_trials_are_used_up(start):
    assert not plan_step(rejected(start, FREE_TRIALS)).adjusts_last
    plan = plan_step(rejected(start, FREE_TRIALS + 1))
    assert plan.adjusts_last and plan.trial.fallbacks[-1] == Fallback.ADJUST_ALLOCATION


def test_each_group_counts_with_its_own_area_after_many_trials(start):
    assert rejected(start, MEAN_AREA_TRIALS).mean_areas
    trial = rejected(start, MEAN_AREA_TRIALS + 1)
    assert not trial.mean_areas and trial.fallbacks[-1] == Fallback.GROUP_AREAS


def test_the_trials_come_to_an_end(start):
    with pytest.raises(NoAllocation):
        rejected(start, MOST_TRIALS)


def overcorrected(start, **grid):
    """Return a trial whose corrected redline asks for more forest than there is land."""
    problem = start("redline forest >= 190 km2", **grid)[0].problem
    trial = first_trial(problem.constraints, 1, problem.land, problem.demand_under)
    [limit] = trial.corrected.limits
    impossible = replace(limit, upper_bound=limit.upper_bound - 50)
    return replace(trial, corrected=replace(trial.corrected, limits=(impossible,)))


def test_each_group_counts_with_its_own_area_when_mean_areas_give_no_plan(start):
    plan = plan_step(overcorrected(start, **DEGREES))
    assert plan.trial.fallbacks == (Fallback.GROUP_AREAS,)
    assert plan.quota.sum() == 9


def test_demand_is_ignored_when_the_solver_finds_no_plan_near_it(start):
    plan = plan_step(overcorrected(start))
    assert plan.trial.fallbacks[-1] == Fallback.IGNORE_DEMAND
    assert plan.quota.sum() == 0


def test_demand_is_ignored_when_trials_on_equal_cells_would_only_repeat(start):
    trial, _ = start("")
    assert plan_step(replace(trial, number=FREE_TRIALS + 1)).quota.sum() == 15
    plan = plan_step(replace(trial, number=FREE_TRIALS + 2))
    assert plan.trial.fallbacks[-1] == Fallback.IGNORE_DEMAND
    assert plan.quota.sum() == 0


def test_the_ledger_records_the_fallbacks_of_each_year(tmp_path):
    _, ledger = simulate(write(tmp_path, "cap town <= 8 km2"))
    assert [year.fallbacks for year in ledger.years] == [[], [Fallback.ENFORCE_RULE], []]
