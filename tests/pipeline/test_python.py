"""Running a loaded study, and simulating from arrays in memory."""

import hashlib
import json
import os
import sys

import numpy as np
import pytest

import landlang
from landlang import api
from tests.studies import OUTSIDE, evolving, sprawling, write_study

POLICY = """
param ceiling = 450 km2
driver height = raster("height.tif")
driver to_town = distance(town)
zone north = raster("north.tif") == 1
scenario trend { until = 2016 }
scenario green extends trend {
  displace = 50 %
  protect north
  cap town <= ceiling
}"""
SMALL = """
class forest { codes = [1] }
class built { codes = [2] }
map 2010 = raster("before")
map 2020 = raster("after")
scenario trend { until = 2030, model = nearest_edge }
"""
ROW = {"before": [[2, 1, 1, 1, 1, 1]], "after": [[2, 2, 1, 1, 1, 1]]}


def test_a_loaded_study_gives_what_its_path_gives(tmp_path):
    text = """param ceiling = 900 km2
    model mixed { learner a = uniform(), learner b = nearness(), fuse = a + b, allocate = ranked() }
    scenario s { until = 2012, model = mixed, cap town <= ceiling }"""
    path = write_study(tmp_path, sprawling(), text)
    params = {"ceiling": "441 km2"}
    by_path = landlang.run(path, params, out=tmp_path / "by_path")
    study = landlang.load(path, params)
    loaded = landlang.run(study)
    assert loaded.folder == tmp_path / "out/study" and not loaded.computed
    assert (loaded.map("s", 2012) == 3).sum() == 441
    assert loaded.diagnostics == by_path.diagnostics == landlang.check(study) != []
    records = [(each.folder / "run.json").read_bytes() for each in (by_path, loaded)]
    assert records[0] == records[1]
    with pytest.raises(ValueError, match="give them to landlang.load"):
        landlang.run(study, params)


def test_the_record_of_a_loaded_study_has_the_text_that_was_loaded(tmp_path):
    path = write_study(tmp_path, sprawling(), "scenario s { until = 2011, model = random }")
    study, digest = landlang.load(path), hashlib.sha256(path.read_bytes()).hexdigest()
    path.write_text("edited since")
    record = json.loads((landlang.run(study).folder / "run.json").read_bytes())
    assert record["inputs"]["study.lus"] == digest


