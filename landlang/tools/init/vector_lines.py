"""Writing a driver, a zone or the region for each vector layer.

Points and lines become a distance driver. Polygons become the region if they are named like a
boundary and look like one, a partition if they cover nearly all the land, and otherwise a zone.
"""

import contextlib
import dataclasses
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from landlang.diagnostics.codes.data import DataCode
from landlang.diagnostics.diagnostic import StudyError
from landlang.layers.read.vector_address import list_layers
from landlang.layers.read.vector_file import VectorFile, read_header
from landlang.layers.read.vector_shapes import as_text, shapes
from landlang.raster.tiled import Array
from landlang.study.expressions import Vector
from landlang.tools.init import words as w
from landlang.tools.init.folder import Folder
from landlang.tools.init.lines import StudyLine, too_late
from landlang.tools.init.names import UniqueNames, quoted
from landlang.tools.init.placing import Placing
from landlang.tools.init.scan import ScannedLayer
from landlang.tools.init.years import years_in

MAX_PARTS = 100
MAX_FIELDS = 30
# Polygons that cover more than this share of the land are taken to divide it into parts.
PARTITION_COVER = 0.9
# A boundary covers at least this share of the land, and is mostly one piece.
REGION_COVER = 0.02
SAMPLE_SIDE = 100


class VectorLayer(NamedTuple):
    file: VectorFile
    name: str  # of its file, from the study's folder
    title: str
    options: tuple[str, ...]  # the arguments that choose it in its file

    def call(self, *more: str) -> str:
        return f"vector({', '.join(filter(None, (quoted(self.name), *self.options, *more)))})"


class Polygons(NamedTuple):
    covers: Array  # for each sampled cell of land, whether a polygon covers it
    largest: float  # the largest polygon's share of their area on the grid


def vector_layers(folder: Folder) -> list[VectorLayer]:
    """Return each layer that can be read, and give the others a reason."""
    found = []
    for path in folder.vectors:
        layers: Collection[str] = ()
        with _noting(folder, path, folder.name(path)):
            layers = list_layers(Vector(path=path))
        for layer in layers:
            options = (f"layer = {quoted(layer)}",) if len(layers) > 1 else ()
            title = re.sub(r"(?i)_proj$", "", layer if options else path.stem)
            with _noting(folder, path, folder.name(path) + f" (layer {layer})" * bool(options)):
                file = read_header(Vector(path=path, layer=layer))
                found.append(VectorLayer(file, folder.name(path), title, options))
    return found


@contextlib.contextmanager
def _noting(folder: Folder, path: Path, name: str) -> Iterator[None]:
    """Leave a file out if it gives an error. A .json file is often no layer at all."""
    try:
        yield
    except StudyError as error:
        if path.suffix.lower() != ".json" and path not in folder.rasters:
            folder.leave_out(name, error.diagnostics[0].message.replace(path.name, "it", 1))


def field_values(file: VectorFile, field: str) -> Array:
    batches = dataclasses.replace(file, field=field).batches(geometry=False)
    return np.concatenate([values for _, values in batches if values is not None])


