import json
import zipfile

import numpy as np
import pyproj
import pytest
import rasterio
import rasterio.shutil
import shapely
from numpy.testing import assert_allclose, assert_array_equal
from rasterio.vrt import WarpedVRT

from landlang.layers.read import vector_file
from tests import gis

RASTERS = {
    "plain.tif": {},
    "big.tif": {"bigtiff": "yes", "compress": "lzw", "tiled": True},
    "erdas.img": {"driver": "HFA"},
    "terrset.rst": {"driver": "RST"},
    "ascii.asc": {"driver": "AAIGrid"},
    "envi.bil": {"driver": "ENVI"},
    "esri.bil": {"driver": "EHdr"},
    "saga.sdat": {"driver": "SAGA"},
    "picture.png": {"driver": "PNG"},
    "wavelet.jp2": {"driver": "JP2OpenJPEG", "reversible": "yes", "quality": 100},
    "土地 利用 é!.tif": {},
}
PARK = np.zeros((10, 10), bool)
PARK[2:5, 3:9] = True


@pytest.mark.parametrize("name", RASTERS)
def test_raster_formats(bench, rng, name):
    values = rng.integers(0, 3, (10, 10))
    bench.raster(name, values, nodata=0, **RASTERS[name])
    assert_array_equal(bench.map(f'map 2000 = raster("{name}")'), (values - 1).astype("uint8"))
    assert_array_equal(bench.driver(f'raster("{name}")'), np.where(values, values, np.nan))


@pytest.mark.parametrize("name", RASTERS)
@pytest.mark.parametrize("kept", [0, 0.01, 0.7])
@pytest.mark.parametrize("grid", ["", "grid { cell = 150 m }"])
def test_a_truncated_raster_is_named(bench, rng, name, kept, grid):
    path = bench.raster(name, rng.integers(1, 3, (300, 300)), **RASTERS[name])
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    [fault] = bench.faults(f'map 2000 = raster("{name}")\n{grid}')
    assert fault.startswith(f"D002 {name} is")


@pytest.mark.parametrize(("name", "driver"), [("x.flt", "EHdr"), ("x.gpkg", "GPKG")])
def test_float_formats(bench, rng, name, driver):
    values = rng.random((10, 10), "float32")
    values[3, 4] = -9999
    rasterio.shutil.copy(bench.raster("x.tif", values, nodata=-9999), bench.folder / name, driver)
    assert_array_equal(bench.driver(f'raster("{name}")'), np.where(values < 0, np.nan, values))


def test_a_grass_ascii_grid(bench):
    bench.raster("map.tif", [[1, 1, 2]])
    edges = (
        f"north: {gis.NORTH}\nsouth: {gis.NORTH - 100}\neast: {gis.WEST + 300}\nwest: {gis.WEST}"
    )
    (bench.folder / "x.txt").write_text(f"{edges}\nrows: 1\ncols: 3\nnull: -1\n7 -1 9\n")
    assert_array_equal(bench.driver('raster("x.txt")'), [[7, np.nan, 9]])


@pytest.mark.parametrize("name", ["heights", "heights/hdr.adf", "heights/w001001.adf"])
def test_an_arc_info_binary_grid(bench, rng, name):
    values = rng.random((10, 10), "float32")
    gis.write_arc_grid(bench.folder / "heights", values)
    text = f'driver x = raster("{name}")'
    assert_array_equal(bench.driver(f'raster("{name}")'), values)
    assert bench.folder / "heights/w001001.adf" in bench.land(text).sources.inputs


@pytest.mark.parametrize("kind", ["plain", "nested", "warped"])
def test_local_virtual_rasters(bench, rng, kind):
    values = rng.integers(0, 3, (10, 10))
    source = bench.raster("tiles/a b.tif", values, nodata=0)
    with rasterio.open(source) as file:
        rasterio.shutil.copy(
            WarpedVRT(file) if kind == "warped" else file, bench.folder / "x.vrt", "VRT"
        )
    if kind == "nested":
        text = (bench.folder / "x.vrt").read_text()
        (bench.folder / "inner.vrt").write_text(text)
        (bench.folder / "x.vrt").write_text(text.replace("tiles/a b.tif", "inner.vrt"))
    text = 'map 2000 = raster("x.vrt")'
    assert_array_equal(bench.map(text), (values - 1).astype("uint8"))
    assert source in bench.land(text).sources.inputs


def test_a_band_of_a_stack(bench):
    bench.raster("stack.tif", np.arange(1, 4)[:, None, None] * np.ones((3, 10, 10)))
    for grid in ("", "grid { cell = 200 m }"):
        assert (bench.driver('raster("stack.tif", band = 2)', grid) == 2).all()
    assert bench.faults('driver x = raster("stack.tif")') == ["D004 stack.tif has 3 bands"]


def test_scale_and_offset_are_applied(bench):
    with rasterio.open(bench.raster("x.tif", np.full((10, 10), 200)), "r+") as file:
        file.scales, file.offsets = [2], [-0.5]
    assert_allclose(bench.driver('raster("x.tif")'), 399.5)


