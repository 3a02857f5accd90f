"""Turning a layer expression, such as `distance(forest) < 1 km`, into the tasks that compute it."""

from collections.abc import Callable
from typing import NamedTuple

from landlang.diagnostics.codes.data import DataCode
from landlang.diagnostics.diagnostic import StudyError
from landlang.layers.derive import spatial_tasks
from landlang.layers.derive.cellwise import cellwise, land_of
from landlang.layers.derive.computed_map import computed_map
from landlang.layers.derive.formula import LOGIC, Formula, evaluate
from landlang.layers.derive.partition import PartLabel
from landlang.layers.errors import data_error
from landlang.layers.grid import Grid
from landlang.layers.layer import QUANTITY, ZONE, Layer
from landlang.layers.read.file_tasks import FileTasks
from landlang.layers.read.sources import Sources
from landlang.raster.tiled import OUTSIDE
from landlang.study import expressions as e
from landlang.study.node import walk
from landlang.study.study import Map, Study
from landlang.tasks.task import Task


class LayerDate(NamedTuple):
    """The year for which a layer is derived, and the class map of that year."""

    year: int
    current: Task


class Deriver:
    """Operations within one cell are joined into one formula. Every other operation is a task.

    `when` is None for the study's region. It clips the maps, so it cannot depend on them.
    """

    def __init__(
        self,
        study: Study,
        sources: Sources,
        grid: Grid,
        files: FileTasks,
        maps: Callable[[int], Task],
    ) -> None:
        self._study, self._sources, self._grid = study, sources, grid
        self._files, self._map = files, maps
        self._built: dict[tuple[e.Expr, LayerDate | None], Layer] = {}

    def quantity(self, expr: e.Expr, when: LayerDate | None) -> Layer:
        """Return the layer as float32, with NaN where it is unknown."""
        inputs: list[Layer] = []
        formula = self._formula(expr, when, inputs)
        if formula[0] == "input" and inputs[0].dtype == QUANTITY:
            return inputs[0]
        return cellwise(self._grid, formula, inputs, QUANTITY, land_of(inputs))

    def codes(self, expr: e.Expr, when: LayerDate | None) -> Layer:
        """Return the layer as codes, which are never averaged or rounded to float32."""
        expr = self._dated(expr, when)
        if isinstance(expr, e.Partition):
            return self.codes(expr.of, when)
        if isinstance(expr, e.Raster | e.Vector):
            return self._stored(expr.model_copy(update={"categorical": True}), when)
        return self.quantity(expr, when)

    def zone(self, expr: e.Expr, when: LayerDate | None, within: Task | None = None) -> Layer:
        """Return the cells of the map `within` where the expression is known and not zero."""
        inputs: list[Layer] = []
        formula = self._formula(expr, when, inputs, as_zone=True)
        if formula[0] == "input" and inputs[0].dtype == ZONE and within is None:
            return inputs[0]
        return cellwise(self._grid, formula, inputs, ZONE, within)

    def map(self, entry: Map, clip: Task | None) -> Task:
        """Return the task that makes a map of class indices, inside the zone `clip`."""
        source = entry.source
        if isinstance(source, e.Vector) or (isinstance(source, e.Raster) and source.fill is None):
            return self._files.map(entry.year, source, clip)
        inputs: list[Layer] = []
        formula = self._formula(source, None, inputs)
        return computed_map(self._study, self._grid, entry, formula, inputs, clip)

    def _formula(
        self, expr: e.Expr, when: LayerDate | None, inputs: list[Layer], as_zone: bool = False
    ) -> Formula:
        """Return the expression as a formula, and add the layers that it reads to `inputs`."""

        def slot(layer: Layer) -> int:
            if layer.task.key not in (keys := [known.task.key for known in inputs]):
                inputs.append(layer)
            return [*keys, layer.task.key].index(layer.task.key)

        match expr := self._dated(expr, when):
            case e.Number():
                return ["number", expr.value]
            case e.CellSize():
                return ["number", self._grid.cell_area ** (expr.power / 2)]
            case e.Unary(op="not"):
                formula = ["not", self._formula(expr.operand, when, inputs, True)]
                if land := land_of([inputs[index] for index in _slots(formula)]):
                    # Cells outside the study area, such as the sea, are not "not forest".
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
                return [
                    "part",
                    slot(self.codes(expr.partition, when)),
                    PartLabel(expr.label, expr.span),
                ]
            case e.Raster() | e.Vector() if as_zone:
                return ["input", slot(self.codes(expr, when))]
        return ["input", slot(self._stored(expr, when))]

    def _stored(self, expr: e.Expr, when: LayerDate | None) -> Layer:
        """Return the layer for an expression that cannot be computed cell by cell."""
        # Many fits and zones use the same layer, and making its key takes time.
        built = expr, when if _depends_on_date(expr) else None
        if built not in self._built:
            self._built[built] = self._build(expr, when)
        return self._built[built]

    def _build(self, expr: e.Expr, when: LayerDate | None) -> Layer:
        grid = self._grid
        match expr:
            case e.Raster():
                return self._files.raster(expr)
            case e.Vector():
                plain = expr if expr.field else expr.model_copy(update={"categorical": False})
                return self._files.vector(plain, self._number(expr.buffer))
            case e.EdgeDistance() if when is not None:
                return spatial_tasks.distance(grid, expr, self._unclipped(expr.to, when))
            case e.Distance():
                return self._distance(expr, when)
            case e.Slope() | e.Aspect():
                return spatial_tasks.slope_or_aspect(grid, expr, self.quantity(expr.of, when))
            case e.Share():
                zone = self.zone(expr.of, when)
                return spatial_tasks.share(grid, expr, zone, self._number(expr.within))
            case e.Partition():
                return self.codes(expr, when)
            case e.KMeans() if when is not None:
                # Clusters use the first map's cells, so that they mean the same in every year.
                land = self._map(self._study.maps[0].year)
                layers = [self.quantity(layer, when).task for layer in expr.layers]
                return spatial_tasks.clusters(grid, expr, layers, land, self._study.seed)
        raise _no_layer(expr, when)

    def _distance(self, expr: e.Distance, when: LayerDate | None) -> Layer:
        to = self._dated(expr.to, when)
        if not isinstance(to, e.Vector) or to.field:
            return spatial_tasks.distance(self._grid, expr, self.zone(to, when))
        buffer = self._number(to.buffer)
        source = spatial_tasks.BufferedFile(self._sources.vector(to), buffer)
        zone = self._files.vector(to, buffer, mark_small=True)
        return spatial_tasks.distance(self._grid, expr, zone, source, self._sources.digests)

    def _unclipped(self, mask: e.ClassMask, when: LayerDate) -> Layer:
        """Return the cells of some classes. Beyond the region, they are those of the last map."""
        study = self._study
        if study.region is None:
            return self.zone(mask, when)
        year = mask.year or when.year
        # The file is read as codes, because a code beyond the region need not be declared.
        source = [each.source for each in study.maps if each.year <= year][-1]
        inputs = [self.zone(mask, when), self.codes(source, None), self.zone(study.region, None)]
        codes = [code for index in mask.classes for code in study.classes[index].codes]
        beyond = ["and", ["among", 1, codes], ["not", ["input", 2]]]
        return cellwise(self._grid, ["or", ["input", 0], beyond], inputs, ZONE, None)

    def _dated(self, expr: e.Expr, when: LayerDate | None) -> e.Expr:
        """Return the version of a dated layer that applies in the year of `when`."""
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
            raise data_error(
                DataCode.NOT_A_LAYER, expr.span, message, "write a length such as 500 m"
            )
        return float(evaluate(formula))


def first_year(expr: e.Expr) -> int:
    """Return the first year in which all its dated layers exist, or 0 if it has none."""
    return max((node.layers[0][0] for node in walk(expr) if isinstance(node, e.Dated)), default=0)


def _depends_on_date(expr: e.Expr) -> bool:
    return any(isinstance(node, e.Dated | e.ClassMask | e.KMeans) for node in walk(expr))


def _slots(formula: Formula) -> list[int]:
    """Return the indices of the inputs that a formula reads."""
    if formula[0] in ("input", "among", "part", "number"):
        return [] if formula[0] == "number" else [formula[1]]
    return [index for operand in formula[1:] for index in _slots(operand)]


def _no_layer(expr: e.Expr, when: LayerDate | None) -> StudyError:
    if isinstance(expr, e.Dated) and when:
        message = f"this is needed for {when.year}, but its first layer is of {expr.layers[0][0]}"
        fix = f"add a layer for {when.year} or earlier"
    elif isinstance(expr, e.Dated | e.ClassMask | e.KMeans):
        message, fix = "this cannot depend on a map or a date", "take it from a file"
    else:
        message, fix = "this has no value in each cell", "use a layer or a plain number"
    return data_error(DataCode.NOT_A_LAYER, expr.span, message, fix)
