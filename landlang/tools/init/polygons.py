"""Land-use maps that are layers of polygons."""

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
from landlang.layers.read.grid_choice import covering
from landlang.layers.read.vector_file import SUFFIXES, VectorFile, list_layers, read_header
from landlang.layers.read.vector_shapes import as_text
from landlang.study.expressions import Vector
from landlang.syntax.limits import CLASSES
from landlang.tools.init.names import quoted
from landlang.tools.init.roles import LAND_USE
from landlang.tools.init.survey import Surveyed
from landlang.tools.init.vectors import field_values, vector_call

CLASS_FIELD = re.compile(rf"{LAND_USE.pattern}|class|code|type|categ|地类")
NUMBERING = re.compile(r"(object|[fo])?id(_\d+)?")
# About so many cells along a side.
SIDE = 1000


class Polygons(NamedTuple):
    file: VectorFile
    name: str
    call: str
    values: set[str]


def polygon_maps(paths: Sequence[Path], folder: Path) -> list[Surveyed]:
    """Words get codes in alphabetical order, and a map finds them again as the classes' labels."""
    found = [each for path in paths for each in _layers(path, folder)]
    texts = {text for each in found for text in each.values if not _is_code(text)}
    words = sorted({text.casefold() for text in texts})
    numbered = {word: code for code, word in enumerate(words, 1)}

    def surveyed(each: Polygons) -> Surveyed:
        labels = {numbered[text.casefold()]: text for text in sorted(each.values & texts)}
        codes = Counter([*labels, *(int(float(text)) for text in each.values - texts)])
        return Surveyed(
            each.file.node.path, each.name, _grid(each.file), codes, call=each.call, labels=labels
        )

    return list(map(surveyed, found))


def _layers(path: Path, folder: Path) -> Iterator[Polygons]:
    with contextlib.suppress(StudyError):
        layers = list_layers(Vector(path=path)) if path.suffix.lower() in SUFFIXES else {}
        for layer in layers:
            file = read_header(Vector(path=path, layer=layer))
            if "Point" in file.geometry or "Line" in file.geometry:
                continue
            choices = {
                field: values
                for field in file.fields[:30]
                if not NUMBERING.fullmatch(field.lower()) and (values := _classes(file, field))
            }
            if choices:
                field = max(choices, key=lambda field: _merit(field, choices[field]))
                call = f"{vector_call(path, folder, layer, len(layers))}, field = {quoted(field)})"
                name = path.relative_to(folder).as_posix() + f"/{layer}" * (len(layers) > 1)
                yield Polygons(file, name, call, choices[field])


def _classes(file: VectorFile, field: str) -> set[str]:
    """Nothing if the field holds measurements."""
    values = field_values(file, field)
    if values.dtype.kind == "f":
        values = values[~np.isnan(values)]
    texts = set(map(as_text, values)) - {""}
    numbers = values.dtype.kind in "iuf"
    return texts if len(texts) <= CLASSES and (not numbers or all(map(_is_code, texts))) else set()


def _merit(field: str, values: set[str]) -> tuple[bool, bool, int]:
    return len(values) > 1, bool(CLASS_FIELD.search(field.lower())), -len(values)


def _is_code(text: str) -> bool:
    return bool(re.fullmatch(r"-?\d{1,9}(\.0)?", text))


def _grid(file: VectorFile) -> Grid:
    west, south, east, north = file.bounds
    whole = Grid((1, 1), Affine(east - west, 0, west, 0, south - north, north), file.crs)
    fine = max(math.sqrt(whole.cell_area) / SIDE, 1) if whole.on_earth else 1
    power = 10 ** math.floor(math.log10(fine))
    cell = next(n * power for n in (1, 2, 5, 10) if n * power >= fine)
    return covering(file.bounds, file.crs, None, cell, keep_corner=False)
