"""`landlang init`: the study that it writes for different folders of data."""

import shutil

import numpy as np
import pytest
import rasterio
import shapely
from scipy import ndimage

from landlang.cli.init import init as init_command
from landlang.diagnostics.diagnostic import StudyError
from landlang.layers.opening import open_landscape
from landlang.study.load import load
from landlang.tools.init.demo import copy_demo
from landlang.tools.init.start import start_study
from tests import gis
from tests.tools import init_fixtures

folder, init = init_fixtures.folder, init_fixtures.init


def land(step, codes=(1, 2)):
    """Return a 20 x 20 map in which the second class has 100 cells, and 4 more with each step."""
    return np.where(np.arange(400).reshape(20, 20) < 100 + 4 * step, codes[1], codes[0])


def write_maps(folder, name="lu_{}.tif", years=(2000, 2005, 2010), codes=(1, 2), **options):
    for step, year in enumerate(years):
        gis.write_raster(folder / name.format(year), land(step, codes), **options)


def names(items):
    return [item.name for item in items]


def test_each_raster_and_vector_in_a_folder_gets_its_role(folder, init):
    write_maps(folder, "maps/lu_{}.tif")
    heights = np.random.default_rng(0).random((20, 20)).astype("float32")
    heights[0, 0] = -9999
    gis.write_raster(folder / "DEM.tif", heights)
    gis.write_raster(folder / "soil.tif", np.tile([3, 9], (20, 10)))
    for year in (1995, 2005):
        gis.write_raster(folder / f"pop{year}.tif", heights.clip(0) * year)
    gis.write_vector(
        folder / "roads.shp", [shapely.LineString([gis.centre(0, 0), gis.centre(9, 9)])]
    )
    gis.write_vector(folder / "park.gpkg", [gis.block(0, 0, 5, 5)])
    gis.write_vector(folder / "boundary.geojson", [gis.block(0, 0, 20, 19)])
    halves = [gis.block(0, 0, 20, 10), gis.block(0, 10, 20, 10)]
    gis.write_vector(folder / "districts.gpkg", halves, id=[1, 2], name=["West", "East"])

    study = init()
    assert [entry.year for entry in study.maps] == [2000, 2005, 2010]
    drivers = {driver.name: driver for driver in study.drivers}
    assert sorted(drivers) == ["dem", "pop", "soil", "steepness", "to_roads"]
    assert drivers["dem"].expr.nodata == -9999
    assert (drivers["soil"].categorical, drivers["dem"].categorical) == (True, False)
    assert [year for year, _ in drivers["pop"].expr.layers] == [1995, 2005]
    assert {zone.name: zone.partition for zone in study.zones} == {"districts": True, "park": False}
    assert study.region.path.name == "boundary.geojson"
    assert (study.validations[0].hindcast.start, study.scenarios[0].years[-1]) == (2005, 2020)
    assert ".landlang/" in (folder / ".gitignore").read_text()


def test_layers_that_would_leak_the_answer_or_fail_are_left_out(folder, init):
    write_maps(folder)
    gis.write_raster(folder / "final.tif", land(3))
    gis.write_raster(folder / "dist_built_2010.tif", land(0) * 0.3)
    gis.write_raster(folder / "elsewhere.tif", land(0) * 0.3, origin=(0, 0))
    gis.write_raster(folder / "photo.tif", np.ones((3, 20, 20), int))
    gis.write_vector(folder / "far.gpkg", [gis.block(900, 900, 1, 1)])
    (folder / "broken.tif").write_bytes(b"II*\0")
    study = init()
    assert (study.drivers, study.zones) == ((), ())
    text = study.file.read_text()
    assert all(name in text for name in ("final.tif", "elsewhere.tif", "photo.tif", "broken.tif"))


def test_a_distance_made_from_the_last_map_is_left_out(folder, init):
    for step, year in enumerate((2000, 2005, 2010)):
        gis.write_raster(folder / f"lu_{year}.tif", land(5 * step))
    for name, step in (("new", 10), ("old", 0)):
        distances = ndimage.distance_transform_edt(land(step) == 1)
        gis.write_raster(folder / f"dist_{name}.tif", distances)
    study = init()
    assert names(study.drivers) == ["dist_old"]
    assert "# Left out: the driver dist_new leaks the 2010 map" in study.file.read_text()


