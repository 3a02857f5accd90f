"""Resolves scenarios, and the spec that a scenario and a hindcast share.

A spec says what one simulation follows: its years, demand, rules and stocks.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

from landlang.diagnostics.codes.language import LanguageCode
from landlang.diagnostics.span import Span
from landlang.study.demand import ClassDemand, Markov, Observed
from landlang.study.models import Driver, Model
from landlang.study.node import rewrite
from landlang.study.resolve import dates, inputs, read
from landlang.study.resolve.demands import (
    class_demands,
    resolve_demand,
    resolve_stock,
    with_periods,
)
from landlang.study.resolve.errors import (
    ErrorCollector,
    already_reported,
    each,
    study_error,
    warning,
)
from landlang.study.resolve.inheritance import Body, flatten
from landlang.study.resolve.measure_rules import check_timing
from landlang.study.resolve.measures import declared_measure
from landlang.study.resolve.models import resolve_model
from landlang.study.resolve.program import Program, Symbol
from landlang.study.resolve.rule_set import RuleSet, check_active, check_scalable
from landlang.study.resolve.scope import Scope
from landlang.study.resolve.values import as_codes
from landlang.study.rules import Optimise, Scale, Zone
from landlang.study.specs import Scenario
from landlang.syntax import limits, tree


def resolve_shared(body: Body) -> tuple[RuleSet, dict[str, Any]]:
    """Return the rule set, and the fields of a spec that do not depend on the simulated years.

    Errors are collected in `body.settings`.
    """
    scope, given = body.scope, body.settings
    stocks = {}
    for item in body.items:
        with given:
            if item.kind == "stock":
                stocks[item.name.word] = resolve_stock(scope, item)
            else:
                scope.declared(item)
    rule_set = RuleSet(body)
    return rule_set, {
        "rules": rule_set.rules,
        "stocks": tuple(stocks[name] for name in sorted(stocks)),
        "class_demands": class_demands(body),
        "demand": given.get("demand", resolve_demand, Markov(span=given.span)),
        "displace": given.get("displace", _share, 1.0),
        "runs": given.get("runs", _runs),
    }


def _share(scope: Scope, term: tree.Term) -> float:
    share = read.number(scope, term)
    if not 0 <= share <= 1:
        raise read.out_of_range(term, "a share from 0 to 100 %", "write it like `40 %`")
    return share


def _runs(scope: Scope, term: tree.Term) -> int:
    runs = read.whole(scope, term)
    if runs > limits.RUNS:
        message = f"{runs:,} runs are past the limit of {limits.RUNS:,}"
        raise study_error(
            LanguageCode.LIMIT, term.span, message, "ask for fewer; 20 to 100 are usual"
        )
    return read.whole(scope, term, 1, limits.RUNS)


def simulated_years(start: int, until: int, step: int, place: Span) -> tuple[int, ...]:
    """Return the years of the simulated maps. The last step may be shorter than the others."""
    if until <= start:
        message = f"the simulation starts from the map of {start}, so it cannot end in {until}"
        raise study_error(LanguageCode.BAD_VALUE, place, message, f"give a year after {start}")
    if until - start > limits.SIMULATED_YEARS:
        message = f"{until - start:,} years are past the limit of {limits.SIMULATED_YEARS:,}"
        raise study_error(LanguageCode.LIMIT, place, message, "give an earlier year")
    return (*range(start + step, until, step), until)


def check_spec(fields: dict[str, Any], ends: Span, errors: ErrorCollector) -> None:
    """Check a spec's rules and dated layers against its years and its demand.

    `ends` is the place where the last year is set.
    """
    start, need = fields["start"], (ends, "this simulation starts then")
    for rule in fields["rules"]:
        with errors:
            check_active(rule, start, fields["years"], ends)
        with errors:
            check_scalable(rule, fields["demand"])
        with errors:
            if isinstance(rule, Optimise):
                check_timing(rule, fields["rules"], fields["years"])
    with errors:
        parts = (fields[name] for name in ("rules", "demand", "stocks", "class_demands"))
        dates.check_dated(tuple(parts), start, need)


def owning_study(program: Program, file: Path) -> Path | None:
    """Return `file` if it has maps of its own, or None to stand for the root file.

    A file with maps is a whole study. A file that imports it cannot add to its drivers or zones.
    """
    return file if any(program.statements("map", file)) else None


def chosen_drivers(body: Body, setting: str) -> list[Symbol]:
    """Return the drivers that are known to the file in which the model was chosen."""
    oldest = next(source for source in body.sources if source.symbol.kind != "policy")
    file = body.settings.place(setting).file if setting in body.settings else oldest.symbol.file
    program = body.scope.program
    return program.symbols("driver", file=owning_study(program, file))


def overridden_drivers(
    body: Body, fitted: Model, symbol: Symbol, drivers: list[Symbol], start: int
) -> dict[str, Driver]:
    """Return, by name, the drivers that differ between the fit and the simulated years.

    A driver differs if the block overrides it or something that it uses. It also differs if it uses
    a zone made from classes, because such a zone stays as it was in the year `start`.
    """
    scope = body.scope
    frozen = scope.memo.setdefault(start, replace(scope, frozen_at=start))
    before = {d.name: d for learner in fitted.learners for d in learner.drivers}
    after = {
        d.name: d for lr in resolve_model(frozen, symbol, drivers).learners for d in lr.drivers
    }
    changed = {}
    for name, driver in after.items():
        if name in before and before[name].expr != driver.expr:
            codes = before[name].categorical
            expr = as_codes(driver.expr) if codes else driver.expr
            changed[name] = driver.model_copy(update={"expr": expr, "categorical": codes})
    return changed


def resolve_scenario(study: Scope, scope: Scope, symbol: Symbol) -> Scenario:
    """Return a scenario's first run. `scope` has its own params, and `study` the declared ones."""
    body = flatten(scope, symbol)
    given, maps = body.settings, scope.index.years
    rule_set, fields = resolve_shared(body)
    until = given.require("until", read.year, f"until = {maps[-1] + 20 if maps else 2050}")
    step = given.get("step", read.duration, 1)
    start = given.get("start", read.mapped_year, maps[-1] if maps else None)
    auto = scope.program.prelude.visible["auto"]
    chosen = given.get("model", lambda _, name: scope.symbol(name, "model"), auto)
    if isinstance(fields["demand"], Observed):
        message = "only a hindcast has observed totals"
        given.add(
            study_error(LanguageCode.BAD_VALUE, fields["demand"].span, message, "write `markov()`")
        )
    if maps is None or start is None:
        given.add(already_reported())
        given.raise_any()
    assert maps is not None and start is not None
    known = [year for year in maps if year <= start]
    if until is not None and step is not None:
        with given:
            fields["start"] = start
            fields["years"] = simulated_years(start, until, step, given.place("until"))
            check_spec(fields, given.place("until"), given)
    with given:
        if fields["demand"]:
            latest = (known[-2], start) if known[1:] else None
            fields["demand"] = with_periods(fields["demand"], latest)
        if chosen:
            drivers = chosen_drivers(body, "model")
            model = resolve_model(scope, chosen, drivers)
            if scope is not study:
                model = _with_drivers_of(resolve_model(study, chosen, drivers), model)
            changed = overridden_drivers(body, model, chosen, drivers, start)
            fields["overrides"] = tuple(changed[name] for name in sorted(changed))
            if not changed:
                _warn_of_unfitted(body, drivers)
            need = (given.span, "this simulation reads it then")
            with given:
                dates.check_years(fields["overrides"], start, until or start, need)
            dates.check_model(model, known, None, given.place("model"))
    measures = sorted(scope.program.symbols("measure"), key=scope.program.public_name)
    with given:
        fields["measures"] = each(lambda measure: declared_measure(body.scope, measure), measures)
        dates.check_years(fields["measures"], start, until or start, (given.span, "measured then"))
    given.raise_any()
    _warn_of_unused_demand(scope.program, fields)
    parents = [source.symbol for source in body.sources[:-1] if source.symbol.kind == "scenario"]
    return Scenario(
        name=scope.program.public_name(symbol),
        model=model,
        parent=scope.program.public_name(parents[-1]) if parents else None,
        lifted=rule_set.lifted,
        zones=named_zones(body, symbol, start),
        span=symbol.statement.span,
        **fields,
    )


