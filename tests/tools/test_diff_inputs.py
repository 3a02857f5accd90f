"""`diff` compares data files by their content, in each of its forms."""

import hashlib
import shutil
from pathlib import Path

import openpyxl
import pytest

import landlang
from landlang.pipeline.job import Job
from landlang.pipeline.outputs.record import run_record
from tests.gis import block, write_raster, write_vector
from tests.studies import sprawling, write_study
from tests.tools.test_diff import commit, diff

STUDY = """
driver height = raster("height.vrt")
zone park = vector("park.shp")
measure carbon { forest = 120, unit = "tC", per = 1 ha }
scenario trend { model = nearest_edge, until = 2015, step = 5 years }
scenario green extends trend {
  demand = table("demand.csv", unit = 1 km2)
  protect park
  allow table("allow.csv")
}
"""
DEMAND = "year,forest,crop,town\n2015,700.5,449.5,450\n"
ALLOW = "from,forest,crop,town\nforest,1,1,1\ncrop,1,1,1\ntown,0,0,1\n"
MOSAIC = """<VRTDataset rasterXSize="40" rasterYSize="40">
<GeoTransform>500000, 1000, 0, 5000000, 0, -1000</GeoTransform>
<VRTRasterBand dataType="Byte" band="1"><SimpleSource>
<SourceFilename relativeToVRT="1">tiles/one.tif</SourceFilename>
</SimpleSource></VRTRasterBand></VRTDataset>"""
EDITED_DEMAND = """\
  demand.csv changed
    used by the demand of scenario green
    row 2015, column forest changed from 700.5 km2 to 690.5 km2
    row 2015, column crop changed from 449.5 km2 to 459.5 km2
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "new").mkdir()
    monkeypatch.chdir(tmp_path / "new")
    write_study(Path(), sprawling(), STUDY, layers={"tiles/one": sprawling()[2000]})
    write_park("old")
    for name, text in {"demand.csv": DEMAND, "allow.csv": ALLOW, "height.vrt": MOSAIC}.items():
        Path(name).write_bytes(text.encode())


def write_park(name):
    write_vector("park.shp", [block(0, 0, 5, 5, cell=1000)], name=[name])


def edit(name, old, new):
    assert old in Path(name).read_text()
    Path(name).write_text(Path(name).read_text().replace(old, new))


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(params=["studies", "git", "revisions", "runs"])
def since(request, cache):
    """Keep the study as it is, and return a function that compares it with the edited one."""
    if request.param == "studies":
        shutil.copytree(".", "../old")
    elif request.param == "runs":
        landlang.run("study.lus", out="../before", cache=cache)
    else:
        commit()

    def compare():
        if request.param == "runs":
            landlang.run("study.lus", out="../after", cache=cache)
            return diff("../before", "../after").partition("scenario trend, 2015")[0][:-1]
        if request.param == "revisions":
            commit()
        sides = {"studies": ["../old/study.lus"], "revisions": ["HEAD~1..HEAD"], "git": []}
        return diff(*sides[request.param], "study.lus").replace("no differences\n", "")

    return compare


def test_edited_files_are_named_with_their_users(since):
    edit("demand.csv", "700.5,449.5", "690.5,459.5")
    edit("allow.csv", "crop,1", "crop,0")
    write_park("new")
    write_raster("2000.tif", sprawling()[2000][::-1] + 1, cell=1000, nodata=255)
    write_raster("tiles/one.tif", sprawling()[2010], cell=1000)
    said = since()
    assert EDITED_DEMAND in said
    assert "  2000.tif changed\n    used by map 2000\n" in said
    assert "  park.shp changed (park.dbf)\n    used by zone park, rule `protect park`\n" in said
    assert "row crop, column forest changed from 1 (allowed) to 0 (not allowed)\n" in said
    assert "height.vrt changed (one.tif)" in said or "one.tif changed\n    used by height" in said
    assert "2010.tif" not in said


def test_moved_files_and_saved_tables_are_no_change(since):
    Path("gis").mkdir()
    for file in Path().glob("park.*"):
        file.rename(f"gis/reserve{file.suffix}")
    edit("study.lus", "park.shp", "gis/reserve.shp")
    Path("allow.csv").rename("moves.csv")
    edit("study.lus", "allow.csv", "moves.csv")
    Path("demand.csv").write_bytes(b"\xef\xbb\xbfyear;forest;crop;town\r\n2015;700,50;449,5;450")
    assert since() == (
        "input files\n  gis/reserve.shp has the same content as park.shp\n"
        "  moves.csv has the same content as allow.csv\n"
    )


def test_a_table_under_a_new_name_is_compared_with_the_one_it_replaces(since):
    Path("second.csv").write_text(DEMAND.replace("700.5,449.5", "690.5,459.5"))
    edit("study.lus", "demand.csv", "second.csv")
    assert (
        EDITED_DEMAND.replace("demand.csv changed", "second.csv differs from demand.csv") in since()
    )


def test_the_tables_of_two_scenarios():
    Path("second.csv").write_text(DEMAND.replace("700.5", "690.5"))
    other = 'scenario other extends green { demand = table("second.csv", unit = 1 km2) }\n'
    Path("study.lus").write_text(Path("study.lus").read_text() + other)
    assert "forest changed from 700.5 km2 to 690.5 km2" in diff("study.lus", "green", "other")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("year,forest\n2015,7", "year,forest\n2012,8\n2015,7", "row 2012 added (forest: 8 km2)"),
        ("year,crop,town\n2015,7,", "year,town,crop\n2015,1,7", "town changed from empty to 1 km2"),
        (
            "year,class,area\n2015,crop,7\n2015,town,2",
            "year,class,area\n2015,town,3\n2015,crop,7",
            "row 2015 town, column area changed from 2 km2 to 3 km2",
        ),
        ("In ha\nyear,crop\n2015,7", "In km2\nyear,crop\n2015,7", 'ha year" to "In km2 year"'),
        ("1,0\n0,1", "1,0\n1,1", "row 2, column 1 changed from 0 km2 to 1 km2"),
        ("year,crop\n2015,1.250", "year;crop\n2015;1.250", "changed from 1.25 km2 to 1.250"),
        ("", "year,crop\n" + "".join(f"{2000 + n},1\n" for n in range(29)), "and 10 more"),
    ],
)
def test_cells_of_other_layouts(old, new, said):
    Path("demand.csv").write_text(old)
    commit()
    Path("demand.csv").write_text(new)
    assert diff("study.lus").endswith(f"{said}\n")


def test_line_endings_and_statistics_are_no_change_but_nodata_is():
    commit()
    Path("height.vrt").write_bytes(MOSAIC.replace("\n", "\r\n").encode())
    statistics = '<Metadata><MDI key="STATISTICS_MEAN">2</MDI></Metadata>'
    Path("2010.tif.aux.xml").write_text(f"<PAMDataset>{statistics}</PAMDataset>")
    assert diff("study.lus") == "no differences\n"
    shutil.copytree(".", "../old")
    edit("2010.tif.aux.xml", "<Metadata>", "<NoDataValue>3</NoDataValue><Metadata>")
    assert "2010.tif changed (2010.tif.aux.xml was added)" in diff("../old/study.lus", "study.lus")


def test_files_that_git_lacks_may_have_changed():
    Path(".gitignore").write_text("2000.tif\n*.dbf\ntiles\n")
    commit()
    Path("allow.csv").unlink()
    said = diff("study.lus")
    assert said.startswith("input files that could not be compared\n")
    for name, lacking in (("2000.tif",) * 2, ("park.shp", "park.dbf"), ("height.vrt", "one.tif")):
        assert f"  {name} may have changed: git has no copy of {lacking} in revision" in said
    assert "allow.csv may have changed: allow.csv cannot be read" in said


def test_a_download_is_known_by_its_hash():
    digest = hashlib.sha256(Path("2000.tif").read_bytes()).hexdigest()
    line = f'download "2000.tif" {{ url = "https://example.invalid/a", sha256 = "{digest}" }}\n'
    edit("study.lus", "driver height", f"{line}driver height")
    Path(".gitignore").write_text("2000.tif")
    commit()
    assert diff("study.lus") == "no differences\n"
    shutil.copy("2010.tif", "2000.tif")
    assert "2000.tif changed" in diff("study.lus")


def test_a_git_lfs_pointer_gives_the_hash_but_no_cells():
    digest = hashlib.sha256(DEMAND.encode()).hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize 43\n"
    Path("demand.csv").write_text(pointer)
    commit()
    Path("demand.csv").write_bytes(DEMAND.encode())
    assert diff("study.lus") == "no differences\n"
    edit("demand.csv", "450", "451")
    assert "because one version of demand.csv is only a git LFS pointer" in diff("study.lus")


def test_two_runs_give_measures_and_say_what_they_did_not_record(cache, monkeypatch):
    monkeypatch.setattr("landlang.pipeline.outputs.record.SMALL_TABLE", 10)
    landlang.run("study.lus", out="a", cache=cache)
    edit("demand.csv", "700.5,449.5", "690.5,459.5")
    edit(
        "study.lus",
        "measure carbon",
        'measure food { crop = 1, unit = "t", per = 1 km2 }\nmeasure carbon',
    )
    edit("study.lus", 'allow table("allow.csv")', "")
    landlang.run("study.lus", out="b", cache=cache)
    said = diff("a", "b")
    assert "its cells cannot be compared, because a has no copy of demand.csv" in said
    assert "allow.csv is used only by the run in a\n" in said
    assert " tC (-120,000.00 tC)\n  measure food: not measured -> 4" in said
    Path("a/run.json").write_text("[]")
    assert "run.json is missing or damaged" in diff("a", "b")


def test_a_table_that_is_edited_during_a_run_is_not_recorded():
    land = Job(landlang.load("study.lus")).land
    edit("demand.csv", "450", "451")
    assert run_record(land)["tables"] == {"allow.csv": ALLOW}


def test_a_piece_of_a_mosaic_a_zip_file_and_a_second_sheet(tmp_path):
    def write(folder, forest, member):
        book = openpyxl.Workbook()
        for name, area in (("low", 700), ("high", forest)):
            sheet = book.create_sheet(name)
            sheet.append(["year", "forest (km2)"])
            sheet.append([2015, area])
        text = f"""driver a = raster(["west.tif", "east.tif"])
        driver b = raster("all.zip/{member}.tif")
        scenario low {{ until = 2015, demand = table("plan.xlsx", sheet = "low") }}
        scenario high {{ until = 2015, demand = table("plan.xlsx", sheet = "high") }}"""
        path = write_study(folder, sprawling(), text, layers={"west": [[1]], "east": [[forest]]})
        book.save(folder / "plan.xlsx")
        Path(folder, "all.zip").write_bytes(Path("all.zip").read_bytes())
        return str(path)

    shutil.make_archive("all", "zip", ".")
    found = diff(write(tmp_path / "a", 710, 2000), write(tmp_path / "b", 720, 2010))
    assert "east.tif changed" in found and "west.tif changed" not in found
    assert "sheet high: row 2015, column forest (km2) changed from 710 to 720" in found
    assert '"all.zip/2010.tif"' in found and "has the same content" not in found
