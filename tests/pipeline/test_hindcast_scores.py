"""The scores by district, by part, of pattern and of chances, from a study to its run folder."""

import csv

import numpy as np
import pytest

from landlang import api
from landlang.assess.metrics.districts import district_error
from landlang.outcomes.pattern import map_pattern, pattern_ratios
from landlang.pipeline.geotiffs import write_class_map
from landlang.pipeline.scenarios.runs import Runs
from landlang.raster.potential import encode
from landlang.raster.tiled import TiledRaster
from landlang.tasks.inputs import call
from landlang.tasks.task import Task
from tests.studies import FOREST, OUTSIDE, TOWN, evolving, write_study

COLUMNS = np.indices((30, 40))[1]
LAYERS = {"halves": 1 + COLUMNS // 20, "quarters": 1 + COLUMNS // 10}
PARTITIONS = """
zone district = partition({ 2000: raster("halves.tif"), 2006: raster("quarters.tif") })
zone drawn_later = partition({ 2006: raster("quarters.tif") })
zone from_the_answer = partition(town at 2010)
zone west = raster("halves.tif") == 1
"""


def three_maps():
    first, second = evolving(0)
    third = np.where(np.random.default_rng(1).random(second.shape) < 0.15, TOWN, second)
    second[5], third[:, 7] = OUTSIDE, OUTSIDE
    return {2000: first, 2005: second, 2010: third}


def validated(folder, settings="", text="", maps=None):
    study = f"""{text}
    model near {{ fuse = nearness(), allocate = ranked(noise = 0.5) }}
    validate v {{
      models = [near]
      {settings}
    }}"""
    return api.run(write_study(folder, maps or three_maps(), study, layers=LAYERS), workers=1)


def indices(results, name):
    return (results.hindcast("v", name) - 1).filled(OUTSIDE)


def table(results, name):
    with (results.folder / f"tables/{name}.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def sure_of(context, source):
    cells = context.raster(source)
    out = context.output.create_raster(cells.shape, np.uint16, 0, 3)
    for tile in cells.tiles():
        out.put(tile, encode(1.0 * (cells.get(tile) == np.arange(3)[:, None, None])))


def give_the_answer(monkeypatch):
    """Make the end map the best guess and the chances of `near`, so that their scores are known."""
    build = Runs.__init__

    def with_answer(runs, land, spec, model, *more):
        build(runs, land, spec, model, *more)
        if model.name == "near":
            answer = land.map(2010)
            runs.best_guesses = [answer] * spec.runs
            write = call(write_class_map, answer, "likeliest.tif", land.grid, land.study.classes)
            runs.best_guess_file = Task("report", "write the guess", write)
            runs.chances = Task("predict", "chances", call(sure_of, answer))

    monkeypatch.setattr(Runs, "__init__", with_answer)


def test_every_model_has_the_measures_of_its_written_map(tmp_path, context):
    results = validated(tmp_path, "runs = 3")
    start, real = (TiledRaster.of(three_maps()[y].astype(np.uint8)) for y in (2005, 2010))
    mapped, hindcast = map_pattern(real, context, start), results.summary.hindcasts["v"]
    assert (hindcast.observed_pattern, hindcast.district_side) == (mapped, 3)
    rows = {row["model"]: row for row in table(results, "v-overview")}
    for name, scores in results.summary.validation["v"].items():
        made = TiledRaster.of(indices(results, name))
        pattern = map_pattern(made, context, real)
        expected = pattern_ratios(pattern, mapped) | {"stripes": pattern.stripes}
        expected["district_error"] = district_error(start, real, made, context)
        assert {key: getattr(scores, key) for key in expected} == expected
        assert float(rows[name]["district error"]) == scores.mean["district_error"]
        assert float(rows[name]["Brier score"]) == scores.brier
        assert sum(each.cases for each in scores.reliability) == 2 * 29 * 39
        assert (scores.scored_map, scores.plausible_fom) == ("run", None)
    models = results.summary.validation["v"]
    assert models["persistence"].mean["district_error"] == 1
    assert models["persistence"].sd["patch_ratio"] == 0 < models["random"].sd["patch_ratio"]
    _, header, printed = results.summary.headlines()[0]
    assert printed[1][header.index("district error")] == "1.00 ± 0.00"
    assert not list(results.folder.glob("validation/v/*-plausible.tif"))


def test_a_best_guess_is_scored_by_cell_and_the_plausible_map_otherwise(tmp_path, monkeypatch):
    plain = validated(tmp_path, "runs = 2", PARTITIONS)
    own, own_map = plain.summary.validation["v"]["near"], indices(plain, "near")
    give_the_answer(monkeypatch)
    results = validated(tmp_path, "runs = 2", PARTITIONS)
    scores = results.summary.validation["v"]["near"]
    assert scores.scored_map == "best_guess"
    assert np.array_equal(indices(results, "near"), three_maps()[2010])
    assert np.array_equal(indices(results, "near-plausible"), own_map)
    by_cell = [scores.mean["fom"], scores.resolutions[0].fom, scores.fuzzy[0].similarity]
    by_cell += [scores.by_class["town"].fom, scores.by_part["district"][0].fom, scores.auc]
    assert (by_cell, scores.brier) == ([1] * 6, 0)
    assert (scores.plausible_fom, scores.mean["plausible_fom"]) == (own.fom, own.mean["fom"])
    for key in ("district_error", "edge_ratio", "far_ratio", "patch_ratio", "stripes"):
        assert scores.mean[key] == own.mean[key]
    assert scores.patches == own.patches
    assert scores.by_part["district"][0].area_error == own.by_part["district"][0].area_error > 0
    page = results.report.read_text("utf-8")
    assert "Its best guess put 100" in page and "Its plausible map has" in page
    assert "of the best guess" in results.summary.headlines()[0][0]


def test_parts_are_scored_as_they_were_at_the_start(tmp_path):
    results = validated(tmp_path, 'zone own = partition(raster("quarters.tif"))', PARTITIONS)
    start, real = three_maps()[2005], three_maps()[2010]
    changed = (start != real) & (start != OUTSIDE) & (real != OUTSIDE)
    for scores in results.summary.validation["v"].values():
        assert {zone: len(parts) for zone, parts in scores.by_part.items()} == {
            "district": 2,
            "own": 4,
        }
        west, east = scores.by_part["district"]
        assert (west.part, west.observed_change) == ("1", changed[:, :20].sum())
        assert west.hits + east.hits == scores.hits
    rows = table(results, "v-parts-district")
    assert [(row["part"], row["model"]) for row in rows[3:5]] == [
        ("1", "nearest_edge"),
        ("2", "near"),
    ]
    assert rows[1]["area error"] == "1.0"


@pytest.mark.parametrize("score", ["district_error", "brier", "edge_ratio", "patch_ratio"])
def test_an_expectation_reads_the_score(tmp_path, score):
    results = validated(tmp_path, f"expect {score}(near) > 0\nexpect {score}(near) > 100")
    met, unmet = results.summary.hindcasts["v"].expectations
    assert (met.met, unmet.met) == (True, False)
    assert met.scores == {f"{score}(near)": getattr(results.summary.validation["v"]["near"], score)}


def test_land_that_never_changes_has_no_ratios_and_meets_no_expectation_of_them(tmp_path):
    maps = dict.fromkeys((2000, 2005, 2010), np.full((30, 40), FOREST))
    results = validated(tmp_path, "runs = 2\nexpect not district_error(near) > 1", maps=maps)
    scores = results.summary.validation["v"]["near"]
    assert (scores.district_error, scores.edge_ratio, scores.stripes) == (None, None, None)
    assert scores.patch_ratio == 1 and "district_error" not in scores.mean
    [expectation] = results.summary.hindcasts["v"].expectations
    assert (expectation.met, expectation.evidence) == (False, "district_error(near) has no value")
    assert "NaN" not in (results.folder / "summary.json").read_text("utf-8")
    assert results.summary.headlines()[0][2][0][2] == "–"
