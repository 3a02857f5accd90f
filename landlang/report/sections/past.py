"""The section on growth in the mapped past."""

from collections.abc import Iterator

from landlang.assess import wording
from landlang.assess.summary import Summary
from landlang.outcomes.growth import Growth, GrowthDiagnostics, Rings
from landlang.report.blocks import (
    Figure,
    Folded,
    Paragraph,
    ReportBlock,
    ReportTable,
    TableCell,
    amount,
    share,
)
from landlang.report.charts import plots
from landlang.report.charts.plots import Line
from landlang.report.legends import LegendKey, series_keys

GROWTH_TYPES = (
    LegendKey("infilling", "#08306b"),
    LegendKey("edge", "#6baed6"),
    LegendKey("outlying", "#e69f00"),
)
MAX_BARS = 12


def blocks(summary: Summary) -> Iterator[ReportBlock]:
    if summary.growth is None:
        return
    growth, unit = summary.growth, summary.unit
    label = summary.classes[growth.land_class].label
    yield Paragraph(
        f"Cellular models suit steady growth at the edges of existing patches. Below is how "
        f"{label} has grown. A new patch is infilling if old patches line half its border or more, "
        "outlying if it touches none, and edge growth otherwise."
    )
    yield from (Paragraph(warning, "warning") for warning in growth.warnings)
    regional = [row for row in growth.periods if row.district is None]
    districts = [row for row in growth.periods if row.district is not None]
    if not growth.warnings:
        signs = ["little growth", "outlying growth", *["unlike districts"] * bool(districts)]
        signs += ["a shifting trend"] * (len(regional) > 1)
        yield Paragraph(f"No warning sign applies. Looked for: {wording.listed(signs)}.", "note")
    details = _details(growth, regional, districts, label, unit)
    yield Folded(f"Charts and tables of the growth of {label}", list(details))


def _details(
    growth: GrowthDiagnostics,
    regional: list[Growth],
    districts: list[Growth],
    label: str,
    unit: str,
) -> Iterator[ReportBlock]:
    rows = [_bar(wording.period(row.period), row) for row in regional[-MAX_BARS:]]
    panels: list[plots.Panel] = [
        plots.BarChart("By period", f"{unit} gained a year", rows, GROWTH_TYPES)
    ]
    if latest := [row for row in districts if row.period == regional[-1].period]:
        largest = sorted(latest, key=lambda row: -row.gained)[:MAX_BARS]
        title = f"By district, {wording.period(regional[-1].period)}"
        rows = [_bar(row.district or "", row) for row in largest]
        panels.append(plots.BarChart(title, f"{unit} gained a year", rows, GROWTH_TYPES))
    keys = series_keys(sorted({period for each in growth.rings for period in each.gained}))
    for each in growth.rings:
        series = [Line(keys[p], _ring_midpoints(each), gained) for p, gained in each.gained.items()]
        ring = f"{unit} gained in rings of {wording.number(each.width)} m"
        panels.append(plots.lines(each.driver, series, ring, "distance, km", from_zero=True))
    caption = "The last ring holds all that lies beyond it." if growth.rings else ""
    yield Figure(
        "growth", "Growth in the mapped past", panels, [*GROWTH_TYPES, *keys.values()], caption
    )
    header = ["period", "start area", "gained", "lost", "net rate a year"]
    header += [key.label for key in GROWTH_TYPES]
    title, folded = f"Growth of {label} ({unit})", len(regional) > 8
    yield ReportTable("growth", title, header, [_row(row) for row in regional], folded=folded)
    if districts:
        cells = [[row.district or "", *_row(row)] for row in districts]
        title = f"Growth of {label} by district ({unit})"
        yield ReportTable("growth-districts", title, ["district", *header], cells, folded=True)


def _bar(label: str, row: Growth) -> tuple[str, list[float], str]:
    """Return the yearly gain, split by growth type, as a row for a chart of bars."""
    yearly = row.gained / (row.period[1] - row.period[0])
    shares = (row.infilling, row.edge, row.outlying)
    return label, [yearly * (part or 0) for part in shares], wording.number(yearly)


def _row(row: Growth) -> list[TableCell | str]:
    return [
        wording.period(row.period),
        *map(amount, (row.start_area, row.gained, row.lost)),
        share(row.rate, True),
        *map(share, (row.infilling, row.edge, row.outlying)),
    ]


def _ring_midpoints(rings: Rings) -> list[float]:
    """Return the distance to the middle of each ring, in km."""
    count = len(next(iter(rings.gained.values())))
    return [(ring + 0.5) * rings.width / 1000 for ring in range(count)]
