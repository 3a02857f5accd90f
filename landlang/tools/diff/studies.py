"""What differs between two resolved studies or scenarios, in a planner's words."""

from collections.abc import Iterator
from pathlib import Path

from landlang.study import rules
from landlang.study.rules import Rule
from landlang.study.study import Scenario, SimulationSpec, Study
from landlang.tools.diff.facts import Facts, course_facts, study_facts, validation_facts
from landlang.tools.diff.spelling import Speller

Sections = dict[str, list[str]]  # a heading and its changes
_STATES: dict[type, str] = {rules.Protect: "protected", rules.Forbid: "forbidden"}


def compare_studies(old: Study, new: Study) -> Sections:
    before, after = _spellers(old, new)
    sections = {"study": list(_changes(study_facts(before), study_facts(after)))}
    was, now = ({v.name: v for v in study.validations} for study in (old, new))
    for name in was | now:
        if name in was and name in now:
            facts = validation_facts(before, was[name]), validation_facts(after, now[name])
            laws = _rule_changes(before, was[name].hindcast, after, now[name].hindcast)
            sections[f"validate {name}"] = [*_changes(*facts), *laws]
        else:
            sections[f"validate {name}"] = ["added" if name in now else "removed"]
    first, second = ({s.name: s for s in study.scenarios} for study in (old, new))
    for name in first | second:
        lines = ["removed"]
        if name in first and name in second:
            lines = _scenario_changes(old, first[name], new, second[name])
        elif name in second:
            lines = _new_scenario(new, second[name], second.get(second[name].parent or ""))
        sections[f"scenario {name}"] = lines
    return {heading: lines for heading, lines in sections.items() if lines}


def compare_scenarios(old: Study, first: Scenario, new: Study, second: Scenario) -> Sections:
    sections = {
        "study": list(_changes(*map(study_facts, _spellers(old, new)))),
        f"from {first.name} to {second.name}": _scenario_changes(old, first, new, second),
    }
    return {heading: lines for heading, lines in sections.items() if lines}


def _spellers(
    old: Study,
    new: Study,
    first: SimulationSpec | None = None,
    second: SimulationSpec | None = None,
) -> tuple[Speller, Speller]:
    """Two copies of a study's folder name the same files, and so do two files on the same maps."""

    def folder(study: Study) -> Path:
        return study.maps[0].span.file.parent

    shared = {m.source.path for m in old.maps} & {m.source.path for m in new.maps}
    return Speller(old, folder(new if shared else old), first), Speller(new, folder(new), second)


def _new_scenario(study: Study, scenario: Scenario, parent: Scenario | None) -> list[str]:
    if parent:
        changes = _scenario_changes(study, parent, study, scenario)
        return [f"added, as {parent.name}" + " but for:" * bool(changes), *changes]
    spell = Speller(study, study.file.parent, scenario)
    added = (_added(spell, rule) for rule in scenario.rules)
    return [f"added, with {scenario.model.name} until {scenario.years[-1]}", *added]


def _scenario_changes(old: Study, first: Scenario, new: Study, second: Scenario) -> list[str]:
    before, after = _spellers(old, new, first, second)
    facts = course_facts(before, first), course_facts(after, second)
    return [*_changes(*facts), *_rule_changes(before, first, after, second)]


def _changes(old: Facts, new: Facts) -> Iterator[str]:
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
    before: Speller, first: SimulationSpec, after: Speller, second: SimulationSpec
) -> list[str]:
    """Pairs rules that are the same, then those with one name, then those on one topic."""

    def topic(spell: Speller, rule: Rule) -> object:
        return type(rule), spell.topic(rule)

    def timed(spell: Speller, rule: Rule) -> object:
        return topic(spell, rule), spell.years(rule)

    def whole(spell: Speller, rule: Rule) -> object:
        return timed(spell, rule), spell.strength(rule)

    def named(spell: Speller, rule: Rule) -> object:
        return (topic(spell, rule), rule.name) if rule.name else object()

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


def _altered(before: Speller, old: Rule, after: Speller, new: Rule) -> Iterator[str]:
    topic = after.topic(new)
    if type(new) in _STATES:
        topic = f"{'protection of' if isinstance(new, rules.Protect) else 'ban on'} {topic}"
    (was, old_unit, old_base), (now, unit, base) = before.strength(old), after.strength(new)
    if was is not None and now is not None and (old_unit, old_base) == (unit, base):
        if was != now:
            verb = _direction(new, now > was)
            yield f"{topic} {verb} from {was:.12g} {unit} to {now:.12g} {unit}{base}"
    elif before.strength(old) != after.strength(new):
        yield f"{topic} changed from {_strength(before, old)} to {_strength(after, new)}"
    if before.years(old) != after.years(new):
        was_due, due = (text or "in every year" for text in (before.years(old), after.years(new)))
        yield f"{topic} now applies {due}, not {was_due}"


def _direction(rule: Rule, rose: bool) -> str:
    if isinstance(rule, rules.AreaBound | rules.FlowCap | rules.Hold):
        ceiling = getattr(rule, "kind", "cap") == "cap" and not isinstance(rule, rules.Hold)
        return "loosened" if rose == ceiling else "tightened"
    return "raised" if rose else "lowered"


def _strength(spell: Speller, rule: Rule) -> str:
    number, unit, base = spell.strength(rule)
    return base if number is None else f"{number:.12g} {unit}{base}"


def _added(spell: Speller, rule: Rule) -> str:
    state = _STATES.get(type(rule))
    news = f"now {state}" if state else f"added: {_strength(spell, rule)}"
    return f"{spell.topic(rule)} {news} {spell.years(rule)}".rstrip()


def _removed(spell: Speller, rule: Rule) -> str:
    state = _STATES.get(type(rule))
    news = f"no longer {state}" if state else f"removed: it was {_strength(spell, rule)}"
    return f"{spell.topic(rule)} {news} {spell.years(rule)}".rstrip()
