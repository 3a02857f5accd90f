"""Each rule on land where the right answer can be counted by hand."""

import numpy as np
import pytest

from landlang import api
from tests.studies import (
    CROP,
    FOREST,
    TOWN,
    WATER,
    faults,
    row_of,
    simulate,
    sprawling,
    totals,
    write_study,
    written,
)

NORTH = np.repeat([1, 0], 20)[:, None] * np.ones(40, int)


def scenario(folder, rules, until=2020, classes=3, maps=None, more=""):
    """On `sprawling` land: 720 forest, 440 crop and 440 town, with the trend taking 72 and 44."""
    text = f"""
zone north = raster("north.tif") == 1
zone half = partition(raster("north.tif"))
{more}
scenario trend {{ model = nearest_edge, until = {until} }}
scenario policy extends trend {{
{rules}
}}"""
    return write_study(folder, maps or sprawling(), text, classes, {"north": NORTH})


def test_markov_demand_is_met_to_the_cell_and_spread_evenly(tmp_path):
    maps, _ = simulate(scenario(tmp_path, ""))
    assert totals(maps)[[0, 5, 10]].tolist() == [[720, 440, 440], [684, 454, 462], [648, 468, 484]]
    assert ((maps[1:] != maps[:-1]).sum(axis=0) <= 1).all()


def test_a_chain_of_conversions_reaches_targets_that_no_direct_one_may(tmp_path):
    start = row_of(12, 18, 5)
    text = """scenario chain {
      model = random, until = 2020
      forbid forest -> town
      target town = 10 km2, target crop = 20 km2, target forest = 5 km2
    }"""
    maps, _ = simulate(write_study(tmp_path, {2000: start, 2010: start}, text))
    assert totals(maps[-1]).tolist() == [5, 20, 10]
    assert not (maps[-1][start == FOREST] == TOWN).any()


def test_a_redline_lets_demand_run_until_it_is_reached(tmp_path):
    path = scenario(tmp_path, "redline forest >= 690.5 km2")
    maps, _ = simulate(path)
    assert totals(maps)[:, FOREST].tolist() == [720, 713, 705, 698, *[691] * 7]
    assert totals(maps)[-1, TOWN] == 484
    [redline] = api.run(path).summary.scenarios["policy"].rules
    assert redline.turned_away == pytest.approx(691 - 648)


def test_a_limit_that_another_rule_keeps_out_of_reach_turns_nothing_away(tmp_path):
    rules = "cap forest -> any <= 1 km2 per year\nredline forest >= 700 km2\ntarget town = 490 km2"
    audits = api.run(scenario(tmp_path, rules)).summary.scenarios["policy"].rules
    assert {each.kind for each in audits if each.turned_away} == {"flowcap", "target"}
    assert [each.binds for each in audits if each.kind == "redline"] == [[]]


def test_change_barred_from_a_zone_goes_elsewhere(tmp_path):
    maps, _ = simulate(scenario(tmp_path, "protect north"))
    assert (maps[-1, :20] == maps[0, :20]).all()
    assert totals(maps[-1]).tolist() == [648, 468, 484]


@pytest.mark.parametrize("share", [0, 40])
def test_displace_lets_only_a_share_go_elsewhere(share, tmp_path):
    path = scenario(tmp_path, f"protect north\ndisplace = {share} %")
    trend, policy = (simulate(path, name)[0] for name in ("trend", "policy"))
    inside, outside = ((trend[-1] != trend[0]) & (side == NORTH) for side in (1, 0))
    expected = outside.sum() + share / 100 * inside.sum()
    assert inside.sum() > 30
    assert (policy[-1] != policy[0]).sum() == pytest.approx(expected, abs=1)


def test_a_cap_in_each_part_moves_only_the_excess(tmp_path):
    path = scenario(tmp_path, "cap town <= area(town) + 5 km2 in north")
    maps, _ = simulate(path)
    assert totals(maps[-1, :20])[TOWN] == 225
    assert totals(maps[-1]).tolist() == [648, 468, 484]


