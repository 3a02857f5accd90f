"""The workbook and the CSV files."""

import csv

import openpyxl
import pytest

from landlang.handover import workbook
from landlang.handover.sheets import sheets
from tests.report.sample import LABELS, WARDS

SHEETS = ["Areas", "Transitions", "Measures", "Ranges", "Measure ranges", "Rules", "Scores"]
SHEETS += ["Effects", "Measure effects"]


def read_book(path):
    """Return each sheet's rows as dicts."""
    found = {}
    for sheet in openpyxl.load_workbook(path).worksheets[1:]:
        header, *rows = sheet.values
        found[sheet.title] = [dict(zip(header, row, strict=True)) for row in rows]
    return found


def read_table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def is_number(text):
    return text.lstrip("-").replace(".", "", 1).replace("e-", "", 1).isdigit()


def test_the_first_sheet_says_what_the_others_hold(reported):
    book = openpyxl.load_workbook(reported.folder / "results.xlsx")
    assert book.sheetnames == ["Contents", *SHEETS]
    contents = {row[0]: row[1:] for row in book["Contents"].values}
    assert reported.summary.title in contents and contents["data"][0] == reported.summary.note
    for name in SHEETS:
        about, rows, file = contents[name]
        assert (
            about and rows == book[name].max_row - 1 == len(read_table(reported.folder / file)) - 1
        )
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n"}
    assert not [
        cell for sheet in book.worksheets[1:] for r in sheet for cell in r if cell.hyperlink
    ]


def test_the_workbook_has_the_numbers_of_the_run_and_the_users_own_text(reported):
    book, summary = read_book(reported.folder / "results.xlsx"), reported.summary
    assert {row["label"] for row in book["Areas"]} == {*LABELS.values()}
    assert {row["part"] for row in book["Areas"]} == {"whole", *WARDS}

    def of_green(sheet, **wanted):
        wanted = {"scenario": "green", "year": 2030, "zone": "region", **wanted}
        return [row for row in book[sheet] if wanted.items() <= row.items()]

    green, compared = summary.scenarios["green"], summary.comparisons["green"]
    assert {r["class"]: r["area (km²)"] for r in of_green("Areas")} == green.areas[2030]
    assert sum(r["area (km²)"] for r in of_green("Areas", zone="ward")) == 1591
    assert sum(r["area (km²)"] for r in book["Transitions"]) == 2 * 1591
    assert of_green("Measures")[0]["carbon (tC)"] == pytest.approx(green.measures["carbon"][2030])
    assert of_green("Measures", year=2010)[0]["cleared (tC)"] is None
    assert of_green("Ranges")[0]["low (km²)"] == green.ranges[2030]["forest"].low
    high = of_green("Measure ranges")[0]["total cleared, high (tC)"]
    assert high == pytest.approx(green.ranges[2030]["cleared"].high)
    assert of_green("Effects")[2]["middle (km²)"] == compared.areas["town"].middle
    middle = of_green("Measure effects")[0]["carbon, middle (tC)"]
    assert middle == pytest.approx(compared.measures["carbon"].middle)
    limits = {row["rule"]: row["limit (in its unit)"] for row in book["Rules"]}
    assert limits == pytest.approx({rule.rule: rule.limit for rule in green.rules})
    scores = {row["model"]: row["Figure of Merit"] for row in book["Scores"]}
    assert scores == pytest.approx({m: s.fom for m, s in summary.validation["past"].items()})


@pytest.mark.parametrize(("most", "years", "zones"), [(120, {2010, 2030}, 3), (50, set(), 1)])
def test_a_long_sheet_is_shortened_and_says_so(reported, tmp_path, monkeypatch, most, years, zones):
    monkeypatch.setattr(workbook, "MOST_ROWS", most)
    areas = next(sheets(reported.folder, reported.summary))
    workbook.write_workbook(path := tmp_path / "short.xlsx", reported.summary, [areas])
    rows = read_book(path)["Areas"]
    assert len({row["zone"] for row in rows}) == zones
    assert {row["year"] for row in rows if row["zone"] != "region"} == years
    assert {row["year"] for row in rows} == {2010, 2020, 2030}
    assert "The CSV file has every row" in openpyxl.load_workbook(path)["Contents"]["B4"].value


def test_every_csv_file_is_ready_for_a_pivot_table(reported):
    files = list(reported.folder.rglob("*.csv"))
    assert len(files) > 50
    for path in files:
        header, *rows = read_table(path)
        assert all(header) and len({title.casefold() for title in header}) == len(header), path
        assert all(len(row) == len(header) and row[0] for row in rows), path
        assert "all land" not in (row[0] for row in rows), path
        for title, column in zip(header, zip(*rows, strict=True), strict=False):
            # These hold users' words or settings, of which some may look like numbers.
            if title not in (
                "part",
                "ward",
                "district",
                "value",
                "binds",
                "binds in years",
                "reached in",
            ):
                assert len({is_number(text) for text in column if text}) <= 1, (path, title)
