"""Writing results.xlsx. Text is always written as text, so a label never becomes a formula."""

import io
from collections.abc import Sequence
from datetime import datetime
from importlib import metadata
from pathlib import Path

from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from landlang.assess.summary import Summary
from landlang.handover.sheets import PLACE, ResultSheet, SheetRow

# Excel takes a million rows, but a workbook near that size is slow to write and to open.
MOST_ROWS = 200_000
TEXT_WIDTH = 90  # in letters
ADDING_UP = (
    "The zone “region” is the whole study area, and other zones lie inside it. So choose one "
    "scenario, one year and one zone before you add rows up."
)


def write_workbook(path: Path, summary: Summary, sheets: Sequence[ResultSheet]) -> None:
    with Workbook(out := io.BytesIO(), {"in_memory": True, "nan_inf_to_errors": True}) as book:
        # With today's date, the same study would not give the same bytes.
        book.set_properties({"created": datetime(2000, 1, 1)})
        shown = [_fitted(each) for each in sheets]
        _write_contents(book, summary, shown)
        for sheet in shown:
            _write_sheet(book, sheet)
    path.write_bytes(out.getvalue())


def _fitted(sheet: ResultSheet) -> ResultSheet:
    """Return a sheet with fewer years of its zones, or none of them, if it has too many rows."""
    if len(sheet.rows) <= MOST_ROWS or tuple(sheet.header[: len(PLACE)]) != PLACE:
        return sheet
    first, last = ({row[0]: row[1] for row in rows} for rows in (sheet.rows[::-1], sheet.rows))
    kept = [r for r in sheet.rows if r[2] == "region" or r[1] in (first[r[0]], last[r[0]])]
    cut = "zones have only their first and last year"
    if len(kept) > MOST_ROWS:
        kept, cut = [row for row in kept if row[2] == "region"], "it has only the region"
    about = f"{sheet.about} To keep the sheet short, {cut}. The CSV file has every row."
    return sheet._replace(about=about, rows=kept)


def _write_contents(book: Workbook, summary: Summary, sheets: Sequence[ResultSheet]) -> None:
    page = book.add_worksheet("Contents")
    page.hide_gridlines(2)
    page.add_write_handler(str, _write_text)
    wrapped = book.add_format({"text_wrap": True, "valign": "top", "align": "left"})
    bold = book.add_format({"bold": True, "bottom": 1})
    link = book.add_format({"font_color": "#0b5c93", "underline": 1, "valign": "top"})
    for column, width in enumerate((20, TEXT_WIDTH, 10, 32)):
        page.set_column(column, column, width, wrapped)
    page.write(0, 0, summary.title, book.add_format({"bold": True, "font_size": 14}))
    page.write_row(2, 0, ["sheet", "what it holds", "rows", "the same as CSV"], bold)
    for row, sheet in enumerate(sheets, 3):
        page.set_row(row, _height(sheet.about))
        page.write_url(row, 0, f"internal:'{sheet.name}'!A1", link, sheet.name)
        page.write_row(row, 1, [sheet.about, len(sheet.rows), sheet.file], wrapped)
    made = f"landlang {metadata.version('landlang')}. report.html has the methods and the limits."
    notes = {
        "adding up": ADDING_UP * bool(summary.scenarios),
        "data": summary.note,
        "made by": made,
    }
    for row, note in enumerate(((k, v) for k, v in notes.items() if v), len(sheets) + 4):
        page.set_row(row, _height(note[1]))
        page.write_row(row, 0, note, wrapped)


def _height(text: str) -> float:
    """Return the points that a wrapped text needs. Not every program works that out itself."""
    return 15 * (1 + len(text) // TEXT_WIDTH) + 3


def _write_sheet(book: Workbook, sheet: ResultSheet) -> None:
    page = book.add_worksheet(sheet.name)
    page.add_write_handler(str, _write_text)
    for column, title in enumerate(sheet.header):
        values = [row[column] for row in sheet.rows[:2000]]
        longest = max(len(each) if isinstance(each, str) else 10 for each in [title, *values])
        page.set_column(column, column, min(longest + 4, 60), _number_format(book, values))
    page.write_row(0, 0, sheet.header, book.add_format({"bold": True, "bottom": 1}))
    for row, cells in enumerate(sheet.rows, 1):
        page.write_row(row, 0, cells)
    page.freeze_panes(1, 0)
    page.autofilter(0, 0, len(sheet.rows), len(sheet.header) - 1)


def _write_text(page: Worksheet, row: int, column: int, text: str, *style: Format) -> int | None:
    """XlsxWriter would take some texts for formulas, and others for links."""
    return page.write_string(row, column, text, *style) if text else None


def _number_format(book: Workbook, values: SheetRow) -> Format | None:
    """Show a column's fractions with the same decimals. Years and counts stay as they are."""
    sizes = [abs(each) for each in values if isinstance(each, float)]
    decimals = ".000" * (max(sizes, default=0) < 1e5 and any(each % 1 for each in sizes))
    return book.add_format({"num_format": f"#,##0{decimals}"}) if sizes else None
