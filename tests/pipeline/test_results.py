import numpy as np
import pytest

from landlang import api
from landlang.report import figure_files
from tests.figures import draw_in_full
from tests.gis import read_raster
from tests.studies import CROP, FOREST, NAMES, TOWN, sprawling, write_study, written

NORTH = np.indices((40, 40))[0] < 20
STUDY = """
zone park = raster("north.tif") == 1
zone half = partition(raster("north.tif"))
measure carbon { forest = 100, crop = 10, unit = "tC", per = 1 ha }
scenario trend {
  model = random
  until = 2020
  step = 5 years
  protect town
}
scenario green extends trend {
  runs = 4
  protect park
}
scenario halfway extends green {
  displace = 50 %
  lift protect town
}
scenario frozen extends trend { protect forest }
scenario idle extends trend { cap town <= 99 % of region }
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenarios")
    return api.run(write_study(folder, sprawling(), STUDY, layers={"north": 2 - NORTH}))


def test_the_tables_recount_from_the_written_maps(results):
    maps = {2010: sprawling()[2010], 2015: written(results, "green", [2015])[0]}
    maps[2020] = written(results, "green", [2020])[0]
    places = {
        ("region", ""): True,
        ("park", ""): NORTH,
        ("half", "1"): NORTH,
        ("half", "2"): ~NORTH,
    }
    rows = results.areas("green")
    assert len(rows) == 3 * 4 * 3
    for row in rows:
        index = NAMES.index(row["class"])
        area = ((maps[row["year"]] == index) & places[row["zone"], row["part"]]).sum()
        assert (row["area_km2"], row["carbon_tC"]) == (area, area * 100 * (100, 10, 0)[index])
    for row in results.transitions("green"):
        source, target = NAMES.index(row["from"]), NAMES.index(row["to"])
        assert row["area_km2"] == ((maps[2010] == source) & (maps[2020] == target)).sum()


def test_an_ensemble_has_probabilities_agreement_and_intervals(results):
    folder, outcome = (
        results.folder / "scenarios/green/ensemble",
        results.summary.scenarios["green"],
    )
    chances = np.array([read_raster(folder / f"probability/{name}.tif") for name in NAMES[:3]])
    agreement = read_raster(folder / "agreement.tif")
    assert (chances.sum(axis=0) == 1).all()
    assert (agreement == chances.max(axis=0)).all()
    assert (agreement[NORTH] == 1).all()
    assert outcome.agreement == (agreement == 1).mean() < 1
    assert chances[TOWN].sum() == outcome.intervals[2020]["town"].mean


def test_change_barred_from_a_zone_is_found_outside_it(results):
    compared = results.summary.comparisons["green"]
    (effect,) = compared.effects
    assert (compared.reference, compared.pairs, effect.zone) == ("trend", 4, "park")
    assert effect.saved_inside.mean == effect.reference_inside == effect.moved_outside.mean > 30
    assert effect.saved_inside.beyond_noise
    assert compared.areas["forest"].beyond_noise is False
    own, other = (written(results, name, [2020])[0] for name in ("green", "trend"))
    difference = read_raster(results.folder / "differences/green.tif")
    assert (difference == np.where(own == other, 255, own + 1)).all()
    assert compared.different == (own != other).sum()


def test_the_audit_says_what_a_rule_turned_away(results):
    outcome, start = results.summary.scenarios["frozen"], sprawling()[2010]
    rules = {rule.rule: rule for rule in outcome.rules}
    lost = ((start == FOREST) & (written(results, "trend", [2020])[0] == CROP)).sum()
    assert (rules["protect forest"].turned_away, outcome.shortfall["forest"]) == (lost, -lost)
    assert (rules["protect forest"].binds, rules["protect town"].binds) == ([2015, 2020], [])
    assert all(rule.held for rule in outcome.rules)


def test_the_run_says_why_nothing_changed(results):
    assert results.summary.remarks[0] == (
        "idle gives the same 2020 map as trend, which already meets `cap town <= 99 % of region`."
    )
    assert results.summary.remarks[1:] == [
        "In frozen, forest barely changes (0 km²) though demand asks for −72.0 km²: "
        "it is held back by `protect forest`."
    ]


def test_lifted_rules_and_displacement_are_stated(results):
    page = results.report.read_text("utf-8")
    assert "halfway lifts <code>protect town</code>" in page
    assert "That share is an assumption, not a finding." in page


def test_a_second_run_computes_nothing_and_writes_the_same_files(results, tmp_path):
    again = api.run(results.folder.parents[1] / "study.lus", out=tmp_path / "again")
    assert not again.computed
    for file in results.folder.rglob("*.*"):
        if file.suffix != ".json" and not file.name.startswith("."):
            twin = again.folder / file.relative_to(results.folder)
            assert file.read_bytes() == twin.read_bytes(), file


def test_only_one_scenario_brings_its_ancestors(results, tmp_path):
    study = results.folder.parents[1] / "study.lus"
    assert list(api.run(study, out=tmp_path / "o", only=["idle"]).summary.scenarios) == [
        "trend",
        "idle",
    ]


@pytest.mark.parametrize("shape", [(1, 3), (3, 700)])
def test_a_land_that_never_changes_and_has_no_units_still_gets_a_report(tmp_path, shape):
    cells = np.indices(shape)[1] % 2
    text = "validate v { period = 2005 -> 2010 }\nscenario s { until = 2011 }"
    maps = dict.fromkeys((2000, 2005, 2010), cells)
    results = api.run(write_study(tmp_path, maps, text, crs=None))
    summary = results.summary
    assert summary.area_unit == "cells"
    assert summary.scenarios["s"].areas[2011]["crop"] == cells.sum()
    assert summary.remarks == [
        "In s, the area of forest and crop barely changes: "
        "demand (Markov trend of 2005–2010) asks for almost no net change."
    ]
    assert "v cannot test the model" in results.report.read_text("utf-8")


def test_a_studys_own_k_means_shows_its_choice_of_k(tmp_path, monkeypatch):
    monkeypatch.setattr(figure_files, "draw", draw_in_full)
    heights = np.where(NORTH, 900.0, 100.0) + np.random.default_rng(0).random(NORTH.shape)
    text = 'zone kind = partition(kmeans(raster("dem.tif")))'
    found = api.run(write_study(tmp_path, sprawling(), text, layers={"dem": heights}))
    scores = found.summary.clusters["kind"]
    assert scores["k"][np.argmax(scores["silhouette"])] == 2
    assert f"kind: {scores['chosen']} zones chosen" in (
        found.folder / "figures/clusters.svg"
    ).read_text("utf-8")


def test_unrelated_scenarios_are_compared_with_the_plainest(tmp_path):
    maps = {1990: sprawling()[2000], **sprawling()}
    text = """
        scenario a_rerun { model = random, start = 2000, until = 2011 }
        scenario green { model = random, until = 2011, protect forest }
        scenario trend { model = random, until = 2011 }
    """
    summary = api.run(write_study(tmp_path, maps, text)).summary
    assert {name: c.reference for name, c in summary.comparisons.items()} == {"green": "trend"}
    assert [(fit.model, fit.known) for fit in summary.fits] == [("random", 2010)]


def test_a_rule_that_pushes_the_way_of_demand_is_not_blamed(tmp_path):
    text = """scenario s {
        model = random, until = 2012
        redline crop >= area(crop, 2010) as farms
        redline forest >= area(forest, 2010) as woods
    }"""
    remarks = api.run(write_study(tmp_path, sprawling(), text)).summary.remarks
    [crop] = (remark for remark in remarks if "crop barely changes" in remark)
    assert crop.endswith("held back by `redline forest >= area(forest, 2010) as woods`.")


def test_cars_starts_patches_in_a_preferred_zone_and_reports_its_fallback(tmp_path):
    text = """
    model seeded { fuse = uniform(), allocate = cars(seeds = 0) }
    zone planned = raster("north.tif") == 1 and distance(town at 2010) > 5 km
    scenario trend { model = seeded, until = 2020, step = 10 years }
    scenario zoned extends trend { prefer town in planned times 2 }
    scenario wet extends trend { target water = 10 km2 by 2020 }
    """
    results = api.run(write_study(tmp_path, sprawling(), text, 4, {"north": NORTH}))
    far_town = {name: results.map(name, 2020)[:, :24] == 3 for name in ("trend", "zoned")}
    assert not far_town["trend"].any() and far_town["zoned"][NORTH[:, :24]].sum() > 20
    shares = {name: each.placed_by_score for name, each in results.summary.scenarios.items()}
    assert shares["trend"] == shares["zoned"] == 0
    assert shares["wet"] >= 10 / results.summary.scenarios["wet"].changed
    assert "its share was 0\u00a0% in trend" in results.report.read_text("utf-8")
