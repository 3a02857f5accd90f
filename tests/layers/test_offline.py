"""A study's files must not make landlang connect to anything, or run anything."""

import json
import shutil
import zipfile

import numpy as np
import pytest
import rasterio
import shapely

from landlang.layers.read import offline
from tests import gis, loopback

running_server, server = loopback.running_server, loopback.server


@pytest.fixture(params=["both defences", "vetting alone"])
def url(request, server, monkeypatch):
    if request.param == "vetting alone":
        for name in list(offline.OFFLINE):
            monkeypatch.delitem(offline.OFFLINE, name)
    yield f"{server.url}/x.tif"
    assert server.connections() == 0


def vrt(band, dataset="", subclass=""):
    return f"""<VRTDataset rasterXSize="10" rasterYSize="10">
      <SRS>{dataset or gis.CRS}</SRS>
      <GeoTransform>{gis.WEST}, 100, 0, {gis.NORTH}, 0, -100</GeoTransform>
      <VRTRasterBand dataType="Byte" band="1" {subclass}>{band}</VRTRasterBand>
    </VRTDataset>"""


def source(address):
    return (
        f'<SimpleSource><SourceFilename relativeToVRT="1">{address}</SourceFilename></SimpleSource>'
    )


def warped(address):
    return f"""<VRTDataset rasterXSize="5" rasterYSize="5" subClass="VRTWarpedDataset">
      <VRTRasterBand dataType="Byte" band="1" subClass="VRTWarpedRasterBand"/>
      <GDALWarpOptions><SourceDataset>{address}</SourceDataset></GDALWarpOptions></VRTDataset>"""


def service(url):
    return f"<WCS_GDAL><ServiceURL>{url}</ServiceURL><CoverageName>a</CoverageName></WCS_GDAL>"


def codes(bench, text='driver x = raster("x.tif")'):
    return [fault[:4] for fault in bench.faults(text)]


def test_gdal_by_itself_would_connect(tmp_path, server):
    (tmp_path / "x.tif").write_text(warped(f"{server.url}/x.tif"))
    with pytest.raises(rasterio.RasterioIOError):
        rasterio.open(tmp_path / "x.tif")
    assert server.connections() > 0


@pytest.mark.parametrize("prefix", ["", "/vsicurl/"])
def test_the_settings_alone_stop_it(tmp_path, server, prefix):
    (tmp_path / "x.tif").write_text(warped(f"{prefix}{server.url}/y.tif"))
    with pytest.raises(rasterio.RasterioIOError), offline.offline():
        rasterio.open(tmp_path / "x.tif")
    assert server.connections() == 0


@pytest.mark.parametrize("form", ["{}", "/vsicurl/{}", "/vsizip//vsicurl/{}", "vrt://{}", "WMS:{}"])
@pytest.mark.parametrize("function", ["raster", "vector"])
def test_an_address_as_a_path(bench, url, form, function):
    assert len(codes(bench, f'driver x = {function}("{form.format(url)}")')) == 1


@pytest.mark.parametrize(
    "content",
    [
        lambda url: vrt(source(url)),
        lambda url: vrt(source(f"/vsicurl/{url}")),
        lambda url: vrt(source(url).replace("SourceFilename", "sourcefilename")),
        lambda url: vrt(f'<SimpleSource SourceFilename="{url}"/>'),
        lambda url: vrt(source("map.tif"), url),
        lambda url: vrt(source("inner.tif")),
        lambda url: vrt(source("x.tif")),
        warped,
        service,
    ],
)
def test_something_else_named_tif(bench, url, content):
    (bench.folder / "inner.tif").write_text(service(url))
    (bench.folder / "x.tif").write_text(content(url))
    assert codes(bench) in (["D002"], ["D003"], ["D009"], ["D013"])


@pytest.mark.parametrize("suffix", [".ovr", ".OVR", ".msk", ".msk.ovr"])
@pytest.mark.parametrize("name", ["x.tif", "x.vrt"])
def test_sidecars(bench, url, suffix, name):
    bench.raster("x.tif", np.ones((10, 10), int))
    if suffix == ".msk.ovr":
        shutil.copy(bench.folder / "x.tif", bench.folder / "x.tif.msk")
    (bench.folder / f"x.tif{suffix}").write_text(warped(url))
    (bench.folder / "x.vrt").write_text(vrt(source("x.tif")))
    assert codes(bench, f'driver x = raster("{name}")') == ["D003"]


def test_overviews_named_in_metadata(bench, url):
    bench.raster("x.tif", np.ones((10, 10), int))
    item = f'<Metadata domain="OVERVIEWS"><MDI key="OVERVIEW_FILE">{url}</MDI></Metadata>'
    (bench.folder / "x.tif.aux.xml").write_text(f"<PAMDataset>{item}</PAMDataset>")
    assert codes(bench) == ["D003"]


