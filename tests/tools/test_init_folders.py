"""`landlang init` on folders that are laid out as other programs' users lay them out."""
# ruff: noqa: E501  (a folder keeps to one line, however long)

import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import rasterio
import rasterio.shutil
import shapely
from PIL import Image
from scipy.ndimage import distance_transform_edt, gaussian_filter

from landlang.diagnostics.diagnostic import StudyError
from landlang.layers.opening import open_landscape
from landlang.tools.init import standard_legends, years
from tests import gis
from tests.tools import init_fixtures

folder, init = init_fixtures.folder, init_fixtures.init
SIDE = 48


def field(seed):
    values = gaussian_filter(np.random.default_rng(seed).normal(size=(SIDE, SIDE)), 2)
    return (values / values.std()).astype("float32")


def land(age, codes=(1, 2, 3)):
    """Return synthetic forest, farms and towns. Farms and towns spread with age."""
    noise = np.random.default_rng(0).normal(0, 0.3, (SIDE, SIDE))
    index = np.where(field(1) + noise > -0.3 + 0.2 * age, 0, 1)
    index[field(2) - noise > 1.4 - 0.2 * age] = 2
    return np.array(codes)[index]


HEIGHTS = 500 + 100 * field(5)


@pytest.fixture(autouse=True)
def today(monkeypatch):
    for module in ("years", "series", "exclusion"):
        monkeypatch.setattr(f"landlang.tools.init.{module}.this_year", lambda: 2026)


@pytest.fixture
def write(folder):
    """Write rasters by name. A number stands for the land at that age."""

    def write_all(files, **options):
        for name, values in files.items():
            gis.write_raster(
                folder / name, land(values) if np.isscalar(values) else values, **options
            )

    return write_all


def maps(study):
    return {m.year: m.files[0].path.relative_to(study.file.parent).as_posix() for m in study.maps}


def names(items):
    return sorted(item.name for item in items)


def comments(study):
    lines = study.file.read_text(encoding="utf-8").splitlines()
    return " ".join(line[1:].strip() for line in lines if line.startswith("#"))


