"""Finding land-use maps that are layers of polygons."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from affine import Affine

from landlang.diagnostics.diagnostic import StudyError
from landlang.layers.errors import listing
from landlang.layers.grid import Grid
from landlang.layers.read.grid_choice import covering_grid
from landlang.layers.read.vector_file import VectorFile
from landlang.layers.read.vector_shapes import as_text
from landlang.syntax.limits import CLASSES
from landlang.tools.init import words as w
from landlang.tools.init.folder import Folder
from landlang.tools.init.names import quoted
from landlang.tools.init.scan import ScannedLayer
from landlang.tools.init.vector_lines import MAX_FIELDS, VectorLayer, field_values

CLASS_FIELD = re.compile(
    rf"{w.LAND_USE.pattern}|clas|code|type|tipo|categ|kelas|^niv|level|^dl(bm|mc)"
)
ID_FIELD = re.compile(r"(object|[fo])?id(_\d+)?")
# The suggested cell size gives a square map at most about this many cells along a side.
CELLS_PER_SIDE = 1000


class PolygonLayer(NamedTuple):
    """A layer of polygons, with the field that most likely holds its classes."""

    layer: VectorLayer
    field: str
    values: set[str]  # the different values in that field
    others: list[str]  # the other fields that could hold classes


def polygon_maps(layers: Sequence[VectorLayer], folder: Folder, chosen: bool) -> list[ScannedLayer]:
    """Return each layer of polygons that could be a land-use map. With `chosen`, any name will do.

    If the classes are words, they get the codes 1, 2, 3 and so on, in alphabetical order. The words
    become the labels of the classes, and a run matches the polygons to the classes by these labels.
    """
    found = [each for layer in layers if (each := _with_class_field(layer, folder, chosen))]
    texts = {text for each in found for text in each.values if not _is_code(text)}
    words = sorted({text.casefold() for text in texts})
    numbered = {word: code for code, word in enumerate(words, 1)}

    def as_scanned(each: PolygonLayer) -> ScannedLayer:
        labels = {numbered[text.casefold()]: text for text in sorted(each.values & texts)}
        codes = Counter([*labels, *(int(float(text)) for text in each.values - texts)])
        file, name, title, options = each.layer
        options += (f"field = {quoted(each.field)}",)
        grid = _suggested_grid(file)
        guess = f"the classes are in the field {each.field}"
        guess += f", and not in {listing(each.others)}" * bool(each.others)
        return ScannedLayer(
            (file.node.path,), (name,), title, grid, codes, options, labels=labels, guess=guess
        )

    return list(map(as_scanned, found))


def _with_class_field(layer: VectorLayer, folder: Folder, chosen: bool) -> PolygonLayer | None:
    file = layer.file
    if "Point" in file.geometry or "Line" in file.geometry:
        return None
    choices = {
        field: values
        for field in file.fields[:MAX_FIELDS]
        if not ID_FIELD.fullmatch(field.lower()) and (values := _class_values(layer, field, folder))
    }
    field = max(choices, key=lambda field: _rank_field(field, choices[field]), default=None)
    if field is None:
        return None
    # Dated layers of districts have fields of a few values too, but each is on one feature.
    about = w.words(f"{layer.name} {layer.title}")
    repeats = len(field_values(file, field)) >= 2 * len(choices[field]) > 2
    unnamed = (repeats or CLASS_FIELD.search(w.words(field))) and not w.ADMIN.search(about)
    likely = chosen or w.LAND_USE.search(about) or unnamed
    others = [other for other, values in choices.items() if other != field and len(values) > 1]
    return PolygonLayer(layer, field, choices[field], others) if likely else None


def _class_values(layer: VectorLayer, field: str, folder: Folder) -> set[str]:
    """Return the different values in a field. Return none if they cannot be classes."""
    try:
        values = field_values(layer.file, field)
    except StudyError as error:
        folder.leave_out(layer.name, error.diagnostics[0].message)
        return set()
    if values.dtype.kind == "f":
        values = values[~np.isnan(values)]
    texts = set(map(as_text, values)) - {""}
    numbers = values.dtype.kind in "iuf"
    return texts if len(texts) <= CLASSES and (not numbers or all(map(_is_code, texts))) else set()


def _rank_field(field: str, values: set[str]) -> tuple[bool, bool, int]:
    """Prefer a field with several values, then one with a likely name, then one with few values."""
    return len(values) > 1, bool(CLASS_FIELD.search(w.words(field))), -len(values)


def _is_code(text: str) -> bool:
    return bool(re.fullmatch(r"-?\d{1,9}(\.0)?", text))


def _suggested_grid(file: VectorFile) -> Grid:
    """Return a grid over the layer. Its cell size is 1, 2 or 5 metres times a power of ten."""
    west, south, east, north = file.bounds
    whole = Grid((1, 1), Affine(east - west, 0, west, 0, south - north, north), file.crs)
    smallest = max(math.sqrt(whole.cell_area) / CELLS_PER_SIDE, 1) if whole.on_earth else 1
    power = 10 ** math.floor(math.log10(smallest))
    cell = next(n * power for n in (1, 2, 5, 10) if n * power >= smallest)
    return covering_grid(file.bounds, file.crs, None, cell, keep_corner=False)
