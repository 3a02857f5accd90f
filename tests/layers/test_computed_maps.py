"""Maps that are computed from files."""

import numpy as np
import pytest

from tests import gis

CLASSES = "class other { codes = [0] }\nclass forest { codes = [1] }\n"


def forest(bench, expression):
    return bench.map(f"{CLASSES}map 2000 = {expression}").ravel().tolist()


def test_each_date_of_a_change_raster(bench):
    bench.raster("fcc.tif", [[0, 1, 2, 3, 9]], nodata=9)
    found = [forest(bench, f'raster("fcc.tif") > {lost}') for lost in range(3)]
    assert found == [[0, 1, 1, 1, 255], [0, 0, 1, 1, 255], [0, 0, 0, 1, 255]]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("cover >= 30 and (loss == 0 or loss > 10)", [1, 0, 1, 0, 255, 255]),
        ("not (cover < 30 or loss == [5, 6])", [1, 0, 1, 0, 255, 255]),
        ("not loss", [1, 0, 0, 1, 0, 255]),
        ('cover >= 30 and not vector("town.gpkg")', [0, 1, 1, 0, 255, 0]),
        ("min(loss, 1)", [0, 1, 1, 0, 1, 255]),
        ('raster("loss.tif", fill = 0) == 0', [1, 0, 0, 1, 0, 1]),
    ],
)
def test_a_cell_that_is_unknown_in_any_input_stays_unknown(bench, expression, expected):
    bench.raster("cover.tif", [[80, 80, 80, 10, 200, 10]], nodata=200)
    bench.raster("loss.tif", [[0, 5, 15, 0, 5, 200]], nodata=200)
    bench.vector("town.gpkg", [gis.block(0, 0, 1, 1)])
    layers = '\nlayer cover = raster("cover.tif")\nlayer loss = raster("loss.tif")'
    assert forest(bench, expression + layers) == expected


def test_years_of_loss_are_never_averaged(bench):
    bench.raster("loss.tif", np.tile([0, 20], (4, 2)))
    found = forest(
        bench, 'raster("loss.tif") > 5 and raster("loss.tif") < 15\ngrid { cell = 200 m }'
    )
    assert found == [0] * 4


def test_fill_gives_a_class_to_a_map_s_empty_cells(bench):
    bench.raster("forest.tif", [[1, 0]], nodata=0)
    assert forest(bench, 'raster("forest.tif", fill = 0)') == [1, 0]


@pytest.mark.parametrize(
    ("expression", "fault"),
    [
        ('raster("masked.tif") == 0', "D016 masked.tif tags 0 as nodata"),
        (
            'raster("all.tif") > 0 and raster("masked.tif") > 9',
            "D013 masked.tif has a value for only 25 %",
        ),
        ('raster("margin.tif") >= 1', "D027 it is not clear what 255 means"),
        ('raster("all.tif") > 30', "D018 this expression gives other in every cell"),
        ('raster("all.tif") * 3', "D014 the map of 2000 holds codes"),
        ('raster("all.tif") and forest', "L"),
        ('distance(raster("all.tif")) > 1 km', "L"),
    ],
)
def test_an_expression_that_would_give_a_wrong_map(bench, expression, fault):
    bench.raster("masked.tif", [[0, 0, 0, 12]], nodata=0)
    bench.raster("all.tif", [[1, 1, 1, 1]])
    bench.raster("margin.tif", [[0, 1, 3, 255]])
    [found] = bench.faults(f"{CLASSES}map 2000 = {expression}")
    assert found.startswith(fault)