class VectorLines:
    """`maps` are the maps that the study uses, and `codes` are those of its classes."""

    def __init__(
        self,
        maps: dict[int, ScannedLayer],
        codes: set[int],
        folder: Folder,
        placing: Placing,
        names: UniqueNames,
    ) -> None:
        self._folder, self._placing, self._names = folder, placing, names
        self._first_year, base = min(maps), maps[max(maps)]
        self._grid = dataclasses.replace(base.grid, crs=placing.crs)
        if base.raster:
            cells = np.argwhere(np.isin(base.thumbnail, list(codes))) * base.stride + 0.5
        else:
            cells = (np.argwhere(np.ones((SAMPLE_SIDE,) * 2)) + 0.5) * base.grid.shape / SAMPLE_SIDE
        self._land = shapely.STRtree(shapely.points(cells[:, ::-1]))

    def lines(self, layers: list[VectorLayer]) -> Iterator[StudyLine]:
        drawn: dict[int, Polygons | None] = {}
        for at, layer in enumerate(layers):
            with _noting(self._folder, layer.file.node.path, layer.name):
                drawn[at] = self._polygons(layer)
        outlines = {
            at: each for at, each in drawn.items() if each and _is_boundary(layers[at], each)
        }
        # A layer of districts can be the boundary too, if there is no plain outline.
        region = max(outlines, key=lambda at: outlines[at].largest, default=None)
        outline = None if region is None else outlines[region]
        within = outline.covers if outline else np.ones(len(self._land.geometries), bool)
        for at, polygons in drawn.items():
            layer = layers[at]
            crs = self._placing.crs_argument(layer.file.bounds, layer.file.crs)
            if w.SAMPLES.search(w.words(layer.name + " " + layer.title)):
                reason = "its name suggests samples for classifying or checking a map"
                yield StudyLine(layer.call(), left_out=reason)
            elif polygons is None:
                yield self._distance(layer, crs)
            elif at == region:
                share = f"{100 * polygons.covers.mean():.0f} %"
                guess = f"this is the study area, with {share} of the mapped land"
                yield StudyLine(f"region = {layer.call(crs)}", guess)
                yield from (
                    [line]
                    if (line := self._partition(layer, crs)) and polygons.largest < 0.9
                    else ()
                )
            else:
                divides = (
                    polygons.covers[within].mean() > PARTITION_COVER if within.any() else False
                )
                parts = self._partition(layer, crs) if divides else None
                yield parts or StudyLine(
                    f"zone {self._names.new(layer.title, 'zone')} = {layer.call(crs)}"
                )

    def _polygons(self, layer: VectorLayer) -> Polygons | None:
        """Return what a layer's polygons cover, or None if it has only points and lines."""
        file = dataclasses.replace(layer.file, crs=layer.file.crs or self._grid.crs)
        covers, areas = np.zeros(len(self._land.geometries), bool), [np.zeros(0)]
        for parts, _ in shapes(file, self._grid, 0):
            parts = parts[shapely.get_dimensions(parts) == 2]
            covers[self._land.query(parts, "intersects")[1]] = True
            areas.append(shapely.area(shapely.clip_by_rect(parts, 0, 0, *self._grid.shape[::-1])))
        area = np.concatenate(areas)
        return Polygons(covers, area.max() / max(area.sum(), 1e-9)) if area.size else None

    def _distance(self, layer: VectorLayer, crs: str) -> StudyLine:
        code = (
            f"driver {self._names.new(f'to_{layer.title}', 'driver')} = distance({layer.call(crs)})"
        )
        if (year := max(years_in(layer.title), default=0)) <= self._first_year:
            return StudyLine(code)
        return StudyLine(code, left_out=too_late(year, self._first_year))

    def _partition(self, layer: VectorLayer, crs: str) -> StudyLine | None:
        field, undecoded = _naming_field(layer.file)
        if not field and not undecoded:
            return None
        name = self._names.new(layer.title, "zone")
        call = layer.call(f"field = {quoted(field or undecoded[0])}", crs)
        code = f"zone {name} = partition({call})"
        guess = f"these polygons divide up the land, and {field} names them"
        if undecoded:
            guess += f". To use {undecoded[0]}, which is not in UTF-8, add its `encoding`"
        return StudyLine(code, guess)


def _is_boundary(layer: VectorLayer, polygons: Polygons) -> bool:
    words = w.words(layer.title)
    named = w.BOUNDARY.search(words) and not w.RESTRICTION.search(words)
    cover = polygons.covers.mean() if polygons.covers.size else 0
    return bool(named and (cover > 0.5 or (cover > REGION_COVER and polygons.largest > 0.3)))


def _naming_field(file: VectorFile) -> tuple[str | None, list[str]]:
    """Return the best field for naming the parts of a partition, and those that do not decode.

    A field of text is preferred, and then the field with the most different values.
    """
    ranks, undecoded = {}, []
    for field in file.fields[:MAX_FIELDS]:
        try:
            values = field_values(file, field)
        except StudyError as error:
            undecoded += [field] * (error.diagnostics[0].code == DataCode.ENCODING)
            continue
        distinct = len(set(map(as_text, values)) - {""})
        if 1 < distinct <= MAX_PARTS and not np.issubdtype(values.dtype, np.floating):
            ranks[field] = values.dtype == object, distinct, "name" in field.lower()
    return max(ranks, key=ranks.__getitem__, default=None), undecoded
