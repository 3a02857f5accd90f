"""Resolves a model: its learners, their fusion and its allocator."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from landlang.diagnostics.codes.language import LanguageCode
from landlang.diagnostics.diagnostic import StudyError
from landlang.diagnostics.span import Span
from landlang.study.models import Driver, Learned, Learner, Model, Weighted
from landlang.study.options.allocators import Ranked
from landlang.study.options.base import AllocatorOptions, LearnerOptions
from landlang.study.options.edge_risk import EdgeRisk
from landlang.study.resolve import inputs, read
from landlang.study.resolve.arguments import BUILT_IN, fill, options_class
from landlang.study.resolve.errors import already_reported, each, study_error, warning
from landlang.study.resolve.functions import collect_positional
from landlang.study.resolve.inheritance import flatten
from landlang.study.resolve.program import Symbol
from landlang.study.resolve.rules import partition_zone, plain_zone
from landlang.study.resolve.scope import Scope, cycle
from landlang.study.resolve.settings import Settings
from landlang.study.resolve.values import in_unit, wrong_kind
from landlang.syntax import limits, tree
from landlang.syntax.printer import flat
from landlang.syntax.units import LENGTH


def resolve_model(scope: Scope, symbol: Symbol, drivers: Sequence[Symbol]) -> Model:
    """Return the model that a symbol declares. Learners that list no drivers get `drivers`."""
    key = (symbol, *drivers)
    if key not in scope.memo:
        scope.memo[key] = _model(scope, symbol, drivers)
    return scope.memo[key]


def _model(outer: Scope, symbol: Symbol, drivers: Sequence[Symbol]) -> Model:
    body = flatten(replace(outer, local={}) if outer.local else outer, symbol)
    scope, given = body.scope, body.settings
    chosen = given.get("drivers", lambda _, term: _drivers(outer, term))
    learner_set = LearnerSet(scope, outer, chosen, drivers)
    own = [item for item in scope.local.values() if item.kind == "learner"]
    for item in body.items:
        with given:
            LearnerSet(scope, outer, (), ()).add_symbol(item)
    fusion: Weighted | Learned | None = None
    if "fuse" not in given and len(own) == 1:
        with given:
            fusion = Weighted(weights=((learner_set.add_symbol(scope.current(own[0])), 1.0),))
    else:
        fusion = given.require(
            "fuse", lambda _, term: learner_set.fusion(term), "fuse = logistic()"
        )
    fields = {
        "allocator": given.get("allocate", _allocator, Ranked()),
        "fit": given.get("fit", read.periods),
        "fit_zone": given.get("fit_in", plain_zone) or given.get("fit_per", partition_zone),
        "follows_demand": given.get("follows_demand", read.flag, True),
        "cite": given.get("cite", read.text),
    }
    if "fit_in" in given and "fit_per" in given:
        message = "a model cannot have both `fit_in` and `fit_per`"
        other = (given.place("fit_in"), "`fit_in` is set here")
        given.add(
            study_error(
                LanguageCode.DUPLICATE, given.place("fit_per"), message, "remove one", other
            )
        )
    given.raise_any()
    learners = tuple(learner_set.learners[name] for name in sorted(learner_set.learners))
    name = scope.program.public_name(symbol)
    return Model(name=name, learners=learners, fusion=fusion, span=symbol.name.span, **fields)


def _allocator(scope: Scope, term: tree.Term) -> AllocatorOptions:
    kind, call = options_class(scope.follow(term), AllocatorOptions)
    return fill(kind, Settings.of_call(scope, call, kind.positional, kind.model_fields))


def _driver(scope: Scope, term: tree.Term, *kinds: str) -> Driver:
    """Return the driver for a term, which is a declared name or a layer expression."""
    name = scope.follow(term)
    symbol = scope.find(name) if isinstance(name, tree.Name) else None
    value = read.layer(scope, term)
    if symbol is None or symbol.kind == "class":
        return inputs.as_driver(flat(name), value, term.span)
    if symbol.kind not in kinds:
        message = f"`{symbol.name.word}` is a {symbol.kind}, which is never a predictor"
        fix = "declare it with `driver`"
        raise study_error(LanguageCode.WRONG_KIND, term.span, message, fix, symbol.declared)
    return inputs.driver(scope, symbol)


def _drivers(scope: Scope, term: tree.Term) -> Sequence[Driver]:
    return each(lambda item: _driver(scope, item, "driver", "zone"), read.items(scope, term))


def _complete_edge_risk(given: Settings) -> None:
    """Check the parts, and give the learner its default distance as if the study had written it."""
    if "parts" in given and not read.word(given.scope, given.term("parts"), ("none",)):
        given.get("parts", partition_zone)
    if "edge" in given and not read.word(given.scope, given.term("edge"), ("none",)):
        given.get("edge", lambda scope, term: in_unit(term, read.layer(scope, term), LENGTH))
    elif given.get("of", read.one_class) is not None:
        of = given.term("of")
        edge = tree.Call(
            of.span, tree.Name(of.span, "edge_distance"), (tree.Argument(of.span, None, of),)
        )
        given.lines["edge"] = tree.Setting(of.span, tree.Name(of.span, "edge"), edge)


class LearnerSet:
    """Collects the learners that one model uses.

    Names of learners are looked up in `scope`, and names of drivers in `outer`. The default drivers
    are `chosen` if the model lists some, and `declared` otherwise.
    """

    def __init__(
        self,
        scope: Scope,
        outer: Scope,
        chosen: Sequence[Driver] | None,
        declared: Sequence[Symbol],
    ) -> None:
        self.scope = scope
        self.outer = outer
        self.learners: dict[str, Learner] = {}
        self.active: list[Symbol] = []
        self.drivers = list(chosen or ())
        for symbol in declared if chosen is None else ():
            try:
                self.drivers.append(inputs.driver(outer, symbol))
            except StudyError as error:
                scope.program.report(error)  # Continue, to find the model's own errors too.

    def fusion(self, term: tree.Term) -> Weighted | Learned:
        written = self.scope.follow(term)
        if isinstance(written, tree.Call) and written.function.word == "learned":
            return self._learned(written)
        weights = self._weights(term, 0)
        total = sum(weights.values())
        if min(weights.values()) < 0 or not 0 < total < math.inf:
            raise read.out_of_range(term, "a mix of learners", "make each weight positive")
        if abs(total - 1) > 1e-6:
            message = f"these weights add up to {total:g}, so each is divided by that"
            found = warning(LanguageCode.WEIGHTS, term.span, message, "make them add up to 1")
            self.scope.program.diagnostics.append(found)
        return Weighted(weights=tuple((name, weights[name] / total) for name in sorted(weights)))

    def add(self, term: tree.Term) -> str:
        """Add the learner that a term names or calls, and return its name."""
        written = self.scope.follow(term)
        if isinstance(written, tree.Name) and written.word in BUILT_IN and self._is_free(written):
            written = tree.Call(written.span, written, ())
        if not isinstance(written, tree.Call):
            return self.add_symbol(self.scope.symbol(written, "learner"))
        word = written.function.word
        self._check_room(written.span)
        spare = (f"{word}_{n}" if n > 1 else word for n in count(1))
        name = next(name for name in spare if self._is_free(tree.Name(written.span, name)))
        self.learners[name] = self._learner(name, written)
        return name

    def add_symbol(self, symbol: Symbol) -> str:
        """Add a declared learner if it is not yet in the set, and return its name."""
        name = self.scope.program.public_name(symbol)
        if name not in self.learners:
            if symbol in self.active:
                raise cycle(self.active[self.active.index(symbol) :])
            self._check_room(symbol.name.span)
            if not isinstance(symbol.statement, tree.Declaration):
                raise already_reported()
            self.active.append(symbol)
            try:
                self.learners[name] = self._learner(name, symbol.statement.value)
            finally:
                self.active.pop()
        return name

    def _check_room(self, span: Span) -> None:
        if len(self.learners) + len(self.active) >= limits.LEARNERS:
            message = f"a model may have at most {limits.LEARNERS} learners"
            raise study_error(LanguageCode.LIMIT, span, message, "fuse fewer")

    def _is_free(self, name: tree.Name) -> bool:
        found = self.scope.find(name)
        return name.word not in self.learners and (found is None or found.kind != "learner")

    def _learner(self, name: str, term: tree.Term) -> Learner:
        written = self.scope.follow(term)
        if isinstance(written, tree.Name):
            other = self.outer.find(written)
            if other and other.kind == "learner" and isinstance(other.statement, tree.Declaration):
                written = self.scope.follow(other.statement.value)
        kind, call = options_class(written, LearnerOptions)
        given = Settings.of_call(self.outer, call, kind.positional, [*kind.model_fields, "drivers"])
        if kind is EdgeRisk:
            _complete_edge_risk(given)
        drivers = {d.name: d for d in given.get("drivers", _drivers, self.drivers) or ()}

        def named_driver(scope: Scope, layer: tree.Term) -> str:
            found = _driver(scope, layer, "driver", "layer", "zone")
            drivers[found.name] = found
            return found.name

        def named_learner(_: Scope, other: tree.Term) -> str:
            return self.add_symbol(self.scope.symbol(other, "learner"))

        options = fill(kind, given, {"driver": named_driver, "learner": named_learner})
        ordered = tuple(drivers[key] for key in sorted(drivers))
        return Learner(name=name, options=options, drivers=ordered, span=term.span)

    def _learned(self, call: tree.Call) -> Learned:
        def listed(scope: Scope, term: tree.Term) -> tuple[str, ...]:
            return tuple(sorted(set(each(self.add, read.items(scope, term)))))

        given = Settings.of_call(self.scope, collect_positional(self.scope, call))
        names = given.require("learners", listed, "a, b") or ()
        per_cell = given.get("per_cell", read.flag, False)
        suppress = given.get("suppress", listed) or ()
        given.raise_any()
        if not set(suppress) < set(names):
            fix = "fuse at least one learner, and suppress only some of those"
            raise read.out_of_range(call, "a fusion that keeps a learner", fix)
        return Learned(learners=names, per_cell=per_cell, suppress=suppress)

    def _weights(self, term: tree.Term, depth: int) -> dict[str, float]:
        """Return each learner's weight in a sum such as `0.8 * deep + 0.2 * trees`."""
        written = self.scope.follow(term) if depth == 0 else term
        while isinstance(written, tree.Group):
            written = written.inner
        if isinstance(written, tree.Name | tree.Call):
            return {self.add(written): 1.0}
        if isinstance(written, tree.Infix) and written.op == "+":
            sides = (written.left, written.right)
            left, right = each(lambda side: self._weights(side, depth + 1), sides)
            return {name: left.get(name, 0) + right.get(name, 0) for name in left | right}
        if not isinstance(written, tree.Infix) or written.op not in ("*", "/"):
            fix = "write it like `0.8 * deep + 0.2 * trees`"
            raise wrong_kind(term, None, "a learner or a weighted sum of learners", fix)
        mix, weight = written.left, written.right
        if written.op == "*" and not self._is_number(weight):
            mix, weight = weight, mix
        one = tree.Numeral(written.span, "1")
        factor = read.number(self.scope, written._replace(left=one, right=weight))
        return {name: w * factor for name, w in self._weights(mix, depth + 1).items()}

    def _is_number(self, term: tree.Term) -> bool:
        try:
            return self.scope.value(term).constant is not None
        except StudyError:
            return False