@pytest.mark.parametrize(
    ("surveys", "others"),
    [
        ({2014: "in/survey_2014.tif", 2020: "in/survey_2020.tif"}, {f"results/lulc_{y}.tif": (y - 2014) / 5 for y in range(2015, 2022)}),
        ({2014: "a2014.tif", 2020: "a2020.tif"}, {f"x/lulc{y}.tif": (y - 2014) / 5 for y in range(2014, 2022)}),
        ({2014: "a2014.tif", 2020: "a2020.tif"}, {f"x/lulc{y}.tif": (y - 2013) / 5 for y in range(2020, 2040, 3)}),
        ({2010: "LULC_2010.tif", 2020: "LULC_2020.tif"}, {"LULC_PRED_2024.tif": 1.4, "LULC_PRED_2025.tif": 1.5, "LULC_PRED_2026.tif": 1.6}),
        ({2010: "lu2010.tif", 2020: "lu2020.tif"}, {"lu2030.tif": 2, "BAU2025.tif": 1.5, "CP2025.tif": 1.4, "EP2025.tif": 1.3}),
        ({2020: "output/LC_2020.tif", 2023: "output/LC_2023.tif"}, {"output/LC_2026_Proyeksi.tif": 2}),
        ({2001: "dg2001coor.tif", 2006: "dg2006true.tif"}, {"test1.tif": 0.9, "simulationResult.tif": 1.1, "result/re1.tif": 1.2}),
        ({1995: "lu95.tif", 2005: "lu05.tif"}, {"prec_month_01.tif": HEIGHTS // 50, "lu_final.tif": 2}),
        ({1985: "LU85_4.tif", 2018: "LU18_4.tif"}, {}),
        ({2010: "lc10.tif", 2020: "lc20.tif"}, {"lc30.tif": 2}),
        ({2005: "Kandy_LULC_2000_2005.tif", 2015: "Kandy_LULC_2013_2015.tif"}, {}),
        ({2013: "Final_LULC_2013.tif", 2023: "Final_LULC_2023.tif"}, {"LULC_Transition_2013_2023.tif": 10 * land(0) + land(1)}),
        ({2017: "48M_20170101-20180101.tif", 2020: "48M_20200101-20210101.tif"}, {}),
        ({2001: "MCD12Q1_doy2001001.tif", 2019: "MCD12Q1_doy2019001.tif"}, {}),
        ({2000: "uso_suelo_2000_reserva.tif", 2010: "uso_suelo_2010_reserva.tif"}, {}),
        ({2000: "Ukraine2000.tif", 2010: "Ukraine2010.tif"}, {f"roads_{y}.tif": field(7) > 2 for y in (2000, 2005, 2010)}),
        ({2000: "lu_2000.tif", 2010: "lu_2010.tif"}, {"backup/lu_2000.tif": 0, "backup/lu_2010.tif": 0.7, "lu_2005.tif": land(0.5, (30, 10, 20))}),
        ({2003: "LULC_2003.tif", 2013: "LULC_2013.tif", 2023: "LULC_2023.tif"}, {"LULC_2033.tif": 3, "LULC_2023_sim.tif": 2.2, "LULC_2013 (1).tif": 1}),
        ({2005: "LULC_2005.tif", 2015: "LULC_2015.tif"}, {"LULC_2025_CA_Markov.tif": 2, "LULC_2024_voorspelling.tif": 2, "ANN/LULC_2020.tif": 1.5}),
        ({2005: "lu2005.tif", 2015: "lu2015.tif", 2020: "LandUse_2020_final.tif"}, {}),
        ({2005: "dg2005a.tif", 2015: "dg2015b.tif"}, {"dg2025_flus.tif": 2}),
        ({2007: "LU_2550.tif", 2017: "LU_2560.tif"}, {"LT05_L2SP_123039_20000412_20200912_SR_B4.tif": HEIGHTS, "LC_QC_2007.tif": land(0).T}),
    ],
)  # fmt: skip
def test_the_surveys_are_told_from_everything_else(write, init, surveys, others):
    write({name: age for age, name in enumerate(surveys.values())} | others)
    study = init()
    assert maps(study) == surveys
    assert set(names(study.drivers)) <= {"roads", "prec_month_01"}
    text = study.file.read_text(encoding="utf-8")
    assert [name for name in others if name not in text] == []


def test_years_of_two_digits_are_marked_and_date_the_drivers_too(write, init):
    write(
        {
            "lu95.tif": 0,
            "lu05.tif": 1,
            "lu15.tif": 2,
            "pop95.tif": HEIGHTS,
            "pop05.tif": HEIGHTS * 2,
        }
    )
    write({"light15.tif": HEIGHTS + 1})
    study = init()
    assert "Guess: the names give years in two digits: 95 is 1995, 05 is 2005" in comments(study)
    [pop] = study.drivers
    assert [year for year, _ in pop.expr.layers] == [1995, 2005]


@pytest.mark.parametrize("seed", range(20))
def test_years_within_half_a_century_are_recovered_from_two_digits(seed):
    rng = np.random.default_rng(seed)
    full = rng.choice(np.arange(49) + rng.integers(1930, 1978), 3, replace=False).tolist()
    assert years.full_years([year % 100 for year in full]) == {year % 100: year for year in full}


def test_maps_with_no_years_are_named_in_the_error_and_can_be_given(write, init):
    write({"init.tif": 0, "final.tif": 1, "dem.tif": HEIGHTS})
    with pytest.raises(StudyError, match="these hold class codes: final.tif, init.tif"):
        init()
    with pytest.raises(StudyError, match="dem.tif is not one layer of class codes"):
        init({2000: Path("init.tif"), 2010: Path("dem.tif")})
    study = init({2010: Path("final.tif"), 2000: Path("init.tif")})
    assert maps(study) == {2000: "init.tif", 2010: "final.tif"}


@pytest.mark.parametrize(
    ("name", "codes", "classes"),
    [
        ("clc{}.tif", (1, 1, 2), 2),
        ("clc{}.tif", (1, 2, 3), 3),
        ("CLCD_{}.tif", (1, 2, 3), 3),
        ("nlcd{}.tif", (1, 2, 3), 3),
        ("MCD12Q1_LC_Type1_{}.tif", (1, 2, 3), 3),
        ("MapBiomas_Bolivia_{}.tif", (3, 15, 24), 3),
        ("clc{}.tif", (23, 12, 2), 5),
        ("n51_30_{}lc030.tif", (20, 10, 80), 10),
    ],
)
def test_a_product_s_legend_must_fit_the_values(write, init, name, codes, classes):
    write({name.format(2000): land(0, codes), name.format(2006): land(1, codes)})
    assert len(init().classes) == classes


def test_each_product_has_its_legend():
    shipped = {path.stem for path in (Path(__file__).parents[2] / "stdlib/legends").glob("*.lus")}
    assert shipped - set(standard_legends.PRODUCTS) == {"cnlucc_level2"}


@pytest.mark.parametrize(
    ("margin", "tags"), [(0, (None, 255)), (0, (255, 255)), (15, (None, None)), (128, (None, 0))]
)
def test_a_margin_is_not_a_class(write, init, margin, tags):
    for age, tag in enumerate(tags):
        write({f"lu{2000 + age}.tif": np.pad(land(age), 5, constant_values=margin)}, nodata=tag)
    study = init()
    assert (len(study.classes), study.ignore) == (3, (margin,))


def test_a_margin_that_moves_is_found_from_the_drivers(write, init):
    first, last = (np.pad(land(age), 5) for age in (0, 1))
    first[:12] = 0
    write(
        {
            "lu2000.tif": first,
            "lu2010.tif": last,
            "dem.tif": np.pad(HEIGHTS, 5, constant_values=np.nan),
        }
    )
    assert init().ignore == (0,)


def test_a_class_0_that_fills_the_edge_and_loses_a_little_land_stays_a_class(write, init):
    write({f"lu{2000 + age}.tif": np.pad(land(age / 3, (0, 1, 2)), 60) for age in (0, 1)})
    study = init()
    assert (len(study.classes), study.ignore) == (3, ())


def test_maps_of_forest_alone_get_a_second_class(write, init, context):
    write({f"forest{2000 + age}.tif": land(age, (1, 0, 0)) for age in (0, 1)}, nodata=0)
    study = init()
    assert [each.name for each in study.classes] == ["other", "forest"]
    cells = context.result(open_landscape(study).map(2001))["cells"]
    assert cells == [(land(1) != 1).sum(), (land(1) == 1).sum()]


def test_terrain_holds_for_all_years_and_other_late_layers_are_left_out(folder, write, init):
    write({"lu2000.tif": 0, "lu2010.tif": 1, "lu2020.tif": 2})
    write(
        {
            "simulation_2020/DEM.tif": HEIGHTS,
            "Soil_2016.tif": land(0, (7, 8, 9)).T,
            "POP_2015.tif": field(8),
        }
    )
    gis.write_vector(
        folder / "roads_2018.shp", [shapely.LineString([gis.centre(0, 0), gis.centre(9, 9)])]
    )
    study = init()
    assert names(study.drivers) == ["dem", "soil", "steepness"]
    assert {type(driver.expr).__name__ for driver in study.drivers} == {"Raster", "Slope"}
    assert "it is of 2015" in comments(study) and "it is of 2018" in comments(study)


@pytest.mark.parametrize(
    ("name", "values"), [("dem", land(0).T), ("dem_aspect", HEIGHTS), ("dem", 99 * HEIGHTS)]
)
def test_only_a_layer_of_heights_gives_a_slope(write, init, name, values):
    write({"lu2000.tif": 0, "lu2010.tif": 1, f"{name}.tif": values})
    assert names(init().drivers) == [name]


def test_layers_that_were_made_from_the_maps_are_left_out_with_two_dates_too(write, init):
    write({"lu2000.tif": 0, "lu2010.tif": 1, "moved.tif": land(0) != land(1)})
    write(
        {
            f"near_{name}.tif": distance_transform_edt(land(age) != 3)
            for age, name in enumerate("ab")
        }
    )
    assert names(init().drivers) == ["near_a"]


@pytest.mark.parametrize(
    "tiles",
    [
        ("lc_{}-0000000000-0000000000.tif", "lc_{}-0000000000-0000000020.tif"),
        ("lc{}_west.tif", "lc{}_east.tif"),
        ("N51E018/lc_{}_N51E018.tif", "N51E021/lc_{}_N51E021.tif"),
        ("lc_{}_hubei.tif", "lc_{}_hunan.tif"),
        ("{}/a.tif", "{}/b.tif"),
    ],
)
def test_tiles_become_a_mosaic(write, init, context, tiles):
    for name, cols in zip(tiles, (np.s_[:20], np.s_[20:]), strict=True):
        files = {name.format(2000 + age): land(age)[:, cols] for age in (0, 1)}
        files[f"srtm_58_{cols.start or 19}.tif"] = HEIGHTS[:, cols]
        write(files, origin=(gis.WEST + 100 * (cols.start or 0), gis.NORTH))
    study = init()
    assert (context.raster(open_landscape(study).map(2001)).to_array() == land(1) - 1).all()
    assert names(study.drivers) == ["srtm_58", "steepness"]


def test_two_places_are_not_one_series_or_one_mosaic(write, init):
    write({"north_lc_2000.tif": 0, "north_lc_2010.tif": 1, "north_lc_2020.tif": 2})
    write({"south_lc_2010.tif": 1, "south_lc_2015.tif": 2}, origin=(gis.WEST, gis.NORTH - 90_000))
    study = init()
    assert list(maps(study)) == [2000, 2010, 2020] and not study.maps[1].source.other_paths


@pytest.mark.parametrize(
    ("name", "bands"),
    [
        ("landuse.tif", ("y2000", "y2001", "y2002")),
        ("lc-2000-2001-2002.tif", ()),
        ("lc_2000_2002.tif", ()),
    ],
)
def test_a_stack_gives_a_map_for_each_band(folder, write, init, name, bands):
    write(
        {name: np.stack([land(age) for age in range(3)]), "cube.tif": np.stack([HEIGHTS, field(9)])}
    )
    for file, described in ((name, bands), ("cube.tif", ("elevation", "rain"))):
        with rasterio.open(folder / file, "r+") as opened:
            opened.descriptions = described or opened.descriptions
    study = init()
    assert [(entry.year, entry.source.band) for entry in study.maps] == [
        (2000, 1),
        (2001, 2),
        (2002, 3),
    ]
    assert names(study.drivers) == ["elevation", "rain", "steepness"]


@pytest.mark.parametrize(
    ("suffix", "driver"),
    [
        ("nc", "netCDF"),
        ("ers", "ERS"),
        ("grd", "RRASTER"),
        pytest.param(
            "map",
            "PCRaster",
            marks=pytest.mark.skipif(
                sys.platform == "win32", reason="there GDAL opens PCRaster only under an ASCII path"
            ),
        ),
        ("txt", "AAIGrid"),
        ("dat", "ENVI"),
    ],
)
def test_maps_in_other_formats(folder, init, suffix, driver):
    folder.mkdir()
    for age in (0, 1):
        source = gis.write_raster(folder.parent / "a.tif", land(age).astype("int32"))
        rasterio.shutil.copy(source, folder / f"lu{2000 + age}.{suffix}", driver)
    study = init()
    assert (list(maps(study)), len(study.classes)) == ([2000, 2001], 3)
    assert "Left out" not in comments(study)


def test_zip_files_are_read_unless_they_are_unzipped(folder, write, init):
    write({"x/lu2000.tif": 0, "x/lu2010.tif": 1, "dem.tif": HEIGHTS})
    gis.write_vector(folder / "x/park.shp", [gis.block(0, 0, 5, 5)])
    shutil.make_archive(str(folder / "data"), "zip", folder / "x")
    shutil.rmtree(folder / "x")
    with zipfile.ZipFile(folder / "dem.zip", "w") as archive:
        archive.write(folder / "dem.tif", "dem.tif")
    study = init()
    assert (maps(study)[2000], names(study.zones)) == ("data.zip/lu2000.tif", ["park"])
    assert comments(study).endswith("Left out: it has been unzipped already. dem.zip")


def test_a_sleuth_folder(folder, init):
    folder.mkdir()
    files = {f"urban.{1930 + 20 * age}": 255 * (land(age) == 3) for age in range(4)}
    files |= {f"roads.{year}": 100 * np.eye(SIDE) for year in (1930, 1970)}
    files |= {"slope": (HEIGHTS - 100) // 10, "excluded": 100 * ((land(3) == 1) & (field(4) > 0.5))}
    for name, values in files.items():
        Image.fromarray(values.astype(np.uint8)).save(folder / f"demo200.{name}.gif")
    study = init()
    assert list(maps(study)) == [1930, 1950, 1970, 1990]
    assert [each.codes for each in study.classes] == [(0,), (255,)]
    assert "== 100" in study.file.read_text("utf-8") and names(study.zones) == ["demo200_excluded"]
    assert 'distance(raster("demo200.roads.1930.gif") > 0)' in study.file.read_text("utf-8")


@pytest.mark.parametrize("locked", [0, 1])
def test_a_restriction_is_the_value_under_which_land_does_not_change(write, init, context, locked):
    still = (land(0) == land(1)) & (field(6) > -0.6)
    write(
        {
            "lu2000.tif": 0,
            "lu2010.tif": 1,
            "restrictedarea.tif": np.where(still, locked, 1 - locked),
        }
    )
    study = init()
    zone = open_landscape(study).zone(study.zones[0].expr, 2010)
    assert (context.raster(zone).to_array() == still).all()


def workbook(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)


@pytest.mark.parametrize("name", ["legendLU.txt", "colours.clr", "kode.xlsx"])
def test_a_legend_in_a_loose_file_is_marked_and_a_table_of_zones_is_none(folder, write, init, name):
    write({"lu2000.tif": 0, "lu2010.tif": 1})
    (folder / "admin.csv").write_text("ID,Name\n1,North\n2,South\n3,Port")
    rows = list(enumerate(["Forest", "Cropland", "Built up"], 1))
    if name.endswith("xlsx"):
        workbook(folder / name, [("ID", "Nama"), *rows])
    else:
        colour = " 0 99 0 255" * name.endswith("clr")
        (folder / name).write_text("\n".join(f"{code}{colour} {label}" for code, label in rows))
    study = init()
    assert names(study.classes) == ["built_up", "cropland", "forest"]
    assert f'Guess: "{name}" is the maps\' legend' in comments(study)


def test_samples_are_not_maps_or_the_region(folder, write, init):
    write({"lu2000.tif": 0, "lu2010.tif": 1})
    spots = [gis.block(5 * n, 5 * n, 2, 2) for n in range(8)]
    for name in ("training/2000.shp", "ROI.shp"):
        gis.write_vector(folder / name, spots, CLASS=[1, 2] * 4)
    study = init()
    assert (study.region, names(study.zones)) == (None, ["roi"])


def test_dated_districts_are_not_taken_for_maps(folder, init):
    halves = [gis.block(0, 0, 9, 4), gis.block(0, 4, 9, 5)]
    for year in (2000, 2010):
        gis.write_vector(folder / f"districts_{year}.shp", halves, CODE=[1, 2])
    with pytest.raises(StudyError, match="no two layers"):
        init()


def test_every_file_is_used_or_listed_with_a_reason(folder, write, init):
    write({"lu2000.tif": 0, "lu2010.tif": 1, "ones.tif": np.ones((SIDE, SIDE), int)})
    write({"photo.tif": np.stack([land(0)] * 3), "lu_2005_smooth.tif": land(0) * 0.7})
    write({"a/dem.tif": HEIGHTS, "a/dem_1.tif": HEIGHTS, "1/2/3/4/5/6/7/deep.tif": HEIGHTS})
    for name in ("notes.docx", "areas.csv", "lost.dbf", "bad.shp", "bad.zip", "lu2000.tif.aux.xml"):
        (folder / name).write_text("<a/>")
    listed = comments(init()).partition("The other files in this folder")[2]
    reasons = {
        name.strip(" ,"): part.partition(". ")[0]
        for part in listed.split("Left out: ")[1:]
        for name in part.rpartition(". ")[2].split()
    }
    expected = {
        "ones.tif": "the same value",
        "photo.tif": "3 bands",
        "lu_2005_smooth.tif": "holds fractions",
        "a/dem_1.tif": "a copy of a/dem.tif",
        "1/2/3/4/5/6/7/": "folders deep",
        "notes.docx": "not a raster",
        "areas.csv": "a table",
        "lost.dbf": "a layer that is missing",
        "bad.shp": "bad.shx does not exist",
        "bad.zip": "damaged",
    }
    assert reasons.keys() == expected.keys()
    assert [name for name, words in expected.items() if words not in reasons[name]] == []


def test_maps_whose_labels_have_other_codes_are_recoded(folder, write, init, context):
    for year, codes in ((2000, (1, 3, 2)), (2010, (1, 2, 3))):
        write({f"lu{year}.tif": land((year - 2000) / 10, codes)})
        rows = zip(codes, ("Forest", "Farm", "Town"), strict=True)
        (folder / f"lu{year}.clr").write_text("\n".join(f"{c} 9 0 0 {label}" for c, label in rows))
    study = init()
    assert [each.name for each in study.classes] == ["forest", "farm", "town"]
    assert (context.raster(open_landscape(study).map(2000)).to_array() == land(0) - 1).all()


def test_the_series_that_the_drivers_cover_is_chosen_and_marked(write, init):
    write({f"a/lu_{2000 + age}.tif": age for age in (0, 1)})
    write(
        {f"b/lu_{2000 + age}_cut.tif": land(age)[:25] for age in (0, 1)} | {"dem.tif": HEIGHTS[:25]}
    )
    study = init()
    assert maps(study)[2001] == "b/lu_2001_cut.tif"
    assert "Guess: these are the maps, and not the series of a/lu_2001.tif" in comments(study)


def test_a_natural_hazard_is_a_driver_and_a_model_s_potential_is_not(write, init):
    write(
        {
            "lu2000.tif": 0,
            "lu2010.tif": 1,
            "flood_risk.tif": field(7),
            "suitability_3.tif": field(8),
        }
    )
    assert names(init().drivers) == ["flood_risk"]


def test_polygons_with_no_telling_names_are_maps_if_their_values_repeat(folder, init):
    strips = [gis.block(0, col, 9, 1) for col in range(9)]
    for year in (2009, 2021):
        gis.write_vector(folder / f"x_{year}.shp", strips, A=[1, 2, 1] * 3, B=[4, 5, 6] * 3)
    study = init()
    assert list(maps(study)) == [2009, 2021]
    assert "Guess: the classes are in the field A, and not in B" in comments(study)


def test_drivers_that_arcgis_has_projected_and_terrain_that_is_copied_into_each_year(write, init):
    write({f"My Project/lu{2000 + 10 * age}.tif": age for age in range(3)})
    write({f"{year}/dem.tif": HEIGHTS for year in (2010, 2020)})
    write({f"bio{n}_{year}.tif": field(n) + year for n in (1, 12) for year in (2000, 2010)})
    write({"dist_road_ProjectRaster.tif": field(7)})
    expected = ["bio1", "bio12", "dem", "dist_road_project_raster", "steepness"]
    assert names(init().drivers) == expected
