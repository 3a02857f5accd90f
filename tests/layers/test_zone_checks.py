"""A zone whose file could be read in two ways is refused, and a plain one is not."""

import numpy as np
import pytest

from landlang.layers.checks.data import check_data
from tests import gis

SIDE = 50
DISC = np.hypot(*(np.indices((10, 10)) - 4.5)) < 5
INSIDE = (gis.WEST + 2000, gis.NORTH - 2000)


@pytest.fixture(autouse=True)
def files(bench, rng):
    heights = rng.normal(1000, 200, (SIDE, SIDE)).astype("float32")
    bench.raster("map.tif", np.ones((SIDE, SIDE), int))
    bench.raster("north.tif", heights[:10])
    bench.raster("rest.tif", heights[10:], origin=(gis.WEST, gis.NORTH - 1000))
    bench.raster("plateau.tif", np.full((10, SIDE), 1200))
    bench.raster("nearly.tif", heights[:-1])
    bench.raster("canvas.tif", np.where(np.arange(SIDE) < 10, heights, np.nan))
    bench.raster("holes.tif", np.where(rng.random(heights.shape) < 0.7, np.nan, heights))
    bench.raster("soil.tif", rng.integers(1, 6, (10, SIDE)))
    bench.raster("square.tif", np.ones((10, 10), int), origin=INSIDE)
    bench.raster("disc.tif", DISC, origin=INSIDE, nodata=0)
    bench.raster("numbered.tif", DISC * rng.integers(1, 5, DISC.shape), origin=INSIDE)
    bench.vector("north.gpkg", [gis.block(0, 0, 8, 20)])


def codes(bench, text):
    return [fault[:4] for fault in bench.faults(text)]


def severities(bench, text):
    return [(d.code.id, d.severity) for d in check_data(bench.land(text), bench.context)]


@pytest.mark.parametrize(
    "zone",
    [
        'raster("north.tif") > 1000 m',
        'raster("north.tif") > 0 m',
        'not raster("north.tif") < 1000 m',
        'raster("north.tif") > 9000 m',
        'slope(raster("north.tif")) > 15 deg and forest',
        'raster("north.tif") > 900 m and raster("north.tif") < 1100 m',
        'vector("north.gpkg") or raster("north.tif") > 1000 m',
        'vector("north.gpkg") and distance(raster("north.tif") > 1000 m) < 1 km',
        'raster("canvas.tif") > 1000 m',
        'raster("plateau.tif") > 1000 m',
        'raster("soil.tif") == 3',
        'partition(raster("soil.tif"))',
        '{ 1990: raster("nearly.tif"), 2000: raster("north.tif") } > 1000 m',
    ],
)
def test_a_zone_from_part_of_a_layer_is_an_error(bench, zone):
    assert set(severities(bench, f"zone z = {zone}")) == {("D028", "error")}


def test_the_error_gives_both_extents(bench):
    [fault] = bench.faults('zone high = raster("north.tif") > 1000 m')
    assert "north.tif has no value for 80 % of the land" in fault
    assert "y 4999000 to 5000000" in fault and "y 4995000 to 5000000" in fault


def test_a_zone_that_is_written_in_a_rule_is_checked_too(bench):
    text = 'map 1990 = raster("map.tif")\nmap 2000 = raster("map.tif")\n'
    text += 'scenario s { until = 2001, protect raster("north.tif") > 1000 m }'
    assert codes(bench, text) == ["D028"]


@pytest.mark.parametrize("name", ["nearly", "holes"])
def test_a_thin_edge_or_scattered_holes_get_a_warning(bench, name):
    assert severities(bench, f'zone z = raster("{name}.tif") > 1000 m') == [("D028", "warning")]


@pytest.mark.parametrize(
    "zone",
    [
        *(
            f'raster("{name}.tif"){test}'
            for name in ("square", "disc", "numbered")
            for test in ("", " == 1", " > 0", " >= 1")
        ),
        'raster("disc.tif") > 0.5',
        'not raster("disc.tif")',
        'distance(raster("disc.tif")) < 1 km',
        'partition(raster("numbered.tif"))',
        'raster(["north.tif", "rest.tif"]) > 1000 m',
        'raster("north.tif", fill = 0) > 1000 m',
        'vector("north.gpkg") and raster("north.tif") > 1000 m',
        'not vector("north.gpkg") or raster("north.tif") > 1000 m',
    ],
)
def test_a_cropped_mask_and_a_zone_that_is_known_everywhere_pass(bench, zone):
    assert bench.faults(f"zone z = {zone}") == []


@pytest.mark.parametrize("test", ["", " > 0", " >= 1", " > 0.5"])
def test_a_cropped_mask_on_other_cells_passes(bench, test):
    bench.raster("coarse.tif", DISC, cell=130, origin=INSIDE)
    assert bench.faults(f'zone z = raster("coarse.tif"){test}') == []


@pytest.mark.parametrize("outside", [255, 127, -128, -1])
@pytest.mark.parametrize(
    "line", ["zone z = {}", "zone z = not {}", "region = {}", "driver d = distance({})"]
)
def test_a_background_value_in_a_mask_must_be_explained(bench, outside, line):
    bench.raster("mask.tif", np.pad(DISC.astype(int), 20, constant_values=outside))
    [fault] = bench.faults(line.format('raster("mask.tif")'))
    assert fault.startswith(f"D027 it is not clear what {outside} means in mask.tif")
    explained = f'raster("mask.tif", nodata = {outside})'
    assert bench.faults(line.format(explained)) == []
    assert bench.zone(explained).sum() == DISC.sum()


@pytest.mark.parametrize(
    ("values", "zone", "expected"),
    [
        ((1, 255), "{}", ["D027"]),
        ((1, 255), "{} > 0", ["D027"]),
        ((1, 255), "0 < {}", ["D027"]),
        ((1, 2), "{}", ["D027"]),
        ((1, 255), "{} == 1", []),
        ((1, 255), "{} > 100", []),
        ((255, 0), "{}", []),
        ((1, 1), "{}", []),
    ],
)
def test_masks_of_two_values(bench, values, zone, expected):
    bench.raster("mask.tif", np.where(np.pad(DISC, 20), *values))
    assert codes(bench, "zone z = " + zone.format('raster("mask.tif")')) == expected


@pytest.mark.parametrize("line", ["zone z = {}", "region = {}"])
@pytest.mark.parametrize("call", ['vector("a.gpkg")', 'raster("a.tif")'])
@pytest.mark.parametrize(("width", "message"), [(22, None), (75, "D029 over 70 % of the ")])
def test_a_zone_that_reaches_far_beyond_the_maps(bench, line, call, width, message):
    bench.vector("a.gpkg", [gis.block(0, 30, 10, width)])
    bench.raster("a.tif", np.ones((10, width), int), origin=(gis.WEST + 3000, gis.NORTH))
    found = bench.faults(line.format(call))
    assert [fault[:22] for fault in found] == [message] * bool(message)


def test_other_parks_and_neighbouring_districts_do_not_count(bench):
    bench.vector("parks.gpkg", [gis.block(0, 0, 5, 5), gis.block(0, 70, 50, 50)])
    districts = [gis.block(0, 0, 50, 25), gis.block(0, 25, 50, 24.6), gis.block(0, 49.6, 50, 99)]
    bench.vector("districts.gpkg", districts, name=list("abc"))
    text = 'zone a = vector("parks.gpkg")\nzone b = vector("districts.gpkg", field = "name")'
    assert bench.faults(text) == []
