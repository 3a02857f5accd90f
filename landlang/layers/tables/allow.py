"""A matrix of the conversions that are allowed, from CSV."""

from collections.abc import Sequence

import numpy as np

from landlang.diagnostics.codes.data import Data
from landlang.layers.tables.headings import TOTAL, ClassFinder
from landlang.layers.tables.sheet import (
    Rows,
    Sheet,
    SheetCell,
    filled,
    has_numbers,
    number,
    read_sheet,
)
from landlang.raster.tiled import Array
from landlang.study.rules import Allow
from landlang.study.study import LandClass

ALLOWED = {"true": True, "yes": True, "false": False, "no": False}


def read_allow(rule: Allow, classes: Sequence[LandClass]) -> Array:
    """bool [source, target]. Without headings, rows and columns follow the classes' codes."""
    names, count = ClassFinder(classes), len(classes)
    sheet = read_sheet(
        rule.table, rule.span, lambda text: _flag(text) is not None or names.find(text) is not None
    )
    rows = [row for row in sheet.rows if filled(row) >= min(count, 2)]
    sources = targets = list(range(count))
    if len(rows) != count or any(filled(row) != count for row in rows):
        sources, targets, rows = _headed_matrix(sheet, names)
    allowed = np.eye(count, dtype=bool)
    for source, row in zip(sources, rows, strict=True):
        for target, cell in zip(targets, row, strict=False):
            if source != target and (flag := _flag(cell.text)) is None:
                pair = f"{classes[source].name} -> {classes[target].name}"
                message, fix = f'{pair} is "{cell.text}"', "write 1 to allow it, or 0"
                raise sheet.fault(Data.TABLE_VALUE, message, fix, cell)
            allowed[source, target] = source == target or flag
    return allowed


def _flag(text: str) -> bool | None:
    amounts = (number(text, mark) for mark in ".,")
    return next((bool(x) for x in amounts if x in (0, 1)), ALLOWED.get(text.casefold()))


def _headed_matrix(sheet: Sheet, names: ClassFinder) -> tuple[list[int], list[int], Rows]:
    """The class of each row and of each column, and the cells between them."""
    for at, header in enumerate(sheet.rows):
        named = [names.find(cell.text) is not None for cell in header]
        corners = [i for i, cell in enumerate(header) if not named[i] and _flag(cell.text) is None]
        if not any(named) or not corners or filled(header) < min(2, len(names.classes)):
            continue
        body = [row for row in sheet.rows[at + 1 :] if not any(TOTAL.match(c.text) for c in row)]
        body = [row for row in body if any(_flag(cell.text) is not None for cell in row)]

        def classes_named(column: int, body: Rows = body) -> tuple[int, int]:
            texts = [row[column].text for row in body]
            in_words = sum(names.find(text, codes=False) is not None for text in texts)
            return in_words, len({names.find(text) for text in texts} - {None})

        side = max(corners, key=classes_named)
        columns = [
            i
            for i, cell in enumerate(header)
            if named[i]
            or (i > side and not TOTAL.match(cell.text) and has_numbers([row[i] for row in body]))
        ]
        targets = _each_once(sheet, names, [header[i] for i in columns], "column")
        sources = _each_once(sheet, names, [row[side] for row in body], "row")
        return sources, targets, [[row[i] for i in columns] for row in body]
    fix = "name the classes in the first row and the first column, with sources as rows"
    raise sheet.fault(
        Data.TABLE_LAYOUT, f"is not a matrix of the {len(names.classes)} classes", fix
    )


def _each_once(sheet: Sheet, names: ClassFinder, cells: list[SheetCell], kind: str) -> list[int]:
    found = [names.require(cell, sheet) for cell in cells]
    for at, land_class in enumerate(names.classes):
        if found.count(at) != 1:
            message = f"has {found.count(at) or 'no'} {kind}s for {land_class.name}"
            raise sheet.fault(Data.TABLE_LAYOUT, message, f"give each class one {kind}")
    return found
