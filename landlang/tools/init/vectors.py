"""Guessing the role of each vector layer in a new study.

Points and lines become a distance driver. Polygons become a partition if they cover nearly all the
land, the region if they are named like a boundary, and otherwise a zone.
"""

import dataclasses
import re
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
import shapely

from landlang.layers.grid import Grid
from landlang.layers.read.vector_address import list_layers
from landlang.layers.read.vector_file import VectorFile, read_header
from landlang.layers.read.vector_shapes import as_text, shapes
from landlang.raster.tiled import Array
from landlang.study.expressions import Vector
from landlang.tools.init.names import UniqueNames, quoted

BOUNDARY = re.compile(
    r"bound|border|outline|country|ctry|study.?area|(?<![a-z])[ar]oi(?![a-z])|边界"
)
MAX_PARTS = 100
# Polygons that cover more than this share of the land are taken to divide it into parts.
PARTITION_COVER = 0.9


def vector_call(path: Path, folder: Path, layer: str, layers: int) -> str:
    """Return the `vector(...` text that reads a layer, without its closing bracket.

    The layer is named only if the file has several `layers`.
    """
    call = f"vector({quoted(path.relative_to(folder).as_posix())}"
    return call + f", layer = {quoted(layer)}" * (layers > 1)


def field_values(file: VectorFile, field: str) -> Array:
    batches = dataclasses.replace(file, field=field).batches(geometry=False)
    return np.concatenate([values for _, values in batches if values is not None])


def vector_lines(
    path: Path,
    folder: Path,
    grid: Grid,
    land_cells: float,
    names: UniqueNames,
    maps: Collection[str],
) -> Iterator[str]:
    """Yield a line of the study for each layer in a file.

    `maps` holds the calls of the layers that are used as maps, and those layers are skipped.
    `land_cells` is the number of cells that have a class.
    """
    layers = list_layers(Vector(path=path))
    for layer in layers:
        if (call := vector_call(path, folder, layer, len(layers))) in maps:
            continue
        file = read_header(Vector(path=path, layer=layer))
        stem = re.sub(r"(?i)_proj$", "", layer if len(layers) > 1 else path.stem)
        area = 0.0
        has_polygons = False
        for geometries, _ in shapes(file, grid, 0):
            has_polygons |= bool((shapely.get_dimensions(geometries) == 2).any())
            area += shapely.area(shapely.clip_by_rect(geometries, 0, 0, *grid.shape[::-1])).sum()
        if not has_polygons:
            yield f"driver {names.new(f'to_{stem}', 'driver')} = distance({call}))"
        elif area > PARTITION_COVER * land_cells and (field := _naming_field(file)):
            yield f"zone {names.new(stem, 'zone')} = partition({call}, field = {quoted(field)}))"
        elif BOUNDARY.search(stem.lower()) and not re.search(r"park|reserv|protect", stem.lower()):
            yield f"region = {call})"
        else:
            yield f"zone {names.new(stem, 'zone')} = {call})"


def _naming_field(file: VectorFile) -> str | None:
    """Return the best field for naming the parts of a partition, or None.

    A field of text is preferred, and then the field with the most different values.
    """
    ranks = {}
    for field in file.fields[:30]:
        values = field_values(file, field)
        distinct = len(set(map(as_text, values)) - {""})
        if 1 < distinct <= MAX_PARTS and not np.issubdtype(values.dtype, np.floating):
            ranks[field] = values.dtype == object, distinct, "name" in field.lower()
    return max(ranks, key=ranks.__getitem__, default=None)
