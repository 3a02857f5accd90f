"""Writing CSV files that a spreadsheet opens safely, and reading them back."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

FORMULA_STARTS = ("=", "+", "-", "@")
TEXT_COLUMNS = ("zone", "part", "class", "quantity", "measure", "from", "to")

Row = dict[str, str | float]


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    titles = [title.replace("²", "2").replace("–", "-").replace("×", "x") for title in header]
    csv.writer(text).writerows(map(_escape_formula, row) for row in chain([titles], rows))
    written = text.getvalue()
    # Excel needs a byte order mark to read UTF-8. The mark disturbs some other tools, so a file
    # of plain ASCII gets none.
    path.write_bytes(written.encode("ascii" if written.isascii() else "utf-8-sig"))


def read_csv(path: Path) -> Iterator[Row]:
    """Yield the rows of one of a scenario's tables."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        yield from ({k: _value(k, v) for k, v in row.items()} for row in csv.DictReader(file))


def _value(column: str, text: str) -> str | float:
    if column not in TEXT_COLUMNS:
        return int(text) if text.isdigit() else float(text or "nan")
    quoted = text[:1] == "'" and text[1:].lstrip().startswith(FORMULA_STARTS)
    return text[1:] if quoted else text


def _escape_formula(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    formula = isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS)
    return f"'{cell}" if formula else cell
