"""Describes in plain words how two resolved studies or scenarios differ."""

from collections.abc import Iterator
from dataclasses import replace

from landlang.printing.printer import StudyPrinter, with_words
from landlang.printing.properties import (
    Properties,
    search_properties,
    spec_properties,
    study_properties,
    validation_properties,
)
from landlang.study import rules
from landlang.study.node import describe
from landlang.study.rules import Rule
from landlang.study.search import Search
from landlang.study.specs import Scenario, SimulationSpec
from landlang.study.study import Study
from landlang.tools.diff.inputs import InputComparison, Inputs, Sections
from landlang.tools.diff.requirements import requirement_changes
from landlang.tools.diff.side import Side
from landlang.tools.diff.uses import uses

_STATES: dict[type, str] = {rules.Protect: "protected", rules.Forbid: "forbidden"}


def compare_studies(old: Side, new: Side) -> Sections:
    old, sections = _compare_shared(old, old.study, new, new.study)
    before, after = StudyPrinter(old), StudyPrinter(new)
    was, now = ({v.name: v for v in side.study.validations} for side in (old, new))
    for name in was | now:
        if name in was and name in now:
            properties = (
                validation_properties(before, was[name]),
                validation_properties(after, now[name]),
            )
            rule_changes = _rule_changes(before, was[name].hindcast, after, now[name].hindcast)
            sections[f"validate {name}"] = [*_changes(*properties), *rule_changes]
        else:
            sections[f"validate {name}"] = ["added" if name in now else "removed"]
    first, second = ({s.name: s for s in side.study.scenarios} for side in (old, new))
    for name in first | second:
        lines = ["removed"]
        if name in first and name in second:
            lines = _scenario_changes(old, first[name], new, second[name])
        elif name in second:
            lines = _new_scenario(new, second[name], second.get(second[name].parent or ""))
        sections[f"scenario {name}"] = lines
    sections |= _search_sections(old, new)
    return {heading: lines for heading, lines in sections.items() if lines}


def compare_scenarios(old: Side, first: Scenario, new: Side, second: Scenario) -> Sections:
    def alone(study: Study, scenario: Scenario) -> Study:
        # The files of two scenarios are paired only if the scenarios have the same name.
        renamed = scenario.model_copy(update={"name": second.name})
        return study.model_copy(update={"scenarios": (renamed,), "validations": (), "searches": ()})

    old, sections = _compare_shared(old, alone(old.study, first), new, alone(new.study, second))
    sections[f"from {first.name} to {second.name}"] = _scenario_changes(old, first, new, second)
    return {heading: lines for heading, lines in sections.items() if lines}


def _compare_shared(old: Side, first: Study, new: Side, second: Study) -> tuple[Side, Sections]:
    """Compare the declarations of two sides, and the files that `first` and `second` read.

    Also return the old side, changed so that the same data file has the same path in both. If the
    studies share a map, paths start from one folder. Otherwise each uses its own folder, so two
    copies of a study's folder compare as equal.
    """
    if set.intersection(*({f.path for m in s.maps for f in m.files} for s in (first, second))):
        old = replace(old, folder=new.folder)
    files = InputComparison(
        Inputs(uses(describe(first)), old.store, old.folder),
        Inputs(uses(describe(second)), new.store, new.folder),
    )
    old = replace(old, moved=files.moved)
    declared = _changes(*(study_properties(StudyPrinter(side)) for side in (old, new)))
    return old, {"study": list(declared), **files.sections()}


def _search_sections(old: Side, new: Side) -> Sections:
    first, second = ({s.name: s for s in side.study.searches} for side in (old, new))
    sections: Sections = {}
    for name in first | second:
        lines = ["removed"]
        if name in first and name in second:
            lines = _search_changes(old, first[name], new, second[name])
            sections |= _imported_scenarios(old, first[name], new, second[name])
        elif name in second:
            search = second[name]
            shown = search_properties(StudyPrinter(new, search.scenario), search)
            lines = [f"added, to {shown.pop('goal')} in {shown.pop('scenario')}"]
            lines += [f"{label}: {text}" for label, text in shown.items()]
            lines += [f"requirement: {need.text}" for need in search.requirements]
        sections[f"search {name}"] = lines
    return sections


def _search_changes(old: Side, first: Search, new: Side, second: Search) -> list[str]:
    before, after = StudyPrinter(old, first.scenario), StudyPrinter(new, second.scenario)
    changes = _changes(search_properties(before, first), search_properties(after, second))
    return [*changes, *requirement_changes(before, first, after, second)]


def _imported_scenarios(old: Side, first: Search, new: Side, second: Search) -> Sections:
    """Compare the scenarios that a search reads, but that are not among the study's own."""
    listed = {each.name for side in (old, new) for each in side.study.scenarios}
    was, now = ({each.name: each for each in (*s.others, s.scenario)} for s in (first, second))
    return {
        f"scenario {name}": _scenario_changes(old, was[name], new, now[name])
        for name in now
        if name in was and name not in (*listed, second.winner)
    }


