"""Why did nothing change? Plain sentences on the classes and scenarios that stand still."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from landlang.assess.schema.scenario import Comparison, RuleAudit, ScenarioSummary
from landlang.assess.wording import listed, number
from landlang.study.rules import AreaBound, FlowCap, Forbid, Hold, Protect, Rule, Target
from landlang.study.study import LandClass, Scenario, Study

# A class barely moves if its area changes by under this share, or by under this much of demand.
STILL, THWARTED = 0.002, 0.1


def remarks(
    study: Study,
    outcomes: Mapping[str, ScenarioSummary],
    comparisons: Mapping[str, Comparison],
    unit: str,
) -> list[str]:
    """What holds for several scenarios is said once."""
    scenarios = defaultdict(list)
    for scenario in study.scenarios:
        if outcome := outcomes.get(scenario.name):
            for clause in _stillness(scenario, outcome, study.classes, unit):
                scenarios[clause].append(scenario.name)
    same = [
        _sameness(name, outcomes[name], outcomes[compared.reference], compared)
        for name, compared in comparisons.items()
        if not compared.different
    ]
    return same + [f"In {listed(names)}, {clause}." for clause, names in scenarios.items()]


def _stillness(
    scenario: Scenario, outcome: ScenarioSummary, classes: tuple[LandClass, ...], unit: str
) -> Iterator[str]:
    if not scenario.model.follows_demand:
        yield f"only rules move land: `{outcome.model}` ignores demand"
        return
    idle = defaultdict(list)
    for index, each in enumerate(classes):
        had, change = outcome.areas[outcome.start][each.name], outcome.change(each.name)
        asked = change + outcome.shortfall[each.name]
        if abs(change) > max(STILL * had, THWARTED * abs(asked)):
            continue
        if abs(asked) > STILL * had and abs(asked - change) > abs(asked) / 2:
            cause = _blame(index, asked > 0, scenario, outcome)
            yield (
                f"{each.label} barely changes ({number(change, True)} {unit}) though demand asks "
                f"for {number(asked, True)} {unit}: {cause}"
            )
        elif had:
            swaps = had - outcome.transitions[each.name][each.name] > STILL * had
            idle["gains and losses that cancel out" if swaps else "almost no net change"].append(
                each.label
            )
    for wish, labels in idle.items():
        cause = f"demand ({outcome.demand}) asks for {wish}"
        yield f"the area of {listed(labels)} barely changes: {cause}"


def _sameness(
    name: str, outcome: ScenarioSummary, reference: ScenarioSummary, compared: Comparison
) -> str:
    known = {rule.rule for rule in reference.rules}
    own = [rule for rule in outcome.rules if rule.held and rule.rule not in known]
    cause = f", which already meets {_quoted(own)}" if own else ""
    return f"{name} gives the same {compared.year} map as {compared.reference}{cause}."


def _blame(land_class: int, grows: bool, scenario: Scenario, outcome: ScenarioSummary) -> str:
    binding = [pair for pair in zip(scenario.rules, outcome.rules, strict=True) if pair[1].binds]
    # Failing a rule against its own change, one bars the opposite change in the other classes.
    others = set(range(len(outcome.wanted))) - {land_class}
    causes = [row for rule, row in binding if _bars(rule, {land_class}, grows)]
    causes = causes or [row for rule, row in binding if _bars(rule, others, not grows)]
    if not causes:
        return "no land that may convert is left to meet it"
    causes = [row for row in causes if row.turned_away] or causes
    return "it is held back by " + _quoted(sorted(causes, key=lambda row: -row.turned_away)[:3])


def _bars(rule: Rule, classes: set[int], gain: bool) -> bool:
    """Whether a rule can stop one of `classes` from gaining land, or else from losing it."""
    match rule:
        case Forbid() | FlowCap():
            return not classes.isdisjoint(rule.targets if gain else rule.sources)
        case AreaBound():
            return gain == (rule.kind == "cap") and not classes.isdisjoint(rule.classes)
        case Protect(classes=tuple() as kept) | Hold(classes=kept):
            return not gain and not classes.isdisjoint(kept)
        case Target():
            return not classes.isdisjoint(rule.classes)
    return True


def _quoted(rules: list[RuleAudit]) -> str:
    return listed(f"`{rule.rule}`" for rule in rules)
