"""The section on one validation: the scores of its models, and how reliable those scores are."""

from collections.abc import Iterator, Mapping, Sequence

from landlang.assess import wording
from landlang.assess.schema.hindcast import TESTED, HindcastSummary, RepeatedScores
from landlang.assess.summary import Summary
from landlang.assess.wording import OBSERVED, SCORE_LABELS
from landlang.report.atlas import Atlas
from landlang.report.blocks import (
    Figure,
    Folded,
    Paragraph,
    ReportBlock,
    ReportTable,
    TableCell,
    code,
    p_value,
    score,
)
from landlang.report.charts import plots
from landlang.report.charts.plots import Line, Panel
from landlang.report.legends import ERRORS, LegendKey, series_keys
from landlang.report.sections import districts, horizon, reliability, score_tables, skill_details
from landlang.report.sections.policy import audit_table
from landlang.report.sections.score_tables import FOM_PARTS
from landlang.report.sections.verdict import SIGNIFICANCE_LEVEL, tuned_models, verdict
from landlang.study.study import Study

PROTOCOL_NOTES = {
    "held_out": "No model saw a map or a driver dated after {start}.",
    "rolling": "Each model saw nothing dated after the start of the interval that it is scored on.",
    "in_sample": "Each model was fitted on this same interval, so its scores overstate its skill.",
    "blocks": "Each cell was predicted by a fit to other blocks of land in this same interval.",
}


def blocks(study: Study, summary: Summary, name: str, atlas: Atlas) -> Iterator[ReportBlock]:
    hindcast = summary.hindcasts[name]
    start, end = hindcast.period
    totals_note = f" All were told the {end} class totals." if hindcast.demand == OBSERVED else ""
    yield verdict(summary, name)
    yield from horizon.conclusions(study, summary, name)
    yield Paragraph(
        f"From the {start} map, each model simulated {end}, by when "
        f"{wording.counted(hindcast.observed_change, 'cell')} had changed on the map. "
        f"{PROTOCOL_NOTES[hindcast.protocol].format(start=start)}{totals_note} "
        "Three baselines learn nothing: `persistence` changes no cell, `random` scatters the "
        "change, and `nearest_edge` puts it beside existing patches."
    )
    yield from score_tables.blocks(summary, name, tuned_models(study, name))
    for expectation in hindcast.expectations:
        outcome, values = "is met" if expectation.met else "is not met", expectation.evidence
        yield Paragraph(f"The expectation `{expectation.expect}` {outcome}: {values}.", "note")
    yield atlas.errors(name)
    yield from atlas.hindcast_maps(name)
    yield from districts.blocks(summary, name)
    yield from _tests(name, hindcast)
    yield from _rolling(name, hindcast)
    yield from _sweeps(name, hindcast)
    yield Folded("More charts and tables of the scores", list(_details(summary, name)))


def _details(summary: Summary, name: str) -> Iterator[ReportBlock]:
    hindcast, models = summary.hindcasts[name], summary.validation[name]
    start, end = hindcast.period
    yield _error_figure(summary, name)
    yield from reliability.blocks(summary, name)
    yield from skill_details.tables(summary, name)
    # Under `persistence` nothing changes, so its audit would say nothing about the rules.
    model, first = next(each for each in models.items() if each[0] != "persistence")
    if first.rules:
        years = range(start, end + 1)
        table = audit_table(name, f"{name}, with {model}", first.rules, years, summary.unit)
        table.name, table.folded = f"{name}-hindcast-rules", True
        yield table


def _error_figure(summary: Summary, name: str) -> Figure:
    """Return charts of the types of error, the scores by resolution, and the TOC curves."""
    hindcast, models = summary.hindcasts[name], summary.validation[name]
    keys = series_keys(list(models))
    stack = [LegendKey(key.label.split(":")[0], key.color) for key in ERRORS[1:]]
    rows = [
        (model, [each.mean[part] for part in FOM_PARTS], f"{each.mean['fom']:.3f}")
        for model, each in models.items()
    ]
    parts = plots.BarChart(
        "Cells that changed, as mapped or simulated", SCORE_LABELS["fom"] + " at right", rows, stack
    )
    factors = [str(each.factor) for each in next(iter(models.values())).resolutions]
    coarse = [
        Line(keys[model], range(len(factors)), [r.fom for r in each.resolutions], dots=True)
        for model, each in models.items()
    ]
    side = "side of a block, in cells"
    panels = [
        plots.lines("Near misses forgiven", coarse, SCORE_LABELS["fom"], side, x_names=factors)
    ]
    curves = {model: each.toc for model, each in models.items() if each.toc}
    if curves:
        one = next(iter(curves.values()))
        cells, changes = one.flagged[-1], one.hits[-1]
        bounds = ([0, changes, cells, cells - changes, 0], [0, changes, changes, 0, 0])
        series = [Line(LegendKey("possible", "#c3c9d1"), *bounds)]
        series += [Line(keys[model], toc.flagged, toc.hits) for model, toc in curves.items()]
        x_label = "cells, the likeliest to change first"
        panels.append(
            plots.lines("Total operating characteristic", series, "mapped changes found", x_label)
        )
    caption = (
        "Coarser blocks count a change placed near its true cell as a hit. In the last panel, a "
        "curve that hugs the upper left of the grey outline ranks the mapped changes first."
    )
    title = f"How the models err ({hindcast.terms})"
    return Figure(f"{name}-errors", title, [parts, *panels], [*stack, *keys.values()], caption)


