"""The default model's forecasts of real land: by district, and in pattern after decades."""

import json
from pathlib import Path

import pytest

import landlang
from landlang.outcomes.pattern import map_pattern, pattern_ratios, reversals
from landlang.raster.tiled import OUTSIDE, TiledRaster

STUDIES = Path(__file__).parents[1] / "benchmarks/studies"


def run(case, text, data, folder):
    study = folder / "study.lus"
    study.write_text(f"import {json.dumps(str(STUDIES / f'{case}.lus'))}\n{text}")
    return landlang.run(study, {"data": data})


def tiled(cells):
    return TiledRaster.of((cells - 1).astype("uint8").filled(OUTSIDE))


def test_pie_is_right_by_district_and_in_pattern(data, tmp_path):
    text = "validate v { period = 1991 -> 1999, demand = observed }"
    scores = run("pie", text, data, tmp_path).summary.validation["v"]
    auto = scores["auto"]
    assert auto.district_error < 0.8 < scores["nearest_edge"].district_error
    assert 0.8 < auto.edge_ratio < 1.25 and 0.67 < auto.patch_ratio < 1.5
    assert auto.brier < min(scores[name].brier for name in ("nearest_edge", "random"))


def test_bungo_still_looks_like_land_after_thirty_years(data, tmp_path, context):
    results = run("bungo7", "scenario s { until = 2040 }", data, tmp_path)
    maps = [tiled(results.map("s", year)) for year in range(2010, 2041, 5)]
    mapped, made = (map_pattern(maps[at], context) for at in (0, -1))
    assert made.stripes < 2 * mapped.stripes
    assert 0.8 < pattern_ratios(made, mapped)["far_ratio"] < 1.25
    # The maps of 2000, 2005 and 2010 have 23 % of reversals.
    assert reversals(maps, context) == pytest.approx(0.23, abs=0.1)


def test_specks_do_not_add_up_on_topsfield(data, tmp_path, context):
    results = run("topsfield", "scenario s { until = 2039 }", data, tmp_path)
    found = results.summary.fits[0].calibration
    assert found.first_grain < min(found.grains.values())
    start, first, last = (
        map_pattern(tiled(results.map("s", year)), context).patches for year in (1999, 2007, 2039)
    )
    assert last - first < first - start < 0.5 * start
