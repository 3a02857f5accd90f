"""The section on what the models learned, and on which drivers are useful."""

from collections.abc import Iterator, Mapping
from typing import Any

from landlang.assess import wording
from landlang.assess.summary import FitSummary, Summary
from landlang.report.blocks import (
    WHOLE,
    Figure,
    Paragraph,
    ReportBlock,
    ReportTable,
    TableCell,
    amount,
    code,
    count,
    land_class,
    p_value,
    part,
    score,
    share,
)
from landlang.report.charts import plots
from landlang.report.charts.plots import Line, Panel
from landlang.report.legends import SERIES_COLORS, LegendKey

MAX_BARS = 12
SHARE_KEYS = [LegendKey("share", SERIES_COLORS[0])]
LOSSES = {
    "train": LegendKey("training", SERIES_COLORS[0], True),
    "held_out": LegendKey("held out", SERIES_COLORS[1], True),
}
K_CRITERIA = {
    "inertia": "inertia",
    "silhouette": "silhouette",
    "calinski_harabasz": "Calinski-Harabasz index",
}


def blocks(summary: Summary) -> Iterator[ReportBlock]:
    for fit in summary.fits:
        learners = fit.findings.get("learners", {})
        parts = {**learners, "the fusion": fit.findings.get("fusion") or {}}
        if panels := [panel for name, found in parts.items() for panel in _panels(name, found)]:
            legend = list(LOSSES.values()) if any(f.get("loss") for f in parts.values()) else []
            title = f"What {fit.model} learned from the maps up to {fit.known}"
            caption = "A contribution shows what the model relies on, not what causes change."
            yield Figure(f"learned-{fit.model}", title, panels, legend, caption)
        if fit.calibration and fit.calibration.weights.get("drivers"):
            yield Paragraph(
                f"In {fit.model}, the drivers alone explained the change better than the learners "
                "did, so a fit to them takes the learners' place.",
                "note",
            )
        for name, found in learners.items():
            yield from _by_class(summary, fit, name, found)
            if found.get("risk_classes"):
                yield _risk_classes(fit, name, found["risk_classes"])
            if found.get("screening"):
                title = f"Driver screening of {name} in {fit.model}"
                slug = f"screening-{fit.model}-{name}"
                yield _screening(summary, slug, title, found["screening"], folded=True)
    if panels := [panel for name, k in summary.clusters.items() for panel in _choice_of_k(name, k)]:
        yield Figure("clusters", "How many zones k-means finds", panels)
    if summary.screening:
        yield _screening(summary, "screening", "Driver screening", summary.screening, folded=False)


def _panels(name: str, found: Mapping[str, Any]) -> Iterator[Panel]:
    """Yield a chart for each thing that a learner or a fusion reported about its fit."""
    for key, description in (
        ("contributions", "contribution"),
        ("weights", "weight of each learner"),
    ):
        shares = sorted((found.get(key) or {}).items(), key=lambda pair: -pair[1])[:MAX_BARS]
        if len(shares) > 1:
            rows = [(label, [value], wording.percent(value)) for label, value in shares]
            yield plots.BarChart(name, description, rows, SHARE_KEYS)
    losses = found.get("loss") or {}
    series = [
        Line(key, range(1, len(losses[part]) + 1), losses[part])
        for part, key in LOSSES.items()
        if losses.get(part)
    ]
    if series:
        yield plots.lines(name, series, "loss", "epoch")
    for learner, points in (found.get("curves") or {}).items():
        curve = Line(SHARE_KEYS[0], [weight for weight, _ in points], [fom for _, fom in points])
        y_label = "Figure of Merit on held-out calibration data"
        yield plots.lines(f"Weight of {learner}", [curve], y_label, "weight")
    yield from _choice_of_k(name, found.get("kmeans") or {})


def _choice_of_k(name: str, zones: Mapping[str, Any]) -> Iterator[Panel]:
    """Yield a chart of each criterion that k-means computed for several numbers of zones."""
    for key, description in K_CRITERIA.items():
        if len(zones.get(key) or ()) > 1:
            curve = Line(SHARE_KEYS[0], zones["k"], zones[key], dots=True)
            yield plots.lines(
                f"{name}: {zones['chosen']} zones chosen", [curve], description, "zones"
            )


def _by_class(
    summary: Summary, fit: FitSummary, name: str, found: Mapping[str, Any]
) -> Iterator[ReportTable]:
    """Yield a table of a learner's ROC score and driver contributions for each class, if any."""
    shares, roc = found.get("by_class") or {}, found.get("roc") or {}
    drivers = list(dict.fromkeys(driver for each in shares.values() for driver in each))
    rows = [
        [
            land_class(summary, c),
            score(roc.get(str(index))),
            *(share(shares.get(str(index), {}).get(driver)) for driver in drivers),
        ]
        for index, c in enumerate(summary.classes)
        if str(index) in shares or str(index) in roc
    ]
    if rows:
        title = f"Each class as learned by {name} in {fit.model}"
        caption = "The area under the ROC curve in calibration, and each driver's contribution."
        header = ["class", "ROC", *drivers]
        yield ReportTable(f"learned-{fit.model}-{name}", title, header, rows, caption, folded=True)


def _risk_classes(fit: FitSummary, name: str, found: Mapping[str, Any]) -> ReportTable:
    limits, parts = [None, *found["limits"]], found["parts"]
    rest = "in no part" if parts[1:] else WHOLE
    rows = [
        [
            part(each["part"] or rest),
            count(index + 1),
            amount(limits[index]),
            count(cells),
            count(lost),
            share(lost / cells),
        ]
        for each in sorted(parts, key=lambda each: (not each["part"], each["part"]))
        for index, (cells, lost) in enumerate(zip(each["cells"], each["lost"], strict=True))
        if cells
    ]
    header = ["part", "risk class", "up to (m)", "cells", "lost cells", "share lost"]
    caption = f"Class 1 lies over {found['threshold']:,g} m from the edge. Empty ones are left out."
    title = f"The risk classes of {name} in {fit.model}, from the maps up to {fit.known}"
    return ReportTable(f"risk-classes-{fit.model}-{name}", title, header, rows, caption, True)


def _screening(
    summary: Summary, slug: str, title: str, found: list[dict[str, Any]], folded: bool
) -> ReportTable:
    names = list(summary.classes)
    rows: list[list[TableCell | str]] = [
        [
            code(row["driver"]),
            land_class(summary, names[row["class"]]),
            amount(row["odds_ratio"]),
            p_value(row["p_value"]),
            amount(row["vif"]),
            score(row["importance"]),
            "keep" if row["keep"] else "drop",
        ]
        for row in found
    ]
    header = ["driver", "for gains of", "odds ratio", "p", "VIF", "importance", "advice"]
    caption = (
        "The odds ratio is for a rise of one standard deviation. A high VIF means that other "
        "drivers say the same. Importance is what is lost when the driver is shuffled."
    )
    return ReportTable(slug, title, header, rows, caption, folded)
