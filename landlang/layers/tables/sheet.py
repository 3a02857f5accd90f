"""Reading a table that a spreadsheet has saved: its cells, and the numbers in them.

In a CSV file, the delimiter and the decimal mark depend on the user's country, so both are found
from the content. In this package, a cell is a cell of the sheet unless the text says otherwise.
"""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from landlang.diagnostics.codes.data import DataCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.diagnostics.span import Span
from landlang.layers.tables import workbook

MAX_BYTES = 10_000_000
# This character replaces a byte that is not UTF-8. It does no harm in a title or a note.
GARBLED = "\ufffd"
DELIMITERS = ",;\t|"
BLANKS = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"}
# There is one pattern for each decimal mark. Digits may be grouped in threes, as in 1,234,567, or
# in the Indian way, as in 12,34,567.
NUMBER_PATTERNS = {
    mark: re.compile(
        rf"[+-]?(\d+|[1-9]\d{{0,2}}([{group} '’](\d\d[{group}])*\d{{3}})+)?(\{mark}\d*)?"
        r"(?<=[\d.,])(e[+-]?\d{1,2})?",
        re.IGNORECASE,
    )
    for mark, group in (".,", ",.")
}


class SheetCell(NamedTuple):
    text: str
    line: int
    unit: str = ""  # the unit that was written after the number, if any
    number: float | None = None  # in a workbook: the value, which has no decimal mark to doubt

    @property
    def blank(self) -> bool:
        """Whether the cell is empty, or holds a sign for "no value" such as "-" or "n/a"."""
        return self.text.casefold() in BLANKS


SheetRows = list[list[SheetCell]]


@dataclass(frozen=True)
class Sheet:
    """The cells of a table. All rows have the same length, and no row or column is empty."""

    path: Path
    span: Span
    delimiter: str  # empty in a workbook
    rows: SheetRows

    def error(
        self, code: DataCode, message: str, fix: str, cell: SheetCell | None = None
    ) -> StudyError:
        """Return an error that names the file, and the line of `cell` if one is given.

        If the file has bytes that are not UTF-8, they are the likely cause, so the error reports
        the encoding instead.
        """
        if any(GARBLED in each.text for row in self.rows for each in row):
            return _not_utf8(self.path, self.span)
        line = "line" if self.delimiter else "row"
        place = f"{self.path.name}, {line} {cell.line}:" if cell else self.path.name
        return StudyError(Diagnostic(code, f"{place} {message}", self.span, fix))

    def numbers(self, cells: Iterable[SheetCell]) -> list[float]:
        """Return the numbers in the cells, all read with the same decimal mark.

        A cell such as "1250,5" decides the mark. If no cell does, the delimiter decides: a comma
        implies a decimal point, and a semicolon implies a decimal comma. Raise an error if a cell
        is not a number, or if its value is still in doubt, as for "1,234" in a file with commas.
        """
        cells, marks = list(cells), set(NUMBER_PATTERNS)
        readings = [
            {m: parse_number(c.text, m) if c.number is None else c.number for m in marks}
            for c in cells
        ]
        for cell, reading in zip(cells, readings, strict=True):
            possible = {mark for mark, value in reading.items() if value is not None}
            if not marks & possible:
                why = "has another decimal mark than the rest" if possible else "is not a number"
                fix = "write a plain number, such as 1250.5"
                raise self.error(DataCode.TABLE_VALUE, f'"{cell.text}" {why}', fix, cell)
            marks &= possible
        usual = {",": ".", ";": ","}.get(self.delimiter)
        for cell, reading in zip(cells, readings, strict=True):
            if len(marks) == 2 and reading["."] != reading[","] and (usual or "?") not in cell.text:
                low, high = sorted(value or 0 for value in reading.values())
                message = f'"{cell.text}" could be {low:g} or {high:g}'
                fix = "save it without thousands separators, and with other than three decimals"
                raise self.error(DataCode.TABLE_VALUE, message, fix, cell)
        chosen = usual if usual in marks else marks.pop()
        return [reading[chosen] or 0.0 for reading in readings]


def parse_number(text: str, mark: str) -> float | None:
    """Return the number that a text spells with this decimal mark, or None."""
    text = text.replace("−", "-")
    if not NUMBER_PATTERNS[mark].fullmatch(text) or not any(map(str.isdigit, text)):
        return None
    value = float(re.sub(rf"[^\deE+\-{mark}]", "", text).replace(",", "."))
    return value if abs(value) < 1e100 else None


