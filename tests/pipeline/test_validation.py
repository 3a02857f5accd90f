import csv
import json

import numpy as np
import pytest
from scipy import ndimage, stats

from landlang import api
from tests.gis import write_raster
from tests.studies import FOREST, OUTSIDE, TOWN, totals, write_study

MODEL = """
param spread = 0.5
learner plain = logistic()
model quick {
  fuse = plain
  allocate = ranked(noise = spread)
}
"""


def growing(seed=0, years=(1990, 2000, 2005, 2010)):
    """A town that spreads from its edges."""
    rng = np.random.default_rng(seed)
    cells, maps = np.where(rng.random((40, 50)) < 0.01, TOWN, FOREST), {}
    cells[:, :6], cells[:3, :3] = 1, OUTSIDE
    for year in years:
        edge = ndimage.binary_dilation(cells == TOWN) & (cells != OUTSIDE)
        maps[year] = cells = np.where(edge & (rng.random(cells.shape) < 0.5), TOWN, cells)
    return maps


def validated(folder, settings, maps=None, text=""):
    block = f"{MODEL}{text}\nvalidate v {{\nmodels = [quick]\n{settings}\n}}"
    return api.run(write_study(folder, maps or growing(), block), workers=1)


def test_the_summary_scores_the_written_map(tmp_path):
    maps = growing()
    maps[2010] = np.where(np.indices((40, 50))[0] == 20, OUTSIDE, maps[2010])
    results = validated(tmp_path, "period = 2005 -> 2010\nexpect fom(quick) > fom(random)", maps)
    written = json.loads((results.folder / "summary.json").read_text("utf-8"))
    assert list(written["validation"]["v"]) == ["quick", "persistence", "random", "nearest_edge"]
    assert list(written["timings"]) == ["read", "fit", "predict", "allocate", "report"]
    scored = (maps[2005] != OUTSIDE) & (maps[2010] != OUTSIDE)
    start, real = maps[2005][scored], maps[2010][scored]
    for model, scores in written["validation"]["v"].items():
        made = results.hindcast("v", model).data[scored] - 1
        hits = ((real != start) & (made == real)).sum()
        assert scores["hits"] == hits
        assert scores["fom"] == scores["mean"]["fom"]
        assert scores["fom"] == pytest.approx(hits / ((real != start) | (made != start)).sum())
        assert scores["oa"] == pytest.approx((made == real).mean())
        assert (scores["protocol"], scores["demand"]) == ("held_out", "Markov trend of 2000–2005")
    assert not [each for each in results.diagnostics if each.severity == "error"]
    assert results.potential("quick", "town").mask.sum() == 9


@pytest.mark.parametrize(
    ("protocol", "sees"), [("held_out", False), ("in_sample", True), ("blocks(10 km)", True)]
)
def test_only_a_protocol_that_says_so_sees_the_end_map(tmp_path, protocol, sees):
    maps, ends = growing(), []
    land = maps[2010] != OUTSIDE
    shuffled = maps[2010].copy()
    shuffled[land] = np.random.default_rng(0).permutation(shuffled[land])
    for end in (maps[2010], shuffled):
        settings = f"period = 2005 -> 2010\nprotocol = {protocol}"
        results = validated(tmp_path, settings, {**maps, 2010: end})
        ends.append(results.hindcast("v", "quick").filled(0))
        assert protocol.startswith(results.summary.validation["v"]["quick"].protocol)
    assert np.array_equal(*ends) != sees


def test_refitted_runs_are_tested_and_shared_fits_are_not(tmp_path):
    shared = validated(tmp_path, "period = 2005 -> 2010\nruns = 3").summary
    assert shared.hindcasts["v"].tests == []
    results = validated(tmp_path, "period = 2005 -> 2010\nruns = 3\nrefit = true")
    assert results.computed["fit"] >= 2
    ours, chance = (results.summary.validation["v"][name] for name in ("quick", "random"))
    tests = results.summary.hindcasts["v"].tests
    test = next(t for t in tests if (t.measure, t.models) == ("fom", ("quick", "random")))
    samples = [value for each in (ours, chance) for value in (each.mean["fom"], each.sd["fom"], 3)]
    assert test.p == pytest.approx(stats.ttest_ind_from_stats(*samples, equal_var=False).pvalue)
    assert test.p < test.p_corrected
    assert len(tests) == 9


def test_rolling_scores_every_interval_as_a_hindcast_of_its_own(tmp_path):
    rolling = validated(tmp_path, "protocol = rolling").summary.hindcasts["v"].rolling
    assert [each.period for each in rolling] == [(2000, 2005), (2005, 2010)]
    alone = validated(tmp_path, "period = 2000 -> 2005").summary.validation["v"]["quick"]
    assert rolling[0].models["quick"].mean == alone.mean


def test_a_sweep_gives_what_setting_the_param_gives(tmp_path):
    results = validated(tmp_path, "period = 2005 -> 2010\nsweep spread = [0, 8]")
    calm, noisy = (
        p.models["quick"].mean["fom"] for p in results.summary.hindcasts["v"].sweeps["spread"]
    )
    with (results.folder / "tables/v-sweep-spread.csv").open() as file:
        assert [float(row["quick"]) for row in csv.DictReader(file)] == [calm, noisy]
    assert (results.folder / "figures/v-sweep-spread.png").exists()
    again = api.run(tmp_path / "study.lus", {"spread": 8})
    assert again.summary.validation["v"]["quick"].fom == noisy < calm


