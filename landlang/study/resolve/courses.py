"""What scenarios and hindcasts share, and scenarios themselves."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from landlang.diagnostics.codes.language import Language
from landlang.diagnostics.span import Span
from landlang.study.demand import Markov, Observed
from landlang.study.models import Driver, Model
from landlang.study.resolve import dates, inputs, read
from landlang.study.resolve.demands import (
    class_demands,
    resolve_demand,
    resolve_stock,
    with_periods,
)
from landlang.study.resolve.faults import Faults, already_reported, each, fault, warning
from landlang.study.resolve.lineage import Body, flatten
from landlang.study.resolve.models import resolve_model
from landlang.study.resolve.program import Entry, Program
from landlang.study.resolve.rulebook import Rulebook, check_active, check_scalable
from landlang.study.resolve.scope import Scope
from landlang.study.resolve.values import as_codes
from landlang.study.rules import Zone
from landlang.study.study import Scenario
from landlang.syntax import limits, tree


def contents(body: Body) -> tuple[Rulebook, dict[str, Any]]:
    """What does not depend on the simulated years. Faults go to the body's settings."""
    scope, given = body.scope, body.settings
    stocks = {}
    for item in body.items:
        with given:
            if item.kind == "stock":
                stocks[item.name.word] = resolve_stock(scope, item)
            else:
                scope.declared(item)
    book = Rulebook(body)
    return book, {
        "rules": book.rules,
        "stocks": tuple(stocks[name] for name in sorted(stocks)),
        "class_demands": class_demands(body),
        "demand": given.get("demand", resolve_demand, Markov(span=given.span)),
        "displace": given.get("displace", _share, 1.0),
        "runs": given.get("runs", _runs, 1),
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
        raise fault(Language.LIMIT, term.span, message, "ask for fewer; 20 to 100 are usual")
    return read.whole(scope, term, 1, limits.RUNS)


def simulated_years(start: int, until: int, step: int, place: Span) -> tuple[int, ...]:
    if until <= start:
        message = f"the simulation starts from the map of {start}, so it cannot end in {until}"
        raise fault(Language.BAD_VALUE, place, message, f"give a year after {start}")
    if until - start > limits.SIMULATED_YEARS:
        message = f"{until - start:,} years are past the limit of {limits.SIMULATED_YEARS:,}"
        raise fault(Language.LIMIT, place, message, "give an earlier year")
    return (*range(start + step, until, step), until)


def check_course(fields: dict[str, Any], ends: Span, faults: Faults) -> None:
    start, need = fields["start"], (ends, "this simulation starts then")
    for rule in fields["rules"]:
        with faults:
            check_active(rule, start, fields["years"], ends)
        with faults:
            check_scalable(rule, fields["demand"])
    with faults:
        parts = (fields[name] for name in ("rules", "demand", "stocks", "class_demands"))
        dates.check_dated(tuple(parts), start, need)


def home(program: Program, file: Path) -> Path | None:
    """A file with maps of its own is a whole study, which no file that imports it can alter."""
    return file if any(program.statements("map", file)) else None


def chosen_drivers(body: Body, setting: str) -> list[Entry]:
    """The drivers known to the file that chose the model."""
    oldest = next(layer for layer in body.layers if layer.entry.kind != "policy")
    file = body.settings.place(setting).file if setting in body.settings else oldest.entry.file
    program = body.scope.program
    return program.entries("driver", file=home(program, file))


def overridden(
    body: Body, fitted: Model, entry: Entry, drivers: list[Entry], start: int
) -> dict[str, Driver]:
    """The drivers that differ in simulated years, when zones stay as they were at the start."""
    scope = body.scope
    frozen = scope.memo.setdefault(start, replace(scope, frozen_at=start))
    before = {d.name: d for learner in fitted.learners for d in learner.drivers}
    after = {d.name: d for lr in resolve_model(frozen, entry, drivers).learners for d in lr.drivers}
    changed = {}
    for name, driver in after.items():
        if name in before and before[name].expr != driver.expr:
            codes = before[name].categorical
            expr = as_codes(driver.expr) if codes else driver.expr
            changed[name] = driver.model_copy(update={"expr": expr, "categorical": codes})
    return changed


def resolve_scenario(scope: Scope, entry: Entry) -> Scenario:
    body = flatten(scope, entry)
    given, maps = body.settings, scope.legend.years
    book, fields = contents(body)
    until = given.need("until", read.year, f"until = {maps[-1] + 20 if maps else 2050}")
    step = given.get("step", read.duration, 1)
    start = given.get("start", read.mapped_year, maps[-1] if maps else None)
    auto = scope.program.prelude.visible["auto"]
    chosen = given.get("model", lambda _, name: scope.entry(name, "model"), auto)
    if isinstance(fields["demand"], Observed):
        message = "only a hindcast has observed totals"
        given.add(fault(Language.BAD_VALUE, fields["demand"].span, message, "write `markov()`"))
    if maps is None or start is None:
        given.add(already_reported())
        given.raise_any()
    assert maps is not None and start is not None
    known = [year for year in maps if year <= start]
    if until is not None and step is not None:
        with given:
            fields["start"] = start
            fields["years"] = simulated_years(start, until, step, given.place("until"))
            check_course(fields, given.place("until"), given)
    with given:
        if fields["demand"]:
            latest = (known[-2], start) if known[1:] else None
            fields["demand"] = with_periods(fields["demand"], latest)
        if chosen:
            drivers = chosen_drivers(body, "model")
            model = resolve_model(scope, chosen, drivers)
            changed = overridden(body, model, chosen, drivers, start)
            fields["overrides"] = tuple(changed[name] for name in sorted(changed))
            if not changed:
                _warn_of_unfitted(body, drivers)
            need = (given.span, "this simulation reads it then")
            with given:
                dates.check_years(fields["overrides"], start, until or start, need)
            dates.check_model(model, known, None, given.place("model"))
    given.raise_any()
    parents = [layer.entry for layer in body.layers[:-1] if layer.entry.kind == "scenario"]
    return Scenario(
        name=scope.program.public_name(entry),
        model=model,
        parent=scope.program.public_name(parents[-1]) if parents else None,
        lifted=book.lifted,
        zones=_zones(body, entry, start),
        span=entry.statement.span,
        **fields,
    )


def _warn_of_unfitted(body: Body, fitted: list[Entry]) -> None:
    for entry, versions in body.scope.replaced.items():
        if entry.kind == "driver" and entry not in fitted:
            message = f"the inherited model was fitted without `{entry.name.word}`, so ignores this"
            fix = "set `model` in this scenario, to fit it anew with this file's drivers"
            found = warning(
                Language.NO_EFFECT, versions[-1].name.span, message, fix, entry.declared
            )
            body.scope.program.diagnostics.append(found)


def _zones(body: Body, entry: Entry, start: int) -> tuple[Zone, ...]:
    """Those that have begun by the start."""
    scope, program = body.scope, body.scope.program
    declared = program.entries("zone", file=home(program, entry.file))
    local = [item for item in scope.local.values() if item.kind == "zone"]
    zones = []
    for zone in each(lambda item: inputs.zone(scope, item), [*declared, *local]):
        with Faults():
            dates.check_dated(zone, start, (zone.span, ""))
            zones.append(zone)
    return tuple(sorted(zones, key=lambda zone: zone.name))
