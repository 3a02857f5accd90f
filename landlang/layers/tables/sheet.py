"""CSV files as spreadsheets save them: the cells, and the numbers in them."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from landlang.diagnostics.codes.data import Data
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.diagnostics.span import Span

MAX_BYTES = 10_000_000
# Stands for a byte that is not UTF-8. In a title or a note, that does no harm.
GARBLED = "\ufffd"
DELIMITERS = ",;\t|"
BLANKS = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"}
# By decimal mark. Groups are of three digits, or of two and a last of three as in India.
NUMBERS = {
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
    unit: str = ""  # if one was written after the number

    @property
    def blank(self) -> bool:
        return self.text.casefold() in BLANKS


Rows = list[list[SheetCell]]


@dataclass(frozen=True)
class Sheet:
    """Rectangular, and without its empty rows and columns."""

    path: Path
    span: Span
    delimiter: str
    rows: Rows

    def fault(
        self, code: Data, message: str, fix: str, cell: SheetCell | None = None
    ) -> StudyError:
        if any(GARBLED in each.text for row in self.rows for each in row):
            return _not_utf8(self.path, self.span)
        place = f"{self.path.name}, line {cell.line}:" if cell else self.path.name
        return StudyError(Diagnostic(code, f"{place} {message}", self.span, fix))

    def numbers(self, cells: Iterable[SheetCell]) -> list[float]:
        """All with one decimal mark: the one that some cell proves, or the delimiter implies."""
        cells, marks = list(cells), set(NUMBERS)
        readings = [{mark: number(cell.text, mark) for mark in NUMBERS} for cell in cells]
        for cell, reading in zip(cells, readings, strict=True):
            possible = {mark for mark, value in reading.items() if value is not None}
            if not marks & possible:
                why = "has another decimal mark than the rest" if possible else "is not a number"
                fix = "write a plain number, such as 1250.5"
                raise self.fault(Data.TABLE_VALUE, f'"{cell.text}" {why}', fix, cell)
            marks &= possible
        usual = {",": ".", ";": ","}.get(self.delimiter)
        for cell, reading in zip(cells, readings, strict=True):
            if len(marks) == 2 and reading["."] != reading[","] and (usual or "?") not in cell.text:
                low, high = sorted(value or 0 for value in reading.values())
                message = f'"{cell.text}" could be {low:g} or {high:g}'
                fix = "save it without thousands separators, and with other than three decimals"
                raise self.fault(Data.TABLE_VALUE, message, fix, cell)
        chosen = usual if usual in marks else marks.pop()
        return [reading[chosen] or 0.0 for reading in readings]


def number(text: str, mark: str) -> float | None:
    text = text.replace("−", "-")
    if not NUMBERS[mark].fullmatch(text) or not any(map(str.isdigit, text)):
        return None
    value = float(re.sub(rf"[^\deE+\-{mark}]", "", text).replace(",", "."))
    return value if abs(value) < 1e100 else None


def read_sheet(path: Path, span: Span, expected: Callable[[str], bool]) -> Sheet:
    """The delimiter is the one that sets most cells apart that are `expected`, such as years."""
    empty = Sheet(path, span, ",", [])
    try:
        if path.stat().st_size > MAX_BYTES:
            fix = "keep only the table that the study needs"
            raise empty.fault(Data.TOO_LARGE, f"is larger than {MAX_BYTES // 10**6} MB", fix)
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        sheets = [Sheet(path, span, mark, _rows(text, mark)) for mark in DELIMITERS]
    except OSError as error:
        message, fix = f"cannot be read: {error.strerror}", "check the path and its permissions"
        raise empty.fault(Data.UNREADABLE, message, fix) from None
    except csv.Error:
        raise _not_utf8(path, span) from None
    return max(sheets, key=lambda sheet: _score(sheet.rows, expected))


def _not_utf8(path: Path, span: Span) -> StudyError:
    message, fix = "is not CSV text in UTF-8", 'save it from the spreadsheet as "CSV UTF-8"'
    return StudyError(Diagnostic(Data.UNREADABLE, f"{path.name} {message}", span, fix))


def _score(rows: Rows, expected: Callable[[str], bool]) -> tuple[int, int]:
    texts = [[cell.text for cell in row if cell.text] for row in rows[:500]]
    return sum(expected(t) for row in texts if len(row) > 1 for t in row), sum(map(len, texts))


def _rows(text: str, delimiter: str) -> Rows:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows = [[SheetCell(_clean(field), reader.line_num) for field in row[:2000]] for row in reader]
    rows = [row for row in rows if any(cell.text for cell in row)]
    used = sorted({at for row in rows for at, cell in enumerate(row) if cell.text})
    if len(used) * len(rows) > MAX_BYTES:
        return []
    return [
        [row[at] if at < len(row) else SheetCell("", row[0].line) for at in used] for row in rows
    ]


def _clean(field: str) -> str:
    """Full-width digits, odd spaces and superscripts become plain ones."""
    text = unicodedata.normalize("NFKC", field)
    text = "".join(char for char in text if unicodedata.category(char) != "Cf")
    return re.sub(r'^="(.*)"$|^\'', r"\1", " ".join(text.split()))


def filled(cells: list[SheetCell]) -> int:
    return sum(bool(cell.text) for cell in cells)


def has_numbers(cells: list[SheetCell]) -> bool:
    texts = [cell.text.replace(GARBLED, "") for cell in cells]
    return any(number(text, mark) is not None for text in texts for mark in ".,")