def leak_codes(folder, driver, layer):
    write_raster(folder / "suspect.tif", layer.astype(np.float32), cell=1000)
    text = f"driver suspect = {driver}\nvalidate v {{ period = 2005 -> 2010 }}"
    found = api.check(write_study(folder, growing(), text))
    return [each.code.id for each in found if each.code.id.startswith("V")]


def test_a_leak_is_found_in_holes_in_merged_codes_and_in_zones(tmp_path):
    maps, plain = growing(), 'raster("suspect.tif")'
    coded = 'raster("suspect.tif", categorical = true)'
    town, rng = maps[2010] == TOWN, np.random.default_rng(0)
    distances = np.where(town, np.nan, ndimage.distance_transform_edt(~town))
    assert leak_codes(tmp_path, plain, distances) == ["V002"]
    assert leak_codes(tmp_path, plain, np.where(town, 1, np.nan)) == ["V002"]
    assert leak_codes(tmp_path, coded, 10 * maps[2010] + rng.integers(0, 3, town.shape)) == ["V002"]
    assert leak_codes(tmp_path, coded, town & (maps[2005] != TOWN)) == ["V003"]
    for year, expected in ((2010, ["V002"]), (2005, [])):
        rule = f'prefer town in raster("{year}.tif") == {TOWN + 1} times 9'
        path = write_study(tmp_path, maps, f"validate v {{ period = 2005 -> 2010, {rule} }}")
        assert [each.code.id for each in api.check(path)] == expected


def test_honest_layers_that_fit_closely_are_no_leak(tmp_path):
    columns = np.tile(np.arange(40), (30, 1))
    maps = {
        year: np.where(columns < (year - 1980) / 2, TOWN, FOREST) for year in (2000, 2005, 2010)
    }
    parcels = np.arange(1200).reshape(30, 40) // 120 * 40 + columns
    for name, layer in (("east", columns), ("parcel", parcels)):
        text = f"""
            driver x = raster("{name}.tif", categorical = {str(name == "parcel").lower()})
            validate v {{ period = 2005 -> 2010 }}
        """
        found = api.check(write_study(tmp_path, maps, text, layers={name: layer}))
        assert [each.code.id for each in found] == ["V003"] * (name == "east")


def test_a_layer_made_from_the_end_map_is_named_unless_it_is_dated(tmp_path):
    maps, plain = growing(), 'raster("suspect.tif")'
    after, before = (ndimage.distance_transform_edt(maps[year] != TOWN) for year in (2010, 2005))
    assert leak_codes(tmp_path, plain, after) == ["V002"]
    assert leak_codes(tmp_path, 'raster("suspect.tif", categorical = true)', maps[2010]) == ["V002"]
    shrinking = ndimage.distance_transform_edt(maps[2010] != FOREST)
    assert leak_codes(tmp_path, plain, shrinking) == ["V002"]
    blurred = after + np.random.default_rng(0).random(after.shape) / 2
    assert leak_codes(tmp_path, plain, blurred) == ["V003"]
    assert leak_codes(tmp_path, plain, before) == []
    assert leak_codes(tmp_path, f"{{ 1990: distance(town), 2010: {plain} }}", after) == []


LONG_YEARS = (2000, 2005, 2010, 2015, 2020)


def churning():
    """A town that spreads, while forest and crop also take land from each other."""
    rng, maps = np.random.default_rng(1), growing(years=LONG_YEARS)
    swapped = np.zeros((40, 50), bool)
    for year, cells in maps.items():
        swapped ^= rng.random(cells.shape) < 0.08
        maps[year] = np.where(swapped & (cells < TOWN), 1 - cells, cells)
    return maps


@pytest.mark.parametrize("end", [2020, 2019])
def test_a_long_hindcast_gives_the_map_of_a_scenario_with_the_true_totals(tmp_path, end):
    maps = churning()
    maps[end] = maps.pop(2020)
    areas = ",".join(map(str, totals(maps[end])))
    (tmp_path / "true.csv").write_text(f"year,forest,crop,town\n{end},{areas}\n")
    scenario = f"""scenario s {{
      model = quick, start = 2005, until = {end}, demand = table("true.csv", unit = 1 km2)
    }}"""
    results = validated(tmp_path, f"period = 2005 -> {end}\ndemand = observed", maps, scenario)
    made = results.hindcast("v", "quick").filled(0)
    assert np.array_equal(made, results.map("s", end).filled(0))
    assert np.array_equal(totals(made - 1), totals(maps[end]))


def test_a_long_hindcast_sees_only_the_totals_of_its_end_map(tmp_path):
    maps, rng = churning(), np.random.default_rng(0)
    settings = "period = 2005 -> 2020\ndemand = observed"
    honest = validated(tmp_path, settings, maps).hindcast("v", "quick").filled(0)
    for year in (2010, 2015, 2020):
        land = maps[year] != OUTSIDE
        maps[year][land] = rng.permutation(maps[year][land])
    assert np.array_equal(
        validated(tmp_path, settings, maps).hindcast("v", "quick").filled(0), honest
    )