@pytest.mark.parametrize("name", ["a.shp", "a.gpkg", "a.geojson", "a.zip"])
def test_vector_formats_with_a_filter(bench, name):
    shapes, kinds = [gis.block(2, 3, 3, 6), gis.block(7, 0, 2, 2)], ["parc é", "town"]
    bench.vector(name.replace(".zip", ".shp"), shapes, kind=kinds)
    if name == "a.zip":
        with zipfile.ZipFile(bench.folder / name, "w") as archive:
            for part in list(bench.folder.glob("a.[!z]*")):
                archive.write(part, f"folder/{part.name}")
                archive.writestr(f"__MACOSX/._{part.name}", "")
    assert_array_equal(bench.zone(f"""vector("{name}", where = "kind = 'parc é'")"""), PARK)
    assert bench.faults(f"""zone z = vector("{name}", where = "kind = 'park'")""") == [
        f"""D007 "kind = 'park'" matches no feature of {name}"""
    ]
    for bad in ("kind = ", "size > 3"):
        assert bench.faults(f'zone z = vector("{name}", where = "{bad}")') == [
            f'D007 "{bad}" is not understood by {name}'
        ]


@pytest.mark.parametrize("folder", ["公园 é", "!data", "a;b #1"])
@pytest.mark.parametrize("name", ["a.shp", "a.gpkg", "a.geojson"])
def test_odd_folder_names(bench, folder, name):
    bench.vector(f"plain/{name}", [gis.block(2, 3, 3, 6)], kind=[4])
    (bench.folder / "plain").rename(bench.folder / folder)
    assert_array_equal(bench.zone(f'vector("{folder}/{name}", field = "kind") == 4'), PARK)


def test_a_zipped_geopackage_and_a_file_geodatabase(bench):
    from pyogrio.raw import write

    with zipfile.ZipFile(bench.folder / "a.zip", "w") as archive:
        archive.write(bench.vector("a.gpkg", [gis.block(2, 3, 3, 6)]), "a.gpkg")
    shapes = shapely.to_wkb([gis.block(2, 3, 3, 6)])
    options = {"driver": "OpenFileGDB", "geometry_type": "Polygon", "crs": gis.CRS}
    write(str(bench.folder / "a.gdb"), shapes, [], [], **options)
    for name in ("a.zip", "a.gdb"):
        assert_array_equal(bench.zone(f'vector("{name}")'), PARK)


def test_geopackage_layers(bench):
    bench.vector("plan.gpkg", [gis.block(0, 0, 1, 1)], layer="town")
    bench.vector("plan.gpkg", [gis.block(2, 3, 3, 6)], layer="park")
    assert_array_equal(bench.zone('vector("plan.gpkg", layer = "park")'), PARK)
    assert bench.faults('zone z = vector("plan.gpkg")') == ["D005 plan.gpkg has 2 layers"]


def test_geojson_in_degrees_with_a_bom_and_a_null_geometry(bench):
    convert = pyproj.Transformer.from_crs(gis.CRS, 4326, always_xy=True).transform
    park = shapely.transform(gis.block(2, 3, 3, 6), convert, interleaved=False)
    shapes = [shapely.geometry.mapping(park), None]
    features = [{"type": "Feature", "geometry": shape, "properties": {}} for shape in shapes]
    text = json.dumps({"type": "FeatureCollection", "features": features})
    (bench.folder / "a.geojson").write_text(text, encoding="utf-8-sig")
    assert_array_equal(bench.zone('vector("a.geojson")'), PARK)


@pytest.mark.parametrize(
    "shape",
    [
        shapely.force_3d(gis.block(2, 3, 3, 6), 250),
        shapely.MultiPolygon([gis.block(2, 3, 3, 4), gis.block(2, 5, 3, 4)]),
        shapely.GeometryCollection(
            [shapely.MultiPolygon([gis.block(2, 3, 3, 6)]), shapely.Point()]
        ),
        shapely.Polygon(gis.block(2, 3, 3, 6).exterior.coords[:-1] * 2),
    ],
    ids=["3D", "overlapping parts", "collection", "ring drawn twice"],
)
def test_odd_polygons(bench, shape):
    bench.vector("a.gpkg", [shape])
    assert_array_equal(bench.zone('vector("a.gpkg")'), PARK)


def test_a_bow_tie_keeps_both_halves(bench):
    corners = [(-0.5, -0.5), (9.5, 9.5), (-0.5, 9.5), (9.5, -0.5)]
    bench.vector("a.gpkg", [shapely.Polygon([gis.centre(*corner) for corner in corners])])
    assert bench.zone('vector("a.gpkg")')[[5, 5, 0], [0, 9, 5]].tolist() == [True, True, False]


