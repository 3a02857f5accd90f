"""The audit on maps written by hand, where a rule is just kept or just broken."""

import numpy as np
import pytest
import rasterio

from landlang import api
from landlang.assess.audit.inputs import audit_inputs
from landlang.assess.audit.rules import audit
from landlang.assess.audit.written_map import WrittenMap
from landlang.diagnostics.diagnostic import StudyError
from landlang.layers.opening import open_landscape
from landlang.raster.tiled import OUTSIDE, TiledRaster
from tests.gis import write_raster
from tests.studies import row_of, write_study

LETTERS = {"f": 0, "c": 1, "t": 2, ".": OUTSIDE}
START = "ffffcctt"
ZONES = """
zone west = raster("halves.tif") == 1
zone half = partition(raster("halves.tif"))
"""


def cells(letters):
    return np.array([[LETTERS[letter] for letter in letters]], np.uint8)


def prepared(folder, rule, years, **grid):
    (folder / "allow.csv").write_text(",forest,crop,town\nforest,1,1,0\ncrop,1,1,1\ntown,0,0,1\n")
    text = f"{ZONES}scenario s {{\nuntil = {2010 + years}\n{rule}\n}}"
    maps = {2000: cells("ffffffct"), 2010: cells(START)}
    layers = {"halves": np.array([[1, 1, 2, 2, 1, 2, 1, 2]])}
    study = api.load(write_study(folder, maps, text, layers=layers, **grid))
    return open_landscape(study), study.scenarios[0]


def audited(folder, context, rule, series, step=1):
    series = series.split()
    land, spec = prepared(folder, f"step = {step} years\n{rule}", step * len(series))
    maps = {
        year: TiledRaster.of(cells(each)) for year, each in zip(spec.years, series, strict=True)
    }
    return audit(audit_inputs(land, spec), maps, context)[0]


@pytest.mark.parametrize(
    ("rule", "kept", "broken"),
    [
        ("protect west", "ffcfcctt", "cfffcctt"),
        ("protect [forest, crop]", "ffffccft", "cffffctt"),
        ("protect forest in west", "ffcfcctt ffcftctt", "ffcfcctt fccfcctt"),
        ("protect forest from 2012", "cfffcctt cfffcctt", "ffffcctt cfffcctt"),
        ("protect forest until 2011", "ffffcctt cfffcctt", "cfffcctt cfffcctt"),
        ("forbid forest -> town", "cfffcctt cfffcttt", "cfffcctt tfffcctt"),
        ("forbid forest -> town", "fffffctt ffffcctt", "fffffctt fffftctt"),
        ("forbid forest -> town from 2012", "cfffcctt tfffcctt", "ffffcctt tfffcctt"),
        ("forbid [forest, crop] -> any", "ffffccft", "fffffctt"),
        ('allow table("allow.csv")', "cfffcctt tfffcctt", "ffffcctt tfffcctt"),
        ("hold crop for 2 years", "cfffcctt cffftctt cffftctt tffftctt", "cfffcctt " * 2 + START),
        ("redline forest >= 0.75 * area(forest)", "cfffcctt", "ccffcctt"),
        ("redline forest >= 0.5 * area(forest, 2000)", "cfffcctt", "ccffcctt"),
        ("redline forest >= 1 km2 in each half", "cfcfcctt", "ccffcctt"),
        ("redline forest >= 50 % of zone in west", "ffcccctt", "cfffcctt"),
        ("cap town <= 1 km2 by 2012", "ffffcctt ffffccct", "ffffccct ffffcctt"),
        ("cap [crop, town] <= 5 cells", "cfffcctt", "ctffcctt"),
        ("cap forest -> any <= 1 km2 per year", "cfffcctt ccfffctt", "ccfffftt ccfffftt"),
        ("target town = 6 km2 by 2012", "fffftttt fftttttt", "fffftttt fffftttt"),
        ("target town = 6 km2 by 2012", "ffffcttt fffttttt", START + " fftttttt"),
    ],
)
def test_a_rule_just_kept_and_just_broken(tmp_path, context, rule, kept, broken):
    assert not audited(tmp_path, context, rule, kept).broken
    with pytest.raises(StudyError, match="V004 the 201. map of s breaks"):
        audited(tmp_path, context, rule, broken)


def test_a_bound_reports_its_nearest_part_and_year(tmp_path, context):
    rule = "redline forest >= 0.4 * area(forest) in each half"
    found = audited(tmp_path, context, rule, f"{START} ffcfcctt ffcfcctt")
    assert (found.limit, found.reached, found.part, found.year) == (0.8, 1, "2", 2012)
    assert found.at_limit == [2012, 2013]
    assert found.series == {2010: 2, 2011: 2, 2012: 1, 2013: 1}


def test_a_yearly_cap_allows_for_a_long_step(tmp_path, context):
    rule = "cap forest -> crop <= 1 km2 per year"
    assert audited(tmp_path, context, rule, "cccfcctt", step=3).reached == 1
    with pytest.raises(StudyError):
        audited(tmp_path, context, rule, "cccccctt", step=3)


def test_a_lost_cell_fails_with_no_rule_at_all(tmp_path, context):
    with pytest.raises(StudyError, match="gain or lose cells"):
        audited(tmp_path, context, "", "fff.cctt")


def test_a_written_map_is_read_by_its_codes(tmp_path, context):
    land, spec = prepared(tmp_path, "protect town", 1)

    def reread(codes):
        path = write_raster(tmp_path / "written.tif", np.array([codes]), nodata=255)
        with WrittenMap(path, land.study.classes) as written:
            return audit(audit_inputs(land, spec), {2011: written}, context)[0]

    assert reread([1, 1, 1, 2, 2, 2, 3, 3]).reached == 0
    with pytest.raises(StudyError, match="breaks `protect town`"):
        reread([1, 1, 1, 1, 2, 2, 2, 3])
    with pytest.raises(StudyError, match="gain or lose"):
        reread([9, 1, 1, 1, 2, 2, 3, 3])


def test_areas_in_degrees_are_ground_areas(tmp_path, context):
    column = row_of(1, 1).T
    text = "scenario s {\nuntil = 2011\nredline forest >= 0.9 * area(forest)\n}"
    grid = {"transform": rasterio.Affine(1, 0, 0, 0, -30, 60), "crs": "EPSG:4326"}
    for north_is_forest in (True, False):
        start = column if north_is_forest else 1 - column
        study = api.load(write_study(tmp_path, {2000: start, 2010: start}, text, **grid))
        swapped = {2011: TiledRaster.of((1 - start).astype(np.uint8))}
        arguments = audit_inputs(open_landscape(study), study.scenarios[0]), swapped, context
        if north_is_forest:
            found = audit(*arguments)[0]
            assert found.reached / found.series[2010] == pytest.approx(0.5 / 0.366, rel=0.02)
        else:
            with pytest.raises(StudyError):
                audit(*arguments)


def test_the_limits_of_the_guangxi_article(tmp_path, context):
    built = 1597
    start = row_of(160_000, 237_237 - 160_000 - built, built).reshape(429, -1)
    text = """scenario s {
      until = 2024
      redline forest >= 62.6 % of region
      cap town <= 1.3 * area(town, 2023)
    }"""
    study = api.load(write_study(tmp_path, {2020: start, 2023: start}, text))
    unchanged = {2024: TiledRaster.of(start.astype(np.uint8))}
    found = audit(audit_inputs(open_landscape(study), study.scenarios[0]), unchanged, context)
    assert sorted(round(each.limit, 1) for each in found) == [2076.1, 148510.4]
