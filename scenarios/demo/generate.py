"""Make the synthetic region of the demo: `python scenarios/demo/generate.py [FOLDER]`.

Nothing here is a real place. The function `convert` defines how the land changes, so the patterns
that a learner finds can be compared with the true ones.
"""

import json
import sys
from pathlib import Path

import numpy as np
import rasterio
import shapely
from rasterio import features
from scipy import interpolate, ndimage, sparse
from scipy.sparse import csgraph

SEED = 11
SHAPE = (300, 400)
CELL = 100
# The region lies in the open Atlantic, so that no map shows it on top of real land.
EPSG = 32626
TRANSFORM = rasterio.Affine(CELL, 0, 400_000, 0, -CELL, 1_000_000)
YEARS = (1995, 2000, 2005, 2010, 2015, 2020)
OUTSIDE, FOREST, CROPLAND, BUILT, WATER = range(5)

# Each town has a row, a column and a size. A larger town attracts growth from further away.
TOWNS = {
    "Midbridge": (158, 214, 1.0),
    "Southport": (226, 322, 0.6),
    "Upford": (104, 112, 0.45),
    "Northfield": (74, 292, 0.4),
    "Westmoor": (232, 128, 0.35),
}
DISTRICTS = {"Uplands": (80, 80), "North": (60, 290), "Central": (160, 200),
             "West": (250, 100), "Lowlands": (235, 330)}  # fmt: skip
ROADS = (
    ("primary", (128, 0), "Upford"), ("primary", "Upford", "Midbridge"),
    ("primary", "Midbridge", "Southport"), ("primary", "Southport", (215, 399)),
    ("primary", "Midbridge", "Northfield"), ("primary", "Northfield", (0, 330)),
    ("secondary", "Midbridge", "Westmoor"), ("secondary", "Westmoor", (299, 90)),
    ("secondary", "Northfield", "Southport"), ("secondary", "Westmoor", "Southport"),
)  # fmt: skip
RIVERS = (
    ((20, 0), (78, 80), (112, 128), (165, 205), (205, 270), (236, 318), (299, 385)),
    ((0, 235), (70, 250), (125, 226), (165, 205)),
    ((290, 20), (245, 120), (232, 205), (205, 270)),
)
ROWS, COLS = np.indices(SHAPE)


def field(random, scale):
    """Return smooth noise with a standard deviation of 1, in shapes about `scale` cells wide."""
    values = ndimage.gaussian_filter(random.standard_normal(SHAPE), scale, mode="wrap")
    return (values - values.mean()) / values.std()


def place(row, col):
    """Return the map coordinates of a cell's centre."""
    return TRANSFORM.c + CELL * (col + 0.5), TRANSFORM.f - CELL * (row + 0.5)


def line(rows, cols):
    return shapely.LineString(np.column_stack(place(np.asarray(rows), np.asarray(cols))))


def burn(shapes):
    return features.rasterize(list(shapes), SHAPE, transform=TRANSFORM).astype(bool)


def outline(mask):
    """Return the largest patch of a mask as a polygon, without its holes."""
    found = features.shapes(mask.astype(np.uint8), mask, transform=TRANSFORM)
    patch = max((shapely.geometry.shape(shape) for shape, _ in found), key=shapely.area)
    return shapely.Polygon(patch.exterior)


def kilometres_to(mask):
    return ndimage.distance_transform_edt(~mask) * CELL / 1000


def share(mask, window):
    return ndimage.uniform_filter(mask.astype(float), window).clip(0)


def river(random, waypoints):
    """Return a line through the waypoints, with random bends to either side."""
    along = np.linspace(0, 1, 400)
    stops = np.linspace(0, 1, len(waypoints))
    spline = interpolate.CubicSpline(stops, waypoints)
    down, right = spline(along, 1).T
    speed = np.hypot(down, right)
    bends = ndimage.gaussian_filter1d(random.standard_normal(along.size), 1500 / speed.mean())
    offset = 3.5 * bends / bends.std() * np.sqrt(np.sin(np.pi * along).clip(0)) / speed
    rows, cols = spline(along).T
    return line(rows + offset * right, cols - offset * down)


