"""The functions of the language that return a layer or a number, such as `distance`."""

from collections.abc import Callable
from typing import Any

from landlang.diagnostics.codes.language import LanguageCode
from landlang.study import expressions as ex
from landlang.study.resolve import arithmetic, measure_functions, read
from landlang.study.resolve.errors import each, study_error, suggest
from landlang.study.resolve.scope import Scope
from landlang.study.resolve.settings import Settings
from landlang.study.resolve.values import (
    TextValue,
    Value,
    as_partition,
    as_zone,
    in_unit,
    wrong_kind,
)
from landlang.study.resolve.vocabulary import FUNCTIONS, SCORES
from landlang.syntax import limits, tree
from landlang.syntax.units import ANGLE, AREA, LENGTH, PLAIN

# Where the functions that have no value of their own belong.
_PLACES = {
    "by_age": "make it the whole amount of a class in a measure: `forest = by_age(...)`",
    "threat": "list it in the `threats` of `habitat_quality`",
}


def call(scope: Scope, term: tree.Call) -> Value:
    name = term.function
    if name.word not in _BY_NAME or measure_functions.names_scenario(scope, term):
        if measure := measure_functions.call(scope, term):
            return measure
        if name.word in FUNCTIONS:
            fix = _PLACES.get(name.word, "use it in its own setting")
            raise wrong_kind(term, None, "a layer or a number", fix)
        known = [*_BY_NAME, *measure_functions.NAMES]
        fix = suggest(name.word, known, "use one such as `raster`, `distance` or `slope`")
        raise study_error(
            LanguageCode.UNKNOWN_NAME, name.span, f"no function is called `{name.word}`", fix
        )
    if name.word in ("min", "max", "kmeans"):
        term = collect_positional(scope, term)
    return _BY_NAME[name.word](Settings.of_call(scope, term), term)


def collect_positional(scope: Scope, term: tree.Call) -> tree.Call:
    """Return the call with its unnamed arguments in one list, so `f(a, b)` becomes `f([a, b])`."""
    loose = [i for arg in term.items if not arg.name for i in read.items(scope, arg.value)]
    named = [argument for argument in term.items if argument.name]
    first = (
        [tree.Argument(term.span, None, tree.ListLiteral(term.span, tuple(loose)))] if loose else []
    )
    return term._replace(items=(*first, *named))


def area_of(term: tree.Term, value: Value) -> ex.Area:
    """Return the expression for the area of a class, a zone, or a class within a zone."""
    if value.word in ("region", "zone"):
        return ex.Area(where="region" if value.word == "region" else "scope", span=term.span)
    expr = value.expr if value.kind == "partition" else as_zone(term, value).expr
    if isinstance(expr, ex.ClassMask):
        return ex.Area(classes=expr.classes, year=expr.year, span=term.span)
    if isinstance(expr, ex.Binary) and expr.op == "and":
        for mask, zone in ((expr.left, expr.right), (expr.right, expr.left)):
            if isinstance(mask, ex.ClassMask):
                return ex.Area(classes=mask.classes, year=mask.year, where=zone, span=term.span)
    return ex.Area(where=expr, span=term.span)


def _raster(given: Settings, term: tree.Call) -> Value:
    def nodata(scope: Scope, value: tree.Term) -> float | str | None:
        spelled = read.word(scope, value, ("none",))
        return spelled or read.number(scope, value)

    def band(scope: Scope, value: tree.Term) -> int | str:
        named = isinstance(scope.evaluate(value), TextValue)
        return read.text(scope, value) if named else read.whole(scope, value, 1, 65535)

    paths = given.require("path", lambda s, files: read.several(s, files, read.path), '"file.tif"')
    fields: dict[str, Any] = {
        "layer": given.get("layer", read.text),
        "band": given.get("band", band),
        "nodata": given.get("nodata", nodata),
        "fill": given.get("fill", read.number),
        "crs": given.get("crs", read.crs),
        "categorical": given.get("categorical", read.flag, False),
    }
    given.raise_any()
    assert paths is not None
    first, *others = dict.fromkeys(paths)
    raster = ex.Raster(path=first, other_paths=tuple(others), **fields, span=term.span)
    return Value(raster, None, layer=True, categorical=raster.categorical)


def _vector(given: Settings, term: tree.Call) -> Value:
    fields: dict[str, Any] = {
        "path": given.require("path", read.path, '"file.gpkg"'),
        **{name: given.get(name, read.text) for name in ("layer", "where", "field")},
        "crs": given.get("crs", read.crs),
        "encoding": given.get("encoding", read.encoding),
        "buffer": given.get("buffer", lambda scope, size: read.scalar(scope, size, LENGTH).expr),
        "categorical": given.get("categorical", read.flag, False),
    }
    given.raise_any()
    vector = ex.Vector(**fields, span=term.span)
    if vector.field is None:
        return Value(vector, PLAIN, "truth", layer=True)
    return Value(vector, None, layer=True, categorical=vector.categorical)


def _distance(given: Settings, term: tree.Call) -> Value:
    to = given.require("to", read.mask, "built")
    given.raise_any()
    return Value(ex.Distance(to=to, span=term.span), LENGTH, layer=True)


