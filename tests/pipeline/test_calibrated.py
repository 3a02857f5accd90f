"""The default model on synthetic land whose chances are known."""

import numpy as np
import pytest
from scipy import ndimage
from scipy.special import expit, ndtr

from landlang import api
from landlang.layers.opening import open_landscape
from landlang.pipeline.scenarios.runs import Runs
from landlang.pipeline.training.model_fit import fit_model
from tests.learn.worlds import smooth
from tests.studies import CROP, FOREST, TOWN, simulate, totals, write_study, written

SHAPE = (240, 240)
ACCESS = 0.8 * smooth(1, SHAPE, 25) + 0.6 * smooth(2, SHAPE, 2)
# The chance that forest becomes crop in five years.
CHANCE = expit(-2.6 + 1.1 * ACCESS)
DRIVER = 'driver access = raster("access.tif")\n'


def cleared(count, grain=0):
    """Return maps five years apart. With a `grain`, the cells that change lie in patches."""
    cells = np.select([smooth(3, SHAPE) > 1.3, smooth(4, SHAPE) > 1], [TOWN, CROP], FOREST)
    maps = {2000: cells}
    for step in range(1, count):
        cells = np.where(
            (cells == FOREST) & (ndtr(smooth(9 + step, SHAPE, grain)) < CHANCE), CROP, cells
        )
        maps[2000 + 5 * step] = cells
    return maps


def study(folder, text, maps=None, **layers):
    return write_study(
        folder, maps or cleared(2), DRIVER + text, layers={"access": ACCESS} | layers
    )


def by_district(values):
    return values.reshape(4, 60, 4, 60).sum(axis=(1, 3)).ravel()


@pytest.fixture(scope="module")
def forecast(tmp_path_factory):
    text = """
    zone park = raster("park.tif") == 1
    scenario once { until = 2010 }
    scenario long { until = 2020 }
    scenario green extends long { protect park, cap crop <= 1.3 * area(crop, 2005) }
    """
    park = (np.indices(SHAPE)[1] < 40).astype(np.uint8)
    return api.run(study(tmp_path_factory.mktemp("forecast"), text, park=park), workers=1)


def test_chances_mean_what_they_say(forecast):
    forest = cleared(2)[2005] == FOREST
    given, true = forecast.potential("auto", "crop")[forest], CHANCE[forest]
    assert given.mean() == pytest.approx(true.mean(), rel=0.15)
    for low, high in [(0, 0.05), (0.05, 0.1), (0.1, 0.2), (0.2, 1)]:
        cells = (low <= given) & (given < high)
        assert given[cells].mean() == pytest.approx(true[cells].mean(), rel=0.2)


def assert_fair_shares(chances, periods, slack):
    forest = cleared(2)[2005] == FOREST
    made, true = (by_district(p * forest) for p in (chances, 1 - (1 - CHANCE) ** periods))
    true *= made.sum() / true.sum()
    assert true.max() > 4 * true.min()
    assert np.polyfit(true, made, 1)[0] == pytest.approx(1, abs=slack)
    assert np.abs(made - true).sum() < slack / 2 * true.sum()


@pytest.mark.parametrize(("scenario", "periods", "slack"), [("once", 1, 0.1), ("long", 3, 0.2)])
def test_the_chances_give_districts_their_share(forecast, scenario, periods, slack):
    assert_fair_shares(forecast.probability(scenario, "crop"), periods, slack)


def test_the_allocator_gives_districts_their_share(tmp_path, context):
    text = """
    model right { fuse = logistic(windows = [], distances = false), allocate = calibrated() }
    scenario s { model = right, until = 2020, step = 5 years }"""
    land = open_landscape(api.load(study(tmp_path, text)))
    [scenario] = land.study.scenarios
    runs = Runs(land, scenario, scenario.model, [fit_model(land, scenario.model, 2005, 0)] * 12)
    for year, periods in ((2010, 1), (2020, 3)):
        cleared_in = [each.maps(context)[year].to_array() == CROP for each in runs.simulations]
        assert_fair_shares(np.mean(cleared_in, axis=0), periods, 0.04)


def test_the_fitted_grain_follows_the_mapped_patches(forecast, tmp_path):
    scattered = forecast.summary.fits[0].calibration
    assert (scattered.randomness, scattered.neighbourhood, scattered.cohesion) == (1, 0, 0)
    assert max(scattered.grains.values()) < 0.5
    maps = cleared(3, grain=2)
    results = api.run(study(tmp_path, "scenario s { start = 2005, until = 2010 }", maps), workers=1)
    assert 1.3 < results.summary.fits[0].calibration.grains["crop"] < 3
    ends = maps[2010], *written(results, "s", [2010])
    real, made = (ndimage.label(end != maps[2005], np.ones((3, 3)))[1] for end in ends)
    assert made == pytest.approx(real, rel=0.3)


def test_the_best_guess_has_the_runs_amounts_on_likelier_cells(forecast):
    start, end = written(forecast, "green", [2005, 2020])
    assert np.array_equal(start, cleared(2)[2005])
    guess = forecast.best_guess("green") - 1
    assert np.array_equal(totals(guess), totals(end))
    assert np.array_equal(guess[:, :40], start[:, :40])
    assert CHANCE[guess != start].mean() > 1.3 * CHANCE[end != start].mean()
    chances = np.array([forecast.probability("green", name) for name in ("forest", "crop", "town")])
    assert np.allclose(chances.sum(axis=0), 1, atol=1e-3)
    assert chances.sum(axis=(1, 2)) == pytest.approx(totals(end), rel=0.01)
    assert not chances[CROP, :, :40][start[:, :40] != CROP].any()
    page = forecast.report.read_text("utf-8")
    assert "green, best guess" in page and "green, one plausible future" in page


