"""Charts of awkward numbers and awkward labels."""

import io
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from landlang.report.charts import canvas, plots
from landlang.report.charts.axis_charts import ticks
from landlang.report.charts.figures import draw_figure
from landlang.report.legends import LegendKey
from tests.figures import draw_in_full

KEY = LegendKey("a", "#0072b2", True, (4, 3))
TEXTS = st.text("a W$\\{_^<&\x01\n城जि", max_size=90)
NUMBERS = st.sampled_from([0.0, -0.0, 1e-12, 0.012, 1.0, -3.5, 2030.0, 7e9, -1e15])


def every_kind(text, values):
    key, xs = KEY._replace(label=text), range(len(values))
    line = plots.Line(key, xs, [*values[:-1], np.nan], True, (values, values), "cap")
    flows = [(0, 1, abs(each) or 1) for each in values]
    return [
        plots.lines(text, [line], text, text, x_names=[text] * len(values)),
        plots.lines(text, [plots.Line(key, values, values)], "", text, from_zero=True),
        plots.BarChart(text, text, [(text, [each, 0], "1 %") for each in values], [key, key]),
        plots.SpanChart(text, text, [(text, min(v, 1), max(v, 1)) for v in values], values),
        plots.SankeyChart(text, "km²", (2000, 2010), flows, [key, key], sum(f[2] for f in flows)),
    ]


@settings(max_examples=12)
@given(TEXTS, st.lists(NUMBERS, min_size=1, max_size=3))
@pytest.mark.filterwarnings("error")
def test_any_chart_is_well_formed(text, values):
    drawings, svg = draw_figure(text, every_kind(text, values), [KEY._replace(label=text)], text)
    ElementTree.fromstring(svg)
    assert all(200 < each.width < 500 and 40 < each.height < 400 for each in drawings)


@given(TEXTS, st.integers(30, 300), st.integers(1, 3))
def test_a_label_is_wrapped_to_its_room_and_cut_only_with_a_sign(text, width, most):
    with canvas.styled():
        lines = canvas.wrapped(text, width, most).splitlines()
        assert len(lines) <= most and all(canvas.width_of(each) <= width + 8 for each in lines)
    kept, whole = ("".join(each.replace("\x01", "").split()) for each in ("".join(lines), text))
    assert kept == whole or (kept.endswith("…") and whole.startswith(kept[:-1]))


def test_the_users_own_settings_of_matplotlib_neither_act_nor_change():
    panels = every_kind("a", [1.0, 2.0])[:1]
    plain = draw_figure("a", panels, [KEY], None)
    with matplotlib.rc_context({"lines.marker": "x", "font.size": 30, "svg.fonttype": "path"}):
        assert draw_figure("a", panels, [KEY], None) == plain
        assert matplotlib.rcParams["font.size"] == 30


@pytest.mark.parametrize("pair", [("城镇", "森林"), ("जल", "वन"), ("ماء", "غاب")])
def test_a_png_has_the_letters_of_other_scripts(browser, pair):
    """Letters that no font has would all be the same box. The fonts come with the browser."""
    panels = [plots.lines("", [], "")]
    first, second = (
        np.array(Image.open(io.BytesIO(draw_in_full(t, panels, [], None)[2]))) for t in pair
    )
    assert (first != second).any(axis=-1).sum() > 50


@pytest.mark.parametrize("span", [(0, 0), (5, 5), (-3, 1e-3), (0.012, 0.0121), (1e9, 7e9)])
def test_ticks_enclose_any_range(span):
    found = ticks(*span)
    assert 2 <= len(found) <= 8
    assert found[0] <= span[0] + 1e-12 and found[-1] >= span[1] - 1e-12