def _new_scenario(side: Side, scenario: Scenario, parent: Scenario | None) -> list[str]:
    if parent:
        changes = _scenario_changes(side, parent, side, scenario)
        return [f"added, as {parent.name}" + " but for:" * bool(changes), *changes]
    printer = StudyPrinter(side, scenario)
    added = (_added(printer, rule) for rule in scenario.rules)
    return [f"added, with {scenario.model.name} until {scenario.years[-1]}", *added]


def _scenario_changes(old: Side, first: Scenario, new: Side, second: Scenario) -> list[str]:
    before, after = StudyPrinter(old, first), StudyPrinter(new, second)
    # A scenario repeats the study's measures, whose changes are listed once for the whole study.
    listed = set(_changes(study_properties(before), study_properties(after)))
    changes = _changes(spec_properties(before, first), spec_properties(after, second))
    own = [line for line in changes if line not in listed]
    return [*own, *_rule_changes(before, first, after, second)]


def _changes(old: Properties, new: Properties) -> Iterator[str]:
    """Yield a line for each changed property, except the parts of one that is replaced whole."""
    for label in old | new:
        owner = label.partition(": ")[0]
        replaced = old.get(owner) != new.get(owner) and not owner.startswith("class")
        if old.get(label) == new.get(label):
            continue
        if owner != label and (replaced or owner not in old or owner not in new):
            continue
        if label not in new:
            yield f"{label} removed"
        elif label not in old:
            yield f"{label} added" + f": {new[label]}" * (new[label] not in ("", label.split()[-1]))
        else:
            yield f"{label} changed from {old[label]} to {new[label]}"


def _rule_changes(
    before: StudyPrinter, first: SimulationSpec, after: StudyPrinter, second: SimulationSpec
) -> list[str]:
    """Return a line for each rule that was changed, removed or added.

    Old and new rules are paired in four passes: equal rules, then the same topic and name, then the
    same topic and years, then the same topic.
    """

    def topic(printer: StudyPrinter, rule: Rule) -> object:
        return type(rule), printer.topic(rule)

    def timed(printer: StudyPrinter, rule: Rule) -> object:
        return topic(printer, rule), printer.years(rule)

    def whole(printer: StudyPrinter, rule: Rule) -> object:
        return timed(printer, rule), printer.strength(rule)

    def named(printer: StudyPrinter, rule: Rule) -> object:
        return (topic(printer, rule), rule.name) if rule.name else object()

    gone, added = list(first.rules), list(second.rules)
    lines: list[str] = []
    for key in (whole, named, timed, topic):
        for old in list(gone):
            if new := next((r for r in added if key(after, r) == key(before, old)), None):
                gone.remove(old)
                added.remove(new)
                lines += _altered(before, old, after, new)
    removed = [_removed(before, rule) for rule in gone]
    return [*lines, *removed, *(_added(after, rule) for rule in added)]


def _altered(before: StudyPrinter, old: Rule, after: StudyPrinter, new: Rule) -> Iterator[str]:
    topic = after.topic(new)
    if type(new) in _STATES:
        topic = f"{'protection of' if isinstance(new, rules.Protect) else 'ban on'} {topic}"
    (was, old_unit, old_base), (now, unit, base) = before.strength(old), after.strength(new)
    if was is not None and now is not None and (old_unit, old_base) == (unit, base):
        if was != now:
            verb = _direction(new, now > was)
            yield f"{topic} {verb} from {with_words(was, unit)} to {with_words(now, unit)}{base}"
    elif before.strength(old) != after.strength(new):
        yield f"{topic} changed from {_strength(before, old)} to {_strength(after, new)}"
    if before.years(old) != after.years(new):
        was_due, due = (text or "in every year" for text in (before.years(old), after.years(new)))
        yield f"{topic} now applies {due}, not {was_due}"


def _direction(rule: Rule, rose: bool) -> str:
    if isinstance(rule, rules.AreaBound | rules.FlowCap | rules.MeasureBound | rules.Hold):
        ceiling = getattr(rule, "kind", "cap") == "cap" and not isinstance(rule, rules.Hold)
        return "loosened" if rose == ceiling else "tightened"
    return "raised" if rose else "lowered"


def _strength(printer: StudyPrinter, rule: Rule) -> str:
    number, unit, base = printer.strength(rule)
    return base if number is None else with_words(number, unit) + base


def _added(printer: StudyPrinter, rule: Rule) -> str:
    state = _STATES.get(type(rule))
    change = f"now {state}" if state else f"added: {_strength(printer, rule)}"
    return f"{printer.topic(rule)} {change} {printer.years(rule)}".rstrip()


def _removed(printer: StudyPrinter, rule: Rule) -> str:
    state = _STATES.get(type(rule))
    change = f"no longer {state}" if state else f"removed: it was {_strength(printer, rule)}"
    return f"{printer.topic(rule)} {change} {printer.years(rule)}".rstrip()
