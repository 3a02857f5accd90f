"""Looking names up, and evaluating each declaration once."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from landlang.diagnostics.codes.language import Language
from landlang.diagnostics.diagnostic import StudyError
from landlang.diagnostics.span import Span
from landlang.study import expressions as ex
from landlang.study.node import Node, rewrite
from landlang.study.resolve import terms
from landlang.study.resolve.faults import already_reported, fault, suggest
from landlang.study.resolve.program import Entry, Program
from landlang.study.resolve.values import (
    Value,
    Words,
    as_partition,
    as_zone,
    has_labels,
    wrong_kind,
)
from landlang.syntax import limits, tree
from landlang.syntax.mistakes import EXAMPLES

BUILT_IN = ("true", "false", "any", "region", "zone", "year")
_GUESSING_EFFORT = 200_000  # comparisons of two names
_VALUES = ("param", "class", "driver", "layer", "zone", "stock")


@dataclass
class Legend:
    """What expressions need to know of the classes and the maps."""

    indices: dict[Entry, int] = field(default_factory=dict)
    merged: dict[Entry, Span] = field(default_factory=dict)
    years: tuple[int, ...] | None = None  # None if a map's year is at fault

    @property
    def everything(self) -> tuple[int, ...]:
        return tuple(range(len(self.indices)))


@dataclass(eq=False)
class Scope:
    """The meaning of every name, at the top level or inside one block.

    `replaced` holds each overridden entry's later versions. They replace it everywhere, so an
    inherited rule follows an overridden zone. With `frozen_at`, zones read that year's map.
    """

    program: Program
    legend: Legend
    local: Mapping[str, Entry] = field(default_factory=dict)
    replaced: Mapping[Entry, tuple[Entry, ...]] = field(default_factory=dict)
    frozen_at: int | None = None

    def __post_init__(self) -> None:
        self.memo: dict[object, Any] = {}
        self._active: list[Entry] = []
        self._depth = 0
        self._extents: dict[int, tuple[int, int, ex.Expr]] = {}

    def find(self, name: tree.Name) -> Entry | None:
        """The entry as first declared. A library file may use names of the study that runs it."""
        program, word = self.program, name.word
        if word in self.local and (not self._active or self._active[-1].local):
            return self.local[word]
        found = program.modules[name.span.file].visible.get(word)
        if found or word in BUILT_IN:
            return found
        return program.prelude.visible.get(word) or program.root.visible.get(word)

    def current(self, entry: Entry) -> Entry:
        """Inside an override, its own name means the version before it."""
        versions = (entry, *self.replaced.get(entry, ()))
        if self._active and self._active[-1] in versions[1:]:
            return versions[versions.index(self._active[-1]) - 1]
        return versions[-1]

    def entry(self, term: tree.Term, *kinds: str) -> Entry:
        name = self.follow(term)
        example = f"declare one, as in `{EXAMPLES[kinds[0]]}`"
        if not isinstance(name, tree.Name):
            example = "remove the quotes" if isinstance(name, tree.Text) else example
            raise wrong_kind(name, None, f"the name of a {kinds[0]}", example)
        found = self.find(name)
        if found is None:
            raise self.unknown(name, kinds)
        found = self.current(found)
        if isinstance(found.statement, tree.Broken):
            raise already_reported()
        if found.kind not in kinds:
            needed = "value" if kinds == _VALUES else kinds[0]
            message = f"`{name.word}` is a {found.kind}, not a {needed}"
            fix = "name a class, a layer or a param" if kinds == _VALUES else example
            raise fault(Language.WRONG_KIND, name.span, message, fix, found.declared)
        return found

    def unknown(self, name: tree.Name, kinds: tuple[str, ...]) -> StudyError:
        if not self.program.complete:
            return already_reported()
        self.program.guesses += 1
        known = []
        if self.program.guesses * len(self.program.root.visible) < _GUESSING_EFFORT:
            seen = {**self.program.prelude.visible, **self.program.root.visible, **self.local}
            known = [word for word, entry in seen.items() if entry.kind in kinds]
        what = "nothing" if kinds == _VALUES else f"no {kinds[0]}"
        fix = suggest(name.word, known, "declare it, or import the file that does")
        if qualified := [word for word in known if word.endswith(f".{name.word}")]:
            fix = f"write `{qualified[0]}`"
        elif (self.program.prelude.file.parent / "models" / f"{name.word[:60]}.lus").exists():
            fix = f'add `import "std/models/{name.word}.lus"`'
        return fault(Language.UNKNOWN_NAME, name.span, f"{what} is called `{name.word}`", fix)

    def follow(self, term: tree.Term) -> tree.Term:
        """What is written behind any params and parentheses."""
        passed: list[Entry] = []
        while isinstance(term, tree.Group | tree.Name):
            if isinstance(term, tree.Group):
                term = term.inner
                continue
            found = self.find(term)
            if found is None or found.kind != "param":
                break
            found = self.current(found)
            if not isinstance(found.statement, tree.Declaration):
                raise already_reported()
            if found in passed:
                raise cycle(passed[passed.index(found) :])
            passed.append(found)
            term = found.statement.value
        return term

    def evaluate(self, term: tree.Term) -> Value | Words:
        if self._depth > limits.NESTING:
            raise _too_large(term.span, f"is nested more than {limits.NESTING} deep")
        levels = 2 if isinstance(term, tree.Call | tree.Series | tree.Table) else 1
        self._depth += levels
        try:
            if isinstance(term, tree.Name):
                return self._named(term)
            result = terms.evaluate(self, term)
        finally:
            self._depth -= levels
        if isinstance(result, Value):
            parts, depth, _ = self._extent(result.expr)
            if depth > limits.NESTING:
                raise _too_large(term.span, f"is nested more than {limits.NESTING} deep")
            if parts > limits.EXPRESSION_PARTS:
                raise _too_large(term.span, f"has more than {limits.EXPRESSION_PARTS:,} parts")
        return result

    def value(self, term: tree.Term) -> Value:
        result = self.evaluate(term)
        if isinstance(result, Words):
            fix = 'remove the quotes from a name, or read a file with `raster("...")`'
            raise wrong_kind(term, result, "a number, a class or a layer", fix)
        return result

    def declared(self, entry: Entry) -> Value | Words:
        if entry in self._active:
            raise cycle(self._active[self._active.index(entry) :])
        if entry not in self.memo:
            self._active.append(entry)
            try:
                self.memo[entry] = self._declared(entry)
            except StudyError as error:
                self.memo[entry] = error
            finally:
                self._active.pop()
        if isinstance(self.memo[entry], StudyError):
            raise StudyError(*self.memo[entry].diagnostics)
        return self.memo[entry]

    def _named(self, name: tree.Name) -> Value | Words:
        if name.word in BUILT_IN and self.find(name) is None:
            return self._built_in(name)
        found = self.find(name)
        is_param = found is not None and found.kind == "param"
        entry = self.current(found) if found and is_param else self.entry(name, *_VALUES)
        if entry.kind != "class":
            return self.declared(entry)
        if entry in self.legend.merged:
            message = f"`{name.word}` is no longer a class of its own"
            merger = (self.legend.merged[entry], "its codes are taken here")
            fix = "name the class that took its codes"
            raise fault(Language.MERGED_CLASS, name.span, message, fix, merger)
        mask = ex.ClassMask(classes=(self.legend.indices.get(entry, 0),), span=name.span)
        return Value(mask, kind="classes", layer=True)

    def _built_in(self, name: tree.Name) -> Value:
        if name.word == "year":
            return Value(ex.Year(span=name.span))
        if name.word in ("true", "false"):
            return Value(ex.Number(value=float(name.word == "true"), span=name.span), kind="truth")
        land = ex.ClassMask(classes=self.legend.everything, span=name.span)
        kind: Any = "classes" if name.word == "any" else "truth"
        return Value(land, kind=kind, layer=True, word=name.word)

    def _declared(self, entry: Entry) -> Value | Words:
        statement = entry.statement
        if isinstance(statement, tree.Block):
            return self._stock(statement)
        if isinstance(statement, tree.Broken):
            raise already_reported()
        if entry.kind == "param":
            return self.evaluate(statement.value)
        value = replace(self.value(statement.value), word=None)
        if entry.kind == "zone":
            convert = as_partition if has_labels(value) else as_zone
            zone = convert(statement.value, value)
            return replace(zone, expr=rewrite(zone.expr, self._freeze)) if self.frozen_at else zone
        if not value.layer:
            fix = f"declare a single value with `param {entry.name.word} = ...`"
            raise wrong_kind(statement.value, value, "a layer", fix)
        return replace(value, kind="truth") if value.kind == "classes" else value

    def _stock(self, block: tree.Block) -> Value:
        """A stock has the unit of its start."""
        for item in block.items:
            if isinstance(item, tree.Setting) and item.name.word == "start":
                stock = ex.StockValue(name=block.name.word, span=block.name.span)
                return Value(stock, self.value(item.value).dimension)
        raise already_reported()

    def _freeze(self, node: Node) -> Node:
        moving = isinstance(node, ex.ClassMask) and node.year is None
        return node.model_copy(update={"year": self.frozen_at}) if moving else node

    def _extent(self, expr: ex.Expr) -> tuple[int, int, ex.Expr]:
        """Parts and depth with shared parts counted each time, found without visiting them so."""
        if id(expr) not in self._extents:
            inner = [
                self._extent(part) for held in vars(expr).values() for part in _expressions(held)
            ]
            depth = 1 + max((extent[1] for extent in inner), default=0)
            self._extents[id(expr)] = (1 + sum(extent[0] for extent in inner), depth, expr)
        return self._extents[id(expr)]


def cycle(loop: list[Entry]) -> StudyError:
    """The same fault whichever member of the loop was met first."""
    first = loop.index(min(loop, key=lambda entry: entry.name.span))
    head, *rest = loop[first:] + loop[:first]
    route = " -> ".join(entry.name.word for entry in (head, *rest, head))
    message = f"`{head.name.word}` depends on itself: {route}"
    fix = "write one of them without the others" if rest else "give the new one another name"
    return fault(Language.CYCLE, head.name.span, message, fix, *(e.declared for e in rest))


def _expressions(held: object) -> list[ex.Expr]:
    if isinstance(held, tuple):
        return [expr for part in held for expr in _expressions(part)]
    return [held] if isinstance(held, ex.Expr) else []


def _too_large(span: Span, problem: str) -> StudyError:
    message = f"with its names written out, this expression {problem}"
    return fault(Language.LIMIT, span, message, "compute part of it beforehand, as a raster")
