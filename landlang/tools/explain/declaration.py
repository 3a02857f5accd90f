"""A declaration with everything that it inherits and uses, and where each line was written."""

from collections.abc import Iterator, Sequence

from landlang.diagnostics.span import Span
from landlang.study.resolve.lineage import Body, flatten
from landlang.study.resolve.program import STDLIB, Entry, Program
from landlang.study.resolve.resolver import Resolver
from landlang.study.resolve.rulebook import Rulebook
from landlang.study.resolve.scope import Scope
from landlang.study.study import Scenario, SimulationSpec, Study
from landlang.syntax import tree
from landlang.syntax.printer import flat

_FLATTENED = ("scenario", "validate", "model", "policy")


def explain_entry(program: Program, study: Study, entry: Entry) -> list[str]:
    resolver = Resolver(program)
    resolver.study()
    scope = resolver.scope
    if entry.kind not in _FLATTENED:
        return [_noted(_whole(entry.statement), entry.name.span), *_uses(scope, [entry.statement])]
    body = flatten(scope, entry)
    lines, written = _block(body, study)
    models = [m for m in _mentioned(body.scope, written) if m.kind == "model"]
    if entry.kind in ("scenario", "validate") and not models:
        models = [scope.program.prelude.visible["auto"]]
    for model in models:
        text, settings = _block(flatten(scope, model), study)
        lines, written = [*lines, "", *text], written + settings
    drivers = [item.statement for item in body.items if item.kind == "driver"]
    return [*lines, *_uses(body.scope, [*written, *drivers], shown=body.items)]


def place(span: Span) -> str:
    if span.file.is_relative_to(STDLIB):
        return f"std/{span.file.relative_to(STDLIB).as_posix()}:{span.line}"
    return str(span).rpartition(":")[0]


def _noted(text: str, span: Span, note: str = "") -> str:
    return f"{text}  # {place(span)}{note}"


def _whole(statement: tree.Statement) -> str:
    if isinstance(statement, tree.Block):
        return f"{flat(statement)} {{ {', '.join(map(flat, statement.items))} }}"
    return flat(statement)


def _block(body: Body, study: Study) -> tuple[list[str], list[tree.Statement]]:
    """The text of a flattened block, and the statements that it is made of."""
    own, program = body.layers[-1], body.scope.program
    book = Rulebook(body)
    wishes = {d.name.word: d for _, d in body.lines("demand") if isinstance(d, tree.Declaration)}
    written: list[tree.Statement] = [
        *(body.settings.given[name] for name in body.settings.known if name in body.settings),
        *(item.statement for item in body.items if item.kind != "learner"),
        *(
            body.scope.current(e).statement
            for e in body.scope.local.values()
            if e.kind == "learner"
        ),
        *(item.statement for item in body.items if _overrides_shared(body, item)),
        *wishes.values(),
        *(item.line for item in book.items),
        *(line for _, line in body.lines("sweep", "expect")),
    ]
    lines = [_noted(f"{own.entry.kind} {program.public_name(own.entry)} {{", own.block.span)]
    for statement in written:
        source = next(layer for layer in body.layers if _holds(layer.block, statement.span))
        note = "" if source is own else f", from {source.entry.kind} {source.entry.name.word}"
        lines.append(_noted(f"  {_whole(statement)}", statement.span, note))
    specs: list[SimulationSpec] = [*study.scenarios, *(v.hindcast for v in study.validations)]
    for spec in specs:
        if spec.span == own.block.span:
            defaults = _defaults(spec).items()
            lines += [f"  {k} = {v}  # default" for k, v in defaults if k not in body.settings]
    lines += [_noted(f"  # lifted: {rule.text}", rule.span) for rule in book.lifted]
    return [*lines, "}"], written


def _overrides_shared(body: Body, item: Entry) -> bool:
    """Whether this replaces a learner that is declared outside the model."""
    return item.kind == "learner" and item.name.word not in body.scope.local


def _holds(block: tree.Block, span: Span) -> bool:
    return any(item.span == span for item in block.items)


def _defaults(spec: SimulationSpec) -> dict[str, str]:
    periods = ", ".join(f"{first} -> {last}" for first, last in spec.demand.periods)
    shared = {"demand": f"markov({periods})", "step": "1 year", "runs": "1", "displace": "100 %"}
    if isinstance(spec, Scenario):
        return {"model": "auto", "start": str(spec.start), **shared}
    period = f"{spec.start} -> {spec.years[-1]}"
    return {"period": period, "models": "[auto]", "protocol": "held_out", **shared}


def _mentioned(scope: Scope, statements: list[tree.Statement]) -> Iterator[Entry]:
    seen: set[Entry] = set()
    waiting = list(statements)
    while waiting:
        for name in _references(waiting.pop(0)):
            entry = scope.find(name)
            if entry and entry not in seen:
                seen.add(entry)
                waiting += [] if entry.kind in _FLATTENED else [entry.statement]
                yield entry


def _references(node: object) -> Iterator[tree.Name]:
    """The names that stand for something declared, unlike those of settings and functions."""
    if isinstance(node, tree.Name):
        yield node
    elif isinstance(node, tree.Clause) and node.word == "as":
        return
    elif isinstance(node, tuple):
        labels = {id(getattr(node, field, None)) for field in ("function", "unit")}
        if isinstance(node, tree.Setting | tree.Argument):
            labels.add(id(node.name))
        for part in node:
            yield from () if id(part) in labels else _references(part)


def _uses(scope: Scope, statements: list[tree.Statement], shown: Sequence[Entry] = ()) -> list[str]:
    found = [
        entry
        for entry in _mentioned(scope, statements)
        if entry.kind not in _FLATTENED and entry not in shown and entry.statement not in statements
    ]
    found.sort(key=lambda entry: entry.name.span)
    return ["", *(_noted(_whole(e.statement), e.name.span) for e in found)] if found else []
