"""A table in an Excel workbook gives what the same table gives as a CSV file."""

import datetime
import re
import zipfile

import openpyxl
import pytest

from landlang.diagnostics.diagnostic import StudyError
from landlang.layers.tables.allow import read_allow
from landlang.layers.tables.demand import read_demand
from landlang.study.demand import Table
from landlang.study.rules import Allow
from landlang.study.study import LandClass

CLASSES = [
    LandClass(name="forest", codes=(1,), label="林地", color="#000000"),
    LandClass(name="built", codes=(2,), label="Built-up", color="#000000"),
]
ROWS = [["Demand (ha)"], [], ["year", "林地", "built"], [2030, 12.345, 2000], [2040, 12, None]]
HECTARES = {2030: {0: 12.345, 1: 2000}, 2040: {0: 12}}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "plan.xlsx"


def save(path, change=lambda book: None, **sheets):
    book = openpyxl.Workbook()  # Its first sheet stays empty.
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(path)


def hectares(path, **options):
    found = read_demand(Table(path=path, **options), CLASSES, None, 900)
    return {year: {c: area / 1e4 for c, area in row.items()} for year, row in found.items()}


@pytest.mark.parametrize("encoding", [None, "gbk", "utf-16"])
def test_the_same_areas_as_in_a_csv_file(path, encoding):
    save(path, plan=ROWS)
    text = "\n".join(",".join("" if cell is None else str(cell) for cell in row) for row in ROWS)
    path.with_suffix(".csv").write_text(text, encoding or "utf-8")
    assert hectares(path) == hectares(path.with_suffix(".csv"), encoding=encoding) == HECTARES


def test_a_number_that_was_typed_as_text_does_not_change_the_others(path):
    save(path, plan=[*ROWS[:3], ["2030", 12.345, "2 000,0"], ROWS[4]])
    assert hectares(path) == HECTARES


def test_one_of_several_sheets_must_be_chosen_unless_the_others_are_hidden(path):
    save(path, low=ROWS[:4], high=ROWS)
    assert hectares(path, sheet="High") == HECTARES
    for sheet, problem in ((None, "has 2 sheets"), ("mid", 'has no sheet "mid"')):
        with pytest.raises(StudyError, match=problem):
            hectares(path, sheet=sheet)
    save(path, lambda book: setattr(book["low"], "sheet_state", "hidden"), low=ROWS[:4], high=ROWS)
    assert hectares(path) == HECTARES


def test_a_formula_gives_its_saved_result_and_is_refused_if_it_has_none(path):
    save(path, plan=[*ROWS[:3], [2030, 12.345, "=1000*2"], ROWS[4]])
    with pytest.raises(StudyError, match="no result for the formula in C4"):
        hectares(path)
    with zipfile.ZipFile(path) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    with zipfile.ZipFile(path, "w") as book:
        for name, content in parts.items():
            book.writestr(name, re.sub(rb"<v ?/>|<v></v>", b"<v>2000</v>", content))
    assert hectares(path) == HECTARES


@pytest.mark.parametrize(
    ("value", "number_format"),
    [(0.3, "0%"), (datetime.date(2030, 1, 2), "d-mmm"), ("#DIV/0!", "General"), ("1,234", "@")],
)
def test_a_cell_that_is_not_plainly_an_area_is_refused(path, value, number_format):
    rows = [*ROWS[:3], [2030, value, 2000]]
    save(path, lambda book: setattr(book["plan"]["B4"], "number_format", number_format), plan=rows)
    with pytest.raises(StudyError, match="D024 plan.xlsx, row 4"):
        hectares(path)


def test_a_damaged_workbook_and_an_old_one(path):
    save(path, plan=ROWS)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(StudyError, match="plan.xlsx is cut short"):
        hectares(path)
    with pytest.raises(StudyError, match="plan.xls is in a format"):
        hectares(path.rename(path.with_suffix(".xls")))


def test_an_allow_table(path):
    save(
        path,
        demand=ROWS,
        allow=[["from", "forest", "built"], ["forest", 1, True], ["built", 0.0, 1]],
    )
    found = read_allow(Allow(table=path, sheet="allow"), CLASSES)
    assert found.tolist() == [[True, True], [False, True]]
