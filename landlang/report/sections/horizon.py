"""The warning that a scenario runs much longer than any hindcast has tested its model."""

from collections.abc import Iterator
from typing import NamedTuple

from landlang.assess.summary import Summary
from landlang.assess.wording import counted
from landlang.report.blocks import Conclusion
from landlang.study.models import Model
from landlang.study.specs import Scenario
from landlang.study.study import Study

MUCH_LONGER = 2  # times the length of the longest hindcast
FORECASTS = ("held_out", "rolling")  # the protocols that hide the scored years from the fit


class Overreach(NamedTuple):
    """A scenario that runs for many more years than its model was tested over."""

    scenario: Scenario
    years: int
    tested: int


def conclusions(study: Study, summary: Summary, validation: str) -> Iterator[Conclusion]:
    """Yield a warning for each overreach of a model that this validation is the first to test."""
    for scenario, years, tested in overreaches(study, summary):
        name = scenario.model.name
        if validation != next(v for v, scores in summary.validation.items() if name in scores):
            continue
        headline = f"{scenario.name} runs for {counted(years, 'year')}, but `{name}` was " + (
            f"tested over only {tested}" if tested else "never tested as a forecast"
        )
        advice = _advice(scenario.model, list(summary.history), tested)
        detail = f"Errors grow from period to period, so trust the later maps less. {advice}"
        yield Conclusion("doubt", headline, detail)


def overreaches(study: Study, summary: Summary) -> Iterator[Overreach]:
    """Yield the longest scenario of each model that has only short hindcasts."""
    scenarios = [each for each in study.scenarios if each.name in summary.scenarios]
    scenarios.sort(key=lambda each: each.start - each.years[-1])
    for name in dict.fromkeys(each.model.name for each in scenarios):
        scenario = next(each for each in scenarios if each.model.name == name)
        tests = [each for v, each in summary.hindcasts.items() if name in summary.validation[v]]
        periods = [each.period for each in tests if each.protocol in FORECASTS]
        periods += [
            interval.period
            for each in tests
            for interval in each.rolling
            if name in interval.models
        ]
        tested = max((end - start for start, end in periods), default=0)
        years = scenario.years[-1] - scenario.start
        # A model with no hindcast at all has a warning of its own.
        if tests and years > MUCH_LONGER * tested:
            yield Overreach(scenario, years, tested)


def _advice(model: Model, mapped: list[int], tested: int) -> str:
    """Say how to run the longest held-out hindcast that the maps of these years allow."""
    # Even a model that learns nothing needs two maps, from which demand takes its flows.
    needed = max(2, *(learner.options.dates_needed() for learner in model.learners))
    fitted_until = max((end for _, end in model.fit or ()), default=0)
    starts = [year for year in mapped[needed - 1 :] if year >= fitted_until]
    if not starts or mapped[-1] - starts[0] <= tested:
        return "A longer test needs an earlier map, or a newer one."
    return (
        f"To test {counted(mapped[-1] - starts[0], 'year')}, add a `validate` block with "
        f"`period = {starts[0]} -> {mapped[-1]}` and `models = [{model.name}]`."
    )