def _warn_of_unused_demand(program: Program, fields: dict[str, Any]) -> None:
    """Warn of each line that sets an amount of change, where an objective takes demand's place."""
    for objective in (rule for rule in fields["rules"] if isinstance(rule, Optimise)):
        for line in (*fields["class_demands"], *fields["rules"]):
            if isinstance(line, ClassDemand | Scale):
                message = f"`{objective.text}` decides how much land changes, so this is not used"
                fix = "to keep such an amount in the best plan, write it as a rule"
                related = (objective.span, "the objective")
                found = warning(LanguageCode.NO_EFFECT, line.span, message, fix, related)
                program.diagnostics.append(found)


def _with_drivers_of(declared: Model, model: Model) -> Model:
    """Return `model` with the declared drivers. A scenario's param does not change the past."""
    drivers = {each.name: each for learner in declared.learners for each in learner.drivers}
    return rewrite(model, lambda n: drivers.get(n.name, n) if isinstance(n, Driver) else n)


def _warn_of_unfitted(body: Body, fitted: list[Symbol]) -> None:
    """Warn of each overridden driver that the inherited model was not fitted with."""
    for symbol, versions in body.scope.replaced.items():
        if symbol.kind == "driver" and symbol not in fitted:
            message = (
                f"the inherited model was fitted without `{symbol.name.word}`, so ignores this"
            )
            fix = "set `model` in this scenario, to fit it anew with this file's drivers"
            found = warning(
                LanguageCode.NO_EFFECT, versions[-1].name.span, message, fix, symbol.declared
            )
            body.scope.program.diagnostics.append(found)


def zones_known_in(body: Body, symbol: Symbol, year: int) -> tuple[Zone, ...]:
    """Return the named zones as they are in `year`, without those drawn from a later map."""
    zones = (
        dates.drop_later_layers(zone, year, (zone.span, ""))
        for zone in named_zones(body, symbol, year)
    )
    return tuple(zone for zone in zones if not dates.later_map(zone, year))


def named_zones(body: Body, symbol: Symbol, start: int) -> tuple[Zone, ...]:
    """Return a block's named zones, without those whose first date is after `start`."""
    scope, program = body.scope, body.scope.program
    declared = program.symbols("zone", file=owning_study(program, symbol.file))
    local = [item for item in scope.local.values() if item.kind == "zone"]
    zones = []
    for zone in each(lambda item: inputs.zone(scope, item), [*declared, *local]):
        with ErrorCollector():
            dates.check_dated(zone, start, (zone.span, ""))
            zones.append(zone)
    return tuple(sorted(zones, key=lambda zone: zone.name))
