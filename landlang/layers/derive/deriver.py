"""From a layer expression to the steps that compute it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from landlang.diagnostics.codes.data import Data
from landlang.diagnostics.diagnostic import StudyError
from landlang.layers.derive import spatial_tasks
from landlang.layers.derive.formula import LOGIC, Formula, evaluate, truth
from landlang.layers.derive.partition import part_code
from landlang.layers.faults import fault
from landlang.layers.layer import Canvas, Layer, When, put_on, tiles_of
from landlang.layers.read.file_tasks import Imports
from landlang.layers.read.sources import Sources
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.study import expressions as e
from landlang.study.node import walk
from landlang.study.study import Study
from landlang.tasks.context import Context
from landlang.tasks.task import Task

ZONE, FLOAT = np.dtype(np.uint8), np.dtype(np.float32)


class Deriver:
    """`when` is None for the region, which cannot depend on the maps that it clips."""

    def __init__(
        self, study: Study, sources: Sources, canvas: Canvas, maps: Callable[[int], Task]
    ) -> None:
        self._study, self._sources, self._canvas, self._map = study, sources, canvas, maps
        self.imports = Imports(study, sources, canvas)

    def quantity(self, expr: e.Expr, when: When | None) -> Layer:
        """As float32."""
        inputs: list[Layer] = []
        formula = self._formula(expr, when, inputs)
        if formula[0] == "input" and inputs[0].dtype == FLOAT:
            return inputs[0]
        return self._cellwise(formula, inputs, FLOAT, _land(inputs))

    def codes(self, expr: e.Expr, when: When | None) -> Layer:
        """Never blended, nor rounded to float32."""
        expr = self._dated(expr, when)
        if isinstance(expr, e.Partition):
            return self.codes(expr.of, when)
        if isinstance(expr, e.Raster | e.Vector):
            return self._stored(expr.model_copy(update={"categorical": True}), when)
        return self.quantity(expr, when)

    def zone(self, expr: e.Expr, when: When | None, within: Task | None = None) -> Layer:
        """True where the expression is known and not zero, on the classed cells of `within`."""
        inputs: list[Layer] = []
        formula = self._formula(expr, when, inputs, as_zone=True)
        if formula[0] == "input" and inputs[0].dtype == ZONE and within is None:
            return inputs[0]
        return self._cellwise(formula, inputs, ZONE, within)

    def _formula(
        self, expr: e.Expr, when: When | None, inputs: list[Layer], as_zone: bool = False
    ) -> Formula:
        def slot(layer: Layer) -> int:
            if layer.step.key not in (keys := [known.step.key for known in inputs]):
                inputs.append(layer)
            return [*keys, layer.step.key].index(layer.step.key)

        match expr := self._dated(expr, when):
            case e.Number():
                return ["number", expr.value]
            case e.CellSize():
                return ["number", self._canvas.grid.cell_area ** (expr.power / 2)]
            case e.Unary(op="not"):
                formula = ["not", self._formula(expr.operand, when, inputs, True)]
                if land := _land(
                    [inputs[index] for index in _slots(formula)]
                ):  # The sea is not "not forest".
                    outside = ["among", slot(Layer(land, ZONE, land)), [OUTSIDE]]
                    return ["and", formula, ["not", outside]]
                return formula
            case e.Unary():
                operator = "negate" if expr.op == "-" else expr.op
                return [operator, self._formula(expr.operand, when, inputs)]
            case e.Binary():
                sides = (expr.left, expr.right)
                return [expr.op, *(self._formula(s, when, inputs, expr.op in LOGIC) for s in sides)]
            case e.ClassMask() if when is not None:
                land = when.current if expr.year is None else self._map(expr.year)
                return ["among", slot(Layer(land, ZONE, land)), list(expr.classes)]
            case e.Part():
                return ["part", slot(self.codes(expr.partition, when)), expr]
            case e.Raster() | e.Vector() if as_zone:
                return ["input", slot(self.codes(expr, when))]
        return ["input", slot(self._stored(expr, when))]

    def _stored(self, expr: e.Expr, when: When | None) -> Layer:
        canvas = self._canvas
        match expr:
            case e.Raster():
                return self.imports.raster(expr)
            case e.Vector():
                plain = expr if expr.field else expr.model_copy(update={"categorical": False})
                return self.imports.vector(plain, self._number(expr.buffer))
            case e.Distance():
                return self._distance(expr, when)
            case e.Slope() | e.Aspect():
                return spatial_tasks.relief(canvas, expr, self.quantity(expr.of, when))
            case e.Share():
                zone = self.zone(expr.of, when)
                return spatial_tasks.share(canvas, expr, zone, self._number(expr.within))
            case e.Partition():
                return self.codes(expr, when)
            case e.KMeans() if when is not None:
                # The first map's cells, so that a cluster means the same at every date.
                land = self._map(self._study.maps[0].year)
                layers = [self.quantity(layer, when).step for layer in expr.layers]
                return spatial_tasks.clusters(canvas, expr, layers, land, self._study.seed)
        raise _no_layer(expr, when)

    def _distance(self, expr: e.Distance, when: When | None) -> Layer:
        to = self._dated(expr.to, when)
        if not isinstance(to, e.Vector) or to.field:
            return spatial_tasks.distance(self._canvas, expr, self.zone(to, when))
        file, grid, buffer = self._sources.vector(to), self._canvas.grid, self._number(to.buffer)

        def off_grid() -> Array:
            from landlang.layers.derive.far_targets import beyond

            return beyond(file, grid, buffer)

        burnt = self.imports.vector(to, buffer, mark_small=True)
        return spatial_tasks.distance(self._canvas, expr, burnt, off_grid)

    def _dated(self, expr: e.Expr, when: When | None) -> e.Expr:
        while isinstance(expr, e.Dated):
            known = [layer for year, layer in expr.layers if when and year <= when.year]
            if not known:
                raise _no_layer(expr, when)
            expr = known[-1]
        return expr

    def _number(self, expr: e.Expr | None) -> float:
        inputs: list[Layer] = []
        formula = self._formula(expr or e.Number(value=0), None, inputs)
        if expr and inputs:
            message = "this must be one length, not a layer"
            raise fault(Data.NOT_A_LAYER, expr.span, message, "write a length such as 500 m")
        return float(evaluate(formula))

    def _cellwise(
        self, formula: Formula, inputs: list[Layer], kind: np.dtype, within: Task | None
    ) -> Layer:
        grid, steps = self._canvas.grid, [layer.step for layer in inputs]

        def fill(out: TiledRaster, context: Context) -> dict[str, Any]:
            planes = [context.raster(step) for step in steps]
            land = context.raster(within) if within else None
            plain = _without_parts(
                formula, lambda i, part: part_code(part, context.result(steps[i]))
            )

            def values(arrays: list[Array]) -> Array:
                result = np.asarray(evaluate(plain, arrays))
                if kind == ZONE:
                    return truth(result).view(np.uint8)
                with np.errstate(over="ignore"):
                    result = result.astype(FLOAT)
                return np.where(np.isinf(result), np.float32(np.nan), result)

            def one(tile: Tile) -> None:
                result = values([plane.get(tile) for plane in planes])
                put_on(land, out, tile, np.broadcast_to(result, (tile.height, tile.width)))

            wanted = tiles_of(land, grid)
            blank = values([plane.window(-1, -1, 1, 1) for plane in planes]).ravel()
            if np.array_equal(blank, [out.fill], equal_nan=True):
                wanted = [tile for tile in wanted if any(plane.has(tile) for plane in planes)]
            context.each(one, wanted)
            return context.result(steps[0]) if formula[0] == "input" else {}

        recipe = ["cellwise", _without_parts(formula, lambda _, part: part.label), within is None]
        names = " and ".join(dict.fromkeys(step.label for step in steps[:2])) or "a constant"
        label = f"{'zone' if kind == ZONE else 'layer'} from {names}"
        step = self._canvas.step(label, recipe, [*steps, within], kind, fill)
        return Layer(step, kind, _land(inputs))


def first_year(expr: e.Expr) -> int:
    """From when all its dated layers exist; 0 if it has none."""
    return max((node.layers[0][0] for node in walk(expr) if isinstance(node, e.Dated)), default=0)


def _land(inputs: list[Layer]) -> Task | None:
    return next((layer.land for layer in inputs if layer.land), None)


def _slots(formula: Formula) -> list[int]:
    if formula[0] in ("input", "among", "part", "number"):
        return [] if formula[0] == "number" else [formula[1]]
    return [index for operand in formula[1:] for index in _slots(operand)]


def _without_parts(formula: Formula, code: Callable[[int, e.Part], Any]) -> Formula:
    if formula[0] == "part":
        return ["among", formula[1], [code(*formula[1:])]]
    if formula[0] in ("number", "input", "among"):
        return formula
    return [formula[0], *(_without_parts(operand, code) for operand in formula[1:])]


def _no_layer(expr: e.Expr, when: When | None) -> StudyError:
    if isinstance(expr, e.Dated) and when:
        message = f"this is needed for {when.year}, but its first layer is of {expr.layers[0][0]}"
        fix = f"add a layer for {when.year} or earlier"
    elif isinstance(expr, e.Dated | e.ClassMask | e.KMeans):
        message, fix = "this cannot depend on a map or a date", "take it from a file"
    else:
        message, fix = "this has no value in each cell", "use a layer or a plain number"
    return fault(Data.NOT_A_LAYER, expr.span, message, fix)
