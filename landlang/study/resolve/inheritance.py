"""Merges a block with everything that it inherits.

A block inherits from the block that it extends, and from the policies that it applies. To flatten a
block is to gather the settings and named items of all these into one Body. A named item is a
driver, a layer, a zone, a stock or a learner that is declared inside a block.
"""

from dataclasses import replace
from typing import NamedTuple

from landlang.diagnostics.codes.language import LanguageCode
from landlang.study.resolve import read
from landlang.study.resolve.errors import (
    ErrorCollector,
    already_reported,
    duplicate,
    each,
    study_error,
    suggest,
)
from landlang.study.resolve.names import check_name
from landlang.study.resolve.program import Symbol
from landlang.study.resolve.scope import Scope, cycle
from landlang.study.resolve.settings import Settings
from landlang.study.resolve.vocabulary import ALLOWED_IN, SETTINGS
from landlang.syntax import limits, tree

_ITEMS = ("driver", "layer", "zone", "stock", "learner")


class SourceBlock(NamedTuple):
    """One of the blocks that a Body is made from.

    `generation` is 0 for the oldest ancestor, 1 for its child, and so on. A policy has the
    generation of the block that applies it.
    """

    symbol: Symbol
    block: tree.Block
    generation: int


class Body(NamedTuple):
    """A block with everything that it inherits. `settings` also collects its errors."""

    sources: list[SourceBlock]  # inherited blocks first, and the block itself last
    scope: Scope
    settings: Settings
    items: list[Symbol]  # the named items of all the sources

    def lines(self, *keywords: str) -> list[tuple[SourceBlock, tree.Statement]]:
        """Return the statements that have these keywords, each with the block that holds it."""
        return [
            (source, line)
            for source in self.sources
            for line in source.block.items
            if line.keyword in keywords and source.block.keyword in ALLOWED_IN[line.keyword]
        ]


def ancestry(scope: Scope, symbol: Symbol, errors: ErrorCollector) -> list[Symbol]:
    """Return a block's chain of `extends`, from the oldest ancestor to the block itself."""
    chain = [symbol]
    with errors:
        while isinstance(block := chain[-1].statement, tree.Block) and block.parent:
            parent = scope.symbol(block.parent, symbol.kind)
            if parent in chain:
                raise cycle(chain[chain.index(parent) :])
            _check_depth(chain)
            chain.append(parent)
    return chain[::-1]


def flatten(scope: Scope, symbol: Symbol) -> Body:
    if not isinstance(symbol.statement, tree.Block):
        raise already_reported()
    owner = f"a {symbol.kind}"
    settings = Settings(scope, owner, symbol.name.span, SETTINGS[symbol.kind])
    sources: list[SourceBlock] = []
    for generation, ancestor in enumerate(ancestry(scope, symbol, settings)):
        _add_sources(scope, [ancestor], generation, sources, settings)
    settings.unreadable = settings.failed
    setters: dict[str, SourceBlock] = {}
    for source in sources:
        own = Settings.of_block(scope, source.block)
        settings.unreadable |= own.unreadable
        with settings:
            own.raise_any()
        for name, line in own.lines.items():
            previous = setters.get(name, source)
            if previous is not source and are_independent(scope, previous, source):
                settings.add(duplicate(f"`{name}` is set", settings.place(name), line.span))
            setters[name], settings.lines[name] = source, line
    body = Body(sources, scope, settings, [])
    settings.scope = _with_items(body)
    return body._replace(scope=settings.scope)


def _check_depth(chain: list[Symbol]) -> None:
    if len(chain) > limits.ANCESTORS:
        message = f"this inherits through more than {limits.ANCESTORS} blocks"
        raise study_error(LanguageCode.LIMIT, chain[0].name.span, message, "extend an earlier one")


