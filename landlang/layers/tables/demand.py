"""Reading a demand table: the area that each class should have in each year.

A table may be wide, with a column for each class, or long, with a row for each year and class.
Either layout may also be transposed. A line is a row of the table, or a column if the table is
transposed. The header is the line of headings, and the body is the lines after it.
"""

import dataclasses
import re
from collections.abc import Sequence

import numpy as np

from landlang.diagnostics.codes.data import DataCode
from landlang.layers.tables.headings import MULTIPLE, TOTAL, UNIT, UNITS, ClassFinder
from landlang.layers.tables.sheet import (
    GARBLED,
    Sheet,
    SheetCell,
    SheetRows,
    count_filled,
    has_numbers,
    read_sheet,
)
from landlang.study.demand import Table
from landlang.study.study import LandClass

YEAR = re.compile(r"(?:year ?|y)?([12]\d{3})(?:[.,]0+|年)?", re.IGNORECASE)
WITH_UNIT = re.compile(rf"([\d.,'’ ]*\d) ?({'|'.join(UNITS)})", re.IGNORECASE)

# A year, the index of a class, the heading that may name a unit, and the cell with the area.
AreaEntry = tuple[int, int, SheetCell, SheetCell]


def read_demand(
    table: Table, classes: Sequence[LandClass], unit_area: float | None, cell_area: float
) -> dict[int, dict[int, float]]:
    """Return the areas in square metres, as {year: {class index: area}} with the years in order.

    `unit_area` is the size of the unit that the study gives the table, if it gives one. `cell_area`
    is the size of a grid cell. Both are in square metres. An empty cell of the table sets no
    demand.
    """
    finder = ClassFinder(classes)
    sheet = read_sheet(
        table.path,
        table.span,
        lambda text: bool(_year(text)) or finder.find(text, False) is not None,
        table.sheet,
        table.encoding,
    )
    sheet = dataclasses.replace(sheet, rows=_split_units(sheet.rows))
    entries, around = _find_entries(sheet, finder)
    entries = [
        (year, land_class, cell if cell.unit else heading, cell)
        for year, land_class, heading, cell in entries
        if not cell.blank
    ]
    if not entries:
        fix = "give a column of years and a column for each class, under a row of their names"
        raise sheet.error(DataCode.TABLE_LAYOUT, "has no areas by year and class", fix)
    demand: dict[int, dict[int, float]] = {}
    headings = list(dict.fromkeys(entry[2] for entry in entries))
    units = _units(sheet, headings, around, unit_area, cell_area)
    amounts = sheet.numbers(entry[3] for entry in entries)
    for (year, land_class, heading, cell), amount in zip(entries, amounts, strict=True):
        area = amount * units[heading]
        if amount < 0:
            fix = "give the class's whole area in that year, not its change"
            raise sheet.error(DataCode.TABLE_VALUE, f"{cell.text} is a negative area", fix, cell)
        if demand.setdefault(year, {}).setdefault(land_class, area) != area:
            message = f"{classes[land_class].name} has a second area for {year}"
            raise sheet.error(DataCode.TABLE_LAYOUT, message, "keep one of them", cell)
    return {year: dict(sorted(demand[year].items())) for year in sorted(demand)}


def _split_units(rows: SheetRows) -> SheetRows:
    """Split each cell such as "250 ha" into its number and its unit.

    This is done only in a row or a column that has a year. Elsewhere, "1000 ha" is a heading.
    """
    dated = np.array([[bool(_year(cell.text)) for cell in row] for row in rows], bool, ndmin=2)
    in_line = np.asarray(dated.any(axis=0) | dated.any(axis=1, keepdims=True))

    def split(cell: SheetCell, is_area: bool) -> SheetCell:
        match = WITH_UNIT.fullmatch(cell.text)
        return cell._replace(text=match[1], unit=match[2]) if match and is_area else cell

    return [list(map(split, row, areas)) for row, areas in zip(rows, in_line, strict=False)]


def _year(text: str) -> int | None:
    """Return the year in a text such as "2030", "Y2030" or "2030 (ha)", or None."""
    match = YEAR.fullmatch(re.sub(r"[(\[].*[)\]]$", "", text).strip())
    return int(match[1]) if match else None


def _find_entries(sheet: Sheet, finder: ClassFinder) -> tuple[list[AreaEntry], list[SheetCell]]:
    """Try each line as the header, until the lines after it can be read as a wide or long table.

    Return the entries, and the other cells that may name a unit for the whole table.
    """
    rows = [row for row in sheet.rows if count_filled(row) > 1 or any(_year(c.text) for c in row)]
    transposed = [list(column) for column in zip(*rows, strict=True)]
    notes = [cell for row in sheet.rows if row not in rows for cell in row]
    for lines in (rows, transposed):
        for at, header in enumerate(lines[:-1]):
            body = [line for line in lines[at + 1 :] if _texts(line) != _texts(header)]
            first = next((line for line in body[:2] if any(_year(c.text) for c in line)), None)
            if first is None or any(_year(cell.text) for cell in header):
                continue
            year_column = _year_column(header, first, finder)
            if has_numbers([header[year_column]]):  # The number that looked like a year is an area.
                continue
            if entries := _wide_entries(sheet, finder, header, body, year_column) or _long_entries(
                sheet, finder, header, body, year_column
            ):
                around = [cell for line in lines[:at] for cell in line]
                around += [c for line in body if not has_numbers(line) for c in line]
                return entries, [
                    *notes,
                    *around,
                    header[year_column],
                    *(line[year_column] for line in body),
                ]
    return [], []


