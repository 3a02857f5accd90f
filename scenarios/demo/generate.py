"""Make the synthetic region of the demo: `python scenarios/demo/generate.py [FOLDER]`.

Nothing here is a real place. `convert` holds the rules by which its land changes, so what a
learner finds can be checked against the truth.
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
# In the open Atlantic, so that no map shows it over anybody's land.
EPSG = 32626
TRANSFORM = rasterio.Affine(CELL, 0, 400_000, 0, -CELL, 1_000_000)
YEARS = (1995, 2000, 2005, 2010, 2015, 2020)
OUTSIDE, FOREST, CROPLAND, BUILT, WATER = range(5)

# Name: row, column and pull on growth.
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
    """Smooth noise with a standard deviation of 1 and features about `scale` cells wide."""
    values = ndimage.gaussian_filter(random.standard_normal(SHAPE), scale, mode="wrap")
    return (values - values.mean()) / values.std()


def place(row, col):
    return TRANSFORM.c + CELL * (col + 0.5), TRANSFORM.f - CELL * (row + 0.5)


def line(rows, cols):
    return shapely.LineString(np.column_stack(place(np.asarray(rows), np.asarray(cols))))


def burn(shapes):
    return features.rasterize(list(shapes), SHAPE, transform=TRANSFORM).astype(bool)


def outline(mask):
    """The largest patch of a mask, without its holes."""
    found = features.shapes(mask.astype(np.uint8), mask, transform=TRANSFORM)
    patch = max((shapely.geometry.shape(shape) for shape, _ in found), key=shapely.area)
    return shapely.Polygon(patch.exterior)


def kilometres_to(mask):
    return ndimage.distance_transform_edt(~mask) * CELL / 1000


def share(mask, window):
    return ndimage.uniform_filter(mask.astype(float), window).clip(0)


def river(random, waypoints):
    along = np.linspace(0, 1, 400)
    stops = np.linspace(0, 1, len(waypoints))
    spec = interpolate.CubicSpline(stops, waypoints)
    down, right = spec(along, 1).T
    reach = np.hypot(down, right)
    bends = ndimage.gaussian_filter1d(random.standard_normal(along.size), 1500 / reach.mean())
    aside = 3.5 * bends / bends.std() * np.sqrt(np.sin(np.pi * along).clip(0)) / reach
    rows, cols = spec(along).T
    return line(rows + aside * right, cols - aside * down)


def terrain(random, to_river):
    """Ridges that rise to the north-west and away from the rivers, in metres."""
    upland = np.clip(1.15 - 0.6 * ROWS / SHAPE[0] - 0.75 * COLS / SHAPE[1], 0.06, None)
    ridges = sum((1.6 - np.abs(field(random, scale))) * scale for scale in (24, 11, 5, 2.5)) / 42
    sides = 1 - np.exp(-((ndimage.gaussian_filter(to_river, 3) / 3.2) ** 1.6))
    return 20 + 170 * upland + (110 + 700 * upland) * sides * ridges.clip(0.05) ** 1.5


def route(cost, start, end):
    """The cheapest path between two cells."""
    number = np.arange(cost.size).reshape(SHAPE)
    graph = sparse.csr_array((cost.size, cost.size))
    for down, right in ((0, 1), (1, 0), (1, 1), (1, -1), (1, 2), (2, 1), (1, -2), (2, -1)):
        a = number[: SHAPE[0] - down, max(0, -right) : SHAPE[1] - max(0, right)].ravel()
        b = a + down * SHAPE[1] + right
        length = np.hypot(down, right) * (cost.flat[a] + cost.flat[b])
        graph = graph + sparse.csr_array((length, (a, b)), graph.shape)
    _, before = csgraph.dijkstra(graph, False, number[start], return_predecessors=True)
    path = [number[end]]
    while path[-1] != number[start]:
        path.append(before[path[-1]])
    rows, cols = (
        ndimage.gaussian_filter1d(axis.astype(float), 1.5, mode="nearest")
        for axis in np.unravel_index(path, SHAPE)
    )
    return line(rows, cols)


def take(land, sources, target, score, cells):
    eligible = np.flatnonzero(np.isin(land, sources))
    land.flat[eligible[np.argsort(-score.flat[eligible], kind="stable")[:cells]]] = target


def convert(random, land, slope, to_road, pull, pace):
    """One year. Each conversion takes the cells that score best, luck included."""

    def luck():
        return 1.0 * field(random, 1.3) + 0.3 * random.gumbel(size=SHAPE)

    # Towns grow at their edges, along roads and on the flat, over fields before woods.
    building = (
        2.2 * np.sqrt(share(land == BUILT, 5)) + 1.5 * np.exp(-to_road / 0.6) + 2.5 * pull
        - 0.18 * slope + 0.8 * (land == CROPLAND)
    )  # fmt: skip
    take(land, (FOREST, CROPLAND), BUILT, building + luck(), round(150 * pace))
    # Forest is cleared beside fields, near roads, where it is not steep.
    clearing = 3.0 * share(land == CROPLAND, 5) + 2.5 * np.exp(-to_road / 1.5) - 0.25 * slope
    take(land, (FOREST,), CROPLAND, clearing + luck(), 300)
    # Steep and remote fields go back to forest.
    leaving = 2.5 * share(land == FOREST, 5) + 0.25 * slope + 0.35 * to_road
    take(land, (CROPLAND,), FOREST, leaving + luck(), 70)


def write_raster(path, values, nodata):
    with rasterio.open(
        path, "w", "GTiff", SHAPE[1], SHAPE[0], 1, f"EPSG:{EPSG}", TRANSFORM, values.dtype, nodata,
        compress="deflate", predictor=2,
    ) as file:  # fmt: skip
        file.write(values, 1)
        file.update_tags(TIFFTAG_IMAGEDESCRIPTION="Synthetic data for the landlang demo")


def write_vector(path, shapes):
    """`shapes` are (properties, geometry) pairs."""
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
    water = burn([rivers[0].buffer(115), *(stream.buffer(65) for stream in rivers[1:])]) | lake
    elevation = terrain(random, kilometres_to(water))
    slope = np.degrees(np.arctan(np.hypot(*np.gradient(elevation, CELL))))

    edge = (np.abs(ROWS / 149.5 - 1) ** 3.4 + np.abs(COLS / 199.5 - 1) ** 3.4) ** (1 / 3.4)
    region = burn([outline(edge + 0.03 * field(random, 14) + 0.008 * field(random, 3) < 0.93)])
    rows, cols = ROWS + 7 * field(random, 12), COLS + 7 * field(random, 12)
    district = np.argmin([np.hypot(rows - r, cols - c) for r, c in DISTRICTS.values()], axis=0)
    park = outline(np.hypot((rows - 98) / 40, (cols - 182) / 42) < 1).simplify(150)

    cost = 1 + (slope / 5) ** 2 + 12 * (kilometres_to(water) < 0.3) + 0.3 * field(random, 4).clip(0)
    roads = [
        ({"kind": kind}, route(cost, *(TOWNS.get(end, end)[:2] for end in ends)))
        for kind, *ends in ROADS
    ]
    planned = route(cost, TOWNS["Upford"][:2], TOWNS["Westmoor"][:2])
    to_road = kilometres_to(burn(shape for _, shape in roads))
    pull = np.max(
        [np.exp(-np.hypot(ROWS - r, COLS - c) / (32 * size)) for r, c, size in TOWNS.values()], 0
    )

    land = np.where(region, np.where(water, WATER, FOREST), OUTSIDE).astype(np.uint8)
    farmed = 2 * np.exp(-to_road / 2) + 2 * pull - 0.22 * slope - elevation / 300
    farmed += 0.7 * field(random, 4) + 0.8 * field(random, 1.5) - 2.5 * burn([park])
    take(land, (FOREST,), CROPLAND, farmed, 37_000)
    settled = pull + 0.14 * np.exp(-to_road / 0.3) + 0.07 * field(random, 1.5) - 0.012 * slope
    take(land, (FOREST, CROPLAND), BUILT, settled, 1_500)
    villages = field(random, 1.6) + 0.6 * np.exp(-to_road / 0.5) - 0.05 * slope
    take(land, (CROPLAND,), BUILT, villages, 450)
    for year in range(YEARS[0] - 3, YEARS[-1] + 1):
        convert(random, land, slope, to_road, pull, pace=0.7 + 0.02 * (year - YEARS[0]))
        if year in YEARS:
            write_raster(folder / f"landuse_{year}.tif", land, OUTSIDE)

    write_raster(folder / "elevation.tif", elevation.round().astype(np.int16), None)
    write_raster(folder / "noise.tif", random.integers(0, 100, SHAPE, np.uint8), None)
    vectors = {
        "rivers": [({}, stream.simplify(20)) for stream in rivers],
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
