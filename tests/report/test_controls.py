"""Each control of the page, by mouse, keyboard and touch, on a desktop and on a phone."""

import io

import numpy as np
import pyproj
import pytest
from PIL import Image
from playwright.sync_api import expect

from landlang.report import legends
from tests.gis import CRS, centre, read_raster
from tests.report.readers import (
    DESKTOP,
    PHONE,
    KeyboardReader,
    MouseReader,
    TouchReader,
    opened,
    settle,
)
from tests.report.sample import LABELS, SIDE, WARDS, YEARS, mapped
from tests.studies import OUTSIDE, TOWN, written

NAMES = list(LABELS.values())


@pytest.fixture(
    params=[
        (kind, size)
        for kind in (MouseReader, KeyboardReader, TouchReader)
        for size in (DESKTOP, PHONE)
    ],
    ids=lambda each: f"{each[0].__name__}-{each[1]['width']}",
)
def reader(request, browser, reported):
    kind, viewport = request.param
    with opened(browser, reported.report, viewport, kind.touch) as page:
        yield kind(page)


@pytest.fixture
def mouse(browser, reported):
    with opened(browser, reported.report, DESKTOP) as page:
        yield MouseReader(page)


@pytest.fixture(scope="module")
def colors(reported):
    return [each.color for each in reported.summary.classes.values()]


@pytest.fixture(scope="module")
def maps(reported):
    return {name: written(reported, name, YEARS) for name in ("trend", "green")}


def tags(reader):
    settle(reader.page)
    return reader.find(".tag:visible").all_inner_texts()


def test_the_controls_show_the_written_maps(reader, colors, maps):
    trend, green = maps["trend"], maps["green"]
    assert tags(reader) == ["trend, 2030", "green, 2030"]
    assert (reader.shown(colors) == np.c_[trend[2, :, :20], green[2, :, 20:]]).all()
    reader.slide(".swipe", False)
    assert tags(reader) == ["green, 2030"]
    assert (reader.shown(colors) == green[2]).all()
    reader.slide(".swipe", True)
    assert tags(reader) == ["trend, 2030"]
    assert (reader.shown(colors) == trend[2]).all()

    reader.choose(".second", "no other map")
    reader.choose(".first", "green")
    assert tags(reader) == ["green, 2030"] and not reader.find(".swipe").is_visible()
    reader.activate(reader.find(".only"))
    assert (reader.shown(colors) == np.where(green[2] == green[0], OUTSIDE, green[2])).all()
    reader.activate(reader.find(".only"))
    reader.slide(".year", False)
    assert tags(reader) == ["as mapped, 2000"]
    assert (reader.shown(colors) == mapped()[2000]).all()

    plain = reader.canvas.evaluate("(each) => each.toDataURL()")
    reader.choose(".zone", "park")
    expect(reader.find(".outlined")).to_have_text("The dark line is the border of park.")
    assert reader.canvas.evaluate("(each) => each.toDataURL()") != plain

    reader.page.clock.install()
    reader.page.clock.pause_at(reader.page.evaluate("Date.now() / 1000 + 60"))
    for presses, year in ((1, 2010), (0, 2020), (1, 2020), (1, 2030), (1, 2000)):
        # Each step waits for a timer, which runs only when the test lets time pass.
        reader.activate(reader.find(".play")) if presses else reader.page.clock.run_for(500)
        expect(reader.find(".tag.left")).to_contain_text(str(year))
        if reader.find(".play").inner_text() == "Play":
            reader.page.clock.run_for(2000)
            assert reader.find("output").inner_text() == str(year)
    assert reader.find(".play").inner_text() == "Pause"


