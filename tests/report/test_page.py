import csv
import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
from PIL import Image

from landlang import api
from landlang.raster.tiled import TiledRaster
from landlang.report import page, pictures
from tests.gis import read_raster
from tests.studies import evolving, sprawling, write_study


def test_every_figure_and_table_is_also_a_file(reported):
    html = reported.report.read_text("utf-8")
    figures, tables = (re.findall(f'id="{kind}-([^"]+)"', html) for kind in ("figure", "table"))
    assert {"areas", "transitions", "past-errors"} <= set(figures)
    assert sorted(tables) == sorted(file.stem for file in (reported.folder / "tables").iterdir())
    for name in [*figures, "map-green", "difference-green"]:
        drawing = ElementTree.parse(reported.folder / f"figures/{name}.svg").getroot()
        assert not [each for each in drawing.iter() if each.tag.endswith("script")]
        with Image.open(reported.folder / f"figures/{name}.png") as image:
            assert image.width > float(drawing.get("width"))
            assert len(image.getcolors(1 << 20)) > 20


def test_a_maps_png_has_the_colours_of_its_cells(reported):
    image = np.array(Image.open(reported.folder / "figures/map-green.png").convert("RGB"))
    colors = {c.code: tuple(bytes.fromhex(c.color[1:])) for c in reported.summary.classes.values()}
    top = np.flatnonzero((image[:, 30] != 255).any(axis=-1) & (image[:, 600] != 255).any(axis=-1))[
        0
    ]
    codes = read_raster(reported.folder / "scenarios/green/2030.tif")
    expected = [[colors.get(code, (255, 255, 255)) for code in row] for row in codes.tolist()]
    # The map is 600 pixels wide, after a margin of 24.
    assert np.array_equal(image[top + 7 : top + 600 : 15, 31:624:15], expected)


def test_labels_stay_text_in_figures_and_spreadsheets(reported):
    labels = [each.label for each in reported.summary.classes.values()]
    drawn = ElementTree.parse(reported.folder / "figures/areas.svg").getroot().itertext()
    assert set(labels) <= set(drawn)
    with (reported.folder / "tables/transitions-trend.csv").open(encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file)
    safe = [labels[0], "'=1+1", *labels[2:]]
    assert header[1:] == [row[0] for row in rows] == safe


def test_the_area_curves_draw_the_limit(reported):
    drawing = ElementTree.parse(reported.folder / "figures/areas.svg").getroot()
    assert "cap" in drawing.itertext()


def test_maps_are_halved_until_the_page_fits(tmp_path, monkeypatch):
    maps = dict(zip((2000, 2010), evolving(0, (500, 500), change=0.9), strict=True))
    path = write_study(tmp_path, maps, "scenario s {\nmodel = random\nuntil = 2011\n}")
    whole = api.run(path).report.stat().st_size
    monkeypatch.setattr(page, "MAX_PAGE_BYTES", whole - 20_000)
    html = api.run(path).report.read_bytes()
    assert len(html) < whole - 20_000
    assert "One cell in 2 × 2 is shown" in html.decode()


def test_a_large_map_is_sampled_evenly_across_tiles(context):
    cells = np.random.default_rng(0).integers(0, 9, (600, 3300), np.uint8)
    assert np.array_equal(pictures.sample(TiledRaster.of(cells), context), cells[::3, ::3])


def test_a_picture_keeps_the_numbers_of_many_parts():
    parts = np.arange(6000).reshape(60, 100)
    assert np.array_equal(pictures.unpack(pictures.pack(parts), parts.shape), parts)


def test_the_page_links_to_the_files_that_it_has_no_room_for(tmp_path, monkeypatch):
    monkeypatch.setattr(page, "MAX_SAVED_BYTES", 300)
    results = api.run(write_study(tmp_path, sprawling(), ""))
    html = results.report.read_text("utf-8")
    links = re.findall('<a href="([^"]+)" download', html)
    assert links and all((results.folder / each).exists() for each in links)
    assert "Save CSV" in html


def test_check_loads_nothing_that_only_a_report_needs(tmp_path):
    path = write_study(tmp_path, sprawling(), "scenario s { until = 2020 }")
    script = "import sys, landlang; landlang.check(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, path], text=True).split()
    assert "landlang.pipeline.job" in loaded
    assert not {"matplotlib", "xlsxwriter", "jinja2", "resvg_py"} & {*loaded}
