"""The three kinds of difference, against a recount of the written maps."""

import csv

import numpy as np
import pytest

from landlang import api
from landlang.layers.opening import open_landscape
from landlang.raster.tiled import Tile
from tests.gis import read_raster
from tests.studies import NAMES, OUTSIDE, patchy_maps, sprawling, write_study, written

STUDY = """
zone park = raster("strips.tif") == 1
zone strip = partition(raster("strips.tif", categorical = true))
scenario trend { model = random, until = 2030, step = 10 years }
scenario green extends trend {
  protect park
  forbid forest -> town
}
"""
DEGREES = {"crs": "EPSG:4326", "cell": 0.03, "origin": (10, 65)}


@pytest.mark.parametrize(("seed", "grid"), [(0, {}), (1, DEGREES)], ids=["metres", "degrees"])
def test_the_three_areas_equal_a_recount(tmp_path, seed, grid):
    maps = dict(zip((2000, 2010), patchy_maps(seed, 2, (90, 600)), strict=True))
    strips = np.indices(maps[2000].shape)[1] // 140
    path = write_study(tmp_path, maps, STUDY, 4, {"strips": strips}, **grid)
    results = api.run(path)
    sizes = open_landscape(api.load(path)).grid.areas(Tile(0, 0, *strips.shape)) / 1e6
    (start, own), [other] = (
        written(results, "green", [2010, 2030]),
        written(results, "trend", [2030]),
    )
    kinds = [
        (own == start) & (other != start),
        (own != start) & (other == start),
        (own != start) & (other != start) & (own != other),
    ]

    def recount(where):
        return pytest.approx([(sizes * (kind & where)).sum() for kind in kinds], rel=1e-6)

    found = results.summary.comparisons["green"]
    region, park, *parts = found.by_zone
    assert min(region.areas) > 0 and list(region.areas) == recount(True)
    assert sum(region.areas) == pytest.approx(found.different)
    assert list(park.areas) == recount(strips == 1) and park.areas[1:] == (0, 0)
    for strip, part in enumerate(parts):
        assert list(part.areas) == recount(strips == strip)
        for c, name in enumerate(NAMES[:4]):
            net = (sizes * (strips == strip) * (1 * (own == c) - (other == c))).sum()
            assert part.effects[name].middle == pytest.approx(net, rel=1e-6, abs=1e-3)
    with (results.folder / "tables/difference-green.csv").open(encoding="utf-8-sig") as file:
        _, *rows = csv.reader(file)
    for c, (name, *areas, total) in enumerate(rows):
        assert [*map(float, areas)] == recount(start == c)
        assert float(total) == pytest.approx(sum(map(float, areas)))
        assert found.by_class[name].net == pytest.approx(found.areas[name].mean, abs=1e-5)
    expected = np.select([start == OUTSIDE, *kinds], [OUTSIDE, 1, 2, 3], 0)
    assert np.array_equal(read_raster(results.folder / "differences/green-kinds.tif"), expected)


@pytest.mark.parametrize(("zone", "outlined"), [("halves", True), ("speckles", False)])
def test_a_ragged_zone_does_not_hide_the_map(tmp_path, zone, outlined):
    rows, columns = np.indices((40, 40))
    cells = {"halves": rows < 20, "speckles": (rows + columns) % 2 == 0}[zone]
    text = STUDY.replace("  forbid forest -> town\n", "")
    results = api.run(write_study(tmp_path, sprawling(), text, layers={"strips": cells}))
    viewer = results.report.read_text("utf-8").partition('id="viewer-differences"')[2]
    assert (" selected>park<" in viewer.partition("</figure>")[0]) == outlined
