"""Three readers of the page, who do the same things with a mouse, a keyboard or their fingers."""

import contextlib

import numpy as np

from tests.report.sample import SIDE

DESKTOP, PHONE = {"width": 1200, "height": 900}, {"width": 360, "height": 740}
# This script returns the colour in the middle of each cell of a square map that fills a canvas.
READ_CELLS = """(canvas, [side, below]) => {
  const [width, height] = [canvas.width, canvas.height - below];
  const size = Math.min(width, height);
  const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
  const at = (i, length) => Math.floor((length - size) / 2 + (i + 0.5) * size / side);
  return Array.from({ length: side * side }, (_, i) => {
    const rgb = data.subarray(4 * (at(Math.floor(i / side), height) * width + at(i % side, width)));
    return "#" + [...rgb.slice(0, 3)].map((v) => v.toString(16).padStart(2, "0")).join("");
  });
}"""


@contextlib.contextmanager
def opened(browser, report, viewport, touch=False):
    """Open a report. Fail the test on any error, dialog or request for another file."""
    context = browser.new_context(viewport=viewport, has_touch=touch, is_mobile=touch)
    page, problems, address = context.new_page(), [], report.as_uri()
    page.set_default_timeout(20_000)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    allowed = (address, "data:", "blob:")
    page.on("request", lambda each: each.url.startswith(allowed) or problems.append(each.url))
    page.goto(address)
    settle(page)
    yield page
    context.close()
    assert problems == []


def settle(page):
    """Wait until every viewer shows what its controls say."""
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    page.locator(".viewer[aria-busy=true]").first.wait_for(state="detached")


def painted(canvas, colors, below=0):
    """Return the index in `colors` of each cell of a canvas, or 255 for any other colour."""
    found = canvas.evaluate(READ_CELLS, [SIDE, below])
    return np.array([colors.index(c) if c in colors else 255 for c in found]).reshape(SIDE, SIDE)


class MouseReader:
    touch = False

    def __init__(self, page, name="land-use"):
        self.page = page
        self.turn_to(name)

    def turn_to(self, name):
        self.viewer = self.page.locator(f"#viewer-{name}")
        self.canvas = self.viewer.locator(".map canvas")

    def find(self, selector):
        return self.viewer.locator(selector)

    def shown(self, colors):
        settle(self.page)
        return painted(self.canvas, colors)

    def activate(self, control):
        control.click()

    def choose(self, selector, label):
        """A list that drops down belongs to the system, so no test can point into it."""
        self.find(selector).select_option(label=label)

    def slide(self, selector, to_the_end):
        """Drag a slider's handle to one of its ends."""
        box, slider = self.box(self.find(selector)), self.find(selector)
        share = slider.evaluate("(each) => each.value / each.max")
        handle = 32 if selector == ".swipe" else 16
        x = box["x"] + handle / 2 + share * (box["width"] - handle)
        y = box["y"] + box["height"] / 2
        self.drag([(x, y)], [(self.page.viewport_size["width"] - 1 if to_the_end else 0, y)])

    def pick(self, row, column):
        self.page.mouse.click(*self.place(row, column))

    def zoom_in(self):
        self.activate(self.viewer.get_by_label("Zoom in"))

    def zoom_out_fully(self):
        self.activate(self.viewer.get_by_label("All of the map"))

    def pan_to_the_north_west(self):
        for _ in range(2):
            self.drag([self.place(10, 10)], [self.place(30, 30)])

    def drag(self, starts, ends):
        self.page.mouse.move(*starts[0])
        self.page.mouse.down()
        self.page.mouse.move(*ends[0], steps=3)
        self.page.mouse.up()

    def box(self, part):
        part.evaluate("(each) => each.scrollIntoView({ block: 'center' })")
        return part.bounding_box()

    def place(self, row, column):
        """Return where a cell is in the window, while the whole map is in view."""
        box = self.box(self.canvas)
        size = min(box["width"], box["height"])
        x = box["x"] + (box["width"] - size) / 2 + (column + 0.5) * size / SIDE
        return x, box["y"] + (box["height"] - size) / 2 + (row + 0.5) * size / SIDE


class TouchReader(MouseReader):
    touch = True

    def activate(self, control):
        control.tap()

    def pick(self, row, column):
        self.page.touchscreen.tap(*self.place(row, column))

    def drag(self, starts, ends):
        session = self.page.context.new_cdp_session(self.page)
        for kind, share in [("Start", 0), *(("Move", n / 4) for n in range(1, 5)), ("End", None)]:
            if (
                kind == "End"
            ):  # A finger that lifts while moving flings, and that eats the next tap.
                self.page.wait_for_timeout(250)
            places = [] if share is None else np.add(starts, share * np.subtract(ends, starts))
            points = [{"x": x, "y": y, "id": i} for i, (x, y) in enumerate(places)]
            session.send(
                "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points}
            )
            settle(self.page)


class KeyboardReader(MouseReader):
    def activate(self, control):
        control.press("Space" if control.get_attribute("type") == "checkbox" else "Enter")

    def choose(self, selector, label):
        control = self.find(selector)
        control.press("Home")
        for _ in range(control.locator("option").all_inner_texts().index(label)):
            control.press("ArrowDown")

    def slide(self, selector, to_the_end):
        self.find(selector).press("End" if to_the_end else "Home")

    def pick(self, row, column):
        """At a zoom of 2, an arrow moves by one cell at any width. The first takes the middle."""
        keys = ["Escape", "+", "ArrowUp"]
        keys += ["ArrowUp"] * (SIDE // 2 - row) + ["ArrowLeft"] * (SIDE // 2 - column)
        for key in [*keys, "0"]:
            self.canvas.press(key)

    def zoom_in(self):
        self.canvas.press("+")

    def zoom_out_fully(self):
        self.canvas.press("0")

    def pan_to_the_north_west(self):
        for key in ["Shift+ArrowLeft", "Shift+ArrowUp"] * 3:
            self.canvas.press(key)