def test_a_detailed_polygon_across_tiles_in_batches(bench, monkeypatch):
    monkeypatch.setattr(vector_file, "BATCH", 2)
    bench.raster("map.tif", np.ones((600, 600), int))
    ring = shapely.Point(gis.centre(500, 500)).buffer(9030, quad_segs=200)
    shapes = [ring - ring.buffer(-3000), *(gis.block(n, n, 1, 1) for n in range(4))]
    bench.vector("a.gpkg", shapes)
    inside = shapely.contains_xy(shapely.union_all(shapes), *gis.centre(*np.indices((600, 600))))
    assert_array_equal(bench.zone('vector("a.gpkg")'), inside)


def test_long_edges_bend_as_they_are_reprojected(bench):
    parallel = pyproj.Transformer.from_crs(gis.CRS, 4326).transform(*gis.centre(3.5, 5))[0]
    bench.vector("north.gpkg", [shapely.box(-170, parallel, 170, 80)], crs="EPSG:4326")
    assert bench.zone('vector("north.gpkg")').sum(axis=1).tolist() == [10] * 4 + [0] * 6


@pytest.mark.parametrize("part", ["a.shp", "a.shx", "a.dbf", "a.gpkg", "a.geojson"])
def test_a_truncated_vector_file_is_named(bench, part):
    name = part.replace("shx", "shp").replace("dbf", "shp")
    bench.vector(name, [gis.block(0, 0, 1, 5)] * 200, kind=["a"] * 200)
    path = bench.folder / part
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * 0.9)])
    assert bench.faults(f'zone z = partition(vector("{name}", field = "kind"))') == [
        f"D002 {name} is cut short or damaged"
    ]


def test_lines_and_points_with_a_buffer(bench):
    bench.vector("line.shp", [shapely.LineString([gis.centre(4, -5), gis.centre(4, 15)])])
    bench.vector("point.shp", [shapely.Point(gis.centre(4, 4))])
    assert bench.zone('vector("line.shp")').sum(axis=1).tolist() == [0] * 4 + [10] + [0] * 5
    assert bench.zone('vector("line.shp", buffer = 150 m)').sum() == 30
    assert bench.zone('vector("point.shp", buffer = 0.12 km)').sum() == 5


def test_a_numeric_field_with_gaps_as_a_driver(bench):
    bench.vector("a.gpkg", [gis.block(0, col, 10, 1) for col in range(3)], gdp=[1.5, np.nan, 0])
    assert_array_equal(
        bench.driver('vector("a.gpkg", field = "gdp")')[0, :4], [1.5, np.nan, 0, np.nan]
    )


def test_a_zone_that_covers_no_cell(bench):
    bench.raster("map.tif", [[1, 0]], nodata=0)
    bench.vector("sea.gpkg", [gis.block(0, 1, 1, 1)])
    text = 'zone sea = vector("sea.gpkg")\nzone high = raster("map.tif") > 5'
    assert sorted(bench.faults(text)) == [
        "D019 the zone high covers no cell of the map",
        "D019 the zone sea covers no cell of the map",
    ]


@pytest.mark.parametrize(
    ("crs", "place", "codes"),
    [
        (gis.CRS, gis.centre(0, 900), []),
        ("EPSG:32634", gis.centre(0, 0), ["D013"]),
        ("EPSG:4326", (15.5, 45), []),
        ("EPSG:4326", (45, 15.5), ["D013"]),
    ],
)
def test_a_town_may_lie_beyond_the_edge_but_not_in_another_country(bench, crs, place, codes):
    bench.vector("town.gpkg", [shapely.Point(place)], crs=crs)
    found = bench.faults('driver x = distance(vector("town.gpkg"))')
    assert [fault[:4] for fault in found] == codes


def test_a_driver_that_cannot_be_derived_is_found_by_check(bench):
    text = 'driver a = distance(raster("map.tif") == 8)\ndriver b = share(built, within = 500 km)'
    assert [fault[:4] for fault in bench.faults(text)] == ["D019", "D012"]


def test_every_missing_file_is_reported_at_once(bench):
    text = 'driver a = raster("a.tif")\nzone b = vector("b.shp")\nmap 2000 = raster("c.tif")'
    assert sorted(bench.faults(text)) == [
        f"D001 {n} does not exist" for n in ("a.tif", "b.shp", "c.tif")
    ]


def test_a_missing_file_does_not_hide_faults_in_the_others(bench):
    bench.raster("a.tif", [[1, 9]])
    bench.raster("b.tif", [[1, 2]])
    bench.raster("dem.tif", [[5, -9999]])
    maps = (f'map {year} = raster("{name}.tif")' for year, name in enumerate("abc", 2000))
    found = bench.faults("\n".join([*maps, 'driver x = raster("dem.tif")']))
    assert [fault[:4] for fault in found] == ["D001", "D014", "D017"]


def test_terrset_originals_match_their_geotiffs(bench, data):
    text = "".join(f"class c{code} {{ codes = [{code}] }}\n" for code in (1, 2, 3))
    text += 'map 2000 = raster("%s")'
    original = bench.map(text % (data / "topsfield/idrisi/1985ForestOtherBuilt1.rst"))
    assert_array_equal(original, bench.map(text % (data / "topsfield/landuse3_1985.tif")))
