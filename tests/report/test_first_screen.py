"""The first screen's answers, and the methods."""

import html
import re

import numpy as np
import pytest

from landlang import api
from landlang.assess.schema.ranges import PairedDifference
from landlang.report.first_screen.amounts import Estimate
from landlang.report.first_screen.answers import answers
from tests.studies import sprawling, write_study

JARGON = "hindcast|baseline|Figure of Merit|Markov|displacement|demand|ramp|allocat|kappa|ensemble"


def text_of(results, section):
    found = re.search(
        f'<section id="{section}".*?</section>', results.report.read_text("utf-8"), re.S
    )
    return " ".join(
        html.unescape(re.sub("</?code>", "", re.sub("<(?!/?code)[^>]+>", " ", found[0]))).split()
    )


def test_it_answers_four_questions_with_none_of_our_words(reported):
    text = text_of(reported, "answer")
    questions = ["What happens?", "What does each policy change?", "How sure is this?"]
    assert all(each in text for each in [*questions, "Has the model earned trust?"])
    assert not re.search(JARGON, text)


def test_its_figures_are_those_of_a_hand_count(tmp_path):
    study = """
    measure carbon { forest = 10, unit = "tC", per = 1 ha }
    scenario trend { model = random, until = 2020, step = 10 years }
    scenario green extends trend { protect forest }
    """
    text = text_of(api.run(write_study(tmp_path, sprawling(), study)), "answer")
    # A tenth of 720 km² of forest becomes crop, and a tenth of 440 km² of crop becomes town.
    for sentence in [
        "Under trend, the land goes on changing as it did in 2000–2010. From 2010 to 2020:",
        "forest shrinks by 72.0 km², or 10 %.",
        "town grows by 44.0 km², or 10 %.",
        "carbon falls by 72,000 tC, or 10 %.",
        "The largest change is from forest to crop.",
        "green, compared with trend, has by 2020: 72.0 km² more forest. 72.0 km² less crop.",
        "72,000 tC more carbon.",
        "Every rule held, in every year.",
        "There is only one run, so no figure says how wrong it may be.",
        "The model random was not tested.",
    ]:
        assert sentence in text


@pytest.mark.parametrize(
    ("estimate", "rises", "words"),
    [
        (Estimate(21.2, 10, 20, 44), True, "about 21 km² (likely 10 to 44)"),
        (Estimate(-32.4, -58, -30, -3), False, "about 32 km² (likely 3 to 58)"),
        (Estimate(0, -5, 0, 0), False, "about 0 km² (likely 0 to 5.0)"),
        (Estimate(-2.5e6, -4e6, -2e6, -1e6), False, "about 2.5 million km² (likely 1.0 to 4.0)"),
        (Estimate(-7, -7, -7, -7), False, "7.00 km²"),
    ],
)
def test_an_amount_has_its_direction_in_words(estimate, rises, words):
    assert not estimate.is_unclear
    assert (estimate.rises, estimate.unsigned().in_words("km²")) == (rises, words)


@pytest.mark.parametrize(
    ("ends", "change", "effect"),
    [
        ((-40, 30), "may grow or shrink", "no clear difference in 城镇"),
        (
            (-40, 3),
            "probably shrinks, by about 9 km², but it may grow",
            "probably about 9 km² less 城镇, but not surely",
        ),
        ((-90, 20), "may grow or shrink", "no clear difference in 城镇"),
    ],
)
def test_no_direction_is_sure_that_the_runs_do_not_share(reported, ends, change, effect):
    summary = reported.summary.model_copy(deep=True)
    gap, trend = summary.comparisons["green"].areas["town"], summary.scenarios["trend"]
    trend.areas[2030] = trend.areas[2010] | {"town": trend.areas[2010]["town"] - 9}
    gap.low, gap.high = trend.zones[0].changes["town"].low, trend.zones[0].changes["town"].high = (
        ends
    )
    gap.above, gap.below = (0, 3) if "probably" in effect else (1, 2)
    gap.middle = trend.zones[0].changes["town"].middle = -9
    future, policy, *_ = answers(api.load(reported.folder.parents[1] / "study.lus"), summary)
    likely = f"(likely from {-ends[0]} less to {ends[1]} km² more)."
    assert future.statements[0].points[0] == f"城镇 {change} {likely}"
    assert policy.statements[0].points[0] == f"{effect} {likely}"


