"""Each format gives the same map as the same data in a GeoTIFF or a GeoPackage."""

import zipfile

import numpy as np
import pytest
import rasterio.shutil
from numpy.testing import assert_array_equal
from PIL import Image
from scipy.io import netcdf_file

from tests import gis

COPIES = {
    "classic.nc": {"driver": "netCDF"},
    "packed.nc": {"driver": "netCDF", "format": "NC4", "compress": "deflate"},
    "土地 é.nc": {"driver": "netCDF"},
    "sleuth.gif": {"driver": "GIF"},
    "dinamica.ers": {"driver": "ERS"},
    "pcraster.map": {"driver": "PCRaster"},
    "r.grd": {"driver": "RRASTER"},
}
CELLS_FILE = {"dinamica.ers": "dinamica", "r.grd": "r.gri"}
GRIDS = ["", "grid { cell = 170 m }"]
PARK = [gis.block(2, 3, 3, 6), gis.block(7, 0, 2, 2)]


def copy(bench, name, values):
    # GDAL would write bytes as a PCRaster map of true and false.
    source = bench.raster(
        "plain.tif", values.astype("int32" if ".map" in name else "uint8"), nodata=0
    )
    rasterio.shutil.copy(source, bench.folder / name, **COPIES.get(name, {}))


def pack(bench, name, pattern, inside="my data/"):
    """Move the files that match into a zip file, with what macOS adds to one."""
    files = [each for each in bench.folder.glob(pattern) if each.is_file()]
    with zipfile.ZipFile(bench.folder / name, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in files:
            archive.write(file, inside + file.relative_to(bench.folder).as_posix())
            archive.writestr(f"__MACOSX/{inside}._{file.name}", b"\0\5\26\7")
            file.unlink()


@pytest.mark.parametrize("name", COPIES)
@pytest.mark.parametrize("grid", GRIDS)
def test_a_raster_format(bench, rng, name, grid):
    copy(bench, name, rng.integers(0, 3, (30, 40)))
    maps = [bench.map(f'map 2000 = raster("{each}")\n{grid}') for each in (name, "plain.tif")]
    assert_array_equal(*maps)
    assert set(np.unique(maps[0])) == {0, 1, 255}
    text = f'map 2000 = raster("plain.tif")\n{grid}'
    assert_array_equal(*(bench.driver(f'raster("{each}")', text) for each in (name, "plain.tif")))


@pytest.mark.parametrize("name", COPIES)
def test_a_raster_that_is_cut_short_is_named(bench, rng, name):
    copy(bench, name, rng.integers(1, 3, (300, 300)))
    path = bench.folder / CELLS_FILE.get(name, name)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * 0.7)])
    [fault] = bench.faults(f'map 2000 = raster("{name}")')
    assert fault.startswith(f"D002 {name} is")


@pytest.mark.parametrize("name", ["a.tif", "dinamica.ers", "r.grd", "sleuth.gif"])
@pytest.mark.parametrize("path", ["maps.zip", "maps.zip/my data/{}"])
def test_a_raster_in_a_zip_file(bench, rng, name, path):
    copy(bench, name, rng.integers(0, 3, (30, 40)))
    pack(bench, "maps.zip", f"{name.partition('.')[0]}*")
    expected = bench.map('map 2000 = raster("plain.tif")')
    assert_array_equal(bench.map(f'map 2000 = raster("{path.format(name)}")'), expected)


def test_an_arc_info_grid_in_a_zip_file(bench):
    gis.write_arc_grid(bench.folder / "lu", np.array([[1, 2], [2, 2]]))
    pack(bench, "maps.zip", "lu/*")
    assert bench.map('map 2000 = raster("maps.zip")').tolist() == [[0, 1], [1, 1]]


def test_each_raster_of_a_zip_file_is_its_own(bench):
    for code in (1, 2):
        bench.raster(f"lu{code}.tif", [[code]])
    pack(bench, "maps.zip", "lu*", inside="")
    found = [bench.map(f'map 2000 = raster("maps.zip/lu{code}.tif")').item() for code in (1, 2)]
    assert found == [0, 1]
    assert bench.faults('map 2000 = raster("maps.zip")') == ["D005 maps.zip holds 2 rasters"]
    assert bench.faults('map 2000 = raster("maps.zip/lu3.tif")')[0].startswith("D001")
    (bench.folder / "maps.zip").write_bytes((bench.folder / "maps.zip").read_bytes()[:200])
    for path in ("maps.zip", "maps.zip/lu1.tif"):
        assert bench.faults(f'map 2000 = raster("{path}")') == [
            "D002 maps.zip is cut short or damaged"
        ]


@pytest.mark.parametrize("transparent", [{}, {"transparency": 2}])
def test_a_grey_gif_is_read_by_its_shades(bench, transparent):
    picture = Image.fromarray(np.array([[0, 1, 2]], np.uint8), "P")
    picture.putpalette([100, 100, 100, 0, 0, 0, 7, 7, 7])
    picture.save(bench.folder / "excluded.gif", optimize=False, **transparent)
    bench.raster("map.tif", [[1, 1, 1]])
    assert_array_equal(
        bench.driver('raster("excluded.gif")'), [[100, 0, np.nan if transparent else 7]]
    )


