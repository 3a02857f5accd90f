"""A moved run folder, in real QGIS and real LibreOffice. `make handover` runs these tests."""

import csv
import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from landlang import Results
from landlang.report import legends
from tests.gis import read_raster

pytestmark = pytest.mark.skipif("LANDLANG_HANDOVER" not in os.environ, reason="see make handover")


@pytest.fixture
def moved(request, tmp_path):
    """Return a run folder that was zipped and unpacked elsewhere."""
    folder = os.environ["LANDLANG_HANDOVER"] or request.getfixturevalue("reported").folder
    target = tmp_path / "sent to 规划局 & co"
    shutil.unpack_archive(shutil.make_archive(tmp_path / "sent", "zip", folder), target)
    return Results(target)


def expected_colors(results, path):
    """Return the colour that the report gives each cell of a map, or None if it has no such map."""
    values, name = read_raster(path), path.relative_to(results.folder).as_posix()
    if "/priority/" in name or "/loss/" in name:
        return None
    if name.endswith("-kinds.tif"):
        colors = dict(enumerate(key.color for key in legends.difference_keys("")))
    elif "/probability/" in name:
        colors = dict(enumerate(key.color for key in legends.RISK))
        values = np.where(values < 0, -1, np.digitize(values, legends.RISK_STEPS))
    elif name.endswith("agreement.tif"):
        colors = dict(enumerate(key.color for key in legends.AGREEMENT))
        values = np.where(
            values < 0, -1, 3 - np.digitize(values.round(4), np.float32([0.7, 0.9, 1]))
        )
    else:
        colors = {each.code: each.color for each in results.summary.classes.values()}
    expected = np.full((*values.shape, 3), 255, np.uint8)
    for value, color in colors.items():
        expected[values == value] = list(bytes.fromhex(color[1:]))
    return expected


def test_qgis_opens_every_layer_in_the_reports_colours(moved, tmp_path):
    before = (moved.folder / "zones.gpkg").read_bytes()
    script, offscreen = Path(__file__).with_name("in_qgis.py"), {"QT_QPA_PLATFORM": "offscreen"}
    command = ["/usr/bin/python3", script, moved.folder / "project.qgs", tmp_path]
    subprocess.run(command, env=offscreen | {"HOME": str(tmp_path), "LANG": "C.UTF-8"}, check=True)
    project = json.loads((tmp_path / "layers.json").read_bytes())

    def rendered(name):
        middles = slice(project["zoom"] // 2, None, project["zoom"])
        return np.array(Image.open(tmp_path / f"{name}.png").convert("RGB"))[middles, middles]

    labels = [each.label for each in moved.summary.classes.values()]
    for index, layer in enumerate(project["layers"]):
        path = Path(layer["source"].partition("|")[0])
        assert layer["valid"] and path.is_relative_to(moved.folder), layer
        assert layer["crs"] == project["crs"]
        if path.suffix == ".gpkg":
            darkest, _ = Image.open(tmp_path / f"{index}.png").convert("L").getextrema()
            assert layer["features"] and darkest < 220, layer
            continue
        assert np.array_equal(rendered(index), rendered(f"{index}-alone")), layer
        if (expected := expected_colors(moved, path)) is not None:
            assert np.array_equal(rendered(index), expected), layer
        elif path.parent.name == "priority":
            assert layer["legend"] == [key.label for key in legends.PRIORITY[::-1]]
        assert layer["legend"] == labels or not path.stem.isdigit()
    ends = [f"{name}, {each.until}" for name, each in moved.summary.scenarios.items()]
    visible = [layer["name"] for layer in project["layers"] if layer["visible"]]
    assert visible == ["region", *ends[:1], f"{max(moved.summary.history)}, as mapped"]
    assert project["crs"] == json.loads((moved.folder / "run.json").read_bytes())["grid"]["crs"]
    assert (moved.folder / "zones.gpkg").read_bytes() == before


def test_libreoffice_finds_the_totals_of_the_csv_files(moved, tmp_path):
    # This writes each sheet as UTF-8, with values in full, and with quotes around text alone.
    options = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,true,true,false,false,false,-1"
    command = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    command += ["--convert-to", options, "--outdir", tmp_path, moved.folder / "results.xlsx"]
    subprocess.run(command, check=True, capture_output=True)

    def read(path, **style):
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file, **style))

    def total(sheet, title):
        header, *rows = read(tmp_path / f"results-{sheet}.csv", quoting=csv.QUOTE_NONNUMERIC)
        return sum(row[header.index(title)] or 0 for row in rows)

    summary = moved.summary
    for sheet, table in (("Areas", moved.areas), ("Transitions", moved.transitions)):
        expected = sum(row["area_km2"] for name in summary.scenarios for row in table(name))
        assert total(sheet, "area (km²)") == pytest.approx(expected, rel=1e-12)
    files = list((moved.folder / "combined").iterdir())
    for file in files:
        sheet = file.stem.replace("-", " ").capitalize()
        found = read(tmp_path / f"results-{sheet}.csv", quoting=csv.QUOTE_NONNUMERIC)[1:]
        for cells, texts in zip(found, read(file)[1:], strict=True):
            for cell, text in zip(cells, texts, strict=True):
                if isinstance(cell, float):
                    assert cell == pytest.approx(float(text), rel=1e-12, abs=1e-12)
                else:
                    assert cell == text.removeprefix("'")
    assert len(files) >= 4
