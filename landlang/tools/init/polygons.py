"""Finding land-use maps that are layers of polygons."""

import contextlib
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from affine import Affine

from landlang.diagnostics.diagnostic import StudyError
from landlang.layers.grid import Grid
from landlang.layers.read.grid_choice import covering_grid
from landlang.layers.read.vector_address import SUFFIXES, list_layers
from landlang.layers.read.vector_file import VectorFile, read_header
from landlang.layers.read.vector_shapes import as_text
from landlang.study.expressions import Vector
from landlang.syntax.limits import CLASSES
from landlang.tools.init.names import quoted
from landlang.tools.init.roles import LAND_USE
from landlang.tools.init.scan import ScannedLayer
from landlang.tools.init.vectors import field_values, vector_call

CLASS_FIELD = re.compile(rf"{LAND_USE.pattern}|class|code|type|categ|地类")
ID_FIELD = re.compile(r"(object|[fo])?id(_\d+)?")
# The suggested cell size gives a square map at most about this many cells along a side.
CELLS_PER_SIDE = 1000


class PolygonLayer(NamedTuple):
    """A layer of polygons that has a field which could hold classes."""

    file: VectorFile
    name: str
    call: str  # the `vector(...)` text that reads that field
    values: set[str]  # the different values in that field


def polygon_maps(paths: Sequence[Path], folder: Path) -> list[ScannedLayer]:
    """Return each layer of polygons that could be a land-use map.

    If the classes are words, they get the codes 1, 2, 3 and so on, in alphabetical order. The words
    become the labels of the classes, and a run matches the polygons to the classes by these labels.
    """
    found = [each for path in paths for each in _polygon_layers(path, folder)]
    texts = {text for each in found for text in each.values if not _is_code(text)}
    words = sorted({text.casefold() for text in texts})
    numbered = {word: code for code, word in enumerate(words, 1)}

    def as_scanned(each: PolygonLayer) -> ScannedLayer:
        labels = {numbered[text.casefold()]: text for text in sorted(each.values & texts)}
        codes = Counter([*labels, *(int(float(text)) for text in each.values - texts)])
        return ScannedLayer(
            each.file.node.path,
            each.name,
            _suggested_grid(each.file),
            codes,
            vector_call=each.call,
            labels=labels,
        )

    return list(map(as_scanned, found))


def _polygon_layers(path: Path, folder: Path) -> Iterator[PolygonLayer]:
    """Yield the file's polygon layers, each with the field that most likely holds its classes."""
    with contextlib.suppress(StudyError):
        layers = list_layers(Vector(path=path)) if path.suffix.lower() in SUFFIXES else {}
        for layer in layers:
            file = read_header(Vector(path=path, layer=layer))
            if "Point" in file.geometry or "Line" in file.geometry:
                continue
            choices = {
                field: values
                for field in file.fields[:30]
                if not ID_FIELD.fullmatch(field.lower()) and (values := _class_values(file, field))
            }
            if choices:
                field = max(choices, key=lambda field: _rank_field(field, choices[field]))
                call = f"{vector_call(path, folder, layer, len(layers))}, field = {quoted(field)})"
                name = path.relative_to(folder).as_posix() + f"/{layer}" * (len(layers) > 1)
                yield PolygonLayer(file, name, call, choices[field])


def _class_values(file: VectorFile, field: str) -> set[str]:
    """Return the different values in a field. Return none if they cannot be classes."""
    values = field_values(file, field)
    if values.dtype.kind == "f":
        values = values[~np.isnan(values)]
    texts = set(map(as_text, values)) - {""}
    numbers = values.dtype.kind in "iuf"
    return texts if len(texts) <= CLASSES and (not numbers or all(map(_is_code, texts))) else set()


def _rank_field(field: str, values: set[str]) -> tuple[bool, bool, int]:
    """Prefer a field with several values, then one with a likely name, then one with few values."""
    return len(values) > 1, bool(CLASS_FIELD.search(field.lower())), -len(values)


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
