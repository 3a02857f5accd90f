"""Finding labels and colours for a map's codes, in the map itself or in the files beside it."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import rasterio.shutil
from rasterio.io import MemoryFile

from landlang.diagnostics.diagnostic import StudyError
from landlang.diagnostics.span import Span
from landlang.layers.read.vector_file import read_attributes
from landlang.layers.tables.sheet import read_sheet
from landlang.tools.init import words as w
from landlang.tools.init.folder import Folder
from landlang.tools.init.scan import ScannedLayer

COLOR = re.compile(r"#[0-9a-f]{6}", re.IGNORECASE)
NAMED = re.compile(rf"{w.LAND_USE.pattern}|legend|leyenda|class|图例")
# The attributes that give a code, its label and its colour, in QGIS's and GeoServer's styles.
STYLE_KEYS = {".qml": ("value", "label", "color"), ".sld": ("quantity", "label", "color")}
# A code, perhaps its red, green, blue and alpha, and its label, as in "3 0 128 0 255 Forest".
TEXT_ENTRY = re.compile(
    r"\s*(-?\d+)(?:[\s,]+(\d+)[\s,]+(\d+)[\s,]+(\d+)(?:[\s,]+\d+\b)?)?[\s,;:=-]*(.*)"
)
MAX_BYTES = 1_000_000

TextTable = list[list[str]]  # rows of text, with the headings first


class MapLegend(NamedTuple):
    """The label and the "#rrggbb" colour of each code, as far as they are known."""

    labels: dict[int, str]
    colors: dict[int, str]
    sources: Sequence[str] = ()  # the files that were only guessed to belong to the maps


def find_legend(maps: Sequence[ScannedLayer], codes: set[int], folder: Folder) -> MapLegend:
    """Combine the labels and colours that the maps give, and the first other file that fits them.

    Where they disagree, a later map wins over an earlier one, and any map wins over another file.
    """
    found = [legend for layer in reversed(maps) for legend in _own_legends(layer, codes)]
    sources = []
    if not codes <= {code for legend in found for code, text in legend.labels.items() if text}:
        for path in sorted(folder.files, key=lambda path: not NAMED.search(w.words(path.stem))):
            if legend := _loose_legend(path, codes):
                found.append(legend)
                sources.append(folder.name(path))
                break
    labels = {code: text for legend in found[::-1] for code, text in legend.labels.items() if text}
    colors = {code: rgb for legend in found[::-1] for code, rgb in legend.colors.items()}
    colors = {code: rgb.lower() for code, rgb in colors.items() if COLOR.fullmatch(rgb)}
    shades = [colors[code] for code in codes if code in colors]
    # If all colours are grey, they are probably a program's default, and nobody chose them.
    grey = all(rgb[1:3] == rgb[3:5] == rgb[5:] for rgb in shades)
    return MapLegend(labels, {} if grey else colors, sources)


def recodings(maps: Sequence[ScannedLayer]) -> dict[ScannedLayer, dict[int, int]]:
    """Return each old code's new one, for the maps that give the latest's labels other codes."""

    def labels(layer: ScannedLayer) -> dict[int, str]:
        found = [legend.labels for legend in _own_legends(layer, set(layer.codes or ()))]
        texts = {code: text for each in found[::-1] for code, text in each.items() if text}
        return {code: texts[code].casefold() for code in layer.codes or () if code in texts}

    latest = labels(maps[-1])
    code_of = {label: code for code, label in latest.items()}
    if len(code_of) < len(latest):
        return {}
    moved = {
        layer: {code: code_of[label] for code, label in own.items() if code_of[label] != code}
        for layer in maps[:-1]
        if set((own := labels(layer)).values()) <= set(code_of)
    }
    return {layer: codes for layer, codes in moved.items() if codes}


def _loose_legend(path: Path, codes: set[int]) -> MapLegend | None:
    """Return the legend in a table or a style, if it is about land use and labels every code."""
    table = _text_table(path)
    legend = _from_table(table, codes)
    headings = [text for row in table[:1] for text in row]
    named = NAMED.search(w.words(" ".join([path.stem, *headings])))
    about_land = sum(bool(w.CLASS_NAME.search(w.words(text))) for text in legend.labels.values())
    fits = set(legend.labels) >= codes and len(set(legend.labels.values())) > 1
    plausible = about_land > 1 or (named and len(table) < 3 * len(codes) + 20)
    return legend if fits and plausible else None


def _text_table(path: Path) -> TextTable:
    """Return the rows of a file that could hold a legend, or [] if it is of another kind."""
    suffix = path.suffix.lower()
    with contextlib.suppress(OSError, StudyError, ElementTree.ParseError, ValueError, LookupError):
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            return []
        if suffix in (".csv", ".tsv", ".xlsx"):
            return [
                [cell.text for cell in row]
                for row in read_sheet(path, Span(path), str.isdigit).rows
            ]
        if suffix in STYLE_KEYS:
            keys = STYLE_KEYS[suffix]
            entries = (
                each for each in ElementTree.parse(path).iter() if set(keys) <= set(each.attrib)
            )
            return [
                ["value", "label", "color"],
                *([each.attrib[key] for key in keys] for each in entries),
            ]
        if suffix in (".clr", ".txt"):
            matches = map(TEXT_ENTRY.fullmatch, path.read_text("utf-8-sig", "replace").splitlines())
            return [["value", "r", "g", "b", "label"], *(list(m.groups("")) for m in matches if m)]
    return []


def _own_legends(raster: ScannedLayer, codes: set[int]) -> Iterator[MapLegend]:
    """Yield the legends that belong to one map, with the most trusted first.

    They come from a style, an ArcGIS attribute table, the tags that landlang and netCDF write, the
    file's category names and palette, and its own attribute table.
    """
    path, file = raster.paths[0], raster.raster and (raster.raster.pieces or [raster.raster])[0]
    if file is None:
        yield MapLegend(raster.labels, {})
        return
    for suffix in (*STYLE_KEYS, ".clr"):
        for style in (path.with_suffix(suffix), path.with_name(path.name + suffix)):
            yield _from_table(_text_table(style), codes)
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
    flags = re.findall(r"-?\d+", tags.get("flag_values", "")), tags.get("flag_meanings", "").split()
    yield _from_table([["value", "label"], *map(list, zip(*flags, strict=False))], codes)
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
