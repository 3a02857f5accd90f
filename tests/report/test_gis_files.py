"""The files for a GIS, read without one. test_other_programs.py opens them in QGIS."""

from xml.etree import ElementTree

import numpy as np
import pyogrio
import pytest
import shapely

from landlang import api
from landlang.pipeline import zone_shapes
from tests.gis import block, read_raster
from tests.report.sample import LABELS, SIDE, WARDS
from tests.studies import sprawling, write_study


def zone_layers(results):
    """Return the shape of each part, by layer."""
    path, found = results.folder / "zones.gpkg", {}
    for layer, _ in pyogrio.list_layers(path):
        _, _, shapes, (_, parts) = pyogrio.raw.read(path, layer=layer)
        found[layer] = dict(zip(parts, shapely.from_wkb(shapes), strict=True))
    return found


def test_the_project_has_every_map_by_a_relative_path(reported):
    project = ElementTree.parse(reported.folder / "project.qgs")
    sources = [each.text.partition("|")[0] for each in project.iter("datasource")]
    assert all(each.startswith("./") for each in sources)
    maps = {p for p in reported.folder.rglob("*.tif") if "potentials" not in p.parts}
    assert {reported.folder / each for each in sources} == maps | {reported.folder / "zones.gpkg"}
    groups = [each.get("name") for each in project.find("layer-tree-group")]
    assert groups[:3] + groups[-2:] == ["Zones", "Differences", "Chances", "Scenarios", "Start map"]
    assert all(each.with_suffix(".qml").exists() for each in maps)


@pytest.mark.parametrize("name", ["maps/2010", "scenarios/green/2020", "validation/past/random"])
def test_a_class_map_has_a_style_with_the_reports_colours(reported, name):
    entries = ElementTree.parse(reported.folder / f"{name}.qml").iter("paletteEntry")
    found = [(int(e.get("value")), e.get("color"), e.get("label")) for e in entries]
    assert found == [(c.code, c.color, c.label) for c in reported.summary.classes.values()]
    assert [label for *_, label in found] == [*LABELS.values()]


def test_the_zones_are_the_land_that_was_counted(reported):
    found = zone_layers(reported)
    land = block(0, 0, SIDE, SIDE, 1000) - block(SIDE - 3, 0, 3, 3, 1000)
    assert list(found) == ["region", "park", "ward"] and found["region"]["whole"].equals(land)
    assert found["park"]["whole"].equals(block(0, 0, 20, SIDE, 1000))
    for index, name in enumerate(WARDS):
        assert found["ward"][name].equals(block(0, 10 * index, SIDE, 10, 1000) & land)


def test_ragged_unnamed_and_overridden_zones_on_a_map_with_no_system(tmp_path):
    noise = np.random.default_rng(0).integers(0, 3, (40, 40))
    text = """
    zone gpkg_contents = raster("noise.tif") == 1
    zone other = raster("noise.tif") > 0
    scenario s {
      model = random, until = 2020, step = 10 years
      forbid forest -> any in raster("noise.tif") == 2
    }
    scenario t extends s { override zone other = raster("noise.tif") == 0, protect other }
    """
    results = api.run(write_study(tmp_path, sprawling(), text, layers={"noise": noise}, crs=None))
    found = {layer: parts["whole"] for layer, parts in zone_layers(results).items()}
    assert all(shape.is_valid for shape in found.values())
    cells = {"zone_gpkg_contents": 1, "raster_noise_tif_2": 2, "other_of_t": 0}
    expected = {"region": 1600, "other": (noise > 0).sum()} | {
        name: (noise == code).sum() for name, code in cells.items()
    }
    assert {name: shape.area / 1e6 for name, shape in found.items()} == expected


def test_a_study_with_no_scenario_gets_its_latest_map_and_coarser_zones(tmp_path, monkeypatch):
    monkeypatch.setattr(zone_shapes, "LONGEST_TRACED", 10)
    results = api.run(write_study(tmp_path, sprawling(), "zone west = forest at 2010"))
    assert np.array_equal(read_raster(results.folder / "maps/2010.tif"), sprawling()[2010] + 1)
    assert zone_layers(results)["west"]["whole"].equals(block(0, 0, 40, 20, 1000))
