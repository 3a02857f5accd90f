"""What a block inherits: its ancestors, the policies that they apply, and their named items."""

from dataclasses import replace
from typing import NamedTuple

from landlang.diagnostics.codes.language import Language
from landlang.study.resolve import read
from landlang.study.resolve.faults import Faults, already_reported, each, fault, suggest, twice
from landlang.study.resolve.names import check_name
from landlang.study.resolve.program import Entry
from landlang.study.resolve.scope import Scope, cycle
from landlang.study.resolve.settings import Settings
from landlang.study.resolve.vocabulary import HOMES, SETTINGS
from landlang.syntax import limits, tree

_ITEMS = ("driver", "layer", "zone", "stock", "learner")


class Layer(NamedTuple):
    """One block's part in the whole. A policy has the generation of the block that applies it."""

    entry: Entry
    block: tree.Block
    generation: int


class Body(NamedTuple):
    """A block flattened. Its faults so far are in `settings`."""

    layers: list[Layer]
    scope: Scope
    settings: Settings
    items: list[Entry]  # each named item of each layer

    def lines(self, *keywords: str) -> list[tuple[Layer, tree.Statement]]:
        return [
            (layer, line)
            for layer in self.layers
            for line in layer.block.items
            if line.keyword in keywords and layer.block.keyword in HOMES[line.keyword]
        ]


def ancestry(scope: Scope, entry: Entry, faults: Faults) -> list[Entry]:
    """Oldest first."""
    chain = [entry]
    with faults:
        while isinstance(block := chain[-1].statement, tree.Block) and block.parent:
            parent = scope.entry(block.parent, entry.kind)
            if parent in chain:
                raise cycle(chain[chain.index(parent) :])
            _check_depth(chain)
            chain.append(parent)
    return chain[::-1]


def flatten(scope: Scope, entry: Entry) -> Body:
    if not isinstance(entry.statement, tree.Block):
        raise already_reported()
    owner = f"a {entry.kind}"
    settings = Settings(scope, owner, entry.name.span, SETTINGS[entry.kind])
    layers: list[Layer] = []
    for generation, ancestor in enumerate(ancestry(scope, entry, settings)):
        _add_layers(scope, [ancestor], generation, layers, settings)
    settings.garbled = settings.failed
    setters: dict[str, Layer] = {}
    for layer in layers:
        own = Settings.of_block(scope, layer.block)
        settings.garbled |= own.garbled
        with settings:
            own.raise_any()
        for name, line in own.given.items():
            rival = setters.get(name, layer)
            if rival is not layer and are_rivals(scope, rival, layer):
                settings.add(twice(f"`{name}` is set", settings.place(name), line.span))
            setters[name], settings.given[name] = layer, line
    body = Body(layers, scope, settings, [])
    settings.scope = _with_items(body)
    return body._replace(scope=settings.scope)


def _check_depth(chain: list[Entry]) -> None:
    if len(chain) > limits.ANCESTORS:
        message = f"this inherits through more than {limits.ANCESTORS} blocks"
        raise fault(Language.LIMIT, chain[0].name.span, message, "extend an earlier one")


def _add_layers(
    scope: Scope, route: list[Entry], generation: int, layers: list[Layer], faults: Faults
) -> None:
    """Adds the last of `route`, after the policies that it builds on."""
    entry, block = route[-1], route[-1].statement
    assert isinstance(block, tree.Block)
    if entry in route[:-1]:
        raise cycle(route[route.index(entry) : -1])
    _check_depth(route)
    if any(layer.entry is entry and layer.generation == generation for layer in layers):
        return
    names: list[tree.Term] = [block.parent] if block.parent and len(route) > 1 else []
    policies: list[Entry] = []
    for line in block.items:
        if line.keyword == "apply" and isinstance(line, tree.Directive):
            with faults:
                names += read.items(scope, line.value) if entry.kind in HOMES["apply"] else ()
    with faults:
        each(lambda name: policies.append(scope.entry(name, "policy")), names)
    for policy in sorted(policies, key=scope.program.public_name):
        with faults:
            _add_layers(scope, [*route, policy], generation, layers, faults)
    layers.append(Layer(entry, block, generation))


def _with_items(body: Body) -> Scope:
    scope = body.scope
    local, replaced = dict(scope.local), dict(scope.replaced)
    latest: dict[str, tuple[Layer, Entry]] = {}
    for layer, line in body.lines(*_ITEMS):
        assert isinstance(line, tree.Declaration | tree.Block | tree.Broken)
        if any(item.statement is line for item in body.items):
            continue
        entry, word = Entry(line.name, line, local=True), line.name.word
        with body.settings:
            if word in latest and are_rivals(scope, latest[word][0], layer):
                raise twice(f"`{word}` is declared", latest[word][1].name.span, line.name.span)
            overrides = getattr(line, "override", False)
            outer = scope.find(line.name) if overrides else None
            if line.keyword != "learner":
                outer = outer or scope.program.modules[entry.file].visible.get(word)
            earlier = local.get(word) or outer
            if overrides:
                known = {**scope.program.root.visible, **local}
                _check_override(body, entry, earlier, known)
            elif earlier and not isinstance(line, tree.Broken):
                fix = f"write `override {earlier.kind} {word}` to replace it, or rename this one"
                fix = fix if earlier.kind == line.keyword else "rename this one"
                message = f"`{word}` is already declared"
                raise fault(Language.NEEDS_OVERRIDE, line.name.span, message, fix, earlier.declared)
            elif line.keyword == "driver" and not isinstance(line, tree.Broken):
                message = f"a {layer.block.keyword} cannot add a driver to the fitted model"
                fix = "declare it outside the block, or write `layer`"
                body.settings.add(fault(Language.MISPLACED, line.span, message, fix))
            if earlier:
                replaced[earlier] = (*replaced.get(earlier, ()), entry)
            else:
                local[word] = entry
                if not isinstance(line, tree.Broken):
                    scope.program.diagnostics += check_name(line.name, line.keyword)
            latest[word] = (layer, entry)
            body.items.append(entry)
    return replace(scope, local=local, replaced=replaced) if body.items else scope


def are_rivals(scope: Scope, first: Layer, second: Layer) -> bool:
    """Whether neither block builds on the other, so that nothing says which should win."""
    if first is second:
        return True
    if first.generation != second.generation or second.entry.kind != "policy":
        return False
    beneath: list[Layer] = []
    _add_layers(scope, [second.entry], 0, beneath, Faults())
    parents = ancestry(scope, second.entry, Faults())
    return first.entry not in [*parents, *(layer.entry for layer in beneath)]


def _check_override(
    body: Body, entry: Entry, earlier: Entry | None, known: dict[str, Entry]
) -> None:
    word, span = entry.name.word, entry.name.span
    if earlier is None:
        in_policy = body.layers[-1].entry.kind == "policy"
        if body.settings.garbled or in_policy or not body.scope.program.complete:
            raise already_reported()
        alike = [name for name, other in known.items() if other.kind == entry.kind]
        fix = suggest(word, alike, "remove `override` to declare a new one")
        message = f"there is no {entry.kind} `{word}` to override"
        raise fault(Language.NOTHING_INHERITED, span, message, fix)
    if earlier.kind != entry.kind and earlier.kind != "unknown":
        message = f"`{word}` is a {earlier.kind}, not a {entry.kind}"
        fix = f"write `override {earlier.kind}`" if earlier.kind in _ITEMS else "rename this one"
        raise fault(Language.WRONG_KIND, span, message, fix, earlier.declared)
