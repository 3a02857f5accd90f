"""The rules that a block ends up with, after `apply`, `lift` and `override`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from landlang.diagnostics.codes.language import Language
from landlang.diagnostics.diagnostic import StudyError
from landlang.diagnostics.span import Span
from landlang.study.demand import Demand, Linear, Observed, Table
from landlang.study.resolve.faults import already_reported, fault, suggest, twice
from landlang.study.resolve.lineage import Body, Layer, are_rivals
from landlang.study.resolve.rules import resolve_rule
from landlang.study.rules import AreaBound, Rule, Scale, Target
from landlang.study.strictness import binding_years, dated_areas, leeway, meaning, subject
from landlang.syntax import limits, tree
from landlang.syntax.mistakes import closest
from landlang.syntax.printer import rule_text
from landlang.syntax.tokens import RULES


@dataclass(eq=False)
class _Item:
    line: tree.RuleLine
    layer: Layer
    rule: Rule | None  # None if it is at fault

    @cached_property
    def name(self) -> str | None:
        return self.line.name.word if self.line.name else None

    @cached_property
    def about(self) -> str | None:
        """Equal for rules of one kind on the same classes and zone."""
        return repr(subject(self.rule)) if self.rule else None


class Rulebook:
    """Faults go to the body's settings. The order of lines within a block changes nothing."""

    def __init__(self, body: Body) -> None:
        self.body = body
        self.items: list[_Item] = []
        self._lifted: list[_Item] = []
        self._absorbed: set[object] = set()
        if len(lines := body.lines(*RULES, "lift")) > limits.RULES:
            message = f"there are {len(lines):,} rules here; the limit is {limits.RULES:,}"
            fix = "write one rule `in each` part of a partition"
            body.settings.add(fault(Language.LIMIT, body.settings.span, message, fix))
            return
        for layer in body.layers:
            self._absorb(layer)

    @property
    def rules(self) -> tuple[Rule, ...]:
        return tuple(item.rule for item in self.items if item.rule)

    @property
    def lifted(self) -> tuple[Rule, ...]:
        kept = [item.line for item in self.items]
        return tuple(item.rule for item in self._lifted if item.rule and item.line not in kept)

    def _absorb(self, layer: Layer) -> None:
        """A policy that is applied again only brings back what was lifted from it."""
        again = layer.entry in self._absorbed
        self._absorbed.add(layer.entry)
        faults, block = self.body.settings, layer.block
        lines = sorted((i for i in block.items if isinstance(i, tree.RuleLine)), key=rule_text)
        if again:
            kept = [item.line for item in self.items]
            gone = [item.line for item in self._lifted if item.line not in kept]
            lines = [line._replace(override=False) for line in lines if line in gone]
        inherited = list(self.items)
        for lift in block.items:
            if isinstance(lift, tree.Lift) and not again:
                with faults:
                    self._lift(lift, inherited)
        self._lifted.sort(key=lambda item: rule_text(item.line))
        for line in sorted(lines, key=lambda line: not line.override):
            item = _Item(line, layer, None)
            with faults:
                item.rule = resolve_rule(self.body.scope, line)
            with faults:
                self._override(item) if line.override else self._add(item)

    def _lift(self, lift: tree.Lift, inherited: list[_Item]) -> None:
        target = lift.target
        if isinstance(target, tree.Name):
            policy = self.body.scope.find(target)
            found = [item for item in inherited if item.name == target.word]
            found = found or [item for item in inherited if item.layer.entry is policy]
            written = target.word
        else:
            written = rule_text(target, named=False)
            found = [item for item in inherited if rule_text(item.line, named=False) == written]
            begun = any(rule_text(item.line).startswith(f"{written} ") for item in inherited)
            if not found and not begun:
                wanted = meaning(resolve_rule(self.body.scope, target))
                found = [i for i in inherited if i.rule and meaning(i.rule) == wanted]
        if not found:
            known = [item.name or rule_text(item.line) for item in inherited]
            holding = (i for i in inherited if f" {written} " in f" {rule_text(i.line)} ")
            guess = closest(written, known) or next((rule_text(i.line) for i in holding), None)
            fix = f"write `lift {guess}`" if guess else "remove this line"
            raise self._unmatched(target.span, f"no inherited rule is `{written}`", fix)
        self._lifted += [item for item in found if item in self.items]
        self.items = [item for item in self.items if item not in found]

    def _override(self, item: _Item) -> None:
        found = [other for other in self.items if item.name and other.name == item.name]
        if not item.name:
            if item.rule is None:
                raise already_reported()
            found = [other for other in self.items if other.about == item.about]
            same_years = [o for o in found if o.rule and _years(o.rule) == _years(item.rule)]
            found = same_years or found
        if len(found) != 1:
            self.items.append(item)
            raise self._not_one(item, found)
        if found[0].layer is item.layer or (
            found[0].line.override and are_rivals(self.body.scope, found[0].layer, item.layer)
        ):
            raise twice("this rule is overridden", found[0].line.span, item.line.span)
        if item.rule and (name := found[0].line.name) and not item.name:
            named = (*item.line.clauses, tree.Clause(name.span, "as", name))
            line = item.line._replace(clauses=named)
            item = _Item(line, item.layer, resolve_rule(self.body.scope, line))
        self.items[self.items.index(found[0])] = item

    def _not_one(self, item: _Item, found: list[_Item]) -> StudyError:
        if found:
            message = f"`override` could mean {len(found)} inherited rules"
            fix = "name the one to replace with `as`, there and here"
            places = [(other.line.span, "this one") for other in found]
            return fault(Language.NOTHING_INHERITED, item.line.span, message, fix, *places)
        fix = "remove `override` to add a new rule"
        if item.line.name:
            fix = suggest(item.line.name.word, [o.name for o in self.items[:-1] if o.name], fix)
            message = f"no inherited rule is called `{item.name}`"
            return self._unmatched(item.line.name.span, message, fix)
        message = f"no inherited `{item.line.keyword}` is about the same classes and zone"
        return self._unmatched(item.line.span, message, fix)

    def _unmatched(self, span: Span, message: str, fix: str) -> StudyError:
        """A policy by itself inherits nothing yet, and a faulty rule might have matched."""
        alone = self.body.layers[-1].entry.kind == "policy"
        if alone or self.body.settings.garbled:
            return already_reported()
        return fault(Language.NOTHING_INHERITED, span, message, fix)

    def _add(self, item: _Item) -> None:
        others, span = list(self.items), item.line.span
        self.items.append(item)
        for other in others:
            if item.name and other.name == item.name:
                if are_rivals(self.body.scope, other.layer, item.layer):
                    message = f"`{item.name}` names a rule"
                    raise twice(message, other.line.span, span, "rename one of them")
                message = f"an inherited rule is already called `{item.name}`"
                fix = "start the line with `override` to replace it, or rename this one"
                inherited = (other.line.span, "inherited from here")
                raise fault(Language.NEEDS_OVERRIDE, span, message, fix, inherited)
        for other in (o for o in others if o.layer is not item.layer and o.about == item.about):
            if item.rule and other.rule and self._makes_pointless(other.rule, item.rule):
                if are_rivals(self.body.scope, other.layer, item.layer):
                    continue
                name = f" as {other.name}" if other.name else ""
                fix = f"write `override {rule_text(item.line, named=False)}{name}`"
                message = "this rule changes nothing, because a stricter one is inherited"
                stricter = (other.line.span, "the stricter rule")
                raise fault(Language.POINTLESS_RULE, span, message, fix, stricter)

    def _makes_pointless(self, old: Rule, new: Rule) -> bool:
        maps = self.body.scope.legend.years
        if maps and "start" not in self.body.settings:
            old, new = dated_areas((old, new), maps[-1])
        (old_first, old_last), (new_first, new_last) = binding_years(old), binding_years(new)
        covered = old_first <= new_first and new_last <= old_last
        return type(old) is type(new) and covered and leeway(old, new) == 1


