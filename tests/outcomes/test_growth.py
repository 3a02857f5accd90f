import numpy as np
import pytest

from landlang import api
from landlang.layers.opening import open_landscape
from landlang.outcomes.growth import Growth, growing_class, warning_signs
from landlang.pipeline.outputs.history import History
from landlang.study.study import LandClass
from tests.studies import FOREST, OUTSIDE, TOWN, write_study


def growth_diagnostics(folder, context, maps, text="", layers=None):
    study = api.load(write_study(folder, maps, text, layers=layers))
    return History(open_landscape(study)).growth(context)


def test_new_patches_are_infilling_edge_or_outlying(tmp_path, context):
    before = np.full((12, 600), FOREST)
    before[:5, :5] = before[:4, 509:512] = TOWN
    before[2, 2], before[11, 0] = FOREST, OUTSIDE
    after = before.copy()
    after[2, 2] = TOWN
    after[1, 512:515] = TOWN  # Its old neighbour lies in another tile.
    after[5, 5] = TOWN  # It touches old land at a corner, so it is not outlying.
    after[9:11, 511:513] = after[9, 30] = TOWN
    after[11, 0] = TOWN  # This cell had no class before, so it is not growth.
    layers = {"sides": np.where(np.indices(before.shape)[1] < 300, 1, 2)}
    text = 'zone side = partition(raster("sides.tif"))'
    found = growth_diagnostics(tmp_path, context, {2000: before, 2005: after}, text, layers)
    region, west, east = found.periods
    assert found.land_class == "town"
    assert (region.start_area, region.gained, region.lost) == (36, 10, 0)
    assert region.rate == pytest.approx(10 / 36 / 5)
    assert (region.infilling, region.edge, region.outlying) == pytest.approx((0.1, 0.4, 0.5))
    assert (west.district, west.gained, east.gained) == ("side 1", 3, 7)
    assert found.warnings[0].startswith("Outlying growth: 50 %")


def test_growth_is_counted_in_rings_of_a_distance_driver(tmp_path, context):
    before = np.full((4, 30), FOREST)
    before[:, -1] = TOWN
    after = before.copy()
    after[:, 2] = after[0, 5] = TOWN
    layers = {"road": np.indices(before.shape)[1] == 0}
    text = 'driver to_road = distance(raster("road.tif") == 1)'
    (rings,) = growth_diagnostics(
        tmp_path, context, {2000: before, 2005: after}, text, layers
    ).rings
    assert (rings.driver, rings.width) == ("to_road", 1000)
    assert rings.gained == {"2000–2005": [0, 0, 4, 0, 0, 1]}


def row(start, gained, outlying=0.1, district=None):
    return Growth(
        period=(start, start + 10),
        district=district,
        start_area=100,
        gained=gained,
        lost=0,
        rate=gained / 1000,
        infilling=0,
        edge=1 - outlying,
        outlying=outlying,
    )


@pytest.mark.parametrize(
    ("rows", "signs"),
    [
        ([row(1990, 30), row(2000, 40)], []),
        ([row(2000, 5)], ["Little growth"]),
        ([row(2000, 40, 0.6)], ["Outlying growth"]),
        ([row(1990, 15), row(2000, 40)], ["A shifting trend"]),
        ([row(1990, 40, 0.5), row(2000, 40)], ["A shifting trend"]),
        ([row(2000, 60), row(2000, 50, 0.1, "a"), row(2000, 10, 0.1, "b")], ["Unlike districts"]),
        ([row(2000, 60), row(2000, 59, 0.1, "a"), row(2000, 1, 1.0, "sliver")], []),
    ],
)
def test_each_warning_sign_appears_only_when_it_applies(rows, signs):
    assert [sign.partition(":")[0] for sign in warning_signs(rows)] == signs


@pytest.mark.parametrize(
    "other", ["undeveloped", "non_urban", "NonUrban", "unbuilt", "electricity"]
)
def test_a_class_that_only_sounds_built_is_not_taken_for_it(other):
    classes = [LandClass(name=name, codes=(1,), label="", color="") for name in (other, "urban")]
    assert growing_class(classes, np.array([10, 10]), np.array([50, 11])) == 1
