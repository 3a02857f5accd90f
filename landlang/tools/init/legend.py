"""Finding labels and colours for a map's codes, in the map itself or in the files beside it."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import rasterio.shutil
from rasterio.io import MemoryFile

from landlang.diagnostics.diagnostic import StudyError
from landlang.diagnostics.span import Span
from landlang.layers.read.vector_file import read_attributes
from landlang.layers.tables.sheet import GARBLED, read_sheet
from landlang.tools.init.roles import LAND_USE
from landlang.tools.init.scan import ScannedLayer

# If the names of the maps hold one of these words, they suggest this standard legend.
STANDARD_LEGENDS = {
    "clcd": "clcd", "worldcover": "worldcover", "nlcd": "nlcd", "corine": "corine", "clc": "corine",
}  # fmt: skip
COLOR = re.compile(r"#[0-9a-f]{6}", re.IGNORECASE)

TextTable = list[list[str]]  # rows of text, with the headings first


class MapLegend(NamedTuple):
    """The label and the "#rrggbb" colour of each code, as far as they are known."""

    labels: dict[int, str]
    colors: dict[int, str]


def standard_legend(maps: Sequence[ScannedLayer], codes: set[int]) -> tuple[str, list[str]] | None:
    """Return the import path and the class names of the standard legend that the maps use.

    The result is None unless every map is named after the legend, and the legend has all the codes.
    """
    for word, name in STANDARD_LEGENDS.items():
        if all(word in raster.name.lower() and not raster.labels for raster in maps):
            text = (files("landlang.stdlib") / "legends" / f"{name}.lus").read_text("utf-8")
            listed = re.findall(r"\d+", " ".join(re.findall(r"\[[^]]*]", text)))
            if codes <= set(map(int, listed)):
                return f"std/legends/{name}.lus", re.findall(r"^class (\w+)", text, re.MULTILINE)
    return None


def find_legend(maps: Sequence[ScannedLayer], codes: set[int], paths: Sequence[Path]) -> MapLegend:
    """Combine the labels and colours that the maps and any CSV files among `paths` give.

    Where they disagree, a later map wins over an earlier one, and any map wins over a CSV file.
    """
    found = [legend for raster in reversed(maps) for legend in _own_legends(raster, codes)]
    tables = [path for path in paths if path.suffix.lower() == ".csv"]
    for path in sorted(tables, key=lambda path: not LAND_USE.search(path.name.lower())):
        with contextlib.suppress(StudyError):
            rows = read_sheet(path, Span(path), str.isdigit).rows
            legend = _from_table([[cell.text for cell in row] for row in rows], codes)
            about = " ".join([path.stem, *(cell.text for row in rows[:2] for cell in row)]).lower()
            named = LAND_USE.search(about) or re.search("legend|class", about)
            if set(legend.labels) >= codes and (named or len(rows) <= len(codes) + 1):
                found.append(legend)
    labels = {code: text for legend in found[::-1] for code, text in legend.labels.items() if text}
    labels = {code: text for code, text in labels.items() if GARBLED not in text}
    colors = {code: rgb for legend in found[::-1] for code, rgb in legend.colors.items()}
    colors = {code: rgb.lower() for code, rgb in colors.items() if COLOR.fullmatch(rgb)}
    shades = [colors[code] for code in codes if code in colors]
    # If all colours are grey, they are probably a program's default, and nobody chose them.
    grey = all(rgb[1:3] == rgb[3:5] == rgb[5:] for rgb in shades)
    return MapLegend(labels, {} if grey else colors)


def _own_legends(raster: ScannedLayer, codes: set[int]) -> Iterator[MapLegend]:
    """Yield the legends that belong to one map, with the most trusted first.

    They come from a QGIS style, an ArcGIS attribute table, the tags that landlang writes, the
    file's category names and palette, and its own attribute table.
    """
    path, file = raster.path, raster.raster
    if file is None:
        yield MapLegend(raster.labels, {})
        return
    with contextlib.suppress(OSError, ElementTree.ParseError, ValueError):
        entries = ElementTree.parse(path.with_suffix(".qml")).iter("paletteEntry")
        rows = [[entry.get(key, "") for key in ("value", "label", "color")] for entry in entries]
        yield _from_table([["value", "label", "color"], *rows], codes)
    yield _from_table(read_attributes(path.with_name(f"{path.name}.vat.dbf")), codes)
    # rasterio cannot read category names or attribute tables, but a VRT copy of the file has both.
    with file.open() as dataset, MemoryFile(ext="vrt") as copy:
        rasterio.shutil.copy(dataset, copy.name, driver="VRT")
        tags = dataset.tags(file.band)
        root = ElementTree.fromstring(copy.read().decode(errors="replace"))
    band = root.findall("VRTRasterBand")[file.band - 1]
    labels, colors = (
        {code: tags[f"{prefix}_{code}"] for code in codes if f"{prefix}_{code}" in tags}
        for prefix in ("CLASS", "COLOR")
    )
    yield MapLegend(labels, colors)
    yield MapLegend(
        {code: (name.text or "").strip() for code, name in enumerate(band.iter("Category"))},
        {
            code: _hex([entry.get(f"c{part}", "0") for part in "123"])
            for code, entry in enumerate(band.iter("Entry"))
        },
    )
    headings = [field.findtext("Name", "") for field in band.iter("FieldDefn")]
    rows = [[cell.text or "" for cell in row] for row in band.iter("Row")]
    if "value" not in map(str.lower, headings):  # A row's number is then its code, as in ERDAS.
        headings, rows = ["value", *headings], [[str(at), *row] for at, row in enumerate(rows)]
    yield _from_table([headings, *rows], codes)


def _from_table(table: TextTable, codes: set[int]) -> MapLegend:
    """Read a legend from a table whose columns may be in any order.

    The codes come from the column "value", or else from the column that has the most of them. The
    labels come from the first column of words that has the most different texts. The colours come
    from a column of "#rrggbb", or from columns for red, green and blue.
    """
    columns = [list(column) for column in zip(*table, strict=False)]
    by_heading = {column[0].lower(): column for column in columns}
    integer_columns = [[_integer(text) for text in column] for column in columns]
    if "value" in by_heading:  # A column of row numbers could also look like codes.
        integer_columns = [[_integer(text) for text in by_heading["value"]]]
    keys = max(integer_columns, key=lambda column: len(codes & set(column)), default=[])
    rows = {code: at for at, code in enumerate(keys) if code is not None and code in codes}
    labels, colors = dict[int, str](), dict[int, str]()
    for column in columns[::-1]:
        texts = {code: column[at].strip() for code, at in rows.items()}
        if any(map(COLOR.fullmatch, texts.values())):
            colors = texts
        elif any(re.search(r"[^\W\d_]", text) for text in texts.values()):
            labels = texts if len(set(texts.values())) >= len(set(labels.values())) else labels
    for names in (("red", "green", "blue"), ("r", "g", "b")):
        if not colors and all(name in by_heading for name in names):
            colors = {
                code: _hex([by_heading[name][at] for name in names]) for code, at in rows.items()
            }
    return MapLegend(labels, colors)


def _integer(text: str) -> int | None:
    match = re.fullmatch(r"(-?\d{1,18})(\.0*)?", text.strip())
    return int(match[1]) if match else None


def _hex(parts: Sequence[str]) -> str:
    """Return "#rrggbb" for levels of red, green and blue that are given as text."""
    levels = [_integer(part) for part in parts]
    return "#" + "".join("" if level is None else f"{level:02x}" for level in levels)
