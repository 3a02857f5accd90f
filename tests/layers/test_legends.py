import numpy as np
import pytest
from numpy.testing import assert_array_equal

from landlang.layers.checks.data import check_data
from landlang.raster.tiled import OUTSIDE
from tests import gis


def declare(codes):
    return "\n".join(f"class c{at} {{ codes = [{code}] }}" for at, code in enumerate(codes))


@pytest.mark.parametrize(
    ("codes", "dtype"),
    [
        ([0, 7, 255], "uint8"),
        ([-5, 0, 100], "int8"),
        ([-300, 111, 523], "int16"),
        ([1, 2, 40], "float32"),
        ([0, 70_000, 420_102_001, 420_102_002], "int32"),
        ([1, 420_102_001, 420_102_002], "float64"),
        (range(1, 45), "uint8"),
    ],
)
@pytest.mark.parametrize("text", ["", "grid { cell = 50 m }"])
def test_any_codes_become_class_indices(bench, rng, codes, dtype, text):
    index = rng.integers(len(codes), size=(20, 30))
    bench.raster("map.tif", np.array(codes, dtype)[index])
    expected = index.repeat(2, 0).repeat(2, 1) if text else index
    assert_array_equal(bench.map(f"{declare(codes)}\n{text}"), expected)


def test_codes_that_are_a_rounding_error_off(bench):
    bench.raster("map.tif", np.nextafter(np.float32([[1, 2, 2, 7]]), np.float32([[0, 0, 9, 9]])))
    assert bench.faults() == ["D014 map.tif holds codes that no class declares: 7 (1 cell)"]
    assert bench.map("ignore = [7]").tolist() == [[0, 1, 1, OUTSIDE]]


def test_codes_merge_and_ignored_ones_are_outside(bench):
    bench.raster("map.tif", [[1, 2, 3, 0]])
    text = "class a { codes = [1, 3] }\nclass b { codes = [2] }\nignore = [0]"
    assert bench.map(text).tolist() == [[0, 1, 0, OUTSIDE]]


def test_a_class_may_be_missing_at_one_date(bench, context):
    bench.raster("a.tif", np.arange(100).reshape(10, 10) % 25)
    bench.raster("b.tif", np.arange(100).reshape(10, 10) % 21)
    land = bench.land(
        declare(range(25)) + '\nmap 2000 = raster("a.tif")\nmap 2005 = raster("b.tif")'
    )
    assert check_data(land, context) == []
    totals = context.result(land.map(2005))
    assert totals["cells"] == [5] * 16 + [4] * 5 + [0] * 4
    assert totals["area"] == [count * 1e4 for count in totals["cells"]]


def test_undeclared_codes_are_counted_over_all_tiles(bench):
    values = np.ones((600, 600), int)
    values[::2, 0], values[599, 599] = 9, 4
    bench.raster("map.tif", values)
    assert bench.faults() == [
        "D014 map.tif holds codes that no class declares: 4 (1 cell), 9 (300 cells)"
    ]


def test_codes_beyond_the_clip_need_no_class(bench):
    bench.raster("map.tif", [[1, 2, 9]])
    bench.vector("clip.gpkg", [gis.block(0, 0, 1, 2)])
    assert bench.map('region = vector("clip.gpkg")').tolist() == [[0, 1, OUTSIDE]]


@pytest.mark.parametrize(
    "values", [np.linspace(1, 2, 900), 3 * np.arange(900), np.arange(900) % 101]
)
def test_a_continuous_raster_is_no_map(bench, values):
    bench.raster("map.tif", values.reshape(30, 30))
    [fault] = bench.faults()
    assert fault.startswith("D015 map.tif holds") and "continuous" in fault


@pytest.mark.parametrize("values", [[1, 2], ["1", "2"], ["Forest", " built"]])
def test_a_map_may_be_polygons(bench, values):
    bench.vector("map.gpkg", [gis.block(0, 0, 2, 1), gis.block(0, 1, 1, 2)], CODE=values)
    found = bench.map('map 2000 = vector("map.gpkg", field = "code")\ngrid { cell = 100 m }')
    assert found.tolist() == [[0, 1, 1], [0, OUTSIDE, OUTSIDE]]


@pytest.mark.parametrize(
    ("legend", "expected"),
    [
        ("clcd", {1: "cropland", 2: "forest", 5: "water", 8: "impervious", 9: "wetland"}),
        ("worldcover", {10: "trees", 50: "built", 80: "water", 95: "mangroves", 100: "moss"}),
        ("nlcd", {11: "water", 24: "developed_high", 42: "evergreen_forest", 82: "crops"}),
        ("corine", {11: "artificial", 12: "agricultural", 34: "forest_seminatural", 523: "water"}),
    ],
)
def test_standard_legends(bench, context, legend, expected):
    bench.raster("map.tif", [[*expected, 0]])
    land = bench.land(f'import "std/legends/{legend}.lus"  # class names come from there')
    *found, last = context.raster(land.map(2000)).to_array()[0]
    assert [land.study.classes[index].name for index in found] == list(expected.values())
    assert last == OUTSIDE


def series(bench, built):
    for year, cells in built.items():
        bench.raster(f"{year}.tif", 1 + (np.arange(400) < cells).reshape(20, 20))
    return bench.faults("\n".join(f'map {year} = raster("{year}.tif")' for year in built))


def test_a_date_out_of_line_is_pointed_out(bench):
    assert series(bench, {2000: 40, 2005: 120, 2010: 60}) == [
        "D022 2005 is out of line with the dates around it: built is 30.0 % of the land, "
        "against 10.0 % in 2000 and 15.0 % in 2010"
    ]


@pytest.mark.parametrize(
    ("built", "suspect"),
    [
        ([40, 60, 100, 180], []),
        ([40, 42, 44, 46, 48, 50, 52], []),
        ([40, 42, 44, 70, 48, 50, 52], [2003]),
        ([40, 70, 44, 46, 48, 50, 52], [2001]),
        ([40, 42, 44, 46, 48, 50, 80], [2006]),
    ],
)
def test_only_the_odd_date_is_blamed(bench, built, suspect):
    found = series(bench, dict(enumerate(built, 2000)))
    assert [int(fault.split()[1]) for fault in found] == suspect


def test_a_cloud_over_the_town_is_no_jump(bench):
    for year, cells in {2000: 100, 2005: 110, 2010: 120, 2015: 130}.items():
        values = 1 + (np.arange(400) < cells)
        values[: 90 * (year == 2010)] = 0
        bench.raster(f"{year}.tif", values.reshape(20, 20), nodata=0)
    maps = (f'map {year} = raster("{year}.tif")' for year in (2000, 2005, 2010, 2015))
    assert bench.faults("\n".join(maps)) == []


def test_kathmandus_odd_dates(bench, data):
    maps = (f'map {y} = raster("{data}/kathmandu/LULC_{y}.tif")' for y in range(2000, 2024))
    found = bench.faults("\n".join([declare([1, 2, 3, 4]), "ignore = [0, 255]", *maps]))
    assert [fault[:9] for fault in found] == ["D022 2012", "D022 2023"]
