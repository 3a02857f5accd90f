"""Areas, distances and slopes against pyproj's geodesics, where the projection distorts."""

import numpy as np
import pyproj
import pytest
import shapely
from numpy.testing import assert_allclose

from landlang.raster.tiled import Tile

GEOD = pyproj.Geod(ellps="WGS84")
SHAPE = 60, 80
PLACES = {
    "degrees": {"crs": "EPSG:4326", "cell": 0.05, "origin": (10, 62)},
    "mercator": {"crs": "EPSG:3395", "cell": 5000, "origin": (1e6, 8e6)},
    "web mercator": {"crs": "EPSG:3857", "cell": 30, "origin": (-6.8e6, 1.8e6)},
    "far from its meridian": {"crs": "EPSG:32633", "cell": 4000, "origin": (1.9e6, 4e6)},
    "sinusoidal": {"crs": "+proj=sinu +datum=WGS84", "cell": 1000, "origin": (1e7, 4e6)},
}


@pytest.fixture(params=PLACES.values(), ids=PLACES)
def place(request, bench):
    bench.raster("map.tif", np.ones(SHAPE, int), **request.param)
    return request.param


def lon_lat(place, rows, cols):
    x, y = place["origin"][0] + cols * place["cell"], place["origin"][1] - rows * place["cell"]
    return pyproj.Transformer.from_crs(place["crs"], 4326, always_xy=True).transform(x, y)


def geodesic(place, row, col):
    """Bearing and metres from one place to each cell's centre."""
    lon, lat = lon_lat(place, *np.indices(SHAPE) + 0.5)
    start = lon_lat(place, np.full(SHAPE, row + 0.5), np.full(SHAPE, col + 0.5))
    return GEOD.inv(*start, lon, lat)[2]


def test_areas(bench, context, place):
    rim = shapely.get_coordinates(shapely.segmentize(shapely.box(0, 0, *SHAPE), 1)).T
    land = bench.land()
    whole = abs(GEOD.polygon_area_perimeter(*lon_lat(place, *rim))[0])
    assert context.result(land.map(2000))["area"][0] == pytest.approx(whole, 1e-5)
    corners = lon_lat(place, np.array([50, 50, 51, 51]), np.array([70, 71, 71, 70]))
    one = abs(GEOD.polygon_area_perimeter(*corners)[0])
    areas = np.broadcast_to(land.grid.areas(Tile(0, 0, *SHAPE)), SHAPE)
    assert areas[50, 70] == pytest.approx(one, 1e-5)


def test_distances(bench, place, rng):
    towns = rng.integers(SHAPE, size=(6, 2))
    values = np.ones(SHAPE, int)
    values[tuple(towns.T)] = 2
    bench.raster("map.tif", values, **place)
    expected = np.min([geodesic(place, *town) for town in towns], axis=0)
    found = bench.driver("distance(built)")
    assert_allclose(found, expected, 0.02)
    assert np.abs(found - expected).mean() < 1e-4 * expected.mean()


def test_slopes(bench, place):
    bench.raster("cone.tif", 0.1 * geodesic(place, -200, 300), **place)
    assert_allclose(bench.driver('slope(raster("cone.tif"))'), np.degrees(np.arctan(0.1)), 5e-3)


def test_buffers_and_windows_are_round(bench, place):
    metres = geodesic(place, 30, 40)
    radius = metres[30, 50] * 1.03
    clear = np.abs(metres / radius - 1) > 0.01
    town = shapely.Point(lon_lat(place, 30.5, 40.5))
    bench.vector("town.gpkg", [town], crs="EPSG:4326")
    zone = bench.zone(f'vector("town.gpkg", buffer = {radius} m)')
    assert (zone == (metres < radius))[clear].all()
    share = bench.driver(f'share(vector("town.gpkg"), within = {radius} m)')
    assert ((share > 0) == (metres < radius))[clear].all()
    assert 1 / share[30, 40] == pytest.approx((metres < radius).sum(), 0.02)


def test_a_city_beyond_the_map(bench, place):
    bench.vector("city.gpkg", [shapely.Point(lon_lat(place, -99.5, 30.5))], crs="EPSG:4326")
    assert_allclose(bench.driver('distance(vector("city.gpkg"))'), geodesic(place, -100, 30), 1e-3)


def test_slight_distortion_is_ignored(bench):
    grid = bench.land().grid
    assert (grid.equal_cells, grid.true_lengths, grid.cell_area) == (True, True, 10_000)


def test_a_map_of_the_whole_world(bench, context):
    bench.raster("map.tif", np.ones((600, 1200), int), cell=0.3, crs="EPSG:4326", origin=(-180, 90))
    assert context.result(bench.land().map(2000))["area"][0] == pytest.approx(5.100656e14, 1e-4)