def test_zooming_panning_and_reading_a_cell(reader, colors, maps):
    trend = maps["trend"]
    reader.choose(".second", "no other map")
    reader.zoom_in()
    box = reader.canvas.bounding_box()
    kilometres = float(reader.find(".scale span").inner_text().removesuffix(" km"))
    expected = 2 * kilometres / SIDE * min(box["width"], box["height"])
    assert reader.find(".scale i").bounding_box()["width"] == pytest.approx(expected, abs=2)
    before = reader.shown(colors)
    reader.pan_to_the_north_west()
    # The view is now the north-west quarter of the first view, with its margin doubled too.
    read = "(c) => [...c.getContext('2d').getImageData(c.width - c.height + 3, 3, 1, 1).data]"
    assert "#" + bytes(reader.canvas.evaluate(read)[:3]).hex() == colors[trend[2, 0, 0]]
    assert (reader.shown(colors) != before).any()
    reader.zoom_out_fully()
    assert (reader.shown(colors) == trend[2]).all()

    changed = np.argwhere((trend[2] != trend[1]) & (trend[1] == trend[0]))
    row, column = next((r, c) for r, c in changed.tolist() if 12 < r < 20 and 12 < c < 20)
    reader.pick(row, column)
    first, last = NAMES[trend[0, row, column]], NAMES[trend[2, row, column]]
    expect(reader.find(".says")).to_have_text(f"trend, 2030: {last}.")
    x, y = centre(row, column, 1000)
    expect(reader.find("dd").first).to_contain_text(f"x {x:.0f}, y {y:.0f}")
    terms, texts = (reader.find(each).all_text_contents() for each in ("dt", "dd"))
    facts = dict(zip(terms, map(str.strip, texts), strict=True))
    lon, lat = pyproj.Transformer.from_crs(CRS, 4326, always_xy=True).transform(x, y)
    assert facts["Place"].startswith(f"{lat:.3f}° N, {lon:.3f}° E")
    assert facts["Zones"] == f"park; ward: {WARDS[1]}"
    assert facts["trend"] == f"{first} 2010–2020 {last} 2030"
    assert facts["green"] == f"{first} 2010–2030"

    # The mark in the legend follows the map, although the reader does not point again.
    expect(reader.find(".pointed")).to_have_text(last)
    reader.choose(".first", "green")
    expect(reader.find(".pointed")).to_have_text(first)
    reader.choose(".first", "trend")
    reader.slide(".year", False)
    expect(reader.find(".pointed")).to_have_text(NAMES[mapped()[2000][row, column]])


def test_picking_a_class_of_the_difference_and_saving(reader, reported, maps):
    reader.turn_to("differences")
    reader.choose(".zone", "none outlined")
    kinds = read_raster(reported.folder / "differences/green-kinds.tif")
    assert (reader.shown([key.color for key in legends.difference_keys("")]) == kinds).all()
    areas = [f"{(kinds == kind).sum():.1f} km²" for kind in (1, 2, 3)]
    assert reader.find(".legend b").all_inner_texts() == areas

    reader.choose(".class", LABELS["town"])
    start, own, other = (each == TOWN for each in (*maps["green"][::2], maps["trend"][2]))
    cases = [own & ~other & start, own & ~other, other & ~own & start, other & ~own]
    expected = np.select([kinds == OUTSIDE, *cases], [OUTSIDE, 1, 2, 3, 4], 0)
    keys = legends.class_difference_keys("green", LABELS["town"])
    assert (reader.shown([key.color for key in keys]) == expected).all()
    areas = [f"{(expected == kind).sum():.1f} km²" for kind in (1, 2, 3, 4)]
    assert reader.find(".legend b").all_inner_texts() == areas
    assert f"{other.sum() - own.sum():.1f} km² less 城镇" in reader.find(".total").inner_text()

    def saved(owner, label):
        with reader.page.expect_download() as download:
            reader.activate(reader.page.locator(owner).get_by_role("button", name=label))
        return download.value.suggested_filename, download.value.path().read_bytes()

    def has_colors(png, wanted):
        found = {
            color for _, color in Image.open(io.BytesIO(png)).convert("RGB").getcolors(1 << 24)
        }
        return {tuple(bytes.fromhex(each[1:])) for each in wanted} <= found

    name, png = saved("#viewer-differences", "Save PNG")
    assert name == "differences.png" and has_colors(png, [key.color for key in keys])
    name, png = saved("#figure-areas", "Save PNG")
    assert name == "areas.png" and has_colors(png, legends.SERIES_COLORS[:2])
    svg = (reported.folder / "figures/areas.svg").read_bytes()
    assert saved("#figure-areas", "Save SVG") == ("areas.svg", svg)
    reader.activate(reader.page.locator("#table-mapped-areas summary"))
    table = (reported.folder / "tables/mapped-areas.csv").read_bytes()
    assert saved("#table-mapped-areas", "Save CSV") == ("mapped-areas.csv", table)

    reader.activate(reader.page.get_by_role("navigation").get_by_text("Methods"))
    expect(reader.page.locator("#methods > h2")).to_be_in_viewport()


