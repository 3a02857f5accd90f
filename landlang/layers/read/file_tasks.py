"""The steps that read files."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from landlang.diagnostics.codes.data import Data
from landlang.layers.faults import fault
from landlang.layers.layer import Canvas, Layer
from landlang.layers.read import align
from landlang.layers.read.class_maps import ClassCodes, import_map
from landlang.layers.read.nodata import voids
from landlang.layers.read.sources import Sources
from landlang.raster.tiled import OUTSIDE, Tile, TiledRaster, tiles
from landlang.study.expressions import Raster, Vector
from landlang.study.node import describe
from landlang.study.study import Map, Study
from landlang.tasks.context import Context
from landlang.tasks.task import Task


class Imports:
    def __init__(self, study: Study, sources: Sources, canvas: Canvas) -> None:
        self._study, self._sources, self._canvas = study, sources, canvas
        self._codes = {code for land_class in study.classes for code in land_class.codes}

    def raster(self, node: Raster) -> Layer:
        file, grid = self._sources.raster(node), self._canvas.grid
        kind = np.dtype(align.value_type(file))

        def fill(out: TiledRaster, context: Context) -> None:
            align.import_raster(file, grid, out, context)

        return Layer(self._canvas.step(node.path.name, self._recipe(node), [], kind, fill), kind)

    def vector(self, node: Vector, buffer: float, mark_small: bool = False) -> Layer:
        """The result's "texts" gives the number that stands for each value of a text field."""
        file, grid = self._sources.vector(node), self._canvas.grid
        numbers = np.float64 if node.categorical else np.float32
        kind = np.dtype(numbers if node.field else np.uint8)

        def fill(out: TiledRaster, context: Context) -> dict[str, Any]:
            from landlang.layers.read.burn import burn

            return {"texts": burn(file, grid, buffer, mark_small, out, context)}

        recipe = [self._recipe(node), mark_small]
        return Layer(self._canvas.step(node.path.name, recipe, [], kind, fill, tiled=False), kind)

    def map(self, entry: Map, clip: Task | None) -> Task:
        study, grid = self._study, self._canvas.grid
        source = entry.source.model_copy(update={"categorical": True})
        if isinstance(source, Vector):
            return self._vector_map(entry, self.vector(source, 0).step, clip)
        file = self._sources.raster(source)
        nodata = voids(file, self._codes)

        def fill(out: TiledRaster, context: Context) -> dict[str, Any]:
            inside = None if clip is None else context.raster(clip)
            runs = align.runs(file, tiles(grid.shape) if inside is None else inside.tiles())

            def read(run: list[Tile]) -> Iterator[align.Piece]:
                return align.read_run(file, grid, run, nodata)

            return import_map(entry, ClassCodes(study, {}), grid, read, runs, inside, out, context)

        recipe = [self._recipe(source), [c.codes for c in study.classes], study.ignore]
        return self._canvas.step(f"map {entry.year}", recipe, [clip], np.uint8, fill, blank=OUTSIDE)

    def check_map(self, entry: Map) -> None:
        source = entry.source
        if isinstance(source, Vector):
            if source.field is None:
                fields = ", ".join(self._sources.vector(source).fields)
                fix = f'add field = "..." with the one that holds the classes, from {fields}'
                raise fault(Data.FIELD, source.span, "a vector map needs a field", fix)
            return
        tag = self._sources.raster(source).tag
        for land_class in self._study.classes:
            if source.nodata is None and tag in land_class.codes:
                raise fault(
                    Data.NODATA_IS_CLASS,
                    source.span,
                    f"{source.path.name} tags {tag:g} as nodata, but {tag:g} is a code of "
                    f"{land_class.name}",
                    f"add nodata = none to raster(...) if those cells are {land_class.name}, "
                    f"or nodata = {tag:g} if they are outside the study area",
                )

    def _vector_map(self, entry: Map, burnt: Task, clip: Task | None) -> Task:
        study, grid = self._study, self._canvas.grid

        def fill(out: TiledRaster, context: Context) -> dict[str, Any]:
            values, legend = (
                context.raster(burnt),
                ClassCodes(study, context.result(burnt)["texts"] or {}),
            )
            inside = None if clip is None else context.raster(clip)

            def read(run: list[Tile]) -> Iterator[align.Piece]:
                for tile in run:
                    yield tile, (codes := values.get(tile)), ~np.isnan(codes)

            runs = [[tile] for tile in values.tiles()]
            return import_map(entry, legend, grid, read, runs, inside, out, context)

        recipe = [[(c.codes, c.name, c.label) for c in study.classes], study.ignore]
        label = f"map {entry.year}"
        return self._canvas.step(label, recipe, [burnt, clip], np.uint8, fill, blank=OUTSIDE)

    def _recipe(self, node: Raster | Vector) -> Any:
        recipe = describe(node, self._sources.digest)
        if isinstance(node, Vector):
            return recipe
        placed = self._sources.raster(node).grid  # It may have been borrowed from another file.
        return [recipe, placed.wkt, placed.transform[:6]]
