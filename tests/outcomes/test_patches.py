import json

import numpy as np
import pytest
from scipy import ndimage

from landlang.outcomes.patches import patch_metrics
from landlang.raster.tiled import OUTSIDE, TiledRaster
from tests.gis import read_raster


def metrics_of(cells, classes, context, cell=(100, 100)):
    raster = TiledRaster.of(np.array(cells, np.uint8))
    return patch_metrics(raster, raster, classes, cell, context)


def test_metrics_agree_with_pylandstats(data, small_tiles, context):
    oracle = json.loads((data.parent / "oracles/pie_landscape.json").read_text())
    codes = read_raster(data.parent / oracle["map"])
    cells = np.where(codes == oracle["nodata"], OUTSIDE, codes - 1)
    width, height = oracle["cell_size_m"]
    found, squares = (metrics_of(cells, 3, context, (width, side)) for side in (height, width))
    for metrics, square, expected in zip(found, squares, oracle["classes"].values(), strict=True):
        assert metrics.patches == expected["number_of_patches"]
        assert metrics.largest_patch_index == pytest.approx(expected["largest_patch_index"])
        # pylandstats treats these cells as squares, but their sides differ by 0.03 %.
        assert metrics.edge_density == pytest.approx(expected["edge_density"], rel=2e-4)
        assert square.edge_density * width / height == pytest.approx(expected["edge_density"])
        assert metrics.mean_area == pytest.approx(expected["area_mn"])
        assert metrics.shape_index == pytest.approx(expected["landscape_shape_index"], rel=2e-4)


@pytest.mark.parametrize("seed", range(6))
def test_patches_join_across_tiles_and_at_corners(seed, small_tiles, context):
    rng = np.random.default_rng(seed)
    cells = rng.choice([0, 1, 2, OUTSIDE], (200, 150), p=[0.42, 0.33, 0.15, 0.1])
    cells[64:128, 64:128] = OUTSIDE
    for c, metrics in enumerate(metrics_of(cells, 3, context)):
        labels, count = ndimage.label(cells == c, np.ones((3, 3)))
        largest = np.bincount(labels.ravel())[1:].max()
        assert metrics.patches == count
        assert metrics.largest_patch_index == pytest.approx(100 * largest / (cells < 3).sum())


def test_metrics_of_one_square_patch(context):
    cells = np.zeros((10, 10), int)
    cells[2:6, 3:7] = 1
    _, square, absent = metrics_of(cells, 3, context, (100, 50))
    assert (square.patches, square.mean_area, square.shape_index) == (1, 8, 1)
    assert square.edge_density == (8 * 100 + 8 * 50) / 50
    assert absent is None
