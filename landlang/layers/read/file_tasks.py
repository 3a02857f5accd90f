"""The tasks that read raster files, vector files and class maps onto the study's grid."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from landlang.diagnostics.codes.data import DataCode
from landlang.layers.errors import data_error
from landlang.layers.grid import Grid
from landlang.layers.layer import Layer, layer_task, new_layer
from landlang.layers.read import align
from landlang.layers.read.class_maps import ClassCodes, MapOrigin, import_map
from landlang.layers.read.mosaic import mosaic
from landlang.layers.read.nodata import nodata_values
from landlang.layers.read.raster_file import RasterFile
from landlang.layers.read.sources import Sources
from landlang.layers.read.vector_file import VectorFile
from landlang.raster.tiled import OUTSIDE, Tile, tiles
from landlang.study.expressions import Raster, Vector
from landlang.study.study import Map, Study
from landlang.tasks.context import Context
from landlang.tasks.inputs import HiddenName, call
from landlang.tasks.task import Task

CodesByClass = list[tuple[int, ...]]


class FileTasks:
    def __init__(self, study: Study, sources: Sources, grid: Grid) -> None:
        self._study, self._sources, self._grid = study, sources, grid

    def raster(self, node: Raster) -> Layer:
        file, grid = self._sources.raster(node), self._grid
        dtype = np.dtype(align.value_type(file))
        read = call(_read_raster, file, grid, dtype)
        task = layer_task(node.name, read, grid, dtype, digests=self._sources.digests)
        return Layer(task, dtype)

    def vector(self, node: Vector, buffer: float, mark_small: bool = False) -> Layer:
        """Return a vector file as a layer. In its result, "texts" gives each text's number."""
        file, grid, digests = self._sources.vector(node), self._grid, self._sources.digests
        numbers = np.float64 if node.categorical else np.float32
        dtype = np.dtype(numbers if node.field else np.uint8)
        read = call(_read_vector, file, grid, dtype, buffer, mark_small)
        task = layer_task(node.name, read, grid, dtype, digests=digests, tiled=False)
        return Layer(task, dtype)

    def map(self, year: int, source: Raster | Vector, clip: Task | None) -> Task:
        """Return the task that turns a map's codes into class indices, inside the zone `clip`."""
        study, grid = self._study, self._grid
        source = source.model_copy(update={"categorical": True})
        codes = [each.codes for each in study.classes]
        if isinstance(source, Vector):
            names = [(each.name, each.label) for each in study.classes]
            origin = MapOrigin(HiddenName(source.name), source.span)
            values = self.vector(source, 0).task
            read = call(_read_vector_map, origin, values, grid, codes, study.ignore, names, clip)
        else:
            file = self._sources.raster(source)
            if file.pieces:  # One tile's margin must not hide the next tile's land.
                file = replace(file, address=mosaic(source, file.pieces, study.ignore).address)
            read = call(_read_raster_map, file, grid, codes, study.ignore, clip)
        return layer_task(f"map {year}", read, grid, np.uint8, digests=self._sources.digests)

    def check_map(self, entry: Map) -> None:
        """Raise an error if the header shows that a file cannot be read as a map."""
        source = entry.source
        if not isinstance(source, Raster):
            return
        file = self._sources.raster(source)
        for piece, land_class in itertools.product(file.pieces or [file], self._study.classes):
            tag = piece.tag
            if source.nodata is None and tag != source.fill and tag in land_class.codes:
                raise data_error(
                    DataCode.NODATA_IS_CLASS,
                    source.span,
                    f"{piece.node.name} tags {tag:g} as nodata, but {tag:g} is a code of "
                    f"{land_class.name}",
                    f"add nodata = none to raster(...) if those cells are {land_class.name}, "
                    f"or nodata = {tag:g} if they are outside the study area",
                )


def _read_raster(context: Context, file: RasterFile, grid: Grid, dtype: np.dtype) -> dict[str, Any]:
    align.import_raster(file, grid, new_layer(context, grid, dtype), context)
    return {}


def _read_vector(
    context: Context, file: VectorFile, grid: Grid, dtype: np.dtype, buffer: float, mark_small: bool
) -> dict[str, Any]:
    from landlang.layers.read.burn import burn

    out = new_layer(context, grid, dtype)
    return {"texts": burn(file, grid, buffer, mark_small, out, context)}


def _read_raster_map(
    context: Context,
    file: RasterFile,
    grid: Grid,
    codes: CodesByClass,
    ignore: tuple[int, ...],
    clip: Task | None,
) -> dict[str, Any]:
    nodata = nodata_values(file, {code for own in codes for code in own})
    inside = None if clip is None else context.raster(clip)
    batches = align.tile_batches(file, tiles(grid.shape) if inside is None else inside.tiles())

    def read(batch: list[Tile]) -> Iterator[align.TileValues]:
        return align.read_batch(file, grid, batch, nodata)

    origin = MapOrigin(file.node.name, file.node.span)
    out = context.output.create_raster(grid.shape, np.uint8, OUTSIDE)
    return import_map(origin, ClassCodes(codes, ignore), grid, read, batches, inside, out, context)


def _read_vector_map(
    context: Context,
    origin: MapOrigin,
    field: Task,
    grid: Grid,
    codes: CodesByClass,
    ignore: tuple[int, ...],
    names: list[tuple[str, str]],
    clip: Task | None,
) -> dict[str, Any]:
    values = context.raster(field)
    class_codes = ClassCodes(codes, ignore, names, context.result(field)["texts"] or {})
    inside = None if clip is None else context.raster(clip)

    def read(batch: list[Tile]) -> Iterator[align.TileValues]:
        for tile in batch:
            yield tile, (found := values.get(tile)), ~np.isnan(found)

    batches = [[tile] for tile in values.tiles()]
    out = context.output.create_raster(grid.shape, np.uint8, OUTSIDE)
    return import_map(origin, class_codes, grid, read, batches, inside, out, context)
