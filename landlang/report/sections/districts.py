"""Each district's accuracy in a validation, beside the pace and the kind of its growth."""

from collections.abc import Iterator

from landlang.assess import wording
from landlang.assess.summary import Summary
from landlang.report.blocks import Figure, ReportBlock, ReportTable, TableCell, amount, score, share
from landlang.report.charts import plots
from landlang.report.charts.plots import Line
from landlang.report.legends import series_keys
from landlang.study.study import BASELINES

KINDS = ("infilling", "edge", "outlying")


def blocks(summary: Summary, name: str) -> Iterator[ReportBlock]:
    """Yield nothing unless the hindcast spans one interval, whose growth is known by district."""
    growth, scores, period = (
        summary.growth,
        summary.validation[name],
        summary.hindcasts[name].period,
    )
    if growth is None or growth.partition not in next(iter(scores.values())).by_part:
        return
    zone, models = growth.partition or "", [model for model in scores if model not in BASELINES]
    known = {row.district: row for row in growth.periods if row.period == period}
    found = [
        (grown, [part.fom for part in parts])
        for parts in zip(*(scores[model].by_part[zone] for model in models), strict=True)
        if (grown := known.get(parts[0].part) or known.get(f"{zone} {parts[0].part}"))
    ]
    if not found:
        return
    rows: list[list[TableCell | str]] = [
        [
            grown.district or "",
            amount(grown.gained),
            share(grown.rate, True),
            *(share(getattr(grown, kind)) for kind in KINDS),
            *map(score, foms),
        ]
        for grown, foms in found
    ]
    header = [zone, f"gained ({summary.unit})", "net rate a year", *KINDS, *models]
    label, keys = summary.label(growth.land_class), series_keys(models)
    title = f"Figure of Merit and growth of {label} in each {zone}, {wording.period(period)}"
    caption = (
        "The last columns are each model's Figure of Merit, of all classes in the first run. A "
        "model with `fit_in` shows how well a fit to one district serves the others."
    )
    yield ReportTable(f"{name}-districts", title, header, rows, caption, folded=len(rows) > 12)

    def panel(figure: str, x_label: str) -> plots.Panel:
        series = []
        for index, key in enumerate(keys.values()):
            pairs = ((getattr(grown, figure), foms[index]) for grown, foms in found)
            points = [(100 * x, y) for x, y in pairs if x is not None and y is not None]
            series.append(Line(key, [x for x, _ in points], [y for _, y in points], True, width=0))
        return plots.lines("Figure of Merit", series, "", x_label, from_zero=True)

    panels = [panel("rate", "net growth a year, %"), panel("outlying", "outlying growth, %")]
    legend = [key._replace(stroke=False) for key in keys.values()]
    title, caption = f"Where the models work: growth of {label}", f"Each dot is one {zone}."
    yield Figure(f"{name}-districts", title, panels, legend, caption)