def _edge_distance(given: Settings, term: tree.Call) -> Value:
    inside = given.require("of", read.classes, "forest")
    given.raise_any()
    mask = given.scope.value(given.term("of")).expr
    assert inside is not None and isinstance(mask, ex.ClassMask)
    others = tuple(index for index in given.scope.index.all_classes if index not in inside)
    if not others:
        fix = "declare the other land as a class too, and do not `ignore` it"
        raise read.out_of_range(given.term("of"), "a class with an edge", fix)
    to = mask.model_copy(update={"classes": others})
    return Value(ex.EdgeDistance(to=to, span=term.span), LENGTH, layer=True)


def _terrain(given: Settings, term: tree.Call) -> Value:
    def heights(scope: Scope, layer: tree.Term) -> ex.Expr:
        value = read.layer(scope, layer)
        if value.kind != "number" or value.categorical:
            raise wrong_kind(layer, None, "a layer of heights", "give it an elevation raster")
        return in_unit(layer, value, LENGTH).expr

    of = given.require("of", heights, "elevation")
    given.raise_any()
    kind = ex.Slope if term.function.word == "slope" else ex.Aspect
    return Value(kind(of=of, span=term.span), ANGLE, layer=True)


def _share(given: Settings, term: tree.Call) -> Value:
    of = given.require("of", read.mask, "forest")
    within = given.require("within", lambda s, size: read.extent(s, size, LENGTH), "within = 500 m")
    given.raise_any()
    return Value(ex.Share(of=of, within=within, span=term.span), layer=True)


def _partition(given: Settings, term: tree.Call) -> Value:
    parts = given.require("of", lambda s, of: as_partition(of, s.value(of)), "a layer")
    given.raise_any()
    assert parts is not None
    return parts


def _kmeans(given: Settings, term: tree.Call) -> Value:
    def rows(scope: Scope, matrix: tree.Term) -> tuple[tuple[float, ...], ...]:
        return read.several(scope, matrix, lambda _, row: read.several(scope, row, read.number))

    layers = given.require("layers", lambda s, all_: read.several(s, all_, read.layer), "elevation")
    k = given.get("k", lambda scope, count: read.whole(scope, count, 2, limits.CLASSES))
    prior = given.get("prior", rows)
    given.raise_any()
    assert layers is not None
    if prior and (k not in (None, len(prior)) or any(len(row) != len(layers) for row in prior)):
        shape = f"{k or len(prior)} rows of {len(layers)} numbers"
        fix = "give a row for each zone, with a number for each layer"
        raise read.out_of_range(given.term("prior"), shape, fix)
    zones = ex.KMeans(layers=tuple(v.expr for v in layers), k=k, prior=prior, span=term.span)
    return Value(zones, None, layer=True, categorical=True)


def _area(given: Settings, term: tree.Call) -> Value:
    """Evaluate `area(...)`. The second argument may be the zone if there is no year."""
    scope = given.scope
    area = given.get("of", lambda _, of: area_of(of, scope.value(of)), ex.Area())
    if "year" in given and "zone" not in given and scope.value(given.term("year")).layer:
        given.lines["zone"] = given.lines.pop("year")
    year = given.get("year", read.mapped_year)
    zone = given.get("zone", lambda _, zone: _zone_of(zone, scope.value(zone)))
    given.raise_any()
    assert area is not None
    if isinstance(zone, ex.Expr) and isinstance(area.where, ex.Expr):
        zone = ex.Binary(op="and", left=area.where, right=zone, span=term.span)
    changes = {"year": year or area.year, "where": zone or area.where, "span": term.span}
    return Value(area.model_copy(update=changes), AREA)


def _zone_of(term: tree.Term, value: Value) -> ex.Expr | str:
    if value.word in ("region", "zone") or value.kind == "partition":
        return area_of(term, value).where
    return as_zone(term, value).expr


def _min_or_max(given: Settings, term: tree.Call) -> Value:
    values = given.require("values", read.items, "a, b")
    given.raise_any()
    operands = each(lambda item: (item, given.scope.value(item)), values or ())
    if not operands:
        raise study_error(
            LanguageCode.MISSING, term.span, "this list is empty", "give at least one value"
        )
    return arithmetic.combine(term, term.function.word, operands)


def _maths(given: Settings, term: tree.Call) -> Value:
    operand = given.require("of", lambda scope, of: (of, scope.value(of)), "a value")
    given.raise_any()
    assert operand is not None
    return arithmetic.unary(term, term.function.word, operand)


def _score(given: Settings, term: tree.Call) -> Value:
    model = given.require("model", lambda scope, name: scope.symbol(name, "model"), "auto")
    given.raise_any()
    assert model is not None
    name = given.scope.program.public_name(model)
    return Value(ex.Score(measure=term.function.word, model=name, span=term.span))


_BY_NAME: dict[str, Callable[[Settings, tree.Call], Value]] = {
    "raster": _raster,
    "vector": _vector,
    "distance": _distance,
    "edge_distance": _edge_distance,
    "share": _share,
    "partition": _partition,
    "kmeans": _kmeans,
    "area": _area,
    **dict.fromkeys(("slope", "aspect"), _terrain),
    **dict.fromkeys(("min", "max"), _min_or_max),
    **dict.fromkeys(("abs", "sqrt", "log", "exp"), _maths),
    **dict.fromkeys(SCORES, _score),
}
