"""Resolves `validate` blocks: their hindcasts, protocols, sweeps and expectations.

A hindcast simulates from one mapped year to a later one, so that its result can be scored. A sweep
repeats it for several values of a param.
"""

from dataclasses import replace
from itertools import pairwise
from typing import Any

from landlang.diagnostics.codes.language import LanguageCode
from landlang.diagnostics.diagnostic import StudyError
from landlang.study import expressions as ex
from landlang.study.demand import Period
from landlang.study.models import Driver, Model
from landlang.study.node import describe, walk
from landlang.study.resolve import dates, read
from landlang.study.resolve.demands import with_periods
from landlang.study.resolve.errors import already_reported, duplicate, each, study_error, warning
from landlang.study.resolve.inheritance import Body, flatten
from landlang.study.resolve.loss_tests import benchmark_symbol, resolve_loss_test
from landlang.study.resolve.models import resolve_model
from landlang.study.resolve.param_values import named_param, swept_terms
from landlang.study.resolve.program import Symbol
from landlang.study.resolve.scope import Scope
from landlang.study.resolve.settings import Settings
from landlang.study.resolve.specs import (
    check_spec,
    chosen_drivers,
    overridden_drivers,
    resolve_shared,
    simulated_years,
    zones_known_in,
)
from landlang.study.resolve.values import TextValue, wrong_kind
from landlang.study.specs import Hindcast
from landlang.study.study import BASELINES, Expectation, Sweep, Validation
from landlang.syntax import tree
from landlang.syntax.printer import flat
from landlang.syntax.units import LENGTH, PLAIN


def resolve_validation(scope: Scope, symbol: Symbol) -> Validation:
    body = flatten(scope, symbol)
    given = body.settings
    protocol, block = given.get("protocol", _protocol) or ("held_out", None)
    refit = given.get("refit", read.flag, False)
    scored = [scope.program.public_name(model) for model in _models(body)]
    expectations: list[Expectation] = []
    sweeps: dict[str, Sweep] = {}
    earlier: tuple[Hindcast, ...] = ()
    for _, line in body.lines("expect"):
        if isinstance(line, tree.Directive):
            with given:
                expectations.append(_expectation(body.scope, line, scored))
    hindcast, loss_test = None, None
    with given:
        hindcast = _hindcast(scope, symbol)
        earlier = _earlier(scope, symbol, hindcast) if protocol == "rolling" else ()
    with given:
        loss_test = resolve_loss_test(scope, body, hindcast, _models(body), protocol)
    for _, line in body.lines("sweep"):
        if isinstance(line, tree.Declaration):
            with given:
                if other := sweeps.get(line.name.word):
                    raise duplicate(f"`{line.name.word}` is swept", other.span, line.span)
                sweeps[line.name.word] = _sweep(scope, symbol, line)
    given.raise_any()
    assert hindcast is not None
    return Validation(
        name=hindcast.name,
        hindcast=hindcast,
        protocol=protocol,
        block=block,
        earlier=earlier,
        refit=refit,
        sweeps=tuple(sweeps[name] for name in sorted(sweeps)),
        expectations=tuple(sorted(expectations, key=lambda expectation: expectation.text)),
        partitions=tuple(z for z in zones_known_in(body, symbol, hindcast.start) if z.partition),
        loss_test=loss_test,
        span=symbol.statement.span,
    )


def _protocol(scope: Scope, term: tree.Term) -> tuple[str, float | None]:
    """Return the name of the protocol, and the side of a block in metres if it has blocks."""
    call = scope.follow(term)
    if isinstance(call, tree.Call) and call.function.word == "blocks":
        given = Settings.of_call(scope, call)
        size = given.require("size", lambda _, side: read.positive(scope, side, LENGTH), "50 km")
        given.raise_any()
        return "blocks", size
    return read.choice(scope, term, ("held_out", "rolling", "in_sample", "blocks(50 km)")), None


def _models(body: Body) -> list[Symbol]:
    """Return the models to score, with the baselines last. Return none if the list has an error."""

    def listed(scope: Scope, term: tree.Term) -> tuple[Symbol, ...]:
        return read.several(scope, term, lambda _, name: scope.symbol(name, "model"))

    prelude = body.scope.program.prelude.visible
    baselines = [prelude[name] for name in BASELINES]
    named = body.settings.get("models", listed, (prelude["auto"],))
    if named and (benchmark := benchmark_symbol(body.settings)):
        named = (*named, benchmark)
    return [*dict.fromkeys(m for m in named if m not in baselines), *baselines] if named else []