def terrain(random, to_river):
    """Return heights in metres. The ridges rise to the north-west, and away from the rivers."""
    upland = np.clip(1.15 - 0.6 * ROWS / SHAPE[0] - 0.75 * COLS / SHAPE[1], 0.06, None)
    ridges = sum((1.6 - np.abs(field(random, scale))) * scale for scale in (24, 11, 5, 2.5)) / 42
    sides = 1 - np.exp(-((ndimage.gaussian_filter(to_river, 3) / 3.2) ** 1.6))
    return 20 + 170 * upland + (110 + 700 * upland) * sides * ridges.clip(0.05) ** 1.5


def route(cost, start, end):
    """Return the cheapest path between two cells, as a smoothed line."""
    index = np.arange(cost.size).reshape(SHAPE)
    graph = sparse.csr_array((cost.size, cost.size))
    for down, right in ((0, 1), (1, 0), (1, 1), (1, -1), (1, 2), (2, 1), (1, -2), (2, -1)):
        a = index[: SHAPE[0] - down, max(0, -right) : SHAPE[1] - max(0, right)].ravel()
        b = a + down * SHAPE[1] + right
        length = np.hypot(down, right) * (cost.flat[a] + cost.flat[b])
        graph = graph + sparse.csr_array((length, (a, b)), graph.shape)
    _, predecessors = csgraph.dijkstra(graph, False, index[start], return_predecessors=True)
    path = [index[end]]
    while path[-1] != index[start]:
        path.append(predecessors[path[-1]])
    rows, cols = (
        ndimage.gaussian_filter1d(axis.astype(float), 1.5, mode="nearest")
        for axis in np.unravel_index(path, SHAPE)
    )
    return line(rows, cols)


def take(land, sources, target, score, cells):
    """Convert `cells` cells of the `sources` classes to `target`, the highest scores first."""
    eligible = np.flatnonzero(np.isin(land, sources))
    land.flat[eligible[np.argsort(-score.flat[eligible], kind="stable")[:cells]]] = target


def convert(random, land, slope, to_road, attraction, growth_rate):
    """Change the land by one year. Each conversion takes the cells with the best noisy scores."""

    def noise():
        return 1.0 * field(random, 1.3) + 0.3 * random.gumbel(size=SHAPE)

    # Towns grow at their edges, along roads and on flat land. They prefer cropland to forest.
    building = (
        2.2 * np.sqrt(share(land == BUILT, 5)) + 1.5 * np.exp(-to_road / 0.6) + 2.5 * attraction
        - 0.18 * slope + 0.8 * (land == CROPLAND)
    )  # fmt: skip
    take(land, (FOREST, CROPLAND), BUILT, building + noise(), round(150 * growth_rate))
    # Forest is cleared beside fields, near roads, where it is not steep.
    clearing = 3.0 * share(land == CROPLAND, 5) + 2.5 * np.exp(-to_road / 1.5) - 0.25 * slope
    take(land, (FOREST,), CROPLAND, clearing + noise(), 300)
    # Steep and remote fields go back to forest.
    abandoning = 2.5 * share(land == FOREST, 5) + 0.25 * slope + 0.35 * to_road
    take(land, (CROPLAND,), FOREST, abandoning + noise(), 70)


def write_raster(path, values, nodata):
    with rasterio.open(
        path, "w", "GTiff", SHAPE[1], SHAPE[0], 1, f"EPSG:{EPSG}", TRANSFORM, values.dtype, nodata,
        compress="deflate", predictor=2,
    ) as file:  # fmt: skip
        file.write(values, 1)
        file.update_tags(TIFFTAG_IMAGEDESCRIPTION="Synthetic data for the landlang demo")


def write_vector(path, shapes):
    """Write a GeoJSON file. `shapes` are (properties, geometry) pairs."""
    collection = {
        "type": "FeatureCollection",
        "description": "Synthetic data for the landlang demo",
        "crs": {"type": "name", "properties": {"name": f"urn:ogc:def:crs:EPSG::{EPSG}"}},
        "features": [
            {
                "type": "Feature",
                "properties": properties,
                "geometry": shapely.geometry.mapping(shapely.transform(shape, np.round)),
            }
            for properties, shape in shapes
        ],
    }
    path.write_text(json.dumps(collection, separators=(",", ":")) + "\n")


