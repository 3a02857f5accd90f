"""Responsive demand, on synthetic land where clearing depends on the distance to a road."""

import numpy as np
import pytest
from scipy import ndimage
from scipy.special import expit

from landlang import api
from landlang.tasks.progress import ProgressListener
from tests.learn.worlds import smooth
from tests.studies import CROP, FOREST, simulate, write_study

SHAPE = (200, 260)
COLUMNS = np.indices(SHAPE)[1]
OLD_ROAD = np.abs(COLUMNS - 50)
BOTH_ROADS = np.minimum(OLD_ROAD, np.abs(COLUMNS - 190))
TEXT = """
driver to_road = raster("old.tif")
zone park = raster("park.tif") == 1
scenario trend { until = 2025, demand = responsive() }
scenario markov extends trend { demand = markov() }
scenario road extends trend { override driver to_road = raster("both.tif") }
scenario late_road extends trend {
  override driver to_road = { 2010: to_road, 2012: raster("both.tif") }
}
scenario same_road extends trend { override driver to_road = { 2010: to_road, 2012: to_road + 0 } }
scenario leaky extends trend { protect park }
scenario sealed extends leaky { displace = 0 % }
scenario halved extends trend { scale forest -> crop times 0.5 }
"""


def chance(distance):
    """Return the chance that forest is cleared in five years."""
    return 0.003 + 0.3 * np.exp(-distance / 12)


def history(seed):
    """Clearing began before the first map, so land near the road is also near cleared land."""
    rng, cells, maps = np.random.default_rng(seed), np.full(SHAPE, FOREST), {}
    for year in range(1995, 2011, 5):
        maps[year] = cells = np.where(rng.random(SHAPE) < chance(OLD_ROAD), CROP, cells)
    return {year: maps[year] for year in (2000, 2005, 2010)}


def study(folder, text, seed=0):
    layers = {"old": OLD_ROAD, "both": BOTH_ROADS, "park": (np.indices(SHAPE)[0] < 60) * 1}
    return write_study(folder, history(seed), text, 2, layers)


def true_clearing(distance, periods, seed=0):
    return ((1 - (1 - chance(distance)) ** periods) * (history(seed)[2010] == FOREST)).sum()


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return api.run(study(tmp_path_factory.mktemp("responsive"), TEXT), workers=1)


def clearing(results, scenario, year=2025):
    areas = results.summary.scenarios[scenario].areas
    return areas[2010]["forest"] - areas[year]["forest"]


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_the_effect_of_a_new_road_is_recovered_within_a_quarter(tmp_path, seed):
    found = api.run(study(tmp_path, TEXT, seed), only=["road"], workers=1)
    for year, periods in ((2015, 1), (2025, 3)):
        true = true_clearing(BOTH_ROADS, periods, seed) - true_clearing(OLD_ROAD, periods, seed)
        made = clearing(found, "road", year) - clearing(found, "trend", year)
        assert made == pytest.approx(true, rel=0.25)
    east = [(found.map(name, 2025)[:, 130:] == CROP + 1).sum() for name in ("road", "trend")]
    assert east[0] - east[1] == pytest.approx(true, rel=0.25)


def test_clearing_slows_as_suitable_land_runs_out(results):
    true = true_clearing(OLD_ROAD, 3)
    assert clearing(results, "trend") == pytest.approx(true, rel=0.1)
    assert clearing(results, "markov") > 1.2 * true


def test_a_road_that_opens_within_a_period_counts_from_then_on(results):
    assert clearing(results, "late_road", 2012) == clearing(results, "trend", 2012)
    early, late = (
        clearing(results, s, 2015) - clearing(results, "trend", 2015) for s in ("road", "late_road")
    )
    assert late == pytest.approx(3 / 5 * early, rel=0.02)
    assert clearing(results, "same_road", 2015) == clearing(results, "trend", 2015)


def test_displace_keeps_its_meaning(results):
    assert clearing(results, "leaky") == clearing(results, "trend")
    in_park = (results.map("trend", 2025) != results.map("trend", 2010))[:60].sum()
    assert in_park > 500
    assert clearing(results, "sealed") == pytest.approx(clearing(results, "trend") - in_park, abs=2)


def test_scale_multiplies_the_chances(results):
    assert clearing(results, "halved", 2015) == pytest.approx(
        clearing(results, "trend", 2015) / 2, abs=2
    )


def test_check_trains_nothing(tmp_path):
    path, started = study(tmp_path, TEXT), []

    class Listener(ProgressListener):
        def task(self, task):
            started.append(task.phase)
            return super().task(task)

    assert api.check(path, listener=Listener()) == []
    assert started and not {"fit", "predict"} & set(started)


def test_a_map_of_suitability_starts_at_the_mapped_rates_and_then_responds(tmp_path):
    text = TEXT.replace("2025,", "2020, model = suited,")
    text += """model suited {
      fuse = logistic(learn = presence, windows = [], distances = false, history = false)
    }"""
    path = study(tmp_path, text)
    trend, markov, road = (
        (simulate(path, name)[0] == CROP).sum(axis=(1, 2)) for name in ("trend", "markov", "road")
    )
    assert trend[5] == pytest.approx(markov[5], abs=2)
    assert trend[10] < markov[10] - 20
    assert road[5] - road[0] > 1.5 * (trend[5] - trend[0])


def spread_by_neighbours(cells, distance, rng):
    """Return the land five years later. Clearing now also draws more clearing around it."""
    neighbours = ndimage.uniform_filter((cells == CROP) * 1.0, 5)
    return np.where(
        rng.random(SHAPE) < expit(-2.6 - distance / 25 + 4 * neighbours**2), CROP, cells
    )


def test_a_new_road_counts_even_where_the_learners_credit_the_neighbours(tmp_path):
    rng, maps = (
        np.random.default_rng(0),
        {1990: np.where(smooth(1, SHAPE) > 0.3 + OLD_ROAD / 50, CROP, FOREST)},
    )
    for year in range(1995, 2011, 5):
        maps[year] = spread_by_neighbours(maps[year - 5], OLD_ROAD, rng)
    layers = {"old": OLD_ROAD, "both": BOTH_ROADS, "park": OLD_ROAD * 0 + 1}
    found = api.run(write_study(tmp_path, maps, TEXT, 2, layers), only=["road"], workers=1)
    assert found.summary.fits[0].calibration.weights["drivers"] == 0
    futures = {"trend": maps[2010], "road": maps[2010]}
    for year in (2015, 2020, 2025):
        for name, distance in (("trend", OLD_ROAD), ("road", BOTH_ROADS)):
            futures[name] = spread_by_neighbours(
                futures[name], distance, np.random.default_rng(year)
            )
        made = clearing(found, "road", year) - clearing(found, "trend", year)
        assert made == pytest.approx((futures["road"] - futures["trend"]).sum(), rel=0.25)
