"""Reading the table of an `allow` rule: a matrix that says which conversions are allowed."""

from collections.abc import Sequence

import numpy as np

from landlang.diagnostics.codes.data import DataCode
from landlang.layers.tables.headings import TOTAL, ClassFinder
from landlang.layers.tables.sheet import (
    Sheet,
    SheetCell,
    SheetRows,
    count_filled,
    has_numbers,
    parse_number,
    read_sheet,
)
from landlang.raster.tiled import Array
from landlang.study.rules import Allow
from landlang.study.study import LandClass

FLAG_WORDS = {"true": True, "yes": True, "false": False, "no": False}


def read_allow(rule: Allow, classes: Sequence[LandClass]) -> Array:
    """Return whether each conversion is allowed, as booleans [source, target].

    If the table has no headings, its rows and columns follow the order of the classes' codes. A
    class may always stay as it is, whatever the diagonal of the table says.
    """
    finder, count = ClassFinder(classes), len(classes)
    sheet = read_sheet(
        rule.table,
        rule.span,
        lambda text: _flag(text) is not None or finder.find(text) is not None,
        rule.sheet,
        rule.encoding,
    )
    rows = [row for row in sheet.rows if count_filled(row) >= min(count, 2)]
    sources = targets = list(range(count))
    if len(rows) != count or any(count_filled(row) != count for row in rows):
        sources, targets, rows = _headed_matrix(sheet, finder)
    allowed = np.eye(count, dtype=bool)
    for source, row in zip(sources, rows, strict=True):
        for target, cell in zip(targets, row, strict=False):
            if source != target and (flag := _flag(cell.text)) is None:
                pair = f"{classes[source].name} -> {classes[target].name}"
                message, fix = f'{pair} is "{cell.text}"', "write 1 to allow it, or 0"
                raise sheet.error(DataCode.TABLE_VALUE, message, fix, cell)
            allowed[source, target] = source == target or flag
    return allowed


def _flag(text: str) -> bool | None:
    """Read 1, "true" or "yes" as True, and 0, "false" or "no" as False. Otherwise return None."""
    amounts = (parse_number(text, mark) for mark in ".,")
    return next((bool(x) for x in amounts if x in (0, 1)), FLAG_WORDS.get(text.casefold()))


def _headed_matrix(sheet: Sheet, finder: ClassFinder) -> tuple[list[int], list[int], SheetRows]:
    """Read a matrix that has headings, and leave out its titles, totals and notes.

    Return the class of each row, the class of each column, and the cells of the matrix.
    """
    for at, header in enumerate(sheet.rows):
        named = [finder.find(cell.text) is not None for cell in header]
        corners = [i for i, cell in enumerate(header) if not named[i] and _flag(cell.text) is None]
        if not any(named) or not corners or count_filled(header) < min(2, len(finder.classes)):
            continue
        body = [row for row in sheet.rows[at + 1 :] if not any(TOTAL.match(c.text) for c in row)]
        body = [row for row in body if any(_flag(cell.text) is not None for cell in row)]

        def classes_named(column: int, body: SheetRows = body) -> tuple[int, int]:
            """Count the cells of a column that name a class in words, and the different classes."""
            texts = [row[column].text for row in body]
            in_words = sum(finder.find(text, codes=False) is not None for text in texts)
            return in_words, len({finder.find(text) for text in texts} - {None})

        label_column = max(corners, key=classes_named)
        columns = [
            i
            for i, cell in enumerate(header)
            if named[i]
            or (
                i > label_column
                and not TOTAL.match(cell.text)
                and has_numbers([row[i] for row in body])
            )
        ]
        targets = _each_class_once(sheet, finder, [header[i] for i in columns], "column")
        sources = _each_class_once(sheet, finder, [row[label_column] for row in body], "row")
        return sources, targets, [[row[i] for i in columns] for row in body]
    fix = "name the classes in the first row and the first column, with sources as rows"
    raise sheet.error(
        DataCode.TABLE_LAYOUT, f"is not a matrix of the {len(finder.classes)} classes", fix
    )


def _each_class_once(
    sheet: Sheet, finder: ClassFinder, cells: list[SheetCell], direction: str
) -> list[int]:
    """Return the class that each heading names. Raise an error unless each class occurs once."""
    found = [finder.require(cell, sheet) for cell in cells]
    for at, land_class in enumerate(finder.classes):
        if found.count(at) != 1:
            message = f"has {found.count(at) or 'no'} {direction}s for {land_class.name}"
            raise sheet.error(DataCode.TABLE_LAYOUT, message, f"give each class one {direction}")
    return found