def _add_sources(
    scope: Scope,
    route: list[Symbol],
    generation: int,
    sources: list[SourceBlock],
    errors: ErrorCollector,
) -> None:
    """Append the last block of `route` to `sources`, after the policies that it builds on."""
    symbol, block = route[-1], route[-1].statement
    assert isinstance(block, tree.Block)
    if symbol in route[:-1]:
        raise cycle(route[route.index(symbol) : -1])
    _check_depth(route)
    if any(source.symbol is symbol and source.generation == generation for source in sources):
        return
    names: list[tree.Term] = [block.parent] if block.parent and len(route) > 1 else []
    policies: list[Symbol] = []
    for line in block.items:
        if line.keyword == "apply" and isinstance(line, tree.Directive):
            with errors:
                names += read.items(scope, line.value) if symbol.kind in ALLOWED_IN["apply"] else ()
    with errors:
        each(lambda name: policies.append(scope.symbol(name, "policy")), names)
    for policy in sorted(policies, key=scope.program.public_name):
        with errors:
            _add_sources(scope, [*route, policy], generation, sources, errors)
    sources.append(SourceBlock(symbol, block, generation))


def _with_items(body: Body) -> Scope:
    """Fill `body.items`, and return a scope that knows these items and their overrides."""
    scope = body.scope
    local, replaced = dict(scope.local), dict(scope.replaced)
    latest: dict[str, tuple[SourceBlock, Symbol]] = {}
    for source, line in body.lines(*_ITEMS):
        assert isinstance(line, tree.Declaration | tree.Block | tree.Broken)
        if any(item.statement is line for item in body.items):
            continue
        symbol, word = Symbol(line.name, line, local=True), line.name.word
        with body.settings:
            if word in latest and are_independent(scope, latest[word][0], source):
                raise duplicate(f"`{word}` is declared", latest[word][1].name.span, line.name.span)
            overrides = getattr(line, "override", False)
            outer = scope.find(line.name) if overrides else None
            if line.keyword != "learner":
                outer = outer or scope.program.modules[symbol.file].visible.get(word)
            earlier = local.get(word) or outer
            if overrides:
                known = {**scope.program.root.visible, **local}
                _check_override(body, symbol, earlier, known)
            elif earlier and not isinstance(line, tree.Broken):
                fix = f"write `override {earlier.kind} {word}` to replace it, or rename this one"
                fix = fix if earlier.kind == line.keyword else "rename this one"
                message = f"`{word}` is already declared"
                raise study_error(
                    LanguageCode.NEEDS_OVERRIDE, line.name.span, message, fix, earlier.declared
                )
            elif line.keyword == "driver" and not isinstance(line, tree.Broken):
                message = f"a {source.block.keyword} cannot add a driver to the fitted model"
                fix = "declare it outside the block, or write `layer`"
                body.settings.add(study_error(LanguageCode.MISPLACED, line.span, message, fix))
            if earlier:
                replaced[earlier] = (*replaced.get(earlier, ()), symbol)
            else:
                local[word] = symbol
                if not isinstance(line, tree.Broken):
                    scope.program.diagnostics += check_name(line.name, line.keyword)
            latest[word] = (source, symbol)
            body.items.append(symbol)
    return replace(scope, local=local, replaced=replaced) if body.items else scope


def are_independent(scope: Scope, first: SourceBlock, second: SourceBlock) -> bool:
    """Return whether neither block builds on the other, so that neither has priority.

    This is also true when the two are the same block.
    """
    if first is second:
        return True
    if first.generation != second.generation or second.symbol.kind != "policy":
        return False
    beneath: list[SourceBlock] = []
    _add_sources(scope, [second.symbol], 0, beneath, ErrorCollector())
    parents = ancestry(scope, second.symbol, ErrorCollector())
    return first.symbol not in [*parents, *(source.symbol for source in beneath)]


def _check_override(
    body: Body, symbol: Symbol, earlier: Symbol | None, known: dict[str, Symbol]
) -> None:
    word, span = symbol.name.word, symbol.name.span
    if earlier is None:
        in_policy = body.sources[-1].symbol.kind == "policy"
        if body.settings.unreadable or in_policy or not body.scope.program.complete:
            raise already_reported()
        alike = [name for name, other in known.items() if other.kind == symbol.kind]
        fix = suggest(word, alike, "remove `override` to declare a new one")
        message = f"there is no {symbol.kind} `{word}` to override"
        raise study_error(LanguageCode.NOTHING_INHERITED, span, message, fix)
    if earlier.kind != symbol.kind and earlier.kind != "unknown":
        message = f"`{word}` is a {earlier.kind}, not a {symbol.kind}"
        fix = f"write `override {earlier.kind}`" if earlier.kind in _ITEMS else "rename this one"
        raise study_error(LanguageCode.WRONG_KIND, span, message, fix, earlier.declared)
