"""The benchmark model of VT0007 and its test, against hand counts and a plain recount."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
import rasterio
from pyproj import Geod
from scipy import ndimage

from landlang import api
from landlang.assess.metrics.square_errors import MAX_POINTS, square_scores
from landlang.diagnostics.diagnostic import StudyError
from landlang.layers.opening import open_landscape
from landlang.learn.edge_risk.risk_classes import RiskClasses
from landlang.printing.printer import PrintedStudy, StudyPrinter
from landlang.printing.properties import validation_properties
from tests.studies import CROP, FOREST, OUTSIDE, TOWN, simulate, totals, write_study

ROOT = Path(__file__).parents[2]
IMPORT = 'import "std/models/vt0007.lus"\n'
BY_DISTRICT = """
zone district = partition(raster("district.tif", nodata = 0))
model local extends vt0007 { override learner risk = edge_risk(forest, parts = district) }
"""


def validation(settings):
    return f"validate v {{\nstep = 10 years\n{settings}\n}}"


def run(folder, maps, text, **more):
    return api.run(write_study(folder, maps, IMPORT + text, **({"cell": 30} | more)), workers=1)


def loss_test(results):
    return results.summary.hindcasts["v"].loss_test


def read(results, found):
    with rasterio.open(results.folder / "validation/v" / found.file) as file:
        return file.read(1, masked=True)


def risk_classes(results, model):
    [fit] = (each for each in results.summary.fits if each.model == model)
    return fit.findings["learners"]["risk"]["risk_classes"]


def strip():
    """Crop lies in column 0, so a cell of column n is n cells from the edge in 2000."""
    maps = {2000: np.full((10, 12), FOREST)}
    maps[2000][:, 0] = CROP
    maps[2010] = maps[2000].copy()
    maps[2010][:5, 1] = maps[2010][0, 2] = CROP
    maps[2020] = maps[2010].copy()
    maps[2020][5:, 1] = maps[2020][9, 2] = CROP
    return maps


def clearing(shape, seed=0):
    """Forest is lost near its edges, and faster in the east. Each map has holes of its own."""
    rng = np.random.default_rng(seed)
    cells, maps = np.where(rng.random(shape) < 0.002, CROP, FOREST), {}
    for year in (2000, 2010, 2020):
        near = np.exp(-ndimage.distance_transform_edt(cells == FOREST) / 2)
        lost = rng.random(shape) < near * np.linspace(0.1, 0.9, shape[1])
        cells = np.where(lost & (cells == FOREST), rng.choice([CROP, TOWN], shape), cells)
        maps[year] = np.where(rng.random(shape) < 0.01, OUTSIDE, cells)
    return maps


def recount(maps, parts, fitted, start):
    """Return the threshold, and each cell's rate on the map of `start`, for cells of 30 m."""

    def metres(year):
        return np.rint(30 * ndimage.distance_transform_edt(~np.isin(maps[year], (CROP, TOWN))))

    held = (maps[fitted[0]] == FOREST) & (maps[fitted[1]] != OUTSIDE)
    lost, before = held & (maps[fitted[1]] != FOREST), metres(fitted[0])
    threshold = next(t for t in range(30, 9000, 30) if (before[lost] <= t).mean() >= 0.995)
    limits = [30 * (threshold / 30) ** (step / 29) + 1e-9 for step in range(1, 30)]
    was, now = (100 * parts + sum(each > x for x in limits) for each in (before, metres(start)))
    rates = np.zeros(parts.shape)
    for key in np.unique(was[held]):
        rates[now == key] = lost[held & (was == key)].mean()
    return threshold, rates * (maps[start] == FOREST)


def by_square(values, side):
    rows, cols = (np.arange(0, length, side) for length in values.shape)
    return np.add.reduceat(np.add.reduceat(values, rows, 0), cols, 1)


@pytest.mark.parametrize(
    ("lost", "threshold"),
    [
        ({30: 995, 300: 5}, 30),
        ({30: 994, 300: 6}, 300),
        ({30: 1, 67: 1}, 90),
        ({}, 30),
    ],
)
def test_the_threshold_is_the_least_whole_number_of_cells_with_enough_loss(lost, threshold):
    assert RiskClasses.from_losses(lost, 30).threshold == threshold