def _year_column(header: list[SheetCell], line: list[SheetCell], finder: ClassFinder) -> int:
    """Return the position of the year in a line.

    An area can look like a year, so a column whose heading is not a class is preferred.
    """
    dated = [at for at, cell in enumerate(line) if _year(cell.text)]
    return next((at for at in dated if finder.find(header[at].text) is None), dated[0])


def _wide_entries(
    sheet: Sheet, finder: ClassFinder, header: list[SheetCell], body: SheetRows, year_column: int
) -> list[AreaEntry]:
    """Read a table that has a column for each class. Return [] if it has another layout."""
    others = [at for at in range(len(header)) if at != year_column]
    if all(finder.find(header[at].text) is None for at in others):
        return []
    dated = _lines_with_years(sheet, body, year_column)
    entries = []
    for at in others:
        column = [line[at] for _, line in dated]
        if finder.find(header[at].text) is None:
            numbering = at < year_column and all(cell.text.isdigit() for cell in column)
            numbering &= GARBLED not in header[at].text
            if TOTAL.match(header[at].text) or numbering or not has_numbers(column):
                continue
        if not header[at].text:
            cell = next(cell for cell in column if cell.text)
            fix = "name its column; a number with a comma in it needs quotes"
            raise sheet.error(DataCode.TABLE_LAYOUT, f'"{cell.text}" has no heading', fix, cell)
        land_class = finder.require(header[at], sheet)
        entries += [(year, land_class, header[at], line[at]) for year, line in dated]
    return entries


def _long_entries(
    sheet: Sheet, finder: ClassFinder, header: list[SheetCell], body: SheetRows, year_column: int
) -> list[AreaEntry]:
    """Read a table that has a row for each year and class. Return [] if it has another layout."""
    first = next(line for line in body if _year(line[year_column].text))
    others = [at for at in range(len(header)) if at != year_column and header[at].text]
    named = [at for at in others if finder.find(first[at].text, codes=False) is not None]
    named = named or [at for at in others[:-1] if finder.find(first[at].text) is not None]
    amounts = [at for at in others if at not in named[:1] and has_numbers([first[at]])]
    if not named or len(amounts) != 1:
        return []
    return [
        (year, finder.require(line[named[0]], sheet), header[amounts[0]], line[amounts[0]])
        for year, line in _lines_with_years(sheet, body, year_column)
        if not TOTAL.match(line[named[0]].text)
    ]


def _lines_with_years(
    sheet: Sheet, body: SheetRows, year_column: int
) -> list[tuple[int, list[SheetCell]]]:
    """Return each line that has a year, with that year.

    Totals and notes are left out. Any other line that has numbers but no year is an error.
    """
    dated = []
    for line in body:
        if year := _year(line[year_column].text):
            dated.append((year, line))
        elif has_numbers(line) and not any(
            TOTAL.match(cell.text) for cell in line[: year_column + 1]
        ):
            message = f'"{line[year_column].text}" is not a year'
            fix = "write the year in four digits, or remove the row"
            raise sheet.error(DataCode.TABLE_VALUE, message, fix, line[year_column])
    return dated


def _texts(cells: list[SheetCell]) -> list[str]:
    return [cell.text for cell in cells]


def _units(
    sheet: Sheet,
    headings: list[SheetCell],
    around: list[SheetCell],
    stated: float | None,
    cell_area: float,
) -> dict[SheetCell, float]:
    """Return the unit of the areas under each heading, in square metres.

    The unit comes from the heading itself, or from `stated`, which is the study's `unit =`. If both
    give one, they must agree. If neither does, the rest of the sheet must name exactly one unit.
    """

    def unit_in(cell: SheetCell) -> float | None:
        text = cell.unit or cell.text
        if not (found := UNIT.findall(text)) or MULTIPLE.search(text):
            return None
        [size] = (v for name, v in UNITS.items() if re.fullmatch(name, found[-1], re.IGNORECASE))
        return size or cell_area

    shared = {unit for cell in (*around, *headings) if (unit := unit_in(cell))}
    units = {}
    for heading in headings:
        own = unit_in(heading)
        if own and stated and not np.isclose(own, stated):
            written = f"{heading.text} {heading.unit}".strip()
            message = f'"{written}" has another unit than the study gives the table'
            raise sheet.error(
                DataCode.TABLE_UNIT, message, "remove unit = from table(...)", heading
            )
        if not (own or stated or (len(shared) == 1 and GARBLED not in heading.text)):
            fix = f'add it, as in table("{sheet.path.name}", unit = 1 ha)'
            raise sheet.error(DataCode.TABLE_UNIT, "does not say what unit its areas are in", fix)
        units[heading] = own or stated or min(shared)
    return units