def generate(folder):
    random = np.random.default_rng(SEED)
    folder.mkdir(parents=True, exist_ok=True)

    rivers = [river(random, waypoints) for waypoints in RIVERS]
    lake = np.hypot((ROWS - 72) / 8, (COLS - 72) / 13) + 0.22 * field(random, 3) < 1
    water = burn([rivers[0].buffer(115), *(channel.buffer(65) for channel in rivers[1:])]) | lake
    elevation = terrain(random, kilometres_to(water))
    slope = np.degrees(np.arctan(np.hypot(*np.gradient(elevation, CELL))))

    edge = (np.abs(ROWS / 149.5 - 1) ** 3.4 + np.abs(COLS / 199.5 - 1) ** 3.4) ** (1 / 3.4)
    region = burn([outline(edge + 0.03 * field(random, 14) + 0.008 * field(random, 3) < 0.93)])
    rows, cols = ROWS + 7 * field(random, 12), COLS + 7 * field(random, 12)
    district = np.argmin([np.hypot(rows - r, cols - c) for r, c in DISTRICTS.values()], axis=0)
    park = outline(np.hypot((rows - 98) / 40, (cols - 182) / 42) < 1).simplify(150)

    cost = 1 + (slope / 5) ** 2 + 12 * (kilometres_to(water) < 0.3) + 0.3 * field(random, 4).clip(0)
    roads = [
        ({"kind": road_type}, route(cost, *(TOWNS.get(end, end)[:2] for end in ends)))
        for road_type, *ends in ROADS
    ]
    planned = route(cost, TOWNS["Upford"][:2], TOWNS["Westmoor"][:2])
    to_road = kilometres_to(burn(shape for _, shape in roads))
    attraction = np.max(
        [np.exp(-np.hypot(ROWS - r, COLS - c) / (32 * size)) for r, c, size in TOWNS.values()], 0
    )

    land = np.where(region, np.where(water, WATER, FOREST), OUTSIDE).astype(np.uint8)
    farmed = 2 * np.exp(-to_road / 2) + 2 * attraction - 0.22 * slope - elevation / 300
    farmed += 0.7 * field(random, 4) + 0.8 * field(random, 1.5) - 2.5 * burn([park])
    take(land, (FOREST,), CROPLAND, farmed, 37_000)
    settled = attraction + 0.14 * np.exp(-to_road / 0.3) + 0.07 * field(random, 1.5) - 0.012 * slope
    take(land, (FOREST, CROPLAND), BUILT, settled, 1_500)
    villages = field(random, 1.6) + 0.6 * np.exp(-to_road / 0.5) - 0.05 * slope
    take(land, (CROPLAND,), BUILT, villages, 450)
    for year in range(YEARS[0] - 3, YEARS[-1] + 1):
        convert(
            random, land, slope, to_road, attraction, growth_rate=0.7 + 0.02 * (year - YEARS[0])
        )
        if year in YEARS:
            write_raster(folder / f"landuse_{year}.tif", land, OUTSIDE)

    write_raster(folder / "elevation.tif", elevation.round().astype(np.int16), None)
    write_raster(folder / "noise.tif", random.integers(0, 100, SHAPE, np.uint8), None)
    vectors = {
        "rivers": [({}, channel.simplify(20)) for channel in rivers],
        "roads": [(properties, shape.simplify(20)) for properties, shape in roads],
        "planned_road": [({"kind": "primary"}, planned.simplify(20))],
        "park": [({"name": "Highwood Park"}, park)],
        "towns": [({"name": n}, shapely.Point(place(r, c))) for n, (r, c, _) in TOWNS.items()],
        "districts": [
            ({"name": name}, outline(region & (district == number)))
            for number, name in enumerate(DISTRICTS)
        ],
    }
    for name, shapes in vectors.items():
        write_vector(folder / f"{name}.geojson", shapes)


if __name__ == "__main__":
    generate(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "data")