def test_a_class_holds_its_upper_limit():
    metres = np.array([30, 42.4, 60, 240, 240.4, 241, np.nan])
    assert (RiskClasses(30, 240).index_of(metres) + 1).tolist() == [30, 26, 21, 2, 2, 1, 1]
    assert (RiskClasses(30, 30).index_of(metres[:2]) + 1).tolist() == [30, 1]


def test_scores_that_have_no_value_and_ties():
    flat = square_scores(np.zeros(3), np.zeros(3))
    assert (flat.medae, flat.r2, flat.beats(flat)) == (0, None, False)
    assert square_scores(np.zeros(0), np.zeros(0)).medae is None
    many = square_scores(np.arange(5000.0), np.arange(5000.0) + 2)
    assert (many.squares, many.medae, len(many.points)) == (5000, 2, MAX_POINTS)
    assert many.points[-1] == (4999, 5001)


def test_a_small_study_agrees_with_a_count_by_hand(tmp_path):
    text = 'zone project = raster("south.tif")\n' + validation(
        "models = [vt0007], benchmark = vt0007, squares = 500 m, future_loss = 2 ha per year"
    )
    south = np.indices((10, 12))[0] >= 5
    results = run(tmp_path, strip(), text, classes=2, cell=100, layers={"south": south})
    found = risk_classes(results, "vt0007")
    [whole] = found["parts"]
    assert found["threshold"] == 200
    assert [(whole["cells"][k], whole["lost"][k]) for k in (0, 1, 29)] == [
        (90, 0),
        (10, 1),
        (10, 5),
    ]
    # The two western squares lost 6 ha and 0 ha, and each expects 3 ha. Four others have no error.
    own = loss_test(results).models["vt0007"]
    assert (own.fitted.squares, own.fitted.medae) == (6, 0)
    assert own.fitted.rmse == pytest.approx(3**0.5)
    # In 2010, ten cells are at 100 m, and eight at 200 m. Two at 141 m are in an unseen class.
    rates = np.zeros((10, 12))
    rates[0, 3] = rates[1:5, 2] = rates[5:, 1] = 0.5
    rates[0, 4] = rates[2:5, 3] = rates[6:, 2] = 0.1
    expected = rates / rates.sum() * 6 / 10
    assert read(results, own.later_map).data == pytest.approx(expected, rel=1e-3)
    [project] = own.later_map.zones
    assert (project.area, project.observed) == pytest.approx((55, 0.6))
    assert project.expected == pytest.approx(expected[south].sum(), rel=1e-3)
    assert read(results, own.forecast).sum() == pytest.approx(2)
    assert "vt0007-from-2020.tif" in (results.folder / "project.qgs").read_text("utf-8")
    assert (results.folder / "figures/v-loss-squares.svg").exists()


@pytest.fixture(scope="module")
def tiled(tmp_path_factory):
    """A study of four tiles. Some of its land is in no district."""
    maps = clearing((530, 560))
    parts = np.indices((530, 560))[1] // 150
    text = BY_DISTRICT + validation("models = [local], benchmark = vt0007, squares = 50 cells")
    folder = tmp_path_factory.mktemp("tiled")
    return maps, parts, run(folder, maps, text, layers={"district": parts})


@pytest.mark.parametrize("model", ["vt0007", "local"])
def test_the_scores_agree_with_a_recount_across_tiles(tiled, model):
    maps, parts, results = tiled
    own = loss_test(results).models[model]
    for scores, start in ((own.fitted, 2000), (own.later, 2010)):
        threshold, rates = recount(maps, parts * (model == "local"), (2000, 2010), start)
        held = (maps[start] == FOREST) & (maps[start + 10] != OUTSIDE)
        lost = by_square(0.09 * (held & (maps[start + 10] != FOREST)), 50).ravel()
        expected = by_square(rates * held, 50).ravel()
        expected *= lost.sum() / expected.sum()
        assert scores.squares == 11 * 12
        assert scores.medae == pytest.approx(np.median(np.abs(expected - lost)), abs=2e-3)
        assert scores.rmse == pytest.approx(np.mean((expected - lost) ** 2) ** 0.5, rel=1e-3)
        assert scores.r2 == pytest.approx(np.corrcoef(expected, lost)[0, 1] ** 2, rel=1e-3)
        table = results.folder / f"validation/v/loss/{model}-squares-from-{start}.csv"
        rows = csv.DictReader(table.read_text("utf-8").splitlines())
        assert [float(row["observed_ha"]) for row in rows] == pytest.approx(lost)
    assert risk_classes(results, model)["threshold"] == threshold


