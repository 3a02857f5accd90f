import numpy as np
import pytest
import shapely
from affine import Affine
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, signal

from landlang.layers.derive.distance import distance_transform
from landlang.layers.grid import Grid
from landlang.raster.tiled import TiledRaster, tiles
from landlang.tasks.context import Context
from tests import gis


def distances(marks, cell, context):
    grid = Grid(marks.shape, Affine(cell[0], 0, 0, 0, -cell[1], 0), unit=1)
    out = TiledRaster(marks.shape, np.float32, np.nan)
    distance_transform(
        TiledRaster.of(marks.astype(np.uint8), 0), grid, tiles(grid.shape), out.put, context
    )
    return out.to_array()


@settings(max_examples=60)
@given(
    st.tuples(st.integers(1, 20), st.integers(1, 20)),
    st.tuples(st.floats(1, 100), st.floats(1, 100)),
    st.sampled_from([0, 0.02, 0.3, 1]),
    st.integers(0, 99),
)
def test_distance_is_the_least_to_any_target(context, shape, cell, density, seed):
    marks = np.random.default_rng(seed).random(shape) < density
    rows, cols = np.indices(shape)
    each = [np.hypot((rows - i) * cell[1], (cols - j) * cell[0]) for i, j in np.argwhere(marks)]
    expected = np.min([np.full(shape, np.inf), *each], axis=0)
    assert_allclose(distances(marks, cell, context), expected, 1e-6)


@pytest.mark.parametrize("density", [4e-6, 0.01])
def test_distance_crosses_strips_and_empty_tiles(context, tmp_path, rng, density):
    marks = rng.random((1600, 600)) < density
    marks[500:1100] = False
    found = distances(marks, (30, 20), context)
    assert_allclose(found, ndimage.distance_transform_edt(~marks, (20, 30)), 1e-6)
    with Context(tmp_path / "alone", workers=1) as alone:
        assert_array_equal(distances(marks, (30, 20), alone), found)


def test_distance_follows_the_map_in_hand(bench, context):
    bench.raster("a.tif", [[2, 1, 1, 0]], nodata=0)
    bench.raster("b.tif", [[1, 1, 2, 0]], nodata=0)
    land = bench.land("""
        map 2000 = raster("a.tif")
        map 2010 = raster("b.tif")
        driver moving = distance(not forest)
        driver still = distance(built at 2000)
    """)
    moving, still = (land.layer(driver.expr, 2010, land.map(2010)) for driver in land.study.drivers)
    assert_array_equal(context.raster(moving).to_array(), [[200, 100, 0, np.nan]])
    assert_array_equal(context.raster(still).to_array(), [[0, 100, 200, np.nan]])
    assert still.key == land.layer(land.study.drivers[1].expr, 2000, land.map(2000)).key


def test_distance_to_an_absent_class_is_unknown(bench):
    assert np.isnan(bench.driver("distance(built)")).all()


def test_a_road_just_off_the_map_counts(bench):
    roads = [shapely.LineString([gis.centre(-50, col), gis.centre(50, col)]) for col in (-2, 9)]
    bench.vector("roads.gpkg", roads)
    expected = [[200, 300, 400, 500, 500, 400, 300, 200, 100, 0]] * 10
    assert_allclose(bench.driver('distance(vector("roads.gpkg"))'), expected, 0.01)


def test_a_polygon_smaller_than_a_cell_is_a_target(bench):
    bench.vector("pond.gpkg", [gis.block(0.1, 0.1, 0.2, 0.2)])
    assert bench.driver('distance(vector("pond.gpkg"))')[3, 4] == 500


def test_share_counts_classed_cells_in_a_circle(bench, rng):
    values = rng.integers(0, 3, (520, 530))
    bench.raster("map.tif", values, cell=(100, 50), nodata=0)
    rows, cols = np.ogrid[-10:11, -5:6]
    disc = np.hypot(rows * 50, cols * 100) <= 500
    forest, land = (signal.fftconvolve(m * 1.0, disc, "same") for m in (values == 1, values > 0))
    expected = np.where(values > 0, forest / land, np.nan)
    assert_allclose(bench.driver("share(forest, within = 500 m)"), expected, 1e-6)


def test_slope_and_aspect_of_a_plane_hold_at_edges_and_holes(bench):
    rows, cols = np.indices((520, 10))
    heights = 30.0 * cols + 40 * rows
    heights[511, 4] = np.nan
    bench.raster("map.tif", np.ones((520, 10), int))
    bench.raster("dem.tif", heights)
    hole = heights * 0
    assert_allclose(bench.driver('slope(raster("dem.tif"))'), hole + 26.565051, 1e-6)
    assert_allclose(bench.driver('aspect(raster("dem.tif"))'), hole + 360 - 36.869898, 1e-6)


