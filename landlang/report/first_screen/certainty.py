"""How sure it is: what the ranges mean, how they were tested, and what they leave out."""

from collections.abc import Iterator

from landlang.assess.summary import Summary
from landlang.assess.wording import counted, listed
from landlang.report.blocks import Statement
from landlang.report.sections.assumptions import turns_on
from landlang.report.sections.horizon import overreaches
from landlang.study.study import Study

# With fewer runs, even the lowest and the highest are too near each other.
FEW_RUNS = 9


def statements(study: Study, summary: Summary) -> Iterator[Statement]:
    if not summary.scenarios:
        return
    yield from _ranges(summary)
    for name, scenario in summary.scenarios.items():
        if sentence := turns_on(summary, scenario):
            yield Statement("", f"What matters most in {name}: {sentence}.")
    for _, years, tested in sorted(overreaches(study, summary), key=lambda each: -each.years)[:1]:
        test = f"was tested over only {tested}" if tested else "was never tested as a forecast"
        text = f"The study looks {counted(years, 'year')} ahead, but the model {test}."
        yield Statement("Trust the later years less.", text, "doubt")
    yield Statement("", "A map shows one possible future. Trust its totals more than any one spot.")


def _ranges(summary: Summary) -> Iterator[Statement]:
    bases = {name: each.range_basis for name, each in summary.scenarios.items() if each.range_basis}
    if not bases:
        text = "There is only one run, so no figure says how wrong it may be."
        yield Statement("Nobody can tell.", text, "doubt")
        return
    text = "A range should hold the true figure 8 times in 10."
    widths = [each.trend for each in bases.values() if each.trend]
    if tests := max((each.hindcasts for each in widths), key=len, default=None):
        held, totals = sum(each.held for each in tests), sum(each.totals for each in tests)
        text += (
            f" Tried on this region's past, such ranges held {held} of {counted(totals, 'area')}."
        )
    elif widths:
        text += " Two maps cannot test that, so the width comes from other regions."
    if any(1 < each.runs < FEW_RUNS for each in summary.scenarios.values()):
        text += f" With under {FEW_RUNS} runs, ranges are rough and somewhat too narrow."
    if single := [name for name in summary.scenarios if name not in bases]:
        text += f" The figures of {listed(single)} have none, as they come from a single run."
    yield Statement("“Likely” gives a range.", text)
    text = "No range covers errors in the maps, or an event unlike any in the past."
    if given := [name for name, basis in bases.items() if not basis.trend]:
        text += f" The amounts of change in {listed(given)} are taken as given, with no error."
    yield Statement("", text)