def read_sheet(
    path: Path,
    span: Span,
    expected: Callable[[str], bool],
    sheet: str | None = None,
    encoding: str | None = None,
) -> Sheet:
    """Read a sheet of a workbook, or read a CSV file and find its delimiter.

    `expected` says whether a text is one that the table should hold, such as a year. Each delimiter
    is tried, and the one that gives the most such cells is chosen.
    """
    empty = Sheet(path, span, ",", [])
    if path.suffix.lower() in workbook.SUFFIXES:
        rows = enumerate(workbook.read_workbook(path, sheet, span), 1)
        cells = [[SheetCell(_clean(c.text), at, "", c.number) for c in row] for at, row in rows]
        return Sheet(path, span, "", _trimmed(cells))
    if path.suffix.lower() in (".xls", ".xlsb", ".ods"):
        fix = 'save it as .xlsx, or as "CSV UTF-8"'
        raise empty.error(DataCode.UNREADABLE, "is in a format that landlang does not read", fix)
    if sheet is not None:
        raise empty.error(
            DataCode.LAYER, "is not a workbook, so it has no sheets", "remove `sheet`"
        )
    try:
        if path.stat().st_size > MAX_BYTES:
            fix = "keep only the table that the study needs"
            raise empty.error(DataCode.TOO_LARGE, f"is larger than {MAX_BYTES // 10**6} MB", fix)
        text = path.read_text(encoding=encoding or "utf-8-sig", errors="replace")
        sheets = [Sheet(path, span, delimiter, _rows(text, delimiter)) for delimiter in DELIMITERS]
    except OSError as error:
        message, fix = f"cannot be read: {error.strerror}", "check the path and its permissions"
        raise empty.error(DataCode.UNREADABLE, message, fix) from None
    except (csv.Error, UnicodeError):
        raise _not_utf8(path, span) from None
    return max(sheets, key=lambda sheet: _score(sheet.rows, expected))


def _not_utf8(path: Path, span: Span) -> StudyError:
    message = "is not CSV text in UTF-8"
    fix = 'save it as "CSV UTF-8" or .xlsx, or give its own, as in table(..., encoding = "gbk")'
    return StudyError(Diagnostic(DataCode.UNREADABLE, f"{path.name} {message}", span, fix))


def _score(rows: SheetRows, expected: Callable[[str], bool]) -> tuple[int, int]:
    """Count the expected cells in the first 500 rows and, to break ties, all filled cells there."""
    texts = [[cell.text for cell in row if cell.text] for row in rows[:500]]
    return sum(expected(t) for row in texts if len(row) > 1 for t in row), sum(map(len, texts))


def _rows(text: str, delimiter: str) -> SheetRows:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows = [[SheetCell(_clean(field), reader.line_num) for field in row[:2000]] for row in reader]
    return _trimmed(rows)


def _trimmed(rows: SheetRows) -> SheetRows:
    """Return the cells without empty rows and columns. Too many cells give []."""
    rows = [row for row in rows if any(cell.text for cell in row)]
    used = sorted({at for row in rows for at, cell in enumerate(row) if cell.text})
    if len(used) * len(rows) > MAX_BYTES:
        return []
    return [
        [row[at] if at < len(row) else SheetCell("", row[0].line) for at in used] for row in rows
    ]


def _clean(field: str) -> str:
    """Turn full-width digits, superscripts and unusual spaces into plain ones.

    Also remove invisible characters, and the ="..." or ' with which a spreadsheet marks text.
    """
    text = unicodedata.normalize("NFKC", field)
    text = "".join(char for char in text if unicodedata.category(char) != "Cf")
    return re.sub(r'^="(.*)"$|^\'', r"\1", " ".join(text.split()))


def count_filled(cells: list[SheetCell]) -> int:
    return sum(bool(cell.text) for cell in cells)


def has_numbers(cells: list[SheetCell]) -> bool:
    """Return whether any of the cells holds a number, with either decimal mark."""
    texts = [cell.text.replace(GARBLED, "") for cell in cells]
    return any(parse_number(text, mark) is not None for text in texts for mark in ".,")
