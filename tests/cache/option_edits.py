"""One edit for each option of each built-in learner and allocator, made from the options classes.

A new option that is true or false, or one of a few words, gets its edit with no help. Any other
needs a line in `NEW_VALUES`, and the coverage test fails until it has one.
"""

from typing import Literal, get_args, get_origin

from landlang.study.options import allocators, deep, learners
from tests.cache.edit import MAPS, edit

NETWORK = {"epochs": "1", "batches": "2"}
ADDED_NOISE = {"noise": "1", "noise_form": "add"}
# The arguments before each edit. They keep the work small, and let every option act.
ARGUMENTS = {
    "boosted_trees": {"trees": "3"},
    "random_forest": {"trees": "3"},
    "leas": {"trees": "3"},
    "mlp": {"epochs": "3"},
    "potential": {"layer": "height"},
    "edge_risk": {"of": "forest"},
    "gat": NETWORK | {"width": "8"},
    "transformer": NETWORK | {"width": "8"},
    "agents": NETWORK,
    "lstm": NETWORK | {"width": "8"},
    "cnn_transformer": NETWORK | {"channels": "[8]", "window": "8", "zones": "1"},
}
# Further arguments, without which an option would do nothing.
NEEDS = {
    "noise_form": {"noise": "1"},
    "window": {"neighbourhood": "1"},
    "cnn_transformer.window": {},
    # At this rate no epoch gains, however the processor rounds.
    "patience": {"epochs": "4", "learning_rate": "0.000000001"},
    # In these allocators, a factor on all the scores of a conversion acts only beside added noise.
    **dict.fromkeys(("sampled.weights", "sampled.cost"), ADDED_NOISE),
    **dict.fromkeys(("threshold.weights", "threshold.cost"), ADDED_NOISE),
    **dict.fromkeys(("priority.weights", "priority.cost"), ADDED_NOISE),
    "cohesion": {"cohesion": "0", "grain": "0", "randomness": "2"},
    "cars.expansion": {"seeds": "1"},
}
# The value after the edit, by the option's name or by `function.option`.
NEW_VALUES = {
    "drivers": "[height]",
    "windows": "[5]",
    "momentum": "0.8",
    "samples": "100",
    "penalty": "1",
    "trees": "4",
    "leaves": "2",
    "features": "0.9",
    "mtry": "50",
    "window": "21",
    "development": "0",
    "learning_rate": "0.2",
    "hidden": "3",
    "epochs": "2",
    "potential.layer": "rain",
    "potential.to": "[town]",
    "potential.layers": "{ crop: rain }",
    "edge_risk.of": "crop",
    "edge_risk.parts": "belt",
    "edge_risk.edge": "to_town",
    "batches": "3",
    "patience": "1",
    "weight_decay": "1",
    "heads": "2",
    "width": "12",
    "layers": "3",
    "gat.order": "1",
    "dates": "1",
    "over": "graph",
    "traffic": "[height]",
    "resident": "[rain]",
    "channels": "[16]",
    "cnn_transformer.window": "16",
    "dropout": "0.6",
    "balance": "1",
    "zones": "3",
    "folds": "2",
    "neighbourhood": "0.5",
    "weights": "{ town: 50 }",
    "inertia": "{ forest: 1, crop: 1 }",
    "cost": "{ forest: { crop: 0.99 } }",
    "noise": "2",
    "rounds": "1",
    "priority.order": "[town, crop, forest]",
    "seeds": "1",
    "expansion": "1",
    "decay": "0.95",
    "size": "12 km2",
    "grain": "4",
    "randomness": "0.1",
    "cohesion": "2",
}
# Other slots of the base study that an option needs.
SLOTS = {
    "over": {"model": "learner graph = gat(epochs = 1, batches = 2, width = 8)"},
    "priority.order": {"learner": "potential(height)"},  # All classes then want the same cells.
    "cohesion": {"years": "until = 2030, step = 10 years", "learner": "uniform()"},
    "development": {"scenario": "prefer town in height > 0 times 2"},
    "edge_risk.parts": {"top": 'zone belt = partition(raster("soil.tif"))'},
    "edge_risk.edge": {"top": "layer to_town = distance(town)"},
    "screen": {"top": 'driver twin = height + 1, driver idle = raster("outline.tif")'},
}
# What an option changes, if not the maps. Stopping early may keep the same weights.
CHANGES = {"patience": "summary.json", "gat.stencil": None}


def option_names(options):
    """Return the arguments that a study can give to this learner or allocator."""
    reads_drivers = issubclass(options, learners.Tabular | deep.DeepOptions)
    return [*options.model_fields, *["drivers"] * reads_drivers]


def _lookup(table, options, name, default=None):
    return table.get(f"{options.name}.{name}", table.get(name, default))


def _new_value(options, name):
    if value := _lookup(NEW_VALUES, options, name):
        return value
    field = options.model_fields[name]
    if field.annotation is bool:
        return str(not field.default).lower()
    if get_origin(field.annotation) is Literal:
        return str([each for each in get_args(field.annotation) if each != field.default][-1])
    return None


def _call(options, arguments):
    return f"{options.name}({', '.join(f'{name} = {value}' for name, value in arguments.items())})"


def _edits(slot, options):
    for name in option_names(options):
        if value := _new_value(options, name):
            before = ARGUMENTS.get(options.name, {}) | _lookup(NEEDS, options, name, {})
            change = f"<<{_call(options, before)}|{_call(options, before | {name: value})}>>"
            slots = {slot: change} | _lookup(SLOTS, options, name, {})
            changes = _lookup(CHANGES, options, name, MAPS)
            yield edit(f"{options.name}.{name}", changes=changes, **slots)


LEARNERS = [each for options in learners.ALL for each in _edits("learner", options)]
NETWORKS = [each for options in deep.ALL for each in _edits("learner", options)]
ALLOCATORS = [each for options in allocators.ALL for each in _edits("allocator", options)]