def _hindcast(scope: Scope, symbol: Symbol, period: Period | None = None) -> Hindcast:
    body = flatten(scope, symbol)
    given, maps = body.settings, scope.index.years
    _, fields = resolve_shared(body)
    fields["runs"] = fields["runs"] or 1
    step = given.get("step", read.duration, 1)
    protocol = given.get("protocol", _protocol, ("held_out", None))
    models = _models(body)
    if maps and not maps[1:] and "period" not in given:
        message = "a hindcast needs a map to start from and a later one to score against"
        given.add(study_error(LanguageCode.TOO_FEW_DATES, given.span, message, "add another map"))
    period = period or given.get(
        "period", read.period, (maps[-2], maps[-1]) if maps and maps[1:] else None
    )
    if maps is None or period is None or step is None or protocol is None:
        given.add(already_reported())
        given.raise_any()
    assert maps and period and step and protocol
    (start, end), place = period, given.place("period")
    sees_end = protocol[0] in ("in_sample", "blocks")
    known = [year for year in maps if year <= start] + [end] * sees_end
    need = (place, f"the hindcast starts in {start}")
    with given:
        fields |= {"start": start, "years": simulated_years(start, end, step, place)}
        check_spec(fields, place, given)
    for name in ("rules", "stocks", "class_demands"):
        with given:
            fields[name] = each(lambda part: dates.without_future(part, start, need), fields[name])
    with given:
        if fields["demand"]:
            fields["demand"] = _known_demand(fields["demand"], known, start, need)
    if known[1:] or not given.failed:  # Otherwise a lack of maps would be reported twice.
        with given:
            fields |= _hindcast_models(scope, body, models, known, start, need)
    given.raise_any()
    return Hindcast(name=scope.program.public_name(symbol), span=symbol.statement.span, **fields)


def _known_demand(demand: Any, known: list[int], start: int, need: dates.Need) -> Any:
    demand = with_periods(demand, (known[-2], known[-1]) if known[1:] else None)
    if any(end > known[-1] for _, end in demand.periods):
        message = f"this demand reads a map later than {known[-1]}, which the hindcast must not see"
        fix = "remove its period, or write `demand = observed` to be given the end totals"
        raise study_error(LanguageCode.READS_FUTURE, demand.span, message, fix, need)
    return dates.without_future(demand, start, need)


def _hindcast_models(
    scope: Scope,
    body: Body,
    symbols: list[Symbol],
    known: list[int],
    start: int,
    need: dates.Need,
) -> dict[str, Any]:
    """Return a hindcast's `models` and `overrides`, with no layer dated after `start`."""
    drivers, sees_end = chosen_drivers(body, "models"), known[-1] > start
    changed: dict[str, Driver] = {}

    def prepare(symbol: Symbol) -> Model:
        fitted = resolve_model(scope, symbol, drivers)
        model = fitted.model_copy(update={"fit": None}) if sees_end else fitted
        place = body.settings.place("models" if "models" in body.settings else "period")
        dates.check_model(model, known, start if sees_end else None, place)
        model = dates.model_without_future(model, start, need, scope.program.diagnostics)
        kept = {driver.name for learner in model.learners for driver in learner.drivers}
        for name, driver in overridden_drivers(body, fitted, symbol, drivers, start).items():
            if name in kept:
                changed[name] = dates.without_future(driver, start, need)
        return model

    models = each(prepare, symbols)
    return {"models": models, "overrides": tuple(changed[name] for name in sorted(changed))}


def _earlier(scope: Scope, symbol: Symbol, last: Hindcast) -> tuple[Hindcast, ...]:
    """Return a hindcast for each earlier interval that has one before it to learn from."""
    found = []
    known = [year for year in scope.index.years or () if year <= last.start]
    for first, end in pairwise(known[1:]):
        try:
            found.append(_hindcast(scope, symbol, (first, end)))
        except StudyError as error:
            for cause in error.diagnostics[:1]:
                message = f"`rolling` leaves out {first} -> {end}: {cause.message}"
                note = warning(LanguageCode.LEFT_OUT, cause.span, message, cause.fix)
                scope.program.diagnostics.append(note)
    return tuple(found)


def _sweep(scope: Scope, symbol: Symbol, line: tree.Declaration) -> Sweep:
    param = named_param(scope, line)

    def point(term: tree.Term) -> tuple[float | str, Hindcast]:
        version = Symbol(line.name, line._replace(keyword="param", value=term))
        hindcast = _hindcast(replace(scope, replaced={param: (version,)}), symbol)
        return _label(scope, term), hindcast

    points = tuple(dict(each(point, swept_terms(scope, line))).items())
    if points[1:] and all(describe(other) == describe(points[0][1]) for _, other in points[1:]):
        message = f"no model, rule or demand of this hindcast changes with `{line.name.word}`"
        fix = "add a model that uses it to `models`, or remove this line"
        scope.program.diagnostics.append(warning(LanguageCode.NO_EFFECT, line.span, message, fix))
    return Sweep(param=line.name.word, points=points, span=line.span)


def _label(scope: Scope, term: tree.Term) -> float | str:
    """Return the label of one point of a sweep: a plain number if it is one, or else text."""
    try:
        value = scope.evaluate(term)
    except StudyError:
        return flat(term)  # It may be a model or a demand.
    if isinstance(value, TextValue):
        return value.text
    plain = value.kind == "number" and value.dimension == PLAIN
    return value.constant if plain and value.constant is not None else flat(term)


def _expectation(scope: Scope, line: tree.Directive, scored: list[str]) -> Expectation:
    value = read.reject_unavailable(line.value, scope.value(line.value), ex.Score)
    if value.layer or value.kind != "truth":
        raise wrong_kind(line.value, value, "a comparison", "write it like `fom(auto) > 0.1`")
    for score in walk(value.expr):
        if isinstance(score, ex.Score) and scored and score.model not in scored:
            message = f"`{score.model}` is not scored in this hindcast"
            raise study_error(LanguageCode.UNKNOWN_NAME, score.span, message, "add it to `models`")
    return Expectation(text=flat(line.value), test=value.expr, span=line.span)
