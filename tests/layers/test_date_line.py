"""A zone on the 180th meridian covers the same cells, however its file writes longitudes."""

import numpy as np
import pytest
import shapely
from numpy.testing import assert_array_equal

from tests import gis
from tests.studies import simulate, sprawling, write_study

WEST, SOUTH, EAST, NORTH = 179.9, -16.9, 180.1, -16.7
SIDE = 40
GRIDS = {
    "Fiji's projection": {"crs": "EPSG:3460", "origin": (2_113_000, 4_042_000), "cell": 1000},
    "degrees past 180": {"crs": "EPSG:4326", "origin": (179.8, -16.6), "cell": 0.01},
    "degrees past -180": {"crs": "EPSG:4326", "origin": (-180.2, -16.6), "cell": 0.01},
    "another datum": {"crs": "EPSG:4720", "origin": (179.8, -16.6), "cell": 0.01},
}
WHOLE = shapely.box(WEST, SOUTH, EAST, NORTH)
HALVES = [shapely.box(WEST, SOUTH, 180, NORTH), shapely.box(-180, SOUTH, EAST - 360, NORTH)]
VECTORS = {
    "one feature in two halves": ([shapely.MultiPolygon(HALVES)], "EPSG:4326"),
    "two features": (HALVES, "EPSG:4326"),
    "past 180": ([WHOLE], "EPSG:4326"),
    "past -180": ([shapely.box(WEST - 360, SOUTH, EAST - 360, NORTH)], "EPSG:4326"),
    "edges that jump": ([shapely.box(WEST, SOUTH, EAST - 360, NORTH)], "EPSG:4326"),
    "projected": (gis.reprojected([WHOLE.segmentize(0.01)], "EPSG:3460", "EPSG:4326"), "EPSG:3460"),
    "halves in web Mercator": (gis.reprojected(HALVES, "EPSG:3857", "EPSG:4326"), "EPSG:3857"),
}


@pytest.fixture(params=GRIDS)
def island(request, bench):
    """Write the map, and return the cells whose centres lie on the island."""
    grid = GRIDS[request.param]
    bench.raster("map.tif", np.ones((SIDE, SIDE), int), **grid)
    rows, cols = (np.indices((SIDE, SIDE)) + 0.5) * grid["cell"]
    centres = shapely.points(grid["origin"][0] + cols, grid["origin"][1] - rows)
    centres = gis.reprojected(centres, "EPSG:4326", grid["crs"])
    inside = shapely.contains_xy(WHOLE, shapely.get_x(centres) % 360, shapely.get_y(centres))
    assert 390 < inside.sum() < 500
    return inside


@pytest.mark.parametrize("form", VECTORS)
def test_polygons(bench, island, form):
    shapes, crs = VECTORS[form]
    bench.vector("island.gpkg", shapes, crs=crs)
    assert_array_equal(bench.zone('vector("island.gpkg")'), island)
    assert bench.faults('zone z = vector("island.gpkg")') == []
    grown = bench.zone('vector("island.gpkg", buffer = 3 km)')
    assert grown[island].all() and 1.4 < grown.sum() / island.sum() < 1.8


@pytest.mark.parametrize("west", [-180, 0, 179, -181])
def test_a_raster(bench, island, west):
    width = 3600 if west % 180 == 0 else 20
    longitudes = (west + 0.05 + 0.1 * np.arange(width)) % 360
    mask = np.zeros((20, width), int)
    mask[7:9] = (longitudes > WEST) & (longitudes < EAST)
    bench.raster("island.tif", mask, cell=0.1, crs="EPSG:4326", origin=(west, -16))
    assert_array_equal(bench.zone('raster("island.tif")'), island)
    assert bench.faults('zone z = raster("island.tif")\ndriver d = raster("island.tif")') == []


def test_a_mosaic(bench, island):
    for name, west in (("w", -180), ("e", WEST)):
        bench.raster(f"{name}.tif", [[1], [1]], cell=0.1, crs="EPSG:4326", origin=(west, NORTH))
    assert_array_equal(bench.zone('raster(["w.tif", "e.tif"])'), island)


@pytest.mark.parametrize("edge", [180, 179.5])
def test_a_worldwide_polygon_covers_both_sides(bench, island, edge):
    bench.vector("world.gpkg", [shapely.box(-edge, -80, edge, 80)], crs="EPSG:4326")
    assert bench.zone('vector("world.gpkg")').mean() == (edge == 180)


def test_an_island_whose_edges_jump_does_not_cover_the_rest_of_its_parallel(bench):
    bench.raster("map.tif", np.ones((4, 4), int), cell=0.1, crs="EPSG:4326", origin=(-65, -16.6))
    shapes = [*VECTORS["edges that jump"][0], shapely.box(-65, -16.7, -64.9, -16.6)]
    bench.vector("parks.gpkg", shapes, crs="EPSG:4326")
    assert bench.zone('vector("parks.gpkg")').sum() == 1


def test_a_polygon_that_counts_from_0_to_360(bench):
    bench.raster("map.tif", np.ones((4, 4), int), cell=0.1, crs="EPSG:4326", origin=(-65, -16.6))
    bench.vector("park.gpkg", [shapely.box(295, -16.8, 295.2, -16.6)], crs="EPSG:4326")
    assert bench.zone('vector("park.gpkg")').sum() == 4


def test_no_cell_of_a_protected_island_changes(tmp_path):
    text = """zone island = vector("island.gpkg")
    scenario trend { model = nearest_edge, until = 2020, step = 5 years }
    scenario safe extends trend { protect island }"""
    grid = GRIDS["Fiji's projection"] | {"origin": (2_127_000, 4_025_000), "cell": 250}
    path = write_study(tmp_path, sprawling(), text, **grid)
    gis.write_vector(tmp_path / "island.gpkg", [shapely.MultiPolygon(HALVES)], crs="EPSG:4326")
    changed = [
        (maps[0] != maps[-1]).sum() for maps, _ in (simulate(path, n) for n in ("trend", "safe"))
    ]
    assert changed[0] > 100 and changed[1] == 0