@pytest.fixture
def region(tmp_path):
    """A study on disk with holes in its maps and its driver, and the same rasters as arrays."""
    before, after = evolving(0, (40, 40))
    before[:3], after[:, :2] = OUTSIDE, OUTSIDE
    height = np.random.default_rng(0).random((40, 40)).astype(np.float32)
    height[20:24] = np.nan
    layers = {"north": np.indices((40, 40))[0] // 20 ^ 1, "height": height}
    path = write_study(tmp_path, {2008: before, 2010: after}, POLICY, layers=layers)
    arrays = {f"{name}.tif": values for name, values in layers.items()}
    for year, cells in ((2008, before), (2010, after)):
        arrays[f"{year}.tif"] = np.ma.masked_where(cells == OUTSIDE, cells + 1)
    return path, arrays


def test_arrays_give_the_maps_that_files_give(region):
    path, arrays = region
    params = {"ceiling": f"{(arrays['2010.tif'] == 3).sum() + 5} km2"}
    on_disk = landlang.run(path, params)
    result = landlang.simulate(path.read_text(), arrays, cell=1000, scenario="green", params=params)
    assert list(result.maps) == list(range(2010, 2017))
    assert result.maps[2010].tolist() == arrays["2010.tif"].tolist() != result.maps[2016].tolist()
    for year in range(2011, 2017):
        assert result.maps[year].tolist() == on_disk.map("green", year).tolist()
    assert result.potentials["town"].tolist() == on_disk.potential("auto", "town").tolist()
    assert result.rules == on_disk.summary.scenarios["green"].rules
    loaded = landlang.simulate(landlang.load(path, params), arrays, cell=1000, scenario="green")
    assert loaded.maps[2016].tolist() == result.maps[2016].tolist()


def test_simulating_writes_no_file(region):
    path, arrays = region
    arguments = {"cell": 1000, "scenario": "green", "params": {"ceiling": "900 km2"}}
    landlang.simulate(path.read_text(), arrays, **arguments)  # This may compile kernels.
    written, listening = [], [True]

    def hear(event, details):
        writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        if listening and (writes or event in ("os.mkdir", "tempfile.mkdtemp")):
            written.append(details[0])

    sys.addaudithook(hear)
    try:
        landlang.simulate(path.read_text(), arrays, **arguments)
    finally:
        listening.clear()
    assert written == []


def test_the_callers_arrays_are_left_as_they_are():
    arrays = {name: np.array(rows) for name, rows in ROW.items()}
    landlang.simulate(SMALL, arrays, cell=30).maps[2020][:] = 0
    assert {name: array.tolist() for name, array in arrays.items()} == ROW


@pytest.mark.parametrize("dtype", ["u1", "i1", "i8", "u8", "f2", "f4", "f8", ">i4"])
def test_any_type_of_number_gives_the_same_maps(dtype):
    arrays = {name: np.array(rows, dtype) for name, rows in ROW.items()}
    assert landlang.simulate(SMALL, arrays, cell=30).maps[2030].tolist() == [[2, 2, 2, 1, 1, 1]]


def test_a_boolean_array_is_a_zone_and_cell_gives_the_areas():
    text = SMALL + 'zone park = raster("park")\nscenario green extends trend { protect park }'
    park = np.array([[False, False, True, False, False, False]])
    result = landlang.simulate(text, ROW | {"park": park}, cell=200, scenario="green")
    assert result.maps[2030].tolist() == [[2, 2, 1, 2, 1, 1]]
    assert result.demand[2030] == {"forest": 3, "built": 3}
    assert result.rules[0].turned_away == pytest.approx(0.04)


@pytest.mark.parametrize(
    ("text", "arrays", "settings", "message"),
    [
        (SMALL, {"before": ROW["before"], "aftr": ROW["after"]}, {}, "no array is named after"),
        (SMALL, ROW | {"after": [[1, 2]]}, {}, r"same shape, but before is \(1, 6\)"),
        (SMALL, ROW | {"after": [1, 2]}, {}, "after must have rows and columns"),
        (SMALL, ROW | {"after": [["a"] * 6]}, {}, "after must have rows and columns of numbers"),
        (SMALL, ROW, {"cell": 0}, "side of a cell in metres"),
        (SMALL, ROW, {"scenario": "trnd"}, "one of: trend"),
        (SMALL + "scenario other extends trend {}", ROW, {}, "one of: trend, other|other, trend"),
        (SMALL + 'zone z = vector("z.shp")', ROW, {}, "give this vector layer as an array"),
        ("study.lus", ROW, {}, r'landlang.load\("study.lus"\)'),
    ],
)
def test_a_wrong_call_says_what_is_wrong(text, arrays, settings, message):
    with pytest.raises(ValueError, match=message):
        landlang.simulate(text, arrays, **{"cell": 30} | settings)


@pytest.mark.parametrize(
    ("text", "arrays", "code", "line"),
    [
        (SMALL + "zone z = nothing", ROW, "L010", 7),
        (SMALL, ROW | {"after": [[2, 2, 1, 1, 1, 7]]}, "D014", 5),
        (SMALL + "scenario s extends trend { redline forest >= 1 km2 }", ROW, "P001", 7),
    ],
)
def test_errors_point_into_the_text(text, arrays, code, line):
    with pytest.raises(landlang.StudyError) as raised:
        landlang.simulate(text, arrays, cell=30, scenario="s" if code == "P001" else "trend")
    [found] = raised.value.diagnostics
    assert (found.code.id, found.span.file.name, found.span.line) == (code, api.TEXT_NAME, line)
