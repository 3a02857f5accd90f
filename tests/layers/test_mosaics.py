"""A mosaic gives what one file with the same cells gives."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests import gis


def cut(bench, values, rows, cols, styles=({},)):
    """Write the pieces between these rows and columns, and return the call that joins them."""
    names = []
    for top, bottom in zip(rows, rows[1:], strict=False):
        for left, right in zip(cols, cols[1:], strict=False):
            options = {"nodata": 0, **styles[len(names) % len(styles)]}
            piece = values[top:bottom, left:right].astype(options.pop("dtype", values.dtype))
            piece[piece == 0] = options["nodata"]
            origin = gis.WEST + 100 * left, gis.NORTH - 100 * top
            names.append(bench.raster(f"{top}_{left}.tif", piece, origin=origin, **options).name)
    return "raster([" + ", ".join(f'"{name}"' for name in names[::-1]) + "])"


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("grid", ["", "grid { cell = 70 m }", 'grid { crs = "EPSG:4326" }'])
def test_any_cut_gives_the_same_map_and_driver(bench, seed, grid):
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 3, (60, 700))
    bench.raster("whole.tif", values, nodata=0)
    rows, cols = ([0, *sorted(rng.choice(np.arange(1, n), 2, False)), n] for n in values.shape)
    styles = [{}, {"dtype": "int16", "nodata": -9999}, {"dtype": "float32", "nodata": np.nan}]
    calls = cut(bench, values, rows, cols, styles), 'raster("whole.tif")'
    assert_array_equal(*(bench.map(f"map 2000 = {call}\n{grid}") for call in calls))
    text = f"map 2000 = {calls[1]}\n{grid}"
    assert_array_equal(*(bench.driver(call, text) for call in calls))


def test_a_gap_is_unknown_and_a_later_piece_wins_where_it_has_a_value(bench):
    bench.raster("a.tif", [[1, 1, 1]])
    bench.raster("b.tif", [[9, 2, 2], [2, 2, 2]], nodata=9, origin=(gis.WEST + 100, gis.NORTH))
    found = bench.map('map 2000 = raster(["a.tif", "b.tif"])')
    assert found.tolist() == [[0, 0, 1, 1], [255, 1, 1, 1]]


def test_one_piece_s_tag_may_be_a_value_in_another(bench):
    bench.raster("map.tif", [[1, 1, 1, 1]])
    bench.raster("a.tif", [[0, 5]], nodata=0)
    bench.raster("b.tif", [[0, 5]], nodata=5, origin=(gis.WEST + 200, gis.NORTH))
    call = 'raster(["a.tif", "b.tif"]{})'
    assert_array_equal(bench.driver(call.format("")), [[np.nan, 5, 0, np.nan]])
    assert_array_equal(bench.driver(call.format(", nodata = none")), [[0, 5, 0, 5]])


def test_an_untagged_collar_does_not_hide_the_piece_below(bench):
    bench.raster("a.tif", [[1, 1, 0]])
    bench.raster("b.tif", [[0, 2, 2]], origin=(gis.WEST + 100, gis.NORTH))
    assert bench.map('map 2000 = raster(["a.tif", "b.tif"], nodata = 0)').tolist() == [[0, 0, 1, 1]]


def test_a_piece_in_another_projection(bench):
    bench.raster("a.tif", [[1, 1]] * 2)
    shifted = "+proj=tmerc +lon_0=15 +k=0.9996 +x_0=600000 +datum=WGS84 +units=m"
    origin = gis.WEST + 100_200, gis.NORTH
    values = np.kron([[2, 1], [0, 2]], np.ones((2, 2), int))
    bench.raster("b.tif", values, cell=50, crs=shifted, origin=origin, nodata=0)
    found = bench.map('map 2000 = raster(["a.tif", "b.tif"])')
    assert found.tolist() == [[0, 0, 1, 0], [0, 0, 255, 1]]


def test_pieces_that_cannot_be_joined_are_named(bench):
    bench.raster("a.tif", [[1, 1]])
    bench.raster("tagged.tif", [[1, 2]], nodata=2, origin=(gis.WEST + 200, gis.NORTH))
    bench.raster("far.tif", [[1]], origin=(1e12, 0))
    found = {
        name: bench.faults(f'map 2000 = raster(["a.tif", "{name}.tif"])')[0][:30]
        for name in ("tagged", "far", "lost")
    }
    assert found == {
        "tagged": "D016 tagged.tif tags 2 as noda",
        "far": "D030 far.tif lies far from the",
        "lost": "D001 lost.tif does not exist",
    }


@pytest.mark.parametrize("order", ['"a.tif", "b.tif"', '"b.tif", "a.tif"'])
def test_an_ignored_margin_does_not_hide_the_piece_below(bench, order):
    bench.raster("a.tif", [[1, 1, 1, 255]])
    bench.raster("b.tif", [[9, 0, 2, 2]], nodata=9, origin=(gis.WEST + 100, gis.NORTH))
    text = f"map 2000 = raster([{order}])\nignore = [0, 255]"
    assert bench.map(text).tolist() == [[0, 0, 0, 1, 1]]
    assert bench.faults(text) == []


def test_pieces_that_overlap_must_agree(bench):
    bench.raster("a.tif", [[1, 1, 1, 2]])
    bench.raster("same.tif", [[2, 2]], origin=(gis.WEST + 300, gis.NORTH))
    bench.raster("later.tif", [[1, 1, 2, 2]])
    assert bench.faults('map 2000 = raster(["a.tif", "same.tif"])') == []
    [fault] = bench.faults('map 2000 = raster(["a.tif", "later.tif"])')
    assert fault.startswith("D030") and "disagree in 25 % of its cells" in fault