def test_only_a_model_with_the_default_recipe_is_said_to_be_tuned(tmp_path, reported):
    study = """
    model quick extends auto { allocate = ranked() }
    model own { learner fit = logistic(), fuse = fit, allocate = ranked() }
    validate past { period = 2000 -> 2010, protocol = in_sample, models = [quick, own] }
    """
    results = api.run(write_study(tmp_path, sprawling(), study))
    assert "The recipe of quick was chosen by its scores" in text_of(results, "validation-past")
    assert "recipe" not in text_of(reported, "validation-past") + text_of(reported, "answer")


def test_the_methods_have_every_setting_and_nothing_of_the_machine(tmp_path):
    (data := tmp_path / "private").mkdir()
    (folder := tmp_path / "study").mkdir()
    write_study(data, sprawling(), "", layers={"height": sprawling()[2000] + 3})
    (folder / "study.lus").write_text(
        f"""
    import "../private/study.lus"
    seed = 7
    param data = "{data.as_posix()}"
    param reach = 2 km
    driver height = raster(data + "/height.tif")
    zone near = distance(town at 2010) < reach
    model own {{ learner fit = logistic(windows = [3, 9]), fuse = fit, allocate = ranked() }}
    scenario s {{
      model = own, until = 2020, step = 5 years
      forbid crop -> town in near
      protect raster("{data.as_posix()}/height.tif") == 3
    }}
    """,
        "utf-8",
    )
    results = api.run(folder / "study.lus")
    text = text_of(results, "settings")
    for fact in [
        "seed 7",
        "param reach 2 km",
        'map 2000 raster("2000.tif"',
        'driver height raster("height.tif")',
        "zone near distance(town at 2010) < 2000 m",
        "WGS 84 / UTM zone 33N, EPSG:32633",
        "500000, 4960000, 540000, 5000000",
        "samples = 10000, screen = false, penalty = 10)",
        "height; each class's share of squares of 3 and 9 cells a side",
        "step 5 years demand markov(), with the conversions of 2000 -> 2010",
        "forbid crop -> town in near",
        'protect raster("…/height.tif") == 3',
        "numpy 2.",
    ]:
        assert fact in text
    assert len(re.findall(r"\.(?:tif|lus) [0-9a-f]{64}", text)) >= 5
    for path in results.folder.rglob("*.*"):
        assert path.suffix == ".json" or tmp_path.name.encode() not in path.read_bytes(), path


def test_it_says_what_a_scenario_assumes_and_what_was_not_compared(tmp_path):
    study = """
    scenario boom { model = random, until = 2020, step = 10 years, scale forest -> crop times 5 }
    scenario late extends boom { until = 2030, runs = 3, protect forest from 2025 }
    """
    text = text_of(api.run(write_study(tmp_path, sprawling(), study)), "answer")
    assert "Under boom, the trend of 2000–2010 is changed by the study's own assumptions." in text
    assert "no comparison for its years up to 2030, as boom ends before." in text
    assert "The figures of boom have none, as they come from a single run." in text


def test_a_sure_cost_is_named_and_a_fraction_of_a_cell_is_not(reported):
    summary = reported.summary.model_copy(deep=True)
    runs = {"forest": [-9, -8, -7], "crop": [0, 0, 50], "town": [-60, -50, -40], "water": [0.1] * 3}
    gaps = {name: PairedDifference.of(np.array(each, float)) for name, each in runs.items()}
    summary.comparisons["green"].areas = gaps
    summary.comparisons["green"].displacement = None
    study = api.load(reported.folder.parents[1] / "study.lus")
    town, forest, carbon, *_ = answers(study, summary)[1].statements[0].points
    assert town == "about 50 km² less 城镇 (likely 40 to 60)."
    assert forest.startswith("about 8.0 km² less <script>") and "carbon" in carbon
