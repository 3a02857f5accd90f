"""Ranges over runs, and how they are rounded and put into words."""

import numpy as np
import pytest

from landlang.assess import wording
from landlang.assess.risk import ranked_parts
from landlang.assess.schema.ranges import PairedDifference, percentiles


@pytest.mark.parametrize("runs", [10, 20, 50])
def test_a_range_holds_one_more_run_eight_times_in_ten(runs):
    *values, truth = np.random.default_rng(runs).lognormal(size=(runs + 1, 20_000))
    low, _, high = percentiles(values)
    assert np.mean((low <= truth) & (truth <= high)) == pytest.approx(0.8, abs=0.015)


@pytest.mark.parametrize(
    ("value", "width", "text"),
    [
        (1234.5, 275, "1,230"),
        (1234.5, 2750, "1,200"),
        (-18.44, 42, "−18"),
        (4.237, 2.4, "4.2"),
        (0.33, 42, "0.3"),
        (-0.03, 42, "0"),
        (0.01234, 0.03, "0.012"),
        (217_345, 420_000, "220,000"),
        (1234.5678, 1e-9, "1,235"),
        (17.94, 0, "17.9"),
    ],
)
def test_a_figure_keeps_only_the_digits_that_its_range_supports(value, width, text):
    assert wording.rounded(value, width) == text


def test_a_difference_counts_the_pairs_on_each_side_of_zero():
    gap = PairedDifference.of(np.array([0, 0, 1e-12, -1, 2, 3, 4, 5, 6]))
    assert (gap.above, gap.below, gap.low, gap.middle, gap.high) == (5, 1, -1, 2, 6)
    assert gap.beyond_noise is False
    turned = gap.negated()
    assert (turned.above, turned.below, turned.low, turned.high) == (1, 5, -6, 1)


def test_parts_are_ranked_by_their_mean_loss():
    losses = np.zeros((4, 12, 2))
    losses[:, :, 0] = np.arange(12)
    losses[0, 0, 0] = 100
    ranked = list(ranked_parts("village", "abcdefghijkl", ["forest", "town"], losses[0], losses))
    assert "".join(each.part for each in ranked) == "alkjihgfedcb"
    assert [each.among_worst for each in ranked] == [0.25, *[1] * 9, 0.75, 0]
    assert (ranked[0].loss.mean, ranked[0].loss.middle) == (25, 0)