def test_two_scenarios_share_their_luck(forecast):
    start = cleared(2)[2005]
    trend, green = (written(forecast, name, [2008])[0] != start for name in ("long", "green"))
    assert trend[:, :40].any() and not green[:, :40].any()
    assert green[:, 40:][trend[:, 40:]].mean() > 0.97


def test_a_hindcast_fits_nothing_to_its_end_map(tmp_path):
    maps, found = cleared(3, grain=1), []
    shuffled = np.random.default_rng(0).permutation(maps[2010].ravel()).reshape(SHAPE)
    for end in (maps[2010], shuffled):
        text = "validate v { period = 2005 -> 2010, demand = observed }"
        results = api.run(study(tmp_path, text, maps | {2010: end}), workers=1)
        made = [results.hindcast("v", name).tolist() for name in ("auto", "auto-plausible")]
        found.append((results.summary.fits[0].calibration, made, results.summary.validation["v"]))
    assert found[0][:2] == found[1][:2] and found[0][0].tested
    assert found[0][2]["auto"].fom > found[0][2]["auto"].plausible_fom


NEAR = """
model near {{ fuse = nearness(), allocate = calibrated({}) }}
scenario s {{ model = near, until = 2025, step = 5 years }}
"""


def test_the_maps_do_not_depend_on_the_workers(tmp_path):
    maps = {year: np.tile(cells[:100], 3) for year, cells in cleared(2, grain=1).items()}
    path = write_study(tmp_path, maps, NEAR.format("cohesion = 1"))
    alone, _ = simulate(path, cache=tmp_path / "one", workers=1)
    shared, _ = simulate(path, cache=tmp_path / "two", workers=3)
    assert np.array_equal(alone, shared)


def test_cohesion_keeps_the_regions_of_land_that_churns(tmp_path):
    rng, west = np.random.default_rng(0), np.indices(SHAPE)[1] < 120
    # Each year's cells are drawn afresh, but the west always has far more crop than the east.
    maps = {year: 1 * (rng.random(SHAPE) < np.where(west, 0.85, 0.15)) for year in (2000, 2005)}
    contrasts = []
    for settings in ("cohesion = 0", "cohesion = 1"):
        text = NEAR.format(settings).replace("until = 2025", "until = 2045")
        end = simulate(study(tmp_path, text, maps), workers=1)[0][-1]
        contrasts.append(end[west].mean() - end[~west].mean())
    assert contrasts[0] + 0.08 < contrasts[1] < 0.8


@pytest.mark.parametrize("years", [(2005,), (2000, 2005)])
def test_a_suitability_map_needs_no_past_of_its_own(tmp_path, years):
    (tmp_path / "areas.csv").write_text("year,forest,crop,town\n2010,4,3,1\n")
    maps = {year: np.array([[FOREST] * 6 + [CROP, TOWN]]) for year in years}
    text = """
    model given { fuse = potential({ 2005: raster("good.tif") }), allocate = calibrated() }
    scenario s { model = given, until = 2010, demand = table("areas.csv", unit = 1 km2) }
    """
    good = np.array([[0.1, 0.9, 0.1, 0.2, 0.8, 0.02, 0.1, 0.1]], np.float32)
    results = api.run(write_study(tmp_path, maps, text, layers={"good": good}), workers=1)
    assert (results.best_guess("s") - 1).tolist() == [[0, 1, 0, 0, 1, 0, CROP, TOWN]]
    assert not results.summary.fits[0].calibration.tested


@pytest.mark.parametrize("allocator", ["calibrated", "ranked"])
def test_one_suitability_map_for_all_classes_keeps_its_order(tmp_path, allocator):
    text = f"""
    model given {{ fuse = potential(access), allocate = {allocator}() }}
    validate v {{ models = [given] }}
    """
    scores = api.run(study(tmp_path, text, cleared(3)), workers=1).summary.validation["v"]
    assert scores["given"].fom > 2 * scores["random"].fom
    assert scores["given"].auc > scores["random"].auc + 0.1


def test_a_learner_that_knows_nothing_leans_on_the_baseline(tmp_path):
    maps = {2000: cleared(1)[2000]}
    for step in (1, 2):
        cells = maps[1995 + 5 * step]
        chance = np.where(ndimage.binary_dilation(cells == CROP), 0.3, 0.003)
        grown = (cells == FOREST) & (np.random.default_rng(step).random(SHAPE) < chance)
        maps[2000 + 5 * step] = np.where(grown, CROP, cells)
    text = """
    model blind { fuse = logistic(windows = [], distances = false), allocate = calibrated() }
    model bare extends blind { allocate = ranked(neighbourhood = 0) }
    validate v { period = 2005 -> 2010, demand = observed, models = [blind, bare] }
    """
    scores = api.run(study(tmp_path, text, maps), workers=1).summary.validation["v"]
    assert scores["blind"].fom > 0.9 * scores["nearest_edge"].fom > 3 * scores["bare"].fom