def test_a_deadline_behind_a_yearly_cap_is_approached_in_time(tmp_path):
    rules = "redline forest >= 750 km2 by 2020\ncap any -> forest <= 3 km2 per year"
    maps, _ = simulate(scenario(tmp_path, rules))
    assert totals(maps)[:, FOREST].tolist() == list(range(720, 751, 3))


def test_a_deadline_is_not_met_in_one_leap(tmp_path):
    maps, _ = simulate(scenario(tmp_path, "redline forest >= 760 km2 by 2020"))
    assert totals(maps)[:, FOREST].tolist() == list(range(720, 761, 4))


def test_a_target_ramps_and_then_holds(tmp_path):
    maps, _ = simulate(scenario(tmp_path, "target town = 540 km2 by 2015"))
    assert totals(maps)[:, TOWN].tolist() == [*range(440, 540, 20), *[540] * 6]


def test_a_late_target_ramps_from_where_the_land_then_is(tmp_path):
    maps, _ = simulate(scenario(tmp_path, "target town = 562 km2 by 2020 from 2016"))
    assert totals(maps)[5:, TOWN].tolist() == list(range(462, 563, 20))


def test_a_class_that_never_grew_grows_from_its_edge_on_land_that_changes(tmp_path):
    maps = sprawling()
    for cells in maps.values():
        cells[18:22, 4:8] = WATER
    path = scenario(tmp_path, "target water = 36 km2 by 2020", classes=4, maps=maps)
    simulated, _ = simulate(path)
    [note] = api.run(path).summary.scenarios["policy"].notes
    assert note.endswith("never showed: forest to water (20 cells).")
    rows, cols = np.nonzero(simulated[-1] == WATER)
    assert len(rows) == 36
    assert np.hypot(rows - 19.5, cols - 5.5).max() < 4.5


def test_scale_changes_how_much_converts_and_stacks(tmp_path):
    rules = "scale forest -> crop times 0.5\nscale forest -> any times 0.5"
    assert totals(simulate(scenario(tmp_path, rules))[0][-1]).tolist() == [702, 414, 484]


def test_scale_in_a_zone_and_for_some_years(tmp_path):
    maps, _ = simulate(scenario(tmp_path, "scale forest -> crop in north times 0 from 2016"))
    assert [totals(half)[FOREST] for half in (maps[-1, :20], maps[-1, 20:])] == [342, 324]


def test_prefer_changes_where_but_not_how_much(tmp_path):
    maps, _ = simulate(scenario(tmp_path, "prefer town in north times 1000"))
    assert totals(maps[-1]).tolist() == [648, 468, 484]
    assert totals(maps[-1, :20])[TOWN] == 220 + 44


def test_a_forbidden_flow_is_made_up_by_a_seen_one_before_an_unseen_one(tmp_path):
    maps = sprawling()
    maps[2010][:, 0] = TOWN
    path = scenario(tmp_path, "forbid forest -> town", maps=maps)
    trend, policy = (simulate(path, name)[0] for name in ("trend", "policy"))
    assert (totals(trend) == totals(policy)).all()
    pairs = set(zip(policy[0].ravel().tolist(), policy[-1].ravel().tolist(), strict=True))
    assert {(a, b) for a, b in pairs if a != b} == {(FOREST, CROP), (CROP, TOWN)}


def test_a_conflict_names_its_rules_and_the_miss_and_no_other(tmp_path):
    rules = "protect town\nredline forest >= 700 km2\nhold crop for 3 years\ntarget crop = 500 km2"
    path = scenario(tmp_path, rules)
    [fault] = faults(path)
    lines = path.read_text().splitlines()
    named = {lines[span.line - 1] for span in (fault.span, *(span for span, _ in fault.related))}
    assert named == {"protect town", "redline forest >= 700 km2", "target crop = 500 km2"}
    assert fault.message == "these 3 rules cannot all hold in policy: they miss by 40 km2"


def test_independent_conflicts_come_in_one_pass(tmp_path):
    rules = "protect north\ncap town <= 200 km2 in north\nredline forest >= 101 % of region"
    assert sorted(len(fault.related) for fault in faults(scenario(tmp_path, rules))) == [0, 1]


