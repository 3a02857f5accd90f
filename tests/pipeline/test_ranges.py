"""A scenario's ranges, its effects and its risks, from end to end on synthetic land."""

import csv

import numpy as np
import pytest

from landlang import api
from landlang.study.specs import Scenario
from tests.pipeline.test_calibrated import SHAPE, cleared
from tests.studies import FOREST, sprawling, write_study, written

COLUMNS = np.indices(SHAPE)[1]
QUICK = "model = nearest_edge, until = 2030, step = 10 years"
TEXT = """
measure carbon { forest = 100, crop = 10, unit = "tC", per = 1 ha }
zone park = raster("strip.tif") == 1
zone strip = partition(raster("strip.tif"))
scenario trend { until = 2020, step = 5 years, runs = 10 }
scenario single extends trend { runs = 1 }
scenario green extends single { runs = 10, redline forest >= 0.9 * area(forest), protect park }
scenario idle extends trend { cap town <= 90 % of region }
"""


def run(folder, text, maps=None):
    layers = {"strip": (COLUMNS // 20 + 1).astype(np.uint8)} if maps else {}
    return api.run(write_study(folder, maps or sprawling(), text, layers=layers), workers=1)


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def ends(results, scenario, quantity, year=2030):
    found = results.summary.scenarios[scenario].ranges[year][quantity]
    return found.low, found.high


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return run(tmp_path_factory.mktemp("ranges"), TEXT, cleared(3, grain=1))


def test_a_scenario_has_twenty_runs_by_default_and_a_validation_one(tmp_path, default_runs):
    found = run(tmp_path, f"scenario s {{ {QUICK} }}\nvalidate v {{ protocol = in_sample }}")
    assert (found.summary.scenarios["s"].runs, found.summary.hindcasts["v"].runs) == (20, 1)
    low, high = ends(found, "s", "forest")
    assert low < found.summary.scenarios["s"].areas[2030]["forest"] < high
    assert "Two maps cannot test that" in found.report.read_text("utf-8")
    sizes = (10**7, 10**7 + 1, 10**9)
    assert [Scenario.model_construct().run_count(cells) for cells in sizes] == [20, 10, 5]


def test_the_file_has_a_range_for_every_row_of_the_areas_and_for_each_measure(results):
    ranges = results.ranges("trend")
    assert list(ranges[0]) == ["year", "zone", "part", "quantity", "low", "middle", "high"]
    places = {(r["year"], r["zone"], r["part"]) for r in results.areas("trend")}
    wanted = {(*place, name) for place in places for name in ("forest", "crop", "town", "carbon")}
    assert {tuple(row.values())[:4] for row in ranges} == wanted
    assert all(row["low"] <= row["middle"] <= row["high"] for row in ranges)
    assert all(row["low"] == row["high"] for row in ranges if row["year"] == 2010)
    last = [r for r in ranges if r["year"] == 2020 and r["quantity"] == "forest"]
    assert all(row["low"] < row["high"] for row in last)
    assert (last[0]["low"], last[0]["high"]) == ends(results, "trend", "forest", 2020)


def test_the_first_run_is_the_single_run(results):
    years = (2015, 2020)
    assert (written(results, "trend", years) == written(results, "single", years)).all()
    assert not (results.folder / "scenarios/single/ranges.csv").exists()
    assert results.summary.scenarios["single"].ranges == {}


def test_a_policy_is_paired_with_its_reference_however_few_runs_that_has(results):
    compared = results.summary.comparisons["green"]
    own, other = (rows(results.folder / f"scenarios/{s}/runs.csv") for s in ("green", "trend"))
    gaps = np.array(
        [float(a["forest"]) - float(b["forest"]) for a, b in zip(own, other, strict=True)]
    )
    saved = compared.areas["forest"]
    assert (compared.pairs, saved.above, saved.below) == (10, (gaps > 0).sum(), 0)
    assert saved.middle == pytest.approx(np.median(gaps))
    assert 0 <= saved.low < saved.high
    sentence = results.summary.effects("green")[0]
    assert (
        sentence.startswith("It saves about") and f"helps in {saved.above} of 10 runs" in sentence
    )
    assert sentence.partition(" In the first run")[0] in results.report.read_text("utf-8")


def test_no_run_goes_below_a_redline(results):
    scenario = results.summary.scenarios["green"]
    limit = 0.9 * scenario.areas[2010]["forest"]
    assert (
        scenario.intervals[2020]["forest"].low >= limit > ends(results, "trend", "forest", 2020)[0]
    )


def test_a_rule_that_changes_nothing_has_no_effect_in_any_pair_or_place(results):
    compared = results.summary.comparisons["idle"]
    assert {(gap.above, gap.below) for gap in (compared.areas | compared.measures).values()} == {
        (0, 0)
    }
    table = rows(results.folder / "differences/idle.csv")
    assert {float(row[end]) for row in table for end in ("low", "middle", "high")} == {0}
    assert results.summary.effects("idle") == [
        "It changes no class's total area in 2020, in all 10 runs."
    ]


def test_the_chances_add_up_to_the_mean_of_the_runs(results):
    chances = results.probability("green", "forest")
    assert chances.sum() == pytest.approx(
        results.summary.scenarios["green"].ranges[2020]["forest"].mean, rel=0.002
    )
    assert len(np.unique(chances)) > 100
    assert (chances[(COLUMNS < 20) & (cleared(3, grain=1)[2010] == FOREST)] == 1).all()


def test_parts_are_ranked_by_expected_loss(results):
    ranked = [
        r for r in rows(results.folder / "scenarios/green/risk.csv") if r["class"] == "forest"
    ]
    losses = [float(row["expected_loss"]) for row in ranked]
    assert len(ranked) == 12 and losses == sorted(losses, reverse=True)
    assert (ranked[-1]["part"], losses[-1]) == ("1", 0)
    scenario = results.summary.scenarios["green"]
    assert sum(losses) == pytest.approx(-scenario.change_range("forest").mean)
    assert "Where green loses most forest" in results.report.read_text("utf-8")


def test_another_seed_barely_moves_the_ends(results, tmp_path):
    text = "seed = 1\n" + "\n".join(TEXT.splitlines()[:5])
    other = run(tmp_path, text, cleared(3, grain=1))
    assert (other.map("trend", 2020) != results.map("trend", 2020)).any()
    for name in ("forest", "carbon"):
        low, high = ends(results, "trend", name, 2020)
        assert ends(other, "trend", name, 2020) == pytest.approx(
            (low, high), abs=(high - low) / 100
        )


@pytest.mark.parametrize(
    ("line", "fixed"),
    [
        ('demand = table("totals.csv", unit = 1 km2)', {"forest": 600, "crop": 450, "town": 550}),
        (
            "demand = matrix({ forest: { crop: 50 % } }, years = 10)",
            {"forest": 180, "crop": 980, "town": 440},
        ),
        ("target town = 500 km2", {"town": 500}),
        ("demand town = 500 km2", {"town": 500}),
        ("demand = linear()", {}),
    ],
)
def test_totals_that_the_user_fixed_have_no_error(tmp_path, line, fixed):
    (tmp_path / "totals.csv").write_text("year,forest,crop,town\n2030,600,450,550\n")
    found = run(tmp_path, f"scenario s {{ {QUICK}, runs = 6, {line} }}")
    spans = {
        name: (s.low, s.high) for name, s in found.summary.scenarios["s"].intervals[2030].items()
    }
    assert {name: low for name, (low, high) in spans.items() if high - low <= 1} == pytest.approx(
        fixed, abs=1
    )


def test_a_rule_that_the_central_run_keeps_may_still_help_in_other_runs(tmp_path):
    text = f"""scenario trend {{ {QUICK}, runs = 10 }}
    scenario s extends trend {{ redline forest >= 500 km2 }}"""
    summary = run(tmp_path, text).summary
    saved = summary.comparisons["s"].areas["forest"]
    assert saved.middle == 0 < saved.above < 5
    assert summary.effects("s")[0].startswith("It has about the same forest in 2030 (80")
    assert summary.remarks[0].endswith("Some of its other runs do differ.")


def test_given_totals_still_have_a_range_in_each_part(tmp_path):
    text = f"""zone strip = partition(raster("strip.tif"))
    scenario s {{ {QUICK}, runs = 6
      demand = matrix({{ forest: {{ crop: 10 % }} }}, years = 10) }}"""
    found = run(tmp_path, text, cleared(2))
    region, *parts = (zone.changes["forest"] for zone in found.summary.scenarios["s"].zones)
    assert region.low == region.high
    assert all(each.high - each.low > 0.1 * abs(each.middle) for each in parts)
    assert "The amounts of change in s are taken as given" in found.report.read_text("utf-8")


def test_the_runs_of_a_validation_share_one_demand(tmp_path):
    found = run(tmp_path, "validate v { runs = 3, models = [random] }", cleared(3))
    scores = found.summary.validation["v"]["random"]
    assert scores.sd["quantity"] == 0 < scores.sd["fom"]


def test_a_zone_that_changes_far_faster_than_it_ever_did_is_named_with_its_cause(tmp_path):
    """The forest is cleared from the east, and the park in the west is reached in 2030."""
    maps = {year: np.where(edge > COLUMNS, 0, 1) for year, edge in ((2000, 160), (2010, 80))}
    text = """zone park = raster("strip.tif") == 1
    scenario early { model = nearest_edge, until = 2020, step = 10 years }
    scenario trend extends early { until = 2040 }
    scenario forced extends early { target crop = 100 % of zone in park }"""
    summary = run(tmp_path, text, maps).summary
    assert summary.scenarios["early"].surprises == []
    [late], [forced] = (summary.scenarios[name].surprises for name in ("trend", "forced"))
    assert (late.zone, late.period, late.change, late.most_mapped) == (
        "park",
        (2030, 2040),
        -2400,
        0,
    )
    assert "fixed share of all forest" in late.cause and "responsive()" in late.cause
    assert "`target crop = 100 % of zone in park`" in forced.cause
    assert any(
        s.startswith("In trend, park loses 2,400 km² of forest in 2030–2040.")
        for s in summary.surprises
    )
