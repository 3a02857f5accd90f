import pickle

import numpy as np
import pyproj
import pytest
from affine import Affine
from numpy.testing import assert_allclose, assert_array_equal

from landlang.layers.checks.data import check_data
from landlang.raster.tiled import OUTSIDE
from tests import gis
from tests.gis import NORTH, WEST

FOOT = 1200 / 3937


def centres(shape, cell, origin):
    rows, cols = np.indices(shape) + 0.5
    return origin[0] + cols * cell, origin[1] - rows * cell


def ramp(x, y):
    return (x - WEST) / 100 + (NORTH - y) / 50


@pytest.mark.parametrize("tiled", [False, True])
@pytest.mark.parametrize(("down", "right"), [(0, 0), (-3, 40), (70, -600)])
def test_whole_cell_offsets_copy_exactly(bench, rng, tiled, down, right):
    bench.raster("map.tif", np.ones((520, 700), int))
    values = rng.random((530, 1200), "float32")
    origin = WEST + 100 * right, NORTH - 100 * down
    bench.raster("x.tif", values, origin=origin, tiled=tiled)
    padded = np.pad(values, 1000, constant_values=np.nan)
    assert_array_equal(
        bench.driver('raster("x.tif")'), padded[1000 - down :, 1000 - right :][:520, :700]
    )