def write_cube(path, values, dimensions=("time", "lat", "lon"), lat=(10, 10.5, 11)):
    """Write a netCDF file as climate tools do: south first, and with no coordinate system."""
    axes = {
        "time": ([0, 3653], "days since 2000-01-01"),
        "lat": (lat, "degrees_north"),
        "lon": ([20, 20.5, 21], "degrees_east"),
    }
    with netcdf_file(path, "w") as file:
        for name, (steps, units) in axes.items():
            file.createDimension(name, len(steps))
            axis = file.createVariable(name, "d", (name,))
            axis[:], axis.units = steps, units
        file.createDimension("ends", 2)
        file.createVariable("lat_bnds", "d", ("lat", "ends"))[:] = 0
        file.createVariable("cover", "b", dimensions)[:] = values[:, ::-1]
        file.createVariable("quality", "b", dimensions)[:] = 1


@pytest.mark.parametrize("band", ["2", '"2010-01-01"'])
def test_a_variable_and_a_date_of_a_netcdf_file(bench, rng, band):
    values = rng.integers(1, 3, (2, 3, 3))
    write_cube(bench.folder / "a.nc", values)
    bench.raster("a.tif", values[1], cell=0.5, crs="EPSG:4326", origin=(19.75, 11.25))
    texts = [
        f"map 2000 = raster({call})"
        for call in (f'"a.nc", layer = "cover", band = {band}', '"a.tif"')
    ]
    assert_array_equal(*map(bench.map, texts))
    assert bench.land(texts[0]).grid == bench.land(texts[1]).grid
    assert bench.faults('map 2000 = raster("a.nc")') == ["D005 a.nc has 2 layers"]


@pytest.mark.parametrize(
    "layout", [{"dimensions": ("time", "lon", "lat")}, {"lat": (10, 10.5, 14)}]
)
def test_a_netcdf_file_that_gdal_would_misplace_is_refused(bench, layout):
    write_cube(bench.folder / "a.nc", np.ones((2, 3, 3)), **layout)
    [fault] = bench.faults('map 2000 = raster("a.nc", layer = "cover", band = 1)')
    assert fault.startswith("D002 a.nc is not an even grid")


def test_the_bands_of_a_stack_by_number_and_by_name(bench):
    with rasterio.open(bench.raster("a.tif", [[[1]], [[2]]]), "r+") as file:
        file.descriptions = "y2000", "y2010"
    found = [bench.map(f'map 2000 = raster("a.tif", band = {b})').item() for b in (1, '"y2010"')]
    assert found == [0, 1]
    assert bench.faults('map 2000 = raster("a.tif", band = "x")') == ['D004 a.tif has no band "x"']


@pytest.mark.parametrize("name", ["a.kml", "a.fgb", "a.geojson", "a.shp"])
@pytest.mark.parametrize("zipped", [None, "a.zip", "a.zip/my data/{}", "a.kmz"])
def test_a_vector_format(bench, name, zipped):
    in_degrees = gis.reprojected(PARK, "EPSG:4326")
    for each in ("plain.gpkg", name):
        bench.vector(each, in_degrees, crs="EPSG:4326", Name=["东区", "Sud"])
    if zipped:
        pack(bench, zipped[:5], "a.*")
    paths = (zipped or name).format(name), "plain.gpkg"
    for call in (
        'vector("{}")',
        'vector("{}", field = "Name") == "东区"',
        'vector("{}", where = "Name = \'东区\'")',
    ):
        found, expected = (bench.zone(call.format(path)) for path in paths)
        assert_array_equal(found, expected)
        assert found.sum() == (18 if "Name" in call else 22)


def test_a_geodatabase_in_a_zip_file(bench):
    from pyogrio.raw import write
    from shapely import to_wkb

    options = {"driver": "OpenFileGDB", "crs": gis.CRS, "geometry_type": "MultiPolygon"}
    write(str(bench.folder / "parks.gdb"), to_wkb(PARK), [], [], **options)
    pack(bench, "a.zip", "parks.gdb/*")
    assert bench.zone('vector("a.zip")').sum() == 22


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("band", [1, 4])
def test_the_fourth_date_of_a_stack_is_not_transparency(bench, rng, grid, band):
    values = rng.integers(0, 2, (4, 30, 40))
    with rasterio.open(bench.raster("stack.tif", values)) as file:
        assert file.colorinterp[3].name == "alpha"
    bench.raster("plain.tif", values[band - 1])
    calls = f'"stack.tif", band = {band}', '"plain.tif"'
    text = f"class other {{ codes = [0] }}\nclass forest {{ codes = [1] }}\n{grid}\n"
    assert_array_equal(*(bench.map(f"{text}map 2000 = raster({call})") for call in calls))


def test_a_real_alpha_band_still_masks(bench):
    bench.raster("a.tif", [[[1, 2]], [[1, 1]], [[1, 1]], [[255, 0]]])
    assert bench.map('map 2000 = raster("a.tif", band = 1)').tolist() == [[0, 255]]
