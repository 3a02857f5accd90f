"""What the first screen says about a model."""

import pytest

from landlang import api
from landlang.report.sections import horizon
from landlang.report.sections.verdict import verdict

GOOD = {"fom": 0.9, "district_error": 0.5, "stripes": 0.5}
GOOD |= dict.fromkeys(("edge_ratio", "far_ratio", "patch_ratio"), 1.0)


def judged(reported, protocol="held_out", baseline=0.7, **scores):
    """Judge a model that is good but for `scores`. `baseline` is the district error to beat."""
    summary = reported.summary.model_copy(deep=True)
    hindcast, models = summary.hindcasts["past"], summary.validation["past"]
    hindcast.protocol, hindcast.observed_pattern.stripes = protocol, 0.5
    ours = models["ours"] = models["random"].model_copy()
    models["nearest_edge"].mean |= {"fom": 0.5, "hits": 100, "district_error": baseline}
    models["random"].mean["district_error"] = 1.5
    ours.mean = {**ours.mean, **GOOD, **scores}
    ours.mean["hits"] = 200 * ours.mean["fom"]
    return verdict(summary, "past")


@pytest.mark.parametrize(
    ("scores", "rating", "headline"),
    [
        ({"fom": 0.55}, "doubt", "By cell: ahead, but by too few cells to tell"),
        ({"fom": 0.01}, "bad", "By cell: no better than a baseline"),
        ({"district_error": 1.1, "baseline": 1.2}, "bad", "By district: worse than no change"),
        ({"district_error": 0.9}, "bad", "By district: worse than a baseline"),
        ({"district_error": 0.78}, "doubt", "By district: a little worse than a baseline"),
        ({"district_error": 1, "baseline": 1}, "doubt", "By district: about the same as no change"),
        ({"edge_ratio": 0.75}, "doubt", "In pattern: too smooth"),
        ({"edge_ratio": 1.3, "patch_ratio": 3}, "bad", "In pattern: too ragged, too many patches"),
        ({"patch_ratio": 0.4}, "bad", "In pattern: too few patches"),
        ({"far_ratio": 1.3}, "doubt", "In pattern: too mixed"),
        ({"stripes": 12}, "bad", "In pattern: too many stripes"),
    ],
)
def test_one_weak_aspect_decides_the_verdict(reported, scores, rating, headline):
    found = judged(reported, **scores)
    assert [each[:2] for each in found.aspects if each.rating != "good"] == [(rating, headline)]
    assert found.rating == rating
    word, way = {"bad": "poor", "doubt": "doubtful"}[rating], headline.split(":")[0].lower()
    assert found.headline.endswith(f"; {word} {way}")


def test_only_a_forecast_that_is_good_in_every_aspect_is_good(reported):
    headline = "`ours` is good by cell, by district and in pattern"
    assert judged(reported)[:2] == ("good", headline)
    assert judged(reported, "in_sample")[:2] == ("doubt", f"{headline} (in sample)")
    assert judged(reported, "blocks")[:2] == ("doubt", headline)


def test_a_tie_by_district_is_not_called_a_lead(reported):
    lead, tie = (judged(reported, district_error=e).aspects[1].headline for e in (0.6, 0.7))
    assert lead == "By district: better than no change and the baselines"
    assert tie == "By district: better than no change, and level with a baseline"


def warnings(reported, period, mapped, protocol="held_out"):
    """The scenarios run for 20 years."""
    summary = reported.summary.model_copy(deep=True)
    summary.hindcasts["past"].period, summary.hindcasts["past"].protocol = period, protocol
    summary.history = dict.fromkeys(mapped, {})
    return list(
        horizon.conclusions(api.load(reported.folder.parents[1] / "study.lus"), summary, "past")
    )


def test_a_scenario_of_over_twice_the_longest_hindcast_gets_a_warning(reported):
    assert warnings(reported, (2000, 2010), (1990, 2000, 2010)) == []
    [found] = warnings(reported, (2005, 2010), (1990, 1995, 2005, 2010))
    assert found.headline == "trend runs for 20 years, but `random` was tested over only 5"
    assert "To test 15 years, add a `validate` block with `period = 1995 -> 2010`" in found.detail
    [found] = warnings(reported, (2005, 2010), (2000, 2005, 2010))
    assert found.detail.endswith("A longer test needs an earlier map, or a newer one.")


def test_a_hindcast_in_sample_tests_no_length_of_forecast(reported):
    [found] = warnings(reported, (2000, 2010), (2000, 2010), "in_sample")
    assert found.headline.endswith("`random` was never tested as a forecast")
    assert "was never tested as a forecast" in reported.report.read_text("utf-8")
