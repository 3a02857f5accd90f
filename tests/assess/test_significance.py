import pytest

from landlang.assess.metrics.significance import RunSample, holm, welch


# The means and SDs of ten runs are from table 3 of the GT-LandSDS article, and p from table A2.
@pytest.mark.parametrize(
    ("ours", "theirs", "p"),
    [
        ((0.832, 0.005), (0.836, 0.004), 0.065),
        ((0.041, 0.005), (0.035, 0.005), 0.015),
        ((0.929, 0.003), (0.925, 0.004), 0.022),
        ((0.826, 0.006), (0.825, 0.007), 0.736),
        ((0.031, 0.003), (0.026, 0.007), 0.060),
        ((0.820, 0.003), (0.821, 0.010), 0.768),
        ((0.034, 0.007), (0.030, 0.005), 0.161),
    ],
)
def test_published_p_values(ours, theirs, p):
    assert welch(RunSample(*ours, 10), RunSample(*theirs, 10)) == pytest.approx(p, abs=5e-4)


def test_samples_that_never_vary_are_not_tested():
    assert welch(RunSample.of([0.1] * 3), RunSample.of([0.2] * 3)) is None


def test_holm_steps_down_and_keeps_the_order():
    assert holm([0.04, None, 0.01, 0.03, 0.9]) == pytest.approx([0.09, None, 0.04, 0.09, 0.9])