def test_the_forecast_is_fitted_on_both_periods_and_summed_by_part(tiled):
    maps, parts, results = tiled
    forecast = loss_test(results).models["local"].forecast
    _, rates = recount(maps, parts, (2000, 2020), 2020)
    yearly = 0.09 * ((maps[2000] == FOREST) & np.isin(maps[2020], (CROP, TOWN))).sum() / 20
    expected, written = rates * yearly / rates.sum(), read(results, forecast)
    np.testing.assert_allclose(written.filled(0), expected, rtol=1e-3)
    assert (written.mask == (maps[2020] == OUTSIDE)).all()
    assert {each.part: each.expected for each in forecast.zones} == pytest.approx(
        {str(part): expected[parts == part].sum() for part in (1, 2, 3)}, rel=1e-3
    )


def test_the_report_says_which_models_beat_the_benchmark(tiled):
    results = tiled[2]
    verdicts = {name: each.beats_benchmark for name, each in loss_test(results).models.items()}
    assert [verdicts[name] for name in ("local", "vt0007", "random")] == [True, None, False]
    assert "<code>local</code> beats the benchmark" in results.report.read_text("utf-8")
    [rows] = (rows for title, _, rows in results.summary.headlines() if "MedAE" in title)
    assert [row[-1] for row in rows[:3]] == ["yes", "is the benchmark", "no"]


def test_a_win_in_one_period_is_not_enough_and_no_tested_fit_sees_the_later_map(tmp_path):
    maps, parts = clearing((120, 120)), 1 + np.indices((120, 120))[1] // 30
    text = BY_DISTRICT + validation("models = [local], benchmark = vt0007, squares = 20 cells")
    # In the second study the later loss moves to the west, where `local` does not expect it.
    edge = ndimage.binary_dilation(np.isin(maps[2010], (CROP, TOWN))) & (maps[2010] == FOREST)
    moved = np.where(maps[2020] == OUTSIDE, OUTSIDE, np.where(edge & (parts < 3), CROP, maps[2010]))
    found, shares = [], []
    for later in (maps[2020], moved):
        results = run(tmp_path, maps | {2020: later}, text, layers={"district": parts})
        found.append(loss_test(results).models)
        written = read(results, found[-1]["local"].later_map).filled(0)
        shares.append(written / written.sum())
    np.testing.assert_allclose(*shares, rtol=1e-5)
    assert found[1]["local"].fitted.medae < found[1]["vt0007"].fitted.medae
    assert [each["local"].beats_benchmark for each in found] == [True, False]


def test_cells_in_degrees_count_with_their_true_areas(tmp_path):
    maps = clearing((60, 40))
    text = validation("models = [vt0007], benchmark = vt0007, squares = 10 cells")
    results = run(tmp_path, maps, text, cell=0.1, crs="EPSG:4326", origin=(10, 62))
    norths, earth = 62 - 0.1 * np.arange(60), Geod(ellps="WGS84")
    rings = (([10, 10, 10.1, 10.1], [y, y - 0.1, y - 0.1, y]) for y in norths)
    hectares = np.array([[earth.polygon_area_perimeter(*ring)[0] / 1e4] for ring in rings])
    lost = hectares * ((maps[2010] == FOREST) & np.isin(maps[2020], (CROP, TOWN)))
    own = loss_test(results).models["vt0007"]
    observed = [point[0] for point in own.later.points]
    assert observed == pytest.approx(np.sort(by_square(lost, 10).ravel()), rel=1e-3)
    chances = 1 - results.potential("vt0007", "forest").filled(1)
    risks = sum(results.potential("vt0007", name).filled(0) for name in ("crop", "town"))
    held = (maps[2010] == FOREST) & (maps[2020] != OUTSIDE)
    np.testing.assert_allclose(risks[held], chances[held], atol=2e-3)
    expected = hectares * risks * held
    written = read(results, own.later_map).filled(0)
    np.testing.assert_allclose(written, expected * lost.sum() / 10 / expected.sum(), rtol=1e-3)