def _tests(name: str, hindcast: HindcastSummary) -> Iterator[ReportBlock]:
    if hindcast.runs > 1 and not hindcast.refit:
        yield Paragraph(
            "These runs share one fit, so their SD leaves out the luck of training, and no "
            "difference is tested. `refit = true` retrains for each run.",
            "note",
        )
    rows: list[list[TableCell | str]] = [
        [
            SCORE_LABELS[test.measure],
            *map(code, test.models),
            score(test.difference),
            p_value(test.p),
            p_value(test.p_corrected),
            "no run varies"
            if test.p_corrected is None
            else ("yes" if test.p_corrected < SIGNIFICANCE_LEVEL else "no"),
        ]
        for test in hindcast.tests
    ]
    if rows:
        header = ["score", "model", "against", "difference", "p", "corrected p", "significant"]
        caption = f"Welch's t-test on {hindcast.runs} runs each, with Holm's correction, at 0.05."
        yield ReportTable(
            f"{name}-tests",
            "Are the differences more than chance?",
            header,
            rows,
            caption,
            len(rows) > 12,
        )


def _rolling(name: str, hindcast: HindcastSummary) -> Iterator[ReportBlock]:
    if hindcast.rolling:
        labels = [wording.period(each.period) for each in hindcast.rolling]
        points = [each.models for each in hindcast.rolling]
        ends = [each.period[1] for each in hindcast.rolling]
        title = "Every interval in turn"
        panels = _score_charts("By the year in which the interval ends", ends, points, "", ())
        yield from _figure_and_table(f"{name}-rolling", title, "interval", labels, points, panels)


def _sweeps(name: str, hindcast: HindcastSummary) -> Iterator[ReportBlock]:
    for param, swept in hindcast.sweeps.items():
        labels = [p.value if isinstance(p.value, str) else f"{p.value:g}" for p in swept]
        points = [point.models for point in swept]
        panels = _score_charts(f"By {param}", range(len(swept)), points, param, labels)
        values = [
            TableCell(p.value, label, "words") for p, label in zip(swept, labels, strict=True)
        ]
        title = f"Sweep of {param} ({hindcast.terms})"
        yield from _figure_and_table(f"{name}-sweep-{param}", title, param, values, points, panels)
    if hindcast.sweeps:
        yield Paragraph(
            "A value chosen for its score here has seen the answer: test it on other years.", "note"
        )


def _score_charts(
    title: str,
    xs: Sequence[int],
    points: Sequence[Mapping[str, RepeatedScores]],
    x_label: str,
    x_names: Sequence[str],
) -> list[Panel]:
    """Draw each model's main scores at each of `xs`, with a band of one SD on each side."""

    def line(model: str, key: LegendKey, measure: str) -> Line:
        pairs = zip(xs, points, strict=True)
        found = {
            x: each[model] for x, each in pairs if model in each and measure in each[model].mean
        }
        low, means, high = (
            [each.mean[measure] + side * (each.sd[measure] or 0) for each in found.values()]
            for side in (-1, 0, 1)
        )
        return Line(key, list(found), means, True, (low, high))

    keys = series_keys(_models(points))
    return [
        plots.lines(
            title,
            [line(model, key, measure) for model, key in keys.items()],
            SCORE_LABELS[measure],
            x_label,
            from_zero=measure == "fom",
            x_names=x_names,
        )
        for measure in TESTED
    ]


def _figure_and_table(
    name: str,
    title: str,
    column: str,
    labels: Sequence[TableCell | str],
    points: Sequence[Mapping[str, RepeatedScores]],
    panels: Sequence[Panel],
) -> Iterator[ReportBlock]:
    """Yield `panels` as a figure, and a table of each score with a row for each point."""
    models = _models(points)
    repeated = any(each.runs > 1 for each in points[0].values())
    caption = "Bands are one SD each side of the mean." if repeated else ""
    yield Figure(name, title, panels, list(series_keys(models).values()), caption)
    for measure in TESTED:
        rows = [
            [label, *(score(point[m].mean.get(measure) if m in point else None) for m in models)]
            for label, point in zip(labels, points, strict=True)
        ]
        own, words = name + f"-{measure}" * (measure != "fom"), SCORE_LABELS[measure]
        heading = f"{words[0].upper()}{words[1:]} by {column}"
        yield ReportTable(own, heading, [column, *models], rows, f"{title}.", True)


def _models(points: Sequence[Mapping[str, RepeatedScores]]) -> list[str]:
    """Return the names of all models in `points`, with those of the last point first."""
    return list(dict.fromkeys(model for point in reversed(points) for model in point))