@pytest.mark.parametrize(
    ("name", "values", "classes"),
    [
        ("lu_{}.shp", [7, 3, 3], ["class_3", "class_7"]),
        ("lu_{}.gpkg", ["Town", "Old forest", "old forest "], ["old_forest", "town"]),
        ("all.gpkg", ["7", "3", "3"], ["class_3", "class_7"]),
    ],
)
def test_maps_may_be_polygons(folder, init, context, name, values, classes):
    for year, town in ((2000, 2), (2010, 4)):
        parts = [(0, town), (town, 1), (town + 1, 9 - town)]
        shapes = [gis.block(0, col, 10, width, cell=10) for col, width in parts]
        fields = {"ID": [1, 1, 2], "area": [0.5, 1, 2], "owner": list("abc"), "LU": values}
        gis.write_vector(folder / name.format(year), shapes, layer=f"lu_{year}", **fields)
    gis.write_vector(folder / "park.gpkg", [gis.block(0, 0, 5, 5, cell=10)])
    study = init()
    assert (names(study.classes), names(study.zones)) == (classes, ["park"])
    assert context.result(open_landscape(study).map(2010))["area"] == [6000, 4000]


def test_maps_may_be_arc_info_grids(folder, init):
    for step, year in enumerate((2000, 2010)):
        gis.write_arc_grid(folder / f"lu{year}", land(step))
    assert [entry.source.path.name for entry in init().maps] == ["lu2000", "lu2010"]


def test_the_error_names_a_folder_that_cannot_be_made(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StudyError, match="cannot write .*demo: "):
        init_command(tmp_path / "file" / "demo", demo=True)


@pytest.mark.parametrize(
    "files",
    [
        ["2000/map.tif", "2010/map.tif"],
        ["lu2000.tif", "Land Use 2010 (final).tif"],
        ["U2006_CLC2000_V2020_20u1.tif", "U2018_CLC2010_V2020_20u1.tif"],
        ["lc_2000_l48_20210604.tif", "lc_2010_l48_20210604.tif"],
        ["x_20000101.tif", "x_20100101.tif"],
    ],
)
def test_years_are_found_in_paths(folder, init, files):
    for step, name in enumerate(files):
        gis.write_raster(folder / name, land(step), crs=None)
    study = init()
    assert ([entry.year for entry in study.maps], study.validations) == ([2000, 2010], ())


@pytest.mark.parametrize(("margin", "tag"), [(0, None), (255, None), (-9999, None), (0, 0)])
def test_an_untagged_margin_is_ignored(folder, init, margin, tag):
    for step, year in enumerate((2000, 2010)):
        values = np.pad(land(step), 2, constant_values=margin)
        gis.write_raster(folder / f"{year}.tif", values, nodata=None if step else tag)
    study = init()
    assert ([c.codes for c in study.classes], study.ignore) == ([(1,), (2,)], (margin,))


@pytest.mark.parametrize("margin", [-3.4e38, -9999.9])
def test_a_margin_that_cannot_be_a_code_becomes_nodata(folder, init, margin):
    for step, year in enumerate((2000, 2010)):
        values = np.pad(land(step).astype("float32"), 2, constant_values=margin)
        gis.write_raster(folder / f"{year}.tif", values)
    assert [entry.source.nodata for entry in init().maps] == [margin, margin]


def test_maps_with_no_crs_take_that_of_a_layer_over_them(folder, init):
    write_maps(folder, crs=None)
    gis.write_vector(folder / "park.shp", [gis.block(0, 0, 5, 5)])
    study = init()
    assert (study.maps[0].source.crs, names(study.zones)) == (gis.CRS, ["park"])


def test_zero_can_be_a_class(folder, init):
    write_maps(folder, codes=(0, 1))
    assert [c.codes for c in init().classes] == [(0,), (1,)]


def test_a_long_series_is_thinned_and_its_suspect_date_is_left_out(folder, init):
    write_maps(folder, years=range(2000, 2016))
    gis.write_raster(folder / "lu_2010.tif", land(40))
    assert [entry.year for entry in init().maps] == [2004, 2009, 2015]


