"""Reading one sheet of an Excel workbook, with the values that Excel last showed."""

import contextlib
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from landlang.diagnostics.codes.data import DataCode
from landlang.diagnostics.diagnostic import StudyError
from landlang.diagnostics.span import Span
from landlang.layers.errors import damaged, data_error, listing

SUFFIXES = (".xlsx", ".xlsm")
MAX_UNPACKED = 100_000_000  # bytes
MAX_COLUMNS = 2000


class WorkbookCell(NamedTuple):
    text: str
    number: float | None = None  # if the cell holds a plain number, and not text


def read_workbook(path: Path, sheet: str | None, span: Span) -> list[list[WorkbookCell]]:
    """Return the rows of a sheet. With no name, only one sheet may be visible and filled."""
    with _opened(path, span, values=True) as book:
        name = _choose(book, path, sheet, span)
        rows = [list(row) for row in _rows(book[name])]
    with _opened(path, span, values=False) as book:
        for row, written in zip(rows, _rows(book[name]), strict=False):
            for cell, formula in zip(row, written, strict=False):
                # A formula that gives an empty text has the type "str".
                if formula.data_type == "f" and cell.value is None and cell.data_type == "n":
                    message = f"{path.name} has no result for the formula in {formula.coordinate}"
                    fix = "open the workbook in a spreadsheet program, and save it again"
                    raise data_error(DataCode.TABLE_VALUE, span, message, fix)
    return [[_shown(cell) for cell in row] for row in rows]


@contextlib.contextmanager
def _opened(path: Path, span: Span, values: bool) -> Iterator[Any]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as packed:
            if sum(info.file_size for info in packed.infolist()) > MAX_UNPACKED:
                message = f"{path.name} is larger than {MAX_UNPACKED // 10**6} MB when unpacked"
                raise data_error(
                    DataCode.TOO_LARGE, span, message, "keep only the table that the study needs"
                )
        # openpyxl warns about styles and other parts that are not read here.
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            yield openpyxl.load_workbook(file, read_only=True, data_only=values)
    except StudyError:
        raise
    except Exception:  # openpyxl has no error of its own for a damaged workbook.
        raise damaged(path.name, span) from None


def _rows(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # Some programs record a wrong size.
    return (row[:MAX_COLUMNS] for row in sheet.iter_rows())


def _choose(book: Any, path: Path, wanted: str | None, span: Span) -> str:
    if wanted is None:
        names = [
            sheet.title
            for sheet in book.worksheets
            if sheet.sheet_state == "visible"
            and any(cell.value is not None for row in _rows(sheet) for cell in row)
        ] or book.sheetnames[:1]
        found, problem = names, f"{len(names)} sheets"
    else:
        names, problem = [sheet.title for sheet in book.worksheets], f'no sheet "{wanted}"'
        found = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
    if len(found) != 1:
        fix = f'choose with sheet = "..." from {listing(names)}'
        raise data_error(DataCode.LAYER, span, f"{path.name} has {problem}", fix)
    return str(found[0])


def _shown(cell: Any) -> WorkbookCell:
    value = cell.value
    if isinstance(value, bool) or not isinstance(value, int | float):
        return WorkbookCell("" if value is None else str(value))
    if "%" in cell.number_format:  # It holds 0.3 and shows 30%, which is not an area.
        return WorkbookCell(f"{100 * value:.15g}%")
    return WorkbookCell(f"{value:.15g}", float(value))