def test_a_new_road_changes_nothing_before_it_opens(tmp_path):
    away = np.abs(np.arange(40) - 3.0)[:, None] * np.ones(40)
    before = np.zeros((40, 40), int)
    after = np.where((away < 3) & (np.random.default_rng(0).random(away.shape) < 0.3), TOWN, before)
    text = """
driver to_road = raster("old.tif")
layer planned = raster("new.tif")
model roads {
  learner lure = potential({ town: exp(-to_road) })
  fuse = lure
}
scenario trend { model = roads, until = 2020 }
scenario highway extends trend { override driver to_road = { 2010: to_road, 2015: planned } }"""
    layers = {"old": away.astype(np.float32), "new": away[::-1].astype(np.float32)}
    path = write_study(tmp_path, {2000: before, 2010: after}, text, layers=layers)
    trend, highway = (simulate(path, name)[0] for name in ("trend", "highway"))
    assert (trend[:6] == highway[:6]).all()
    assert np.nonzero(highway[-1] != highway[5])[0].min() > 30
    assert np.nonzero(trend[-1] != trend[5])[0].max() < 10


@pytest.mark.parametrize(
    "rules",
    [
        "redline forest >= area(forest)",
        "redline forest >= area(forest) by 2015, protect crop from 2013, protect town",
        "redline forest >= area(forest), cap town <= 1.02 * area(town) by 2015, protect town",
    ],
)
def test_a_binding_limit_on_unequal_cells_sets_off_no_swaps(tmp_path, rules):
    """Trading small forest cells for large ones would keep the redline with fewer cells."""
    before = np.repeat([FOREST, CROP, TOWN], [30, 25, 5])[:, None].repeat(60, axis=1)
    after = before.copy()
    after[27:30], after[30, :20], after[54] = CROP, FOREST, TOWN
    text = f"""scenario trend {{ until = 2015, model = random }}
    scenario kept extends trend {{ {rules} }}"""
    grid = {"cell": 0.1, "crs": "EPSG:4326", "origin": (105, 27)}
    path = write_study(tmp_path, {2000: before, 2010: after}, text, **grid)
    free, kept = (simulate(path, name)[0] for name in ("trend", "kept"))
    assert (kept[:-1] != kept[1:]).sum() <= (free[:-1] != free[1:]).sum()
    assert not ((kept[:-1] == TOWN) & (kept[1:] != TOWN)).any()


def test_a_late_target_ramps_towards_a_deadline_beyond_the_last_year(tmp_path):
    text = """scenario s {
      until = 2016, model = persistence
      target town = area(town) + 100 km2 from 2013 by 2022
    }"""
    town = totals(simulate(write_study(tmp_path, sprawling(), text))[0])[:, TOWN]
    assert np.abs(town - town[0] - [0, 0, 0, 10, 20, 30, 40]).max() <= 1


def test_a_yearly_cap_below_zero_is_refused(tmp_path):
    text = "scenario s { until = 2012, cap forest -> any <= (area(town) - 900 km2) per year }"
    [fault] = faults(write_study(tmp_path, sprawling(), text))
    assert (fault.code.id, fault.message) == ("P001", "this cap is below zero, so it cannot hold")


def test_a_stock_follows_dated_rates(tmp_path):
    text = """scenario s {
      until = 2015, model = random, step = 2 years
      stock homes { start = area(town), change = { 2011: 10 km2, 2014: 1 km2 } / year }
      demand town = homes
    }"""
    town = totals(simulate(write_study(tmp_path, sprawling(), text))[0])[:, TOWN]
    assert (town - town[0]).tolist() == [0, 20, 31, 32]


def test_a_rule_on_cells_in_each_part_spares_land_in_no_part(tmp_path):
    parts = np.repeat([1, 2, 0], [10, 10, 20])[:, None].repeat(40, axis=1)
    text = """zone part = partition(raster("parts.tif", nodata = 0))
    scenario s { until = 2015, model = random, forbid forest -> any in each part }"""
    path = write_study(tmp_path, sprawling(), text, layers={"parts": parts})
    maps = written(api.run(path), "s", [2015])[0]
    lost = (sprawling()[2010] == FOREST) & (maps != FOREST)
    assert lost[20:].sum() > 30
    assert not lost[:20].any()