def csv_legend(folder):
    (folder / "zones.csv").write_text("ID,Zone\n1,Park\n2,Town\n3,Port\n4,Farm")
    text = 'Code;Land use;Colour\n1;Old forest;#005500\n2;"Town ""A""";#FF0000\n3;Sea;#0000f'
    (folder / "table.csv").write_text(text)


def qgis_style(folder):
    (folder / "lu_2010.qml").write_text("""<qgis>
        <paletteEntry value="1" label="Old forest" color="#005500"/>
        <paletteEntry value="2" label='Town "A"' color="#ff0000"/></qgis>""")


def arcgis_table(folder):
    fields = {"Value": [1, 2], "Count": [2, 1], "Class_name": ["Old forest", 'Town "A"']}
    colors = {"Red": [0, 255], "Green": [85, 0], "Blue": [0, 0]}
    gis.write_vector(folder.parent / "t.shp", [shapely.Point(0, 0)] * 2, **fields, **colors)
    shutil.copy(folder.parent / "t.dbf", folder / "lu_2010.tif.vat.dbf")


def own_categories(folder):
    with rasterio.open(folder / "lu_2010.tif", "r+") as file:
        file.write_colormap(1, {1: (0, 85, 0), 2: (255, 0, 0)})
    (folder / "lu_2010.tif.aux.xml").write_text("""<PAMDataset><PAMRasterBand band="1">
        <CategoryNames><Category/><Category>Old forest</Category><Category>Town "A"</Category>
        </CategoryNames></PAMRasterBand></PAMDataset>""")


@pytest.mark.parametrize("add", [csv_legend, qgis_style, arcgis_table, own_categories])
def test_names_and_colours_come_from_the_files(folder, init, add):
    write_maps(folder)
    add(folder)
    assert [(c.name, c.label, c.color) for c in init().classes] == [
        ("old_forest", "Old forest", "#005500"),
        ("town_a", 'Town "A"', "#ff0000"),
    ]


def test_awkward_labels_become_distinct_names(folder, init):
    for year in (2000, 2010):
        gis.write_raster(folder / f"{year}.tif", [[1, 2, 3, 4, 5]])
    (folder / "legend.csv").write_text("1,林地\n2,and\n3,Random\n4,2nd growth\n5,林地", "utf-8")
    found = names(init().classes)
    assert found == ["林地", "class_and", "class_random", "class_2nd_growth", "class_林地"]


def test_a_known_product_gets_its_legend(folder, init):
    write_maps(folder, "CLCD_v01_{}.tif", codes=(1, 8))
    gis.write_raster(folder / "water.tif", np.eye(20) * 0.5)
    study = init()
    assert (study.classes[7].name, names(study.drivers)) == ("impervious", ["driver_water"])


def test_nothing_is_overwritten(folder, init):
    write_maps(folder)
    (folder / ".gitignore").write_text("mine")
    init().file.write_text("edited")
    with pytest.raises(StudyError, match="study.lus exists already"):
        start_study(folder)
    assert [(folder / n).read_text() for n in (".gitignore", "study.lus")] == ["mine", "edited"]


def test_the_demo_is_copied_whole(folder):
    study, _ = load(copy_demo(folder))
    assert all(path.is_relative_to(folder) for path in open_landscape(study).sources.inputs)
    with pytest.raises(StudyError, match="exists already"):
        copy_demo(folder)


@pytest.mark.parametrize(
    ("name", "years", "classes"),
    [
        ("bungo", [1990, 2000, 2005, 2010], 15),
        ("kathmandu", [2001, 2006, 2011, 2017, 2022], 4),
        ("topsfield", [1971, 1985, 1991, 1999, 2005], 3),
        ("pie", [1985, 1991, 1999], 3),
        ("martinique", [2000, 2010, 2020], 2),
        ("guadeloupe", [2005, 2015], 2),
        ("wuhan", [2003, 2005, 2010, 2013], 7),
    ],
)
def test_the_maps_and_classes_of_real_folders_are_found(folder, init, data, name, years, classes):
    shutil.copytree(data / name, folder)
    folder.chmod(0o755)
    study = init()
    assert ([entry.year for entry in study.maps], len(study.classes)) == (years, classes)