def test_two_fingers_zoom(browser, reported):
    with opened(browser, reported.report, PHONE, touch=True) as page:
        reader = TouchReader(page)
        assert reader.find(".scale span").inner_text() == "10 km"
        starts, ends = ([reader.place(20, 20 + n * side) for side in (-1, 1)] for n in (4, 14))
        reader.drag(starts, ends)
        assert reader.find(".scale span").inner_text() == "2 km"
        assert not reader.find(".cell").is_visible()


def test_the_wheel_and_a_double_click_keep_the_pointed_cell_in_place(mouse, maps):
    mouse.page.mouse.move(*mouse.place(8, 8))
    mouse.page.keyboard.down("Control")
    mouse.page.mouse.wheel(0, -100)
    mouse.page.keyboard.up("Control")
    expect(mouse.find(".map.zoomed")).to_be_visible()
    expect(mouse.find(".pointed")).to_have_text(NAMES[maps["trend"][2, 8, 8]])
    for _ in range(2):
        mouse.page.mouse.dblclick(*mouse.place(8, 8))
        expect(mouse.find("dd").first).to_contain_text("x 508500, y 4991500")
    width = mouse.find(".chosen").bounding_box()["width"]
    mouse.viewer.get_by_label("Zoom out").click()
    assert mouse.find(".chosen").bounding_box()["width"] == pytest.approx(width / 2, abs=0.1)


def test_a_label_never_lies_on_the_other_map(mouse):
    box = mouse.box(mouse.canvas)
    for percent in (5, 30, 70, 95):
        mouse.find(".swipe").fill(str(percent))
        cut, (left, right) = box["x"] + box["width"] * percent / 100, mouse.find(".tag").all()
        # The map is square, so at 5 % and 95 % the swipe is in the margin beside it.
        assert (left.is_visible(), right.is_visible()) == (percent > 5, percent < 95)
        if 5 < percent < 95:
            shown = left.bounding_box()
            assert shown["x"] + shown["width"] < cut < right.bounding_box()["x"]


def test_tab_reaches_every_control_of_a_map(mouse):
    mouse.find(".save button").focus()
    reached = []
    for _ in range(11):
        mouse.page.keyboard.press("Tab")
        reached.append(
            mouse.page.evaluate(
                "(() => { const e = document.activeElement; return e.className || e.ariaLabel; })()"
            )
        )
    zoom = ["Zoom in", "Zoom out", "All of the map"]
    controls = ["play", "year", "first", "second", "zone", "only"]
    assert reached == ["Map: Land use by year", "swipe", *zoom, *controls]


def test_after_back_the_map_shows_what_the_controls_say(mouse, colors, reported):
    mouse.choose(".first", "as mapped")
    mouse.choose(".second", "trend")
    mouse.find(".year").fill("2")
    mouse.page.goto("data:text/html,elsewhere")
    mouse.page.go_back()
    settle(mouse.page)
    year = (2000, *YEARS)[int(mouse.find(".year").input_value())]
    right = mouse.find(".second").input_value()
    assert tags(mouse)[0].startswith(mouse.find(".first").input_value())
    assert (tags(mouse)[1], mouse.find("output").inner_text()) == (f"{right}, {year}", str(year))
    assert (mouse.shown(colors)[:, 20:] == written(reported, right, [year])[0, :, 20:]).all()
