"""Finds what uses each data file. It reads a study as plain data, which run.json also holds."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

Described = dict[str, Any]  # a node, as `describe` gives it

_PATH_FIELDS = {
    **dict.fromkeys(("Raster", "Vector", "Table", "TableValues"), "path"),
    "Allow": "table",
}
# These parts of a scenario or a validation repeat the study's own drivers, zones and measures.
_REPEATING = {
    "overrides": "an overridden driver",
    "zones": "an overridden zone",
    "measures": "a measure",
    "model": "the model",
    "models": "a model",
    "sweeps": "a sweep",
    "loss_test": "the loss test",
    "varies": "a varied param",
}


class Use(NamedTuple):
    """Files of two studies that have the same `place` are versions of each other."""

    place: str
    user: str  # for a person to read
    path: Path
    node: Described  # the call that names the file


def uses(study: Described) -> list[Use]:
    """Return every use of a data file in a study."""
    declared = [(f"map {each['year']}", each) for each in study["maps"]]
    declared.append(("the region", study["region"]))
    for kind in ("driver", "zone", "measure"):
        declared += [(f"{kind} {each['name']}", each) for each in study[f"{kind}s"]]
    found = [Use(user, user, *file) for user, part in declared for file in named_files(part)]
    shared = {use.path for use in found}
    for scenario in study["scenarios"]:
        found += _in_spec(f"scenario {scenario['name']}", scenario, shared)
    for validation in study["validations"]:
        spec = validation["hindcast"] | {
            key: validation.get(key) for key in ("sweeps", "loss_test")
        }
        found += _in_spec(f"validation {validation['name']}", spec, shared)
    # A run folder of an earlier release lists neither of these.
    others = [("the cost curve", study.get("cost_curve"))]
    others += [(f"search {each['name']}", each) for each in study.get("searches", ())]
    for user, part in others:
        known = {use.path for use in found}
        found += [Use(user, user, *file) for file in named_files(part) if file[0] not in known]
    return found


def named_files(value: Any) -> Iterator[tuple[Path, Described]]:
    """Yield each file that a part of a study names, with the call that names it."""
    if isinstance(value, dict):
        if value.get("is") in _PATH_FIELDS:
            for text in (value[_PATH_FIELDS[value["is"]]], *value.get("other_paths", ())):
                yield Path(text), value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from named_files(item)


def _in_spec(owner: str, spec: Described, shared: set[Path]) -> list[Use]:
    demand = f"the demand of {owner}"
    parts = [(demand, demand, [spec[key] for key in ("demand", "stocks", "class_demands")])]
    # A rule is named without its scenario, so that an inherited one is listed once.
    parts += [
        (f"{rule['is']} of {owner}", f"rule `{rule['text']}`", rule) for rule in spec["rules"]
    ]
    found = [Use(place, user, *file) for place, user, part in parts for file in named_files(part)]
    for key, words in _REPEATING.items():
        known, user = shared | {use.path for use in found}, f"{words} of {owner}"
        found += [Use(user, user, *f) for f in named_files(spec.get(key)) if f[0] not in known]
    return found
