"""A study's maps, layers and zones, as cached steps on one grid."""

import math
import tempfile
from pathlib import Path
from typing import Any

from landlang.diagnostics.codes.data import Data
from landlang.diagnostics.diagnostic import Diagnostic, raise_errors
from landlang.layers.checks.units import first_need
from landlang.layers.derive.deriver import Deriver
from landlang.layers.derive.partition import partition
from landlang.layers.faults import noting
from landlang.layers.layer import Canvas, When
from landlang.layers.read.grid_choice import check_placement, choose_grid
from landlang.layers.read.sources import Sources
from landlang.study.expressions import Expr
from landlang.study.node import describe
from landlang.study.study import Map, Study
from landlang.tasks.context import Context
from landlang.tasks.task import Task

# Up to this many cells, a fault in one header does not hide those in the other files' values.
QUICKLY_READ = 50_000_000


class Landscape:
    """Making one reads only headers. Each method gives a step for `context.plane`.

    A step needs no map but those that its arguments name, and the first map for k-means, so
    nothing that a hindcast starts from can depend on its end map.
    """

    def __init__(self, study: Study, device: str = "auto") -> None:
        self.study, self.device = study, device
        found: list[Diagnostic] = []
        self.sources = Sources(study, found)
        self.inputs = self.sources.inputs
        self._maps: dict[int, Task] = {}
        if opened := [entry for entry in study.maps if entry.source in self.sources.nodes]:
            with noting(found):
                self.grid = choose_grid(opened, study.grid, self.sources)
                self._canvas = Canvas(self.grid)
                self._deriver = Deriver(study, self.sources, self._canvas, self.map)
                self._check_headers(opened, found)
                if found and math.prod(self.grid.shape) <= QUICKLY_READ:
                    self.sources.refused = {error.span: error for error in found}
                    with tempfile.TemporaryDirectory() as cache, Context(Path(cache)) as context:
                        found += self.check(context)
        raise_errors(found)

    def recipe(self, node: Any) -> Any:
        return describe(node, self.sources.digest)

    def map(self, year: int) -> Task:
        """uint8 class indices. The result has the "cells" and the "area" of each class."""
        if year not in self._maps:
            [entry] = (entry for entry in self.study.maps if entry.year == year)
            self._maps[year] = self._deriver.imports.map(entry, self.clip())
        return self._maps[year]

    def clip(self) -> Task | None:
        region = self.study.region
        return None if region is None else self._deriver.zone(region, None).step

    def layer(self, expr: Expr, year: int, current: Task) -> Task:
        """float32, NaN where unknown. A class with no date is read from `current`."""
        return self._deriver.quantity(expr, When(year, current)).step

    def zone(self, expr: Expr, start: int) -> Task:
        """uint8: 1 on the start map's classed cells in the zone."""
        return self._deriver.zone(expr, When(start, self.map(start)), self.map(start)).step

    def partition(self, expr: Expr, start: int) -> Task:
        """uint16: 0 for no part. The result has the "labels" of parts 1, 2 and so on."""
        codes = self._deriver.codes(expr, When(start, self.map(start)))
        return partition(self._canvas, expr, codes, self.map(start))

    def check(self, context: Context) -> list[Diagnostic]:
        """Read the data through, and return every error and warning."""
        from landlang.layers.checks.data import check_data

        return check_data(self, context)

    def _check_headers(self, maps: list[Map], found: list[Diagnostic]) -> None:
        for node in self.sources.nodes:
            with noting(found):
                check_placement(self.sources.file(node), self.grid)
        for entry in maps:
            with noting(found):
                self._deriver.imports.check_map(entry)
        if not self.grid.units_known and (need := first_need(self.study)):
            message = "this needs lengths on the ground, but the maps have no coordinate system"
            fix = 'add crs = "EPSG:..." to a map, or give their unit with grid { unit = 1 m }'
            found.append(Diagnostic(Data.NO_UNIT, message, need.span, fix))
