"""The results of all scenarios as plain tables: one row for each fact, and units in the headers."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from landlang.assess import wording
from landlang.assess.summary import Summary
from landlang.report.blocks import WHOLE
from landlang.report.spreadsheet import Row, read_csv

SheetRow = Sequence[str | float | None]
PLACE, ENDS = ("scenario", "year", "zone", "part"), ("low", "middle", "high")
SCORES = {
    **wording.SCORE_LABELS,
    "kappa_simulation": "kappa simulation",
    **{
        n: f"{n.replace('_', ' ')} (cells)"
        for n in ("hits", "wrong_hits", "misses", "false_alarms")
    },
}


class ResultSheet(NamedTuple):
    name: str
    about: str
    header: Sequence[str]
    rows: Sequence[SheetRow]

    @property
    def file(self) -> str:
        return f"combined/{self.name.lower().replace(' ', '-')}.csv"


def sheets(folder: Path, summary: Summary) -> Iterator[ResultSheet]:
    """Yield the sheets that have any row. They are made from the scenarios' own CSV files."""
    return (each for each in _all_sheets(folder, summary) if each.rows)


def _all_sheets(folder: Path, summary: Summary) -> Iterator[ResultSheet]:
    unit, area = summary.unit, f"area_{summary.area_unit}"

    def rows(pattern: str) -> Iterator[Row]:
        for name in summary.scenarios:
            if (path := folder / pattern.format(name)).exists():
                yield from ({"scenario": name} | row for row in read_csv(path))

    def named(name: str | float) -> list[str]:
        return [str(name), summary.label(str(name))]

    yield ResultSheet(
        "Areas",
        "The area of each class in each year and zone, on the maps of the first run.",
        [*PLACE, "class", "label", f"area ({unit})"],
        [[*_place(r), *named(r["class"]), r[area]] for r in rows("scenarios/{}/areas.csv")],
    )
    yield ResultSheet(
        "Transitions",
        "The land that goes from each class to each class, over the whole of the first run.",
        [
            "scenario",
            "from year",
            "to year",
            "from",
            "from label",
            "to",
            "to label",
            f"area ({unit})",
        ],
        [
            [
                r["scenario"],
                r["from_year"],
                r["to_year"],
                *named(r["from"]),
                *named(r["to"]),
                r[area],
            ]
            for r in rows("scenarios/{}/transitions.csv")
        ],
    )
    measures = {name: _titled(name, each) for name, each in summary.measure_units.items()}
    yield ResultSheet(
        "Measures",
        "Each measure in the first run. A flow has its amount in the step that ends in that year.",
        [*PLACE, *measures.values()],
        list(_side_by_side(rows("scenarios/{}/measures.csv"), "measure", [*measures], ["value"])),
    )
    ranges = "The 10th, 50th and 90th percentile of {} over the runs. Percentiles do not add up."
    yield from _ranges(summary, "Ranges", ranges, list(rows("scenarios/{}/ranges.csv")))
    yield _rules(summary)
    yield _scores(summary)
    pairs = wording.listed(f"{n} minus {c.reference}" for n, c in summary.comparisons.items())
    effects = ranges.replace("{}", "the difference in {}") + f" The differences are {pairs}."
    yield from _ranges(summary, "Effects", effects, list(rows("differences/{}.csv")))


def _place(row: Row) -> list[str | float]:
    return [row["scenario"], row["year"], row["zone"], row["part"] or WHOLE]


def _titled(name: str, unit: str) -> str:
    return f"{name} ({unit or 'no unit'})"


def _side_by_side(
    rows: Iterator[Row], key: str, names: Sequence[str], columns: Sequence[str]
) -> Iterator[SheetRow]:
    """Give each of `names` its own columns, so that no column mixes two units."""
    for place, group in groupby(rows, _place):
        found = {row[key]: row for row in group}
        yield [*place, *(found.get(name, {}).get(each) for name in names for each in columns)]


def _ranges(summary: Summary, name: str, about: str, rows: list[Row]) -> Iterator[ResultSheet]:
    yield ResultSheet(
        name,
        about.replace("{}", "each class's area", 1),
        [*PLACE, "class", "label", *(f"{end} ({summary.unit})" for end in ENDS)],
        [
            [*_place(row), each, summary.label(each), *(row[end] for end in ENDS)]
            for row in rows
            if (each := str(row["quantity"])) in summary.classes
        ],
    )
    units = summary.measure_units | {f"total {n}": summary.unit_of(n) for n in summary.flows}
    of_measures = (row for row in rows if row["quantity"] in units)
    yield ResultSheet(
        f"Measure {name.lower()}",
        about.replace("{}", "each measure", 1),
        [*PLACE, *(_titled(f"{n}, {end}", unit) for n, unit in units.items() for end in ENDS)],
        list(_side_by_side(of_measures, "quantity", [*units], ENDS)),
    )


def _rules(summary: Summary) -> ResultSheet:
    header = ["scenario", "rule", "name", "audit", "limit (in its unit)", "reached (in its unit)"]
    header += ["unit", "reached in year", "reached in part", "binds in years"]
    header += [f"{title} ({summary.unit})" for title in ("ends differently", "turned away, gross")]
    rows: list[SheetRow] = [
        [
            name,
            rule.rule,
            rule.name,
            rule.verdict,
            rule.limit,
            rule.reached,
            rule.unit_or(summary.unit + " a year" * (rule.kind == "flowcap")) * rule.is_hard,
            rule.year if rule.series else None,
            rule.part,
            wording.year_ranges(rule.binds, list(scenario.areas)) or "never" * rule.is_hard,
            rule.turned_away if rule.is_hard and not scenario.best_plan else None,
            rule.turned_away_gross,
        ]
        for name, scenario in summary.scenarios.items()
        for rule in scenario.rules
    ]
    return ResultSheet(
        "Rules", "The audit of each rule, with the figures of the first run.", header, rows
    )


def _scores(summary: Summary) -> ResultSheet:
    header = ["validation", "model", "from year", "to year", "protocol", "demand", "runs"]
    rows: list[SheetRow] = [
        [
            name,
            model,
            *summary.hindcasts[name].period,
            summary.hindcasts[name].protocol,
            summary.hindcasts[name].demand,
            scores.runs,
            *map(scores.mean.get, SCORES),
            scores.auc,
            scores.brier,
        ]
        for name, models in summary.validation.items()
        for model, scores in models.items()
    ]
    about = (
        "How well each model simulated the mapped past, as the mean of its runs. AUC and the Brier "
        "score are of the first run. The report says what each score means, and what flatters it."
    )
    return ResultSheet("Scores", about, [*header, *SCORES.values(), "AUC", "Brier score"], rows)