def _years(rule: Rule) -> tuple[int | None, ...]:
    return rule.first_year, rule.last_year, getattr(rule, "by", None)


def check_active(rule: Rule, start: int, years: Sequence[int], ends: Span) -> None:
    first, last = binding_years(rule)
    governed = years if isinstance(rule, AreaBound | Target) else range(start + 1, years[-1] + 1)
    by = rule.by if isinstance(rule, Target) else None
    if not any(first <= year <= last for year in governed):
        simulated = f"{years[0]} to {years[-1]}" if len(years) > 1 else str(years[0])
        message = f"this rule is active in no simulated year ({simulated})"
        fix = "change its years or the simulation's, or `lift` it where it is inherited"
        raise fault(Language.IDLE_RULE, rule.span, message, fix, (ends, "the simulated years"))
    if by is not None and not max(start + 1, first) <= by <= last:
        message = f"this target is due in {by}, which is outside the years that it governs"
        fix = f"give `by` a year from {int(max(start + 1, first))} to {int(min(years[-1], last))}"
        raise fault(Language.IDLE_RULE, rule.span, message, fix)


def check_scalable(rule: Rule, demand: Demand) -> None:
    if isinstance(rule, Scale) and isinstance(demand, Observed | Table | Linear):
        message = "`scale` changes how much converts, but this demand fixes the class totals"
        fix = "use `demand = markov()`, or `prefer` to change only where"
        raise fault(Language.FIXED_TOTALS, rule.span, message, fix, (demand.span, "the demand"))