def test_slope_has_horns_weights(bench, rng):
    heights = rng.random((10, 10)) * 100
    bench.raster("dem.tif", heights)
    rise = np.hypot(ndimage.sobel(heights, 0), ndimage.sobel(heights, 1)) / 800
    found = bench.driver('slope(raster("dem.tif"))')
    assert_allclose(found[1:-1, 1:-1], np.degrees(np.arctan(rise))[1:-1, 1:-1], 1e-4)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("2 * a - 1", [-1, -0.8, 7, np.nan]),
        ("-sqrt(a) ^ 2", [0, -0.1, -4, np.nan]),
        ("1 / a", [np.nan, 10, 0.25, np.nan]),
        ("max(a, 1)", [1, 1, 4, np.nan]),
        ("log(a)", [np.nan, np.log(0.1), np.log(4), np.nan]),
        ("a == 0.1", [0, 1, 0, 0]),
        ("a > 1 or not forest", [0, 1, 1, 0]),
    ],
)
def test_arithmetic(bench, expression, expected):
    bench.raster("map.tif", [[1, 2, 1, 1]])
    bench.raster("a.tif", np.array([[0, 0.1, 4, np.nan]], "float32"))
    assert_allclose(bench.driver(expression, 'layer a = raster("a.tif")'), [expected], 1e-6)


@pytest.mark.parametrize(("year", "value"), [(2000, 1), (2009, 1), (2010, 2), (2050, 2)])
def test_a_dated_driver_gives_its_latest_layer(bench, year, value):
    for number in (1, 2):
        bench.raster(f"{number}.tif", np.full((10, 10), number))
    assert (
        bench.driver('{ 2000: raster("1.tif"), 2010: raster("2.tif") }', year=year)[0, 0] == value
    )


def test_partitions_by_name_and_by_long_codes(bench, context):
    bench.raster("map.tif", [[1, 1, 1, 0]], nodata=0)
    blocks = [gis.block(0, col, 1, 1) for col in (0, 1, 3)]
    bench.vector("parts.gpkg", blocks, name=["Rantau", "Bathin", "Sea"])
    bench.raster("codes.tif", np.array([[420_102_002, 420_102_001, 7, 8]], "int32"))
    text = """
        zone coded = partition(raster("codes.tif"))
        zone named = partition(vector("parts.gpkg", field = "name"))
    """
    land = bench.land(text)
    coded, named = (land.partition(zone.expr, 2000) for zone in land.study.zones)
    assert context.result(named)["labels"] == ["Bathin", "Rantau"]
    assert context.raster(named).to_array().tolist() == [[2, 1, 0, 0]]
    assert context.result(coded)["labels"] == ["7", "420102001", "420102002"]
    assert context.raster(coded).to_array().tolist() == [[3, 2, 1, 0]]
    assert bench.zone('named == "Rantau"', text).tolist() == [[1, 0, 0, 0]]
    assert bench.zone('named != "Rantau"', text).tolist()[0][:2] == [0, 1]
    assert bench.zone("coded == 420102001", text).tolist() == [[0, 1, 0, 0]]


def test_tiles_of_sea_are_not_stored(bench, context):
    values = np.zeros((600, 1100), int)
    values[:5, :5], values[0, 0] = 1, 2
    bench.raster("map.tif", values, nodata=0)
    land = bench.land("""
        driver a = distance(built)
        driver b = share(built, within = 1 km)
        driver c = slope(raster("map.tif") + 1)
        driver d = not built
    """)
    for task in (
        land.map(2000),
        *(land.layer(d.expr, 2000, land.map(2000)) for d in land.study.drivers),
    ):
        assert len(context.raster(task).tiles()) == 1


def test_keys_follow_content_not_names(bench):
    def key(name, value, text=""):
        bench.raster(name, np.full((10, 10), value))
        land = bench.land(f'{text}\ndriver x = slope(raster("{name}"))')
        return land.layer(land.study.drivers[0].expr, 2000, land.map(2000)).key

    assert key("a.tif", 1) == key("b.tif", 1, "seed = 3") != key("a.tif", 2)
    before = key("a.tif", 2)
    (bench.folder / "a.tif.aux.xml").write_text(
        '<PAMDataset><PAMRasterBand band="1"><NoDataValue>2</NoDataValue></PAMRasterBand>'
        "</PAMDataset>"
    )
    land = bench.land('driver x = slope(raster("a.tif"))')
    assert land.layer(land.study.drivers[0].expr, 2000, land.map(2000)).key != before
