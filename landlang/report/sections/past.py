"""The section on growth in the mapped past."""

from collections.abc import Iterator

from landlang.assess import wording
from landlang.assess.summary import Summary
from landlang.outcomes.growth import Growth, Rings
from landlang.report.blocks import Block, Figure, Table, Text, Value, amount, share
from landlang.report.charts import plots
from landlang.report.charts.plots import Key, Line

KINDS = (Key("infilling", "#08306b"), Key("edge", "#6baed6"), Key("outlying", "#e69f00"))
MOST_BARS = 12


def blocks(summary: Summary) -> Iterator[Block]:
    if summary.growth is None:
        return
    growth, unit = summary.growth, summary.unit
    label = summary.classes[growth.land_class].label
    yield Text(
        f"Cellular models suit steady growth at the edges of existing patches. This is how "
        f"{label} has grown. A new patch is infilling if old patches line half its border or more, "
        "outlying if it touches none, and edge growth otherwise."
    )
    yield from (Text(warning, "warning") for warning in growth.warnings)
    whole = [row for row in growth.periods if row.district is None]
    parts = [row for row in growth.periods if row.district is not None]
    if not growth.warnings:
        signs = ["little growth", "outlying growth", *["unlike districts"] * bool(parts)]
        signs += ["a shifting trend"] * (len(whole) > 1)
        yield Text(f"No warning sign applies. Looked for: {wording.listed(signs)}.", "note")
    rows = [_bar(wording.period(row.period), row) for row in whole[-MOST_BARS:]]
    panels = [plots.bars("By period", f"{unit} gained a year", rows, KINDS)]
    if latest := [row for row in parts if row.period == whole[-1].period]:
        largest = sorted(latest, key=lambda row: -row.gained)[:MOST_BARS]
        title = f"By district, {wording.period(whole[-1].period)}"
        rows = [_bar(row.district or "", row) for row in largest]
        panels.append(plots.bars(title, f"{unit} gained a year", rows, KINDS))
    keys = plots.keys(sorted({period for each in growth.rings for period in each.gained}))
    for each in growth.rings:
        series = [Line(keys[p], _middles(each), gained) for p, gained in each.gained.items()]
        ring = f"{unit} gained in rings of {wording.number(each.width)} m"
        panels.append(plots.lines(each.driver, series, ring, "distance, km", from_zero=True))
    caption = "The last ring holds all that lies beyond it." if growth.rings else ""
    yield Figure("growth", "Growth in the mapped past", panels, [*KINDS, *keys.values()], caption)
    header = ["period", "start area", "gained", "lost", "net rate a year"]
    header += [key.label for key in KINDS]
    title, folded = f"Growth of {label} ({unit})", len(whole) > 8
    yield Table("growth", title, header, [_row(row) for row in whole], folded=folded)
    if parts:
        cells = [[row.district or "", *_row(row)] for row in parts]
        title = f"Growth of {label} by district ({unit})"
        yield Table("growth-districts", title, ["district", *header], cells, folded=True)


def _bar(label: str, row: Growth) -> tuple[str, list[float], str]:
    yearly = row.gained / (row.period[1] - row.period[0])
    kinds = (row.infilling, row.edge, row.outlying)
    return label, [yearly * (kind or 0) for kind in kinds], wording.number(yearly)


def _row(row: Growth) -> list[Value | str]:
    return [
        wording.period(row.period),
        *map(amount, (row.start_area, row.gained, row.lost)),
        share(row.rate, True),
        *map(share, (row.infilling, row.edge, row.outlying)),
    ]


def _middles(rings: Rings) -> list[float]:
    count = len(next(iter(rings.gained.values())))
    return [(ring + 0.5) * rings.width / 1000 for ring in range(count)]
