import numpy as np
import pytest

from tests.studies import sprawling, written

# This script returns the colour that the viewer painted in the middle of each cell of a square map.
READ_CELLS = """(side) => {
  const canvas = document.querySelector("#viewer-land-use canvas");
  const size = Math.min(canvas.width, canvas.height);
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const at = (i, length) => Math.floor((length - size) / 2 + (i + 0.5) * size / side);
  return Array.from({ length: side * side }, (_, i) => {
    const [y, x] = [at(Math.floor(i / side), canvas.height), at(i % side, canvas.width)];
    const rgb = data.subarray(4 * (y * canvas.width + x)).slice(0, 3);
    return "#" + [...rgb].map((v) => v.toString(16).padStart(2, "0")).join("");
  });
}"""


@pytest.fixture
def page(browser, reported):
    """Open the report. Fail the test on any error, dialog or request for another file."""
    page, problems = browser.new_page(viewport={"width": 1200, "height": 900}), []
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    address = reported.report.as_uri()
    page.on("request", lambda r: r.url.startswith((address, "data:")) or problems.append(r.url))
    page.goto(address)
    page.wait_for_selector("#viewer-land-use .tag.right:text('green, 2030')")
    yield page
    page.close()
    assert problems == []


def shown_classes(page, reported):
    """Return the class index that the viewer shows in each cell, or -1 for another colour."""
    colors = [each.color for each in reported.summary.classes.values()]
    painted = page.evaluate(READ_CELLS, 40)
    return np.array([colors.index(c) if c in colors else -1 for c in painted]).reshape(40, 40)


def test_the_slider_and_the_swipe_show_the_written_maps(page, reported):
    viewer = page.locator("#viewer-land-use")
    trend, green = (written(reported, name, [2020, 2030]) for name in ("trend", "green"))
    viewer.scroll_into_view_if_needed()
    box = viewer.locator("canvas").bounding_box()
    middle = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + box["width"] / 2, middle)
    page.mouse.down()
    page.mouse.move(box["x"] - 10, middle, steps=3)
    page.mouse.up()
    assert (shown_classes(page, reported) == green[1]).all()

    viewer.locator(".swipe").fill("100")
    assert (shown_classes(page, reported) == trend[1]).all()
    viewer.locator(".year").press("ArrowLeft")
    page.wait_for_selector("#viewer-land-use .tag.left:text('trend, 2020')")
    assert (shown_classes(page, reported) == trend[0]).all()
    viewer.locator(".year").press("Home")
    page.wait_for_selector("#viewer-land-use .tag.left:text('as mapped, 2000')")
    assert (shown_classes(page, reported)[:, 2:] == sprawling()[2000][:, 2:]).all()


def test_the_scale_bar_is_correct_at_each_zoom(page):
    viewer = page.locator("#viewer-land-use")
    box = viewer.locator("canvas").bounding_box()
    for zoom in (1, 2, 4):
        kilometres = float(viewer.locator(".scale span").inner_text().removesuffix(" km"))
        expected = kilometres / 40 * min(box["width"], box["height"]) * zoom
        assert viewer.locator(".scale i").bounding_box()["width"] == pytest.approx(expected, abs=2)
        viewer.get_by_label("Zoom in").click()


def test_pointing_at_a_cell_marks_its_class(page):
    canvas = page.locator("#viewer-land-use canvas")
    box = canvas.bounding_box()
    canvas.hover(position={"x": box["width"] / 2 + 0.45 * box["height"], "y": box["height"] / 4})
    assert page.locator(".pointed").inner_text() == "城镇"


def test_labels_are_shown_as_written(page, reported):
    labels = [each.label for each in reported.summary.classes.values()]
    assert page.locator("#viewer-land-use .legend span").all_inner_texts() == labels
    assert set(labels) <= set(page.locator("#figure-areas text").all_text_contents())
    assert page.title() == reported.summary.title


def test_the_page_fits_a_phone_and_printing_opens_every_table(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("details:not([open])").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360
