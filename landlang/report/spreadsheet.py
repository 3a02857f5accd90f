"""Writing CSV files that a spreadsheet opens safely."""

import csv
import io
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

FORMULA_STARTS = ("=", "+", "-", "@")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    titles = [title.replace("²", "2").replace("–", "-").replace("×", "x") for title in header]
    csv.writer(text).writerows(map(_escape_formula, row) for row in chain([titles], rows))
    written = text.getvalue()
    # Excel needs a byte order mark to read UTF-8. The mark disturbs some other tools, so a file
    # of plain ASCII gets none.
    path.write_bytes(written.encode("ascii" if written.isascii() else "utf-8-sig"))


def _escape_formula(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    formula = isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS)
    return f"'{cell}" if formula else cell
