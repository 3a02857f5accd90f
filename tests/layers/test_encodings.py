"""Text in a vector file is UTF-8, unless the file or the study says otherwise."""

import json

import numpy as np
import pytest
import shapely

from tests import gis

NAMES = {"gbk": ["东区", "西区"], "shift_jis": ["表示", "東区"], "cp1252": ["Café", "Œuf"]}
HALVES = [gis.block(0, 0, 10, 4), gis.block(0, 4, 10, 6)]


def write(bench, names, encoding, stated=None, field="NAME"):
    """Write a Shapefile. Its .cpg file holds `stated`, or is missing."""
    from pyogrio.raw import write

    columns = [np.array(names, object), np.array(["a", "b"], object)]
    options = {"crs": gis.CRS, "geometry_type": "Polygon", "encoding": encoding}
    write(str(bench.folder / "a.shp"), shapely.to_wkb(HALVES), columns, [field, "CODE"], **options)
    (bench.folder / "a.cpg").write_text(stated or "")
    if not stated:
        (bench.folder / "a.cpg").unlink()


def labels(bench, arguments, name="a.shp"):
    land = bench.land(f'zone z = vector("{name}", {arguments})')
    return sorted(bench.context.result(land.partition(land.study.zones[0].expr, 2000))["labels"])


@pytest.mark.parametrize("encoding", NAMES)
@pytest.mark.parametrize("stated", [None, "UTF-8"])
def test_text_that_does_not_decode_needs_its_encoding(bench, encoding, stated):
    first, second = names = NAMES[encoding]
    write(bench, names, encoding, stated)
    for use in ('field = "NAME"', f"where = \"NAME <> '{first}'\""):
        found = bench.faults(f'zone z = vector("a.shp", {use})')
        assert found == ["D026 the field NAME of a.shp is not text in UTF-8"]
    given = f'encoding = "{encoding}"'
    assert labels(bench, f'field = "NAME", {given}') == sorted(names)
    assert bench.zone(f'vector("a.shp", where = "NAME = \'{second}\'", {given})').sum() == 60


@pytest.mark.parametrize(
    ("encoding", "stated"), [("utf-8", None), ("utf-8", "UTF-8"), ("gbk", "936")]
)
def test_utf_8_and_a_stated_encoding_need_nothing(bench, encoding, stated):
    write(bench, NAMES["gbk"], encoding, stated, field="名称")
    assert labels(bench, 'field = "名称"') == NAMES["gbk"]
    assert bench.zone('vector("a.shp", where = "名称 = \'东区\'")').sum() == 40


@pytest.mark.parametrize("stated", [None, "UTF-8"])
def test_text_that_the_study_does_not_use_may_be_in_any_encoding(bench, stated):
    write(bench, NAMES["gbk"], "gbk", stated, field="名称")
    assert bench.zone('vector("a.shp")').all()
    assert bench.zone('vector("a.shp", where = "CODE = \'a\'")').sum() == 40
    assert labels(bench, 'field = "CODE"') == ["a", "b"]
    [fault] = bench.faults('zone z = vector("a.shp", field = "名称")')
    assert fault.startswith("D026 the name of a field")
    assert labels(bench, 'field = "名称", encoding = "gbk"') == NAMES["gbk"]


def test_the_study_s_encoding_replaces_a_wrong_one(bench):
    write(bench, NAMES["gbk"], "gbk", "1252")
    assert labels(bench, 'field = "NAME", encoding = "gbk"') == NAMES["gbk"]


def test_geojson_in_another_encoding(bench):
    path = bench.vector("a.geojson", HALVES, NAME=NAMES["gbk"])
    path.write_text(json.dumps(json.loads(path.read_bytes()), ensure_ascii=False), "gbk")
    assert bench.zone('vector("a.geojson")').all()
    assert bench.faults('zone z = vector("a.geojson", field = "NAME")')[0].startswith("D026")
    assert labels(bench, 'field = "NAME", encoding = "gbk"', "a.geojson") == NAMES["gbk"]
