import numpy as np
import pytest
import rasterio
from numpy.testing import assert_allclose, assert_array_equal

from landlang.layers.checks.data import check_data
from landlang.raster.tiled import OUTSIDE
from tests import gis

LOWEST = float(np.finfo("float32").min)
# The same grid, a finer one that is blended, and a coarser one that is averaged.
GRIDS = ["", "grid { cell = 50 m }", "grid { cell = 200 m }"]


def holed(dtype, hole, value=1):
    values = np.full((10, 10), value, dtype)
    values[:2, :2] = hole
    return values


def corner(values):
    return np.add.outer(*[np.arange(len(values)) >= len(values) // 5] * 2) == 0


def write_masked(bench, name, kind, value):
    if kind == "alpha":
        bands = np.array([holed("uint8", 2, value), holed("uint8", 0, 255)])
        bench.raster(name, bands, alpha="yes")
        return
    bench.raster(name, holed("uint8", 2, value))
    with (
        rasterio.Env(GDAL_TIFF_INTERNAL_MASK=kind == "band"),
        rasterio.open(bench.folder / name, "r+") as file,
    ):
        file.write_mask(holed("uint8", 0, 255))


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize(
    ("dtype", "hole", "tag", "argument"),
    [
        ("uint8", 128, 128, ""),
        ("int8", -128, -128, ""),
        ("uint32", 2**31, 2**31, ""),
        ("float32", np.nan, np.nan, ""),
        ("float32", np.nan, None, ""),
        ("float32", np.nan, -9999, ""),
        ("float32", -9999.9, -9999.9, ""),
        ("float32", LOWEST, LOWEST, ""),
        ("float32", LOWEST, -3.4e38, ""),
        ("float32", LOWEST, None, ", nodata = -3.4e38"),
        ("int16", -9999, None, ", nodata = -9999"),
        ("int16", -9999, -32768, ", nodata = -9999"),
        ("int16", -32768, -32768, ", nodata = -9999"),
        ("uint8", 200, 1, ", nodata = 200"),
    ],
)
def test_nodata_however_it_is_marked(bench, grid, dtype, hole, tag, argument):
    bench.raster("holed.tif", holed(dtype, hole), nodata=tag)
    classes = bench.map(f'map 2000 = raster("holed.tif"{argument})\n{grid}')
    assert_array_equal(classes, np.where(corner(classes), OUTSIDE, 0))
    values = bench.driver(f'raster("holed.tif"{argument})', grid)
    assert_allclose(values, np.where(corner(values), np.nan, 1), 1e-6)


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.filterwarnings("ignore:Dataset has no geotransform")
@pytest.mark.parametrize("kind", ["band", "sidecar", "alpha"])
def test_masks(bench, grid, kind):
    write_masked(bench, "holed.tif", kind, 1)
    classes = bench.map(f'map 2000 = raster("holed.tif")\n{grid}')
    assert_array_equal(classes, np.where(corner(classes), OUTSIDE, 0))
    values = bench.driver('raster("holed.tif")', grid)
    assert_allclose(values, np.where(corner(values), np.nan, 1), 1e-6)


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize(
    ("hole", "text"), [(-9999, "-9999"), (LOWEST, "-3.4e38"), (-9999.9, "-9999.9"), (1e20, "1e20")]
)
def test_untagged_nodata_is_named(bench, grid, hole, text):
    values = np.full((10, 10), 30, "float32")
    values[4, 4] = hole
    bench.raster("dem.tif", values)
    assert bench.faults(f'driver x = slope(raster("dem.tif"))\n{grid}') == [
        f"D017 dem.tif holds {text} in 1 of its cells, and does not tag it as nodata"
    ]
    assert np.nanmax(abs(bench.driver(f'raster("dem.tif", nodata = {text})', grid) - 30)) < 1e-4


def test_two_untagged_values_can_be_settled(bench):
    bench.raster("map.tif", [[1, 1, 1]])
    bench.raster("dem.tif", np.float32([[5, -9999, LOWEST]]))
    assert_array_equal(bench.driver('raster("dem.tif", nodata = -9999)'), [[5, np.nan, np.nan]])


@pytest.mark.parametrize(("hole", "text"), [(LOWEST, "-3.4e38"), (-9999.9, "-9999.9")])
def test_a_maps_untagged_background_gets_a_fix_that_works(bench, hole, text):
    bench.raster("map.tif", np.float32([[1, 2, hole]]))
    [fault] = check_data(bench.land(), bench.context)
    assert (fault.code.id, fault.fix) == ("D014", f"add nodata = {text} to raster(...)")
    assert bench.map(f'map 2000 = raster("map.tif", nodata = {text})').tolist() == [[0, 1, OUTSIDE]]


def test_a_cloudy_map_is_pointed_out_but_used(bench):
    bench.raster("map.tif", np.ones((10, 10), int))
    bench.raster("cloudy.tif", np.eye(10, dtype=int), nodata=0)
    land = bench.land('map 2000 = raster("cloudy.tif")\nmap 2010 = raster("map.tif")')
    [fault] = check_data(land, bench.context)
    assert fault.severity == "warning"
    assert fault.message.startswith("cloudy.tif has a class for only 10 % of the land of 2010")


def test_a_usual_nodata_value_can_be_real(bench):
    bench.raster("depth.tif", np.linspace(-10_009, -9910, 100, dtype="float32").reshape(10, 10))
    assert bench.driver('raster("depth.tif")')[1, 0] == -9999
    bench.raster("shelf.tif", np.arange(-999, -899, dtype="int16").reshape(10, 10))
    assert bench.driver('raster("shelf.tif")')[0, 0] == -999
    bench.raster("odd.tif", holed("int16", -9999), nodata=-9999)
    assert bench.driver('raster("odd.tif", nodata = none)')[0, 0] == -9999


def test_a_tag_that_is_a_class_must_be_settled(bench):
    bench.raster("map.tif", [[1, 2]], nodata=2)
    assert bench.faults() == ["D016 map.tif tags 2 as nodata, but 2 is a code of built"]
    assert bench.map('map 2000 = raster("map.tif", nodata = none)').tolist() == [[0, 1]]
    assert bench.map('map 2000 = raster("map.tif", nodata = 2)').tolist() == [[0, OUTSIDE]]


def test_a_zone_raster_is_false_where_it_has_no_data(bench):
    bench.raster("park.tif", holed("uint8", 1, 255), nodata=255)
    inside = corner(np.ones((10, 10)))
    assert_array_equal(bench.zone('raster("park.tif") == 1'), inside)
    assert_array_equal(bench.zone('raster("park.tif") != 0'), inside)
    assert_array_equal(bench.zone('not raster("park.tif") == 1'), ~inside)


def test_a_hindcasts_inputs_ignore_its_end_map(bench, rng):
    bench.raster("start.tif", rng.integers(0, 3, (10, 10)), nodata=0)
    bench.raster("dem.tif", rng.random((10, 10)))
    bench.vector("park.gpkg", [gis.block(0, 0, 5, 5)], name=["a"])
    text = """
        map 2000 = raster("start.tif")
        map 2010 = raster("end.tif")
        driver height = raster("dem.tif")
        driver edge = distance(not forest) + 1 m * share(built, within = 200 m)
        driver like = kmeans(height, slope(height), k = 2)
        zone part = partition(vector("park.gpkg", field = "name"))
        zone woods = forest and height > 0.5
    """

    def keys():
        bench.raster("end.tif", rng.integers(0, 3, (10, 10)), nodata=0)
        land = bench.land(text)
        tasks = [land.layer(driver.expr, 2000, land.map(2000)) for driver in land.study.drivers]
        tasks += [
            (land.partition if z.partition else land.zone)(z.expr, 2000) for z in land.study.zones
        ]
        return [task.key for task in (land.map(2010), land.map(2000), *tasks)]

    first, second = keys(), keys()
    assert first[0] != second[0]
    assert first[1:] == second[1:]
