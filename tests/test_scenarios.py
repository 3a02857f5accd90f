"""The studies in scenarios/, and the headline score."""

import csv
import hashlib
import shutil
from pathlib import Path

import numpy as np
import pytest
import shapely

import landlang
from tests.gis import block, centre, read_raster, write_raster, write_vector

ROOT = Path(__file__).parents[1]
IGNORED = shutil.ignore_patterns("out", ".landlang")


def test_guangxi_keeps_the_articles_limits_on_synthetic_land_with_its_totals(tmp_path):
    totals = {1: 48_272, 2: 186_467, 5: 901, 8: 1_597}
    latest = np.repeat(list(totals), list(totals.values())).reshape(429, 553)
    # A past so turbulent that the trend would pass the cap.
    earlier = latest.copy()
    earlier[:80:2], earlier[-3:-1] = 2, 1
    place = {"cell": 1000, "crs": "+proj=laea +lat_0=23 +lon_0=108 +x_0=776000 +y_0=4785000"}
    for year in (2000, 2005, 2010, 2015, 2020, 2023):
        name = f"CLCD_v01_{year}_albert_guangxi.tif"
        write_raster(tmp_path / name, latest if year == 2023 else earlier, **place)
    write_raster(tmp_path / "elevation.tif", np.indices(latest.shape)[0] * 2.5, **place)
    road = shapely.LineString([centre(0, 0, 1000), centre(428, 500, 1000)])
    write_vector(tmp_path / "roads.gpkg", [road], place["crs"])
    write_vector(tmp_path / "protected.gpkg", [block(60, 0, 100, 200, 1000)], place["crs"])
    study = tmp_path / "quick.lus"
    text = (ROOT / "scenarios/guangxi/guangxi.lus").read_text()
    study.write_text(text.replace("model = gt_landsds", "model = nearest_edge"))

    results = landlang.run(study, {"data": tmp_path})
    rules = {rule.name: rule for rule in results.summary.scenarios["green"].rules}
    assert rules["forest_redline"].limit == pytest.approx(148_510.4, abs=0.05)
    assert rules["growth_boundary"].limit == pytest.approx(2_076.1, abs=0.05)
    built = {name: (results.map(name, 2035) == 8).sum() for name in results.summary.scenarios}
    assert (built["high_growth"], built["green"]) == (3016, 2076)
    assert built["trend"] > 2076
    green = results.map("green", 2035)
    assert (green == 2).sum() >= 148_511
    assert (green[60:160, :200] == latest[60:160, :200]).all()


def test_bungo_keeps_its_rules(data, tmp_path):
    study, folders = (
        ROOT / "scenarios/bungo/bungo.lus",
        {"out": tmp_path / "out", "cache": tmp_path},
    )
    results = landlang.run(study, {"data": data / "bungo"}, **folders)
    assert not [each for each in results.diagnostics if each.severity == "error"]
    rules = results.summary.scenarios["green"].rules
    assert [(rule.held, bool(rule.binds)) for rule in rules] == [(True, True)] * 3


def test_auto_beats_every_peer_on_pie_with_exact_totals(data, tmp_path):
    study, folders = (
        ROOT / "benchmarks/studies/pie.lus",
        {"out": tmp_path / "out", "cache": tmp_path},
    )
    results = landlang.run(study, {"data": data}, **folders)
    assert results.summary.validation["reference"]["auto"].fom >= 0.040
    simulated = results.hindcast("reference", "auto").compressed()
    observed = read_raster(data / "pie/landuse_1999.tif").ravel()
    assert np.bincount(simulated)[1:4].tolist() == np.bincount(observed)[1:4].tolist()


def test_the_bungo_decisions_pin_the_published_table_and_pass_the_check(data, tmp_path):
    study, table = (
        ROOT / "scenarios/bungo/decisions.lus",
        data.parent / "oracles/bungo_profitability.csv",
    )
    assert hashlib.sha256(table.read_bytes()).hexdigest() in study.read_text()
    found = landlang.check(study, {"data": data / "bungo", "amounts": table}, cache=tmp_path)
    assert {(each.code.id, each.severity) for each in found} == {("D031", "warning")}


def test_a_growth_boundary_feeds_back_on_the_output_and_the_people(tmp_path):
    demo = shutil.copytree(ROOT / "scenarios/demo", tmp_path / "demo", ignore=IGNORED)
    text = (demo / "demo.lus").read_text()
    (demo / "demo.lus").write_text(
        text.replace("until = 2035", "until = 2035, model = nearest_edge")
    )
    scenarios = landlang.run(demo / "coupled.lus").summary.scenarios
    free, bounded = scenarios["economy"], scenarios["bounded"]
    people, output = (free.stocks[name][2035] for name in ("people", "output"))
    built = people * 192e-6 * (output / people / 0.0092) ** 0.5
    assert free.areas[2035]["built"] == pytest.approx(built, abs=0.02)
    assert bounded.areas[2035]["built"] == pytest.approx(1.1 * free.areas[2020]["built"], abs=0.02)
    assert bounded.stocks["people"][2023] == free.stocks["people"][2023]
    assert bounded.stocks["output"][2035] < 0.99 * output
    assert bounded.stocks["people"][2035] < people - 100


def test_one_study_gives_accuracy_against_growth_by_district(tmp_path, data):
    study, params = ROOT / "scenarios/bungo/districts.lus", {"data": data / "bungo"}
    results = landlang.run(study, params, out=tmp_path / "out", cache=tmp_path / "cache")
    with (results.folder / "tables/transfer-districts.csv").open(encoding="utf-8-sig") as file:
        rows = {row["unit"]: row for row in csv.DictReader(file)}
    growth = {each.district: each for each in results.summary.growth.periods}
    for model in ("own_unit", "from_drylands"):
        for part in results.summary.validation["transfer"][model].by_part["unit"]:
            assert float(rows[part.part][model] or 0) == (part.fom or 0)
            assert float(rows[part.part]["outlying"] or 0) == (growth[part.part].outlying or 0)
    assert len(rows) == 8 and any(r["own_unit"] != r["from_drylands"] for r in rows.values())
