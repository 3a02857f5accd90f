"""The page as a whole in a real browser: its labels, a phone, paper, and accessibility."""

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.report.readers import DESKTOP, PHONE, MouseReader, opened, painted, settle
from tests.report.sample import LABELS, WARDS
from tests.studies import written

UNFOLD = "document.querySelectorAll('details').forEach((each) => { each.open = true; })"
# This script returns the elements that stick out of the page, or that must be scrolled sideways.
TOO_WIDE = """[...document.querySelectorAll("main *")]
  .filter((each) => !each.closest("svg, select, .map, .stacked thead"))
  .filter((each) => each.getBoundingClientRect().right > document.documentElement.clientWidth + 0.5
    || (each.scrollWidth > each.clientWidth + 1 && getComputedStyle(each).overflowX !== "visible"))
  .map((each) => each.closest("[id]").id)"""
A4 = {"width": 688, "height": 1016}  # inside the margins


def test_labels_are_shown_as_written(browser, reported):
    with opened(browser, reported.report, DESKTOP) as page:
        assert page.locator("#viewer-land-use .legend span").all_inner_texts() == [*LABELS.values()]
        assert {*LABELS.values()} <= {*page.locator("#figure-areas text").all_text_contents()}
        assert {*WARDS} <= {*page.locator("#figure-net-effect-green text").all_text_contents()}
        assert page.title() == reported.summary.title


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_nothing_scrolls_sideways_and_axe_finds_no_fault(browser, reported, viewport):
    with opened(browser, reported.report, viewport) as page:
        page.evaluate(UNFOLD)
        MouseReader(page).pick(10, 10)
        settle(page)
        assert page.evaluate(TOO_WIDE) == []
        stacked = page.locator("#table-areas .stacked td").first
        if viewport is PHONE:
            assert stacked.evaluate("(td) => getComputedStyle(td, '::before').content") == '"class"'
        else:
            assert stacked.count() == 0
        found = Axe().run(page)
        assert found.violations_count == 0, found.generate_report()


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_paper_has_both_maps_whole_and_every_table(browser, reported, viewport):
    colors = [each.color for each in reported.summary.classes.values()]
    with opened(browser, reported.report, viewport) as page:
        folded = page.locator("details:not([open])").count()
        assert page.pdf(format="A4").startswith(b"%PDF") and folded > 10
        assert page.locator("details:not([open])").count() == folded
        # Printing filled the sheets. Now the page is held as it is while it prints.
        sheets = page.locator("#viewer-land-use .paper canvas").all()
        for sheet, name in zip(sheets, ("trend", "green"), strict=True):
            assert np.array_equal(painted(sheet, colors, 50), written(reported, name, [2030])[0])
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        page.emulate_media(media="print")
        page.set_viewport_size(A4)
        assert page.locator("details:not([open])").count() == 0
        assert page.locator(".viewer:not(:has(.paper canvas:visible))").count() == 0
        assert page.locator("#viewer-land-use .paper b").all_inner_texts() == [
            "trend, 2030",
            "green, 2030",
        ]
        assert page.locator(":is(button, select, input, .map):visible").count() == 0
        assert page.evaluate(TOO_WIDE) == []