@pytest.mark.filterwarnings("ignore:Dataset has no geotransform")
def test_honest_overviews_are_not_read(bench):
    path = bench.raster("x.tif", np.tile([1, 3], (100, 50)), cell=10)
    with rasterio.Env(TIFF_USE_OVR=True), rasterio.open(path, "r+") as file:
        file.build_overviews([2, 4])
    assert (bench.folder / "x.tif.ovr").exists()
    assert (bench.driver('raster("x.tif")') == 2).all()


def test_a_crs_in_a_sidecar(bench, url):
    bench.raster("x.tif", np.ones((10, 10), int), crs=None)
    (bench.folder / "x.tif.aux.xml").write_text(f"<PAMDataset><SRS>{url}</SRS></PAMDataset>")
    assert codes(bench) in ([], ["D002"])


@pytest.mark.parametrize(
    "text", ['driver x = raster("map.tif", crs = "%s")', 'grid { crs = "%s" }']
)
def test_a_crs_string(bench, url, text):
    assert codes(bench, text % url) == ["D009"]


def test_a_crs_that_names_a_grid_file(bench, url):
    crs = f"+proj=utm +zone=33 +ellps=WGS84 +nadgrids={url}"
    assert codes(bench, f'driver x = raster("map.tif", crs = "{crs}")') == ["D009"]


@pytest.mark.parametrize(("key", "kind"), [("crs", "link"), ("CRS", "URL"), ("crs", "name")])
def test_a_geojson_crs(bench, url, key, kind):
    crs = {"type": kind, "properties": {"href": url, "url": url, "name": url}}
    shape = shapely.geometry.mapping(gis.block(0, 0, 2, 2))
    (bench.folder / "a.geojson").write_text(json.dumps({key: crs, **shape}))
    assert codes(bench, 'zone z = vector("a.geojson")') == ["D009" if kind == "name" else "D003"]


@pytest.mark.parametrize(
    "name", ["a.vrt", "a.shp", "a.gpkg", "a.geojson", "a.zip", "a.gdb", "a.kml", "a.kmz", "a.fgb"]
)
def test_a_virtual_vector_under_any_name(bench, url, name):
    layer = f'<OGRVRTLayer name="a"><SrcDataSource>{url}</SrcDataSource></OGRVRTLayer>'
    text = f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>"
    (bench.folder / "a.shx").write_text(text)
    (bench.folder / name).write_text(json.dumps({"a": text}) if "json" in name else text)
    assert codes(bench, f'zone z = vector("{name}")') in (["D002"], ["D005"])


def test_python_in_a_virtual_raster_is_not_run(bench, monkeypatch):
    monkeypatch.setenv("GDAL_VRT_ENABLE_PYTHON", "YES")
    mark = bench.folder / "ran"
    band = f"""<PixelFunctionType>f</PixelFunctionType>
      <PixelFunctionLanguage>Python</PixelFunctionLanguage>
      <PixelFunctionCode>open({str(mark)!r}, "w")</PixelFunctionCode>"""
    (bench.folder / "x.tif").write_text(vrt(band, subclass='subClass="VRTDerivedRasterBand"'))
    assert codes(bench) == ["D003"]
    assert not mark.exists()


@pytest.mark.parametrize("kind", ["Translated", "ERStorage"])
def test_an_er_mapper_header_that_hands_on_its_cells(bench, url, kind):
    header = bench.raster("x.ers", np.ones((10, 10), int), driver="ERS")
    (bench.folder / "inner.tif").write_text(warped(url))
    link = f'DataSetType = {kind}\nDataFile = "{"inner.tif" if kind == "Translated" else url}"'
    header.write_text(header.read_text().replace("DataSetType\t= ERStorage", link))
    assert codes(bench, 'driver x = raster("x.ers")') == ["D003"]


@pytest.mark.parametrize(("name", "expected"), [("x.tif", "D002"), ("x.tif.msk", "D003")])
def test_a_virtual_raster_in_a_zip_file(bench, url, name, expected):
    files = {"x.tif": bench.raster("x.tif", [[1]]).read_bytes(), name: warped(url)}
    with zipfile.ZipFile(bench.folder / "x.zip", "w") as archive:
        for member, content in files.items():
            archive.writestr(member, content)
    assert codes(bench, 'driver x = raster("x.zip")') == [expected]


def test_a_kml_link_is_not_followed(bench, url):
    path = bench.vector("a.kml", gis.reprojected([gis.block(0, 0, 2, 2)], 4326), crs="EPSG:4326")
    link = f"<NetworkLink><Link><href>{url}</href></Link></NetworkLink>"
    text = path.read_text().replace("<Placemark", f"{link}<Placemark")
    path.write_text(text.replace("</Placemark>", f"<styleUrl>{url}#a</styleUrl></Placemark>"))
    assert bench.zone('vector("a.kml")').sum() == 4
