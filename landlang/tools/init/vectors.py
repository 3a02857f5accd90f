"""What each vector layer of a folder is good for."""

import dataclasses
import re
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
import shapely

from landlang.layers.grid import Grid
from landlang.layers.read.vector_file import VectorFile, list_layers, read_header
from landlang.layers.read.vector_shapes import as_text, shapes
from landlang.raster.tiled import Array
from landlang.study.expressions import Vector
from landlang.tools.init.names import Names, quoted

OUTLINE = re.compile(
    r"bound|border|outline|country|ctry|study.?area|(?<![a-z])[ar]oi(?![a-z])|边界"
)
MOST_PARTS = 100
# Polygons that cover this much of the land divide it up, rather than mark a part of it.
COVERING = 0.9


def vector_call(path: Path, folder: Path, layer: str, layers: int) -> str:
    """Without its closing bracket."""
    call = f"vector({quoted(path.relative_to(folder).as_posix())}"
    return call + f", layer = {quoted(layer)}" * (layers > 1)


def field_values(file: VectorFile, field: str) -> Array:
    batches = dataclasses.replace(file, field=field).batches(geometry=False)
    return np.concatenate([values for _, values in batches if values is not None])


def vector_lines(
    path: Path, folder: Path, grid: Grid, land: float, names: Names, maps: Collection[str]
) -> Iterator[str]:
    """A line for each layer whose call is not among `maps`. `land` counts the classed cells."""
    layers = list_layers(Vector(path=path))
    for layer in layers:
        if (call := vector_call(path, folder, layer, len(layers))) in maps:
            continue
        file = read_header(Vector(path=path, layer=layer))
        stem = re.sub(r"(?i)_proj$", "", layer if len(layers) > 1 else path.stem)
        area = 0.0
        polygons = False
        for found, _ in shapes(file, grid, 0):
            polygons |= bool((shapely.get_dimensions(found) == 2).any())
            area += shapely.area(shapely.clip_by_rect(found, 0, 0, *grid.shape[::-1])).sum()
        if not polygons:
            yield f"driver {names.new(f'to_{stem}', 'driver')} = distance({call}))"
        elif area > COVERING * land and (field := _naming_field(file)):
            yield f"zone {names.new(stem, 'zone')} = partition({call}, field = {quoted(field)}))"
        elif OUTLINE.search(stem.lower()) and not re.search(r"park|reserv|protect", stem.lower()):
            yield f"region = {call})"
        else:
            yield f"zone {names.new(stem, 'zone')} = {call})"


def _naming_field(file: VectorFile) -> str | None:
    """The field that tells most parts apart, in words if any does."""
    merits = {}
    for field in file.fields[:30]:
        values = field_values(file, field)
        distinct = len(set(map(as_text, values)) - {""})
        if 1 < distinct <= MOST_PARTS and not np.issubdtype(values.dtype, np.floating):
            merits[field] = values.dtype == object, distinct, "name" in field.lower()
    return max(merits, key=merits.__getitem__, default=None)
