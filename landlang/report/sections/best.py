"""The section on what was asked to be best: each best plan, and each search."""

from collections.abc import Iterator

from landlang.assess import decision_sentences, wording
from landlang.assess.schema.measures import BestPlanSummary
from landlang.assess.schema.search import SearchSummary, SearchTrial
from landlang.assess.summary import Summary
from landlang.report.atlas import Atlas
from landlang.report.blocks import (
    Figure,
    Paragraph,
    ReportBlock,
    ReportTable,
    TableCell,
    amount,
    code,
    count,
    with_range,
)
from landlang.report.charts import plots
from landlang.report.charts.plots import Line
from landlang.report.legends import SERIES_COLORS, LegendKey

COSTS_NAMED = 2  # in sentences; the table has them all
MISSES = LegendKey("misses a requirement", "#b9c0c9")
MEETS = LegendKey("meets the requirements", SERIES_COLORS[5])
FRONTIER = LegendKey("the frontier", SERIES_COLORS[0], True)
WINNER = LegendKey("the winner", SERIES_COLORS[1])


def blocks(summary: Summary, atlas: Atlas) -> Iterator[ReportBlock]:
    sentences = summary.decisions()
    for name, scenario in summary.scenarios.items():
        if scenario.best_plan:
            first, *costs = sentences[name][: 1 + COSTS_NAMED]
            yield from map(Paragraph, [f"{name}: {first}", *costs])
            yield from _costs(name, scenario.best_plan)
    for name, found in summary.searches.items():
        path = f"searches/{name}/{found.winner_name}.lus"
        saved = f" The winner is saved as `{path}`." * bool(found.winner)
        yield Paragraph(f"{name}: {' '.join(sentences[name])}{saved}")
        if not found.complete:
            yield Paragraph("A better candidate may lie among those that were not tried.", "note")
        yield from _fresh(name, found)
        yield from _chart(name, found)
        if found.frontier[1:]:
            trials = list(map(found.trial, found.frontier))
            yield _trials(f"frontier-{name}", f"The frontier of {name}", found, trials)
        yield _trials(f"trials-{name}", f"Every trial of {name}", found, found.trials, folded=True)
    yield from atlas.winners()


def _costs(name: str, plan: BestPlanSummary) -> Iterator[ReportTable]:
    in_parts = any(each.part for each in plan.costs)
    rows: list[list[TableCell | str]] = [
        [
            code(each.rule),
            amount(each.whole),
            amount(each.marginal),
            each.per or "",
            *[each.part or ""] * in_parts,
        ]
        for each in plan.costs
    ]
    header = [
        "rule",
        "cost in all",
        "cost of one more",
        "one more what",
        *["in the part"] * in_parts,
    ]
    caption = (
        "The cost in all is what the best plan would gain without that one rule, so the costs do "
        "not add up. The cost of one more holds only for a small change, and is below 0 if more "
        "loosens the rule."
    )
    if rows:
        title = f"What the rules of {name} cost its {plan.measure} ({plan.unit})".removesuffix(
            " ()"
        )
        yield ReportTable(f"rule-costs-{name}", title, header, rows, caption)


def _fresh(name: str, found: SearchSummary) -> Iterator[ReportTable]:
    if found.fresh is None or found.winner is None:
        return
    fresh, best, rows = found.fresh, found.trial(found.winner), list[list[TableCell | str]]()
    for goal, value, ends in zip(found.goals, best.goals, fresh.goals, strict=True):
        cells = [amount(value), *with_range(ends.middle, ends), amount(None), amount(None)]
        rows.append([code(goal.text), goal.unit, *cells])
    for i, need in enumerate(found.requirements):
        ends, limit = fresh.figures[i], with_range(fresh.limits[i].middle, fresh.limits[i])[0]
        cells = [amount(best.requirements[i].figure), *with_range(ends.middle, ends), limit]
        rows.append([code(need.text), need.unit, *cells, count(fresh.met[i])])
    header = ["aim", "unit", "in the search", "fresh, middle", "low", "high", "limit", "runs met"]
    caption = (
        f"The search judged each candidate on {wording.counted(found.runs, 'run')}, and so may "
        "have chosen a lucky one. Fresh runs have other luck, and errors in the trend. Quote those."
    )
    title = f"The winner of {name}, in {fresh.runs} fresh runs"
    yield ReportTable(f"winner-{name}", title, header, rows, caption)


def _chart(name: str, found: SearchSummary) -> Iterator[Figure]:
    """Plot the first goal against the second, or else against the first requirement."""
    others = [(each.text, each.unit) for each in found.goals[1:]]
    others += [(each.subject, each.unit) for each in found.requirements]
    simulated = [each for each in found.trials if each.fault is None]

    def series(key: LegendKey, trials: list[SearchTrial], width: float = 0) -> Line:
        xs = [[*t.goals[1:], *(r.figure for r in t.requirements), t.number][0] for t in trials]
        return Line(key, xs, [each.goals[0] for each in trials], dots=True, width=width)

    lines = [
        series(MISSES, [each for each in simulated if not each.meets]),
        series(MEETS, [each for each in simulated if each.meets]),
        series(FRONTIER, list(map(found.trial, found.frontier if found.frontier[1:] else [])), 2),
        series(WINNER, [found.trial(found.winner)] if found.winner else [])._replace(note="winner"),
    ]
    x_label = "{} ({})".format(*others[0]).removesuffix(" ()") if others else "trial"
    if simulated:
        panel = plots.lines(
            found.goals[0].text, lines, found.goals[0].unit, x_label, size=plots.LARGE
        )
        legend = [line.key for line in lines if line.xs]
        yield Figure(f"search-{name}", f"The candidates of {name}", [panel], legend)


def _trials(
    name: str, title: str, found: SearchSummary, trials: list[SearchTrial], folded: bool = False
) -> ReportTable:
    def row(trial: SearchTrial) -> list[TableCell | str]:
        figures = [*trial.goals, *(each.figure for each in trial.requirements)]
        blank = [amount(None)] * (len(found.goals) + len(found.requirements) - len(figures))
        choices = decision_sentences.choices(trial).replace("`", "")
        return [count(trial.number), choices, *map(amount, figures), *blank, found.result(trial)]

    aims = [*(each.text for each in found.goals), *(each.subject for each in found.requirements)]
    header = ["trial", "choices", *aims, "result"]
    return ReportTable(name, title, header, list(map(row, trials)), folded=folded)