def test_the_edge_is_measured_on_the_unclipped_map(tmp_path, context):
    # The region has the four middle cells. Code 3, east of them, is not declared.
    cells = np.array([[CROP, FOREST, FOREST, FOREST, FOREST, FOREST, TOWN]])
    text = 'region = raster("inside.tif")\ndriver edge = edge_distance(forest)'
    layers = {"inside": np.array([[0, 0, 1, 1, 1, 1, 0]])}
    maps = {2000: cells, 2010: np.roll(cells, 1) * (cells != TOWN)}
    land = open_landscape(api.load(write_study(tmp_path, maps, text, 2, layers, cell=30)))
    for year, first in ((2000, 60), (2010, 30)):
        task = land.layer(land.study.drivers[0].expr, year, land.map(year))
        expected = [np.nan, np.nan, *range(first, first + 91, 30), np.nan]
        np.testing.assert_array_equal(context.raster(task).to_array(), [expected])


def test_any_model_is_tested_and_only_its_forecast_reads_the_latest_driver(tmp_path):
    south = np.indices((10, 12))[0] >= 5
    text = """
    driver hot = { 2000: raster("south.tif"), 2020: 1 - raster("south.tif") }
    model given { fuse = potential(hot) }
    """ + validation("models = [given], benchmark = vt0007, squares = 5 cells")
    results = run(tmp_path, strip(), text, classes=2, cell=100, layers={"south": south})
    own = loss_test(results).models["given"]
    assert read(results, own.later_map)[south].sum() == pytest.approx(6 / 10)
    assert read(results, own.forecast)[~south].sum() == pytest.approx(12 / 20)


def test_a_scenario_takes_the_riskiest_cells_first(tmp_path):
    text = IMPORT + "scenario s { model = vt0007, until = 2020, step = 10 years }"
    mapped = {year: strip()[year] for year in (2000, 2010)}
    maps, _ = simulate(write_study(tmp_path, mapped, text, 2, cell=30), workers=1)
    assert totals(maps[-1], 2).tolist() == [98, 22]
    assert (ndimage.distance_transform_edt(maps[0] == FOREST)[maps[0] != maps[-1]] == 1).all()


def test_too_many_squares_are_refused(tmp_path):
    maps = dict.fromkeys((2000, 2010, 2020), np.eye(1001, dtype=int))
    text = validation("models = [vt0007], benchmark = vt0007, squares = 1 cell")
    with pytest.raises(StudyError, match="1,002,001 squares"):
        run(tmp_path, maps, text, classes=2)


def test_diff_knows_the_settings(tmp_path):
    text = validation("benchmark = vt0007, squares = 1.5 km, future_loss = 30 ha per year")
    study = api.load(write_study(tmp_path, strip(), IMPORT + text))
    printer = StudyPrinter(PrintedStudy(study, study.dimensions, tmp_path))
    found = validation_properties(printer, study.validations[0])
    assert [found[key] for key in ("benchmark", "squares", "future_loss")] == [
        "vt0007",
        "1500 m",
        "30 ha per year",
    ]
    assert found["model vt0007: driver list of risk"] == "[edge_distance(forest)]"


def test_martinique_gives_the_published_figures(data, tmp_path):
    source = json.dumps(str(ROOT / "benchmarks/studies/martinique_vt0007.lus"))
    study = tmp_path / "study.lus"
    study.write_text(f"import {source}\nvalidate v extends risk {{ models = [by_district] }}")
    results = api.run(study, params={"data": data}, only=["v"])
    found = risk_classes(results, "by_district")
    assert found["threshold"] == 240
    assert {each["part"]: (each["cells"][0], each["lost"][0]) for each in found["parts"]} == {
        "Fort-de-France": (33_433, 0),
        "Le Marin": (12_965, 0),
        "Le Trinité": (91_686, 19),
        "Saint-Pierre": (82_279 - 1, 5),  # The published count has one more cell.
    }
    later = loss_test(results).models["by_district"].later
    scores = [round(each, 2) for each in (later.medae, later.rmse, later.r2)]
    assert (later.squares, scores) == (604, [2.71, 6.08, 0.43])
