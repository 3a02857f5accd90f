"""Resolves the loss test of a `validate` block, which the setting `benchmark` asks for."""

from collections.abc import Sequence

from landlang.diagnostics.codes.language import LanguageCode
from landlang.study import expressions as ex
from landlang.study.demand import Period
from landlang.study.models import Driver, Model
from landlang.study.node import rewrite, walk
from landlang.study.options.edge_risk import EdgeRisk
from landlang.study.resolve import dates, read
from landlang.study.resolve.errors import study_error
from landlang.study.resolve.inheritance import Body
from landlang.study.resolve.models import resolve_model
from landlang.study.resolve.program import Symbol
from landlang.study.resolve.scope import Scope
from landlang.study.resolve.settings import Settings
from landlang.study.resolve.specs import chosen_drivers, zones_known_in
from landlang.study.specs import Hindcast
from landlang.study.strictness import split_factor
from landlang.study.study import BASELINES, LossTest
from landlang.syntax import tree
from landlang.syntax.units import LENGTH, RATE


def benchmark_symbol(given: Settings) -> Symbol | None:
    return given.get("benchmark", lambda scope, name: scope.symbol(name, "model"))


def resolve_loss_test(
    scope: Scope, body: Body, hindcast: Hindcast | None, models: Sequence[Symbol], protocol: str
) -> LossTest | None:
    """Return the test, or None if there is none or it has an error. Errors go to the settings."""
    given = body.settings
    if "benchmark" not in given:
        for name in ("squares", "future_loss"):
            if name in given and not given.unreadable:
                message = f"`{name}` belongs to the test against a benchmark, and none is named"
                fix = "add `benchmark = vt0007`, or remove this line"
                given.add(study_error(LanguageCode.MISSING, given.place(name), message, fix))
        return None
    place, symbol = given.place("benchmark"), benchmark_symbol(given)
    side = given.require("squares", _side, "squares = 50 cells")
    future_loss = given.get("future_loss", lambda _, term: read.positive(scope, term, RATE))
    if protocol not in ("held_out", "rolling"):
        message = f"under `{protocol}` a fit sees the end map, which a benchmark's test must not"
        fix, related = "remove `protocol`", (place, "the benchmark")
        given.add(
            study_error(LanguageCode.READS_FUTURE, given.place("protocol"), message, fix, related)
        )
        return None
    if hindcast is None or symbol is None or side is None:
        return None
    by_name = {model.name: model for model in hindcast.models}
    benchmark, end = by_name[scope.program.public_name(symbol)], hindcast.years[-1]
    lost = {each.options.of for each in benchmark.learners if isinstance(each.options, EdgeRisk)}
    if len(lost) != 1:
        message = f"`{benchmark.name}` is no benchmark: it needs `edge_risk` to name one lost class"
        fix = 'add `import "std/models/vt0007.lus"`, and name `vt0007` or a model that extends it'
        raise study_error(LanguageCode.WRONG_KIND, place, message, fix, symbol.declared)
    earlier = [year for year in scope.index.years or () if year < hindcast.start]
    fitted = benchmark.fit[-1] if benchmark.fit else (earlier[-1], hindcast.start)
    need = (place, "this test scores the fitted period too")
    dates.check_years(hindcast.models, fitted[0], hindcast.start, need)
    drivers = chosen_drivers(body, "models")
    forecasts = tuple(
        _for_forecast(by_name[name], resolve_model(scope, each, drivers), (fitted[0], end), need)
        for each in models
        if (name := scope.program.public_name(each)) not in BASELINES
    )
    own = body.sources[-1].symbol
    return LossTest(
        benchmark=benchmark.name,
        land_class=lost.pop(),
        side=side[0],
        side_in_cells=side[1],
        fitted=fitted,
        zones=zones_known_in(body, own, hindcast.start),
        forecast_models=forecasts,
        forecast_zones=zones_known_in(body, own, end),
        future_loss=future_loss,
        span=place,
    )


def _side(scope: Scope, term: tree.Term) -> tuple[float, bool]:
    """Return the side of a square, and whether it is counted in cells and not in metres."""
    side, unit = split_factor(read.extent(scope, term, LENGTH))
    in_cells = isinstance(unit, ex.CellSize)
    if (unit and not in_cells) or (in_cells and not side.is_integer()):
        fix = "write it like `50 cells` or `1500 m`"
        raise read.out_of_range(term, "a length or a whole number of cells", fix)
    return side, in_cells


def _for_forecast(tested: Model, declared: Model, history: Period, need: dates.Need) -> Model:
    """Return the tested model, to be fitted on both periods as one, with its latest drivers."""
    latest = {each.name: each for each in walk(declared) if isinstance(each, Driver)}
    model = rewrite(tested, lambda node: latest[node.name] if isinstance(node, Driver) else node)
    return dates.drop_later_layers(model, history[1], need).model_copy(update={"fit": (history,)})