@pytest.mark.parametrize("cell", [20, 90, 130, 400])
def test_quantities_are_blended_without_seams(bench, cell):
    bench.raster("map.tif", np.ones((6, 600), int))
    origin, shape = (WEST - 1000, NORTH + 1000), (3000 // cell, 62_000 // cell)
    bench.raster("x.tif", ramp(*centres(shape, cell, origin)), cell=cell, origin=origin)
    expected = ramp(*centres((6, 600), 100, (WEST, NORTH)))
    assert_allclose(bench.driver('raster("x.tif")'), expected, atol=1e-3)


def test_a_finer_quantity_is_averaged(bench, rng):
    values = rng.random((50, 50))
    bench.raster("x.tif", values, cell=20)
    expected = values.reshape(10, 5, 10, 5).mean(axis=(1, 3))
    assert_allclose(bench.driver('raster("x.tif")'), expected, 1e-5)


@pytest.mark.parametrize(("crs", "cell"), [("EPSG:4326", 0.002), ("EPSG:3035", 170)])
def test_another_crs(bench, rng, crs, cell):
    bench.raster("map.tif", np.ones((30, 600), int))
    convert = pyproj.Transformer.from_crs(gis.CRS, crs, always_xy=True)
    x, y = convert.transform(*centres((30, 600), 100, (WEST, NORTH)))
    origin, shape = (x.min() - 3 * cell, y.max() + 3 * cell), (70, 420)
    codes = rng.choice([3, 10, 200], shape)
    place = {"cell": cell, "crs": crs, "origin": origin}
    bench.raster("codes.tif", codes, **place)
    heights = ramp(*convert.transform(*centres(shape, cell, origin), direction="INVERSE"))
    bench.raster("x.tif", heights, **place)

    nearest = codes[((origin[1] - y) / cell).astype(int), ((x - origin[0]) / cell).astype(int)]
    assert (bench.driver('raster("codes.tif", categorical = true)') == nearest).mean() > 0.999
    expected = ramp(*centres((30, 600), 100, (WEST, NORTH)))
    assert_allclose(bench.driver('raster("x.tif")'), expected, atol=0.01)


def test_longitudes_up_to_360(bench):
    bench.raster("map.tif", np.ones((10, 10), int), crs="EPSG:32619")  # At 69 degrees west.
    world = np.tile(np.arange(360) + 0.5, (180, 1))
    bench.raster("x.tif", world, cell=1, crs="EPSG:4326", origin=(0, 90))
    assert_allclose(bench.driver('raster("x.tif")'), 291, atol=0.02)


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_a_map_with_no_georeferencing_stays_upright(bench):
    bench.raster("map.tif", [[1], [2]], crs=None, transform=None)
    assert bench.map("grid { unit = 30 m, cell = 15 m }")[:, 0].tolist() == [0, 0, 1, 1]


def test_south_up_reads_as_north_up(bench, rng):
    values = rng.integers(1, 3, (10, 10))
    bench.raster("map.tif", values[::-1], transform=Affine(100, 0, WEST, 0, 100, NORTH - 1000))
    assert bench.land().grid.transform == Affine(100, 0, WEST, 0, -100, NORTH)
    assert_array_equal(bench.map(), values - 1)
    assert_allclose(bench.driver('raster("map.tif")'), values)


def test_feet_and_oblong_cells(bench, context):
    values = np.ones((4, 5), int)
    values[0, 0] = 2
    bench.raster("map.tif", values, cell=(100, 50), crs="EPSG:2249", origin=(700_000, 2_950_000))
    land = bench.land()
    assert land.grid.cell == pytest.approx((100 * FOOT, 50 * FOOT))
    assert context.result(land.map(2000))["area"][1] == pytest.approx(5000 * FOOT**2)
    assert bench.driver("distance(built)")[3, 4] == pytest.approx(np.hypot(400, 150) * FOOT)
    assert pickle.loads(pickle.dumps(land.grid)) == land.grid


def test_an_earlier_map_on_a_smaller_extent_has_a_hole(bench):
    bench.raster("a.tif", np.full((10, 8), 2))
    bench.raster("b.tif", np.ones((10, 10), int))
    found = bench.map('map 2000 = raster("a.tif")\nmap 2010 = raster("b.tif")')
    assert found.tolist() == [[1] * 8 + [OUTSIDE] * 2] * 10


def test_a_coarse_grid_keeps_scattered_classes(bench, rng):
    bench.raster("map.tif", 1 + (rng.random((1000, 1000)) < 0.2), cell=30)
    found = bench.map("grid { cell = 1 km }")
    assert found.shape == (30, 30)
    assert found.mean() == pytest.approx(0.2, abs=0.04)


def test_a_grid_block_reprojects(bench, context):
    bench.raster("map.tif", np.ones((100, 100), int), cell=0.001, crs="EPSG:4326", origin=(15, 45))
    before = context.result(bench.land().map(2000))["area"][0]
    for settings in ("cell = 50 m", f'crs = "{gis.CRS}"', f'cell = 50 m, crs = "{gis.CRS}"'):
        land = bench.land(f"grid {{ {settings} }}")
        assert context.result(land.map(2000))["area"][0] == pytest.approx(before, 0.015)
    assert land.grid.cell == (50, 50)


@pytest.mark.parametrize("bare", ["map.tif", "x.tif"])
@pytest.mark.parametrize("transform", [{}, {"transform": None}])
@pytest.mark.filterwarnings("ignore:Dataset has no geotransform")
def test_a_missing_crs_comes_from_a_layer_on_the_same_grid(bench, bare, transform):
    for name in ("map.tif", "x.tif"):
        bench.raster(
            name, np.ones((4, 4), int), **{"crs": None, **transform} if name == bare else {}
        )
    grid = bench.land('driver x = raster("x.tif")').grid
    assert (grid.crs, grid.cell) == (gis.CRS, (100, 100))
    assert bench.driver('raster("x.tif")').sum() == 16


def test_otherwise_it_is_asked_for(bench):
    bench.raster("x.tif", np.ones((5, 5)), cell=200, crs=None)
    assert bench.faults('driver x = raster("x.tif")') == [
        "D008 x.tif has no coordinate system, and no layer on the same grid has one"
    ]
    assert bench.driver(f'raster("x.tif", crs = "{gis.CRS}")').sum() == pytest.approx(100)


@pytest.mark.parametrize(
    ("text", "needs"),
    [
        ("driver x = distance(built)", False),
        ("scenario s { until = 2020, cap built <= 1.1 * area(built, 2010) }", False),
        ("scenario s { until = 2020, cap built <= 40 cells }", False),
        ("scenario s { until = 2020, redline forest >= 20 % of region }", False),
        ("scenario s { until = 2020, cap built <= 40 ha }", True),
        ("zone near = distance(built) < 1 km", True),
        ("driver x = share(built, within = 300 m)", True),
        ('driver x = slope(raster("map.tif"))', True),
    ],
)
def test_with_no_crs_a_unit_is_asked_for_when_needed(bench, text, needs):
    bench.raster("map.tif", [[1, 2]], crs=None)
    text += '\nmap 2000 = raster("map.tif")\nmap 2010 = raster("map.tif")'
    assert [fault[:4] for fault in bench.faults(text)] == ["D010"] * needs
    assert bench.land(f"{text}\ngrid {{ unit = 0.5 m }}").grid.cell == (50, 50)


@pytest.mark.parametrize(("east", "amount"), [(5000, "none"), (800, "only 20 %")])
@pytest.mark.parametrize("line", ["driver x =", 'map 2010 = raster("map.tif")\nmap 2000 ='])
def test_little_overlap_gives_both_extents(bench, east, amount, line):
    for name, west in (("map.tif", WEST), ("x.tif", WEST + east)):
        bench.raster(name, np.ones((10, 10), int), origin=(west, NORTH))
    assert bench.faults(f'{line} raster("x.tif")') == [
        f"D013 x.tif covers {amount} of the study area: it spans x {500_000 + east} to "
        f"{501_000 + east}, y 4999000 to 5000000 in EPSG:32633, and the study spans "
        "x 500000 to 501000, y 4999000 to 5000000 in EPSG:32633"
    ]


def test_a_driver_that_falls_a_little_short_is_pointed_out(bench, context):
    bench.raster("x.tif", np.ones((10, 8)))
    [short] = check_data(bench.land('driver x = raster("x.tif")'), context)
    assert (short.severity, short.message[:22]) == ("warning", "x.tif covers only 80 %")


def test_a_driver_may_be_mostly_holes_and_a_zone_small(bench):
    bench.raster("people.tif", np.eye(10) * 5, nodata=0)
    bench.raster("park.tif", np.ones((2, 2), int))
    text = 'driver a = raster("people.tif")\ndriver b = distance(raster("park.tif") == 1)'
    assert bench.faults(text) == []


@pytest.mark.parametrize("cell", ["0.001 m", "1e-30 m"])
def test_a_grid_past_the_limit_is_refused_at_once(bench, cell):
    [fault] = bench.faults(f"grid {{ cell = {cell} }}")
    assert fault.startswith("D012 the grid would have 1,000,000")


def test_metres_labelled_as_degrees(bench):
    bench.raster("map.tif", [[1]], crs="EPSG:4326")
    assert bench.faults()[0].startswith("D009 map.tif spans x 500000 to 500100")
