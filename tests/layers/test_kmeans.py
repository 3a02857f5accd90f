import numpy as np
import pytest

from landlang.layers.derive.kmeans import cluster
from landlang.raster.tiled import OUTSIDE, TiledRaster

SHAPE = (40, 600)
TRUTH = np.indices(SHAPE)[1] // 150
CENTRES = np.array([[0, 0], [1, 5], [4, 1], [5, 6]])


def zones_of(layers, context, k=None, prior=None, land=0):
    out = TiledRaster(SHAPE, np.float32, np.nan)
    rasters = [TiledRaster.of(layer.astype(np.float32), np.nan) for layer in layers]
    mask = TiledRaster.of(np.broadcast_to(land, SHAPE).astype(np.uint8))
    scores = cluster(rasters, mask, k, prior, 0, out, context)
    return out.to_array(), scores


def blobs():
    """Four clear groups, in layers whose units differ a thousandfold."""
    points = CENTRES[TRUTH] + np.random.default_rng(0).normal(0, 0.15, (*SHAPE, 2))
    return [points[..., 0], 1000 * points[..., 1]]


def test_k_is_found_from_the_data(context):
    zones, scores = zones_of(blobs(), context)
    assert scores["chosen"] == 4
    assert len(scores["k"]) == len(scores["inertia"]) == len(scores["silhouette"]) > 4
    np.testing.assert_array_equal(zones, TRUTH + 1)


@pytest.mark.parametrize("groups", [2, 3])
def test_separate_groups_on_one_layer_are_not_split_further(groups, context):
    layer = TRUTH % groups + np.random.default_rng(0).uniform(0, 0.2, SHAPE)
    zones, _ = zones_of([layer], context)
    np.testing.assert_array_equal(zones, TRUTH % groups + 1)


def test_a_prior_sets_the_number_and_order_of_the_zones(context):
    zones, _ = zones_of(blobs(), context, prior=[[1, 1], [1, -1], [-1, 1], [-1, -1]])
    np.testing.assert_array_equal(zones, 4 - TRUTH)


def test_cells_off_the_land_or_unknown_have_no_zone_and_no_say(context):
    layers, land = blobs(), np.zeros(SHAPE)
    land[:5], layers[0][:5], layers[1][-1] = OUTSIDE, 1e6, np.nan
    zones, _ = zones_of(layers, context, k=4, land=land)
    assert np.isnan(zones[:5]).all() and np.isnan(zones[-1]).all()
    np.testing.assert_array_equal(zones[5:-1], TRUTH[5:-1] + 1)


@pytest.mark.parametrize("k", [None, 5])
@pytest.mark.parametrize("values", [1, 2, 3])
def test_there_are_no_more_zones_than_distinct_values(k, values, context):
    zones, scores = zones_of([TRUTH % values, np.ones(SHAPE)], context, k)
    assert scores["chosen"] == values
    np.testing.assert_array_equal(zones, TRUTH % values + 1)
