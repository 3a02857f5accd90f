"""Every setting of every allocator changes the map, in the direction that the manual gives."""

import functools
from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from landlang.allocation import dispatch
from landlang.study.options import allocators
from tests.allocation.test_allocators import CLASSES, inputs_for, map_after
from tests.cache import option_edits
from tests.studies import simulate

SHAPE, AROUND = (90, 120), np.ones((3, 3), bool)
WEST = np.indices(SHAPE)[1] < 60


@functools.cache
def land():
    """Class 0 is to lose cells to classes 1 and 2, which lie in dots and want the same land."""
    rng = np.random.default_rng(0)
    classes = rng.choice(CLASSES, SHAPE, p=[0.95, 0.025, 0.025, 0]).astype(np.uint8)
    fields = ndimage.gaussian_filter(rng.random((2, *SHAPE)), (0, 4, 4))
    keep, wanted = (each.argsort(axis=None).argsort().reshape(SHAPE) / each.size for each in fields)
    potentials = np.array([0.05 + 0.9 * keep, 0.9 * wanted**3, 0.9 * wanted**3, 0 * keep]) + 0.001
    quota = np.zeros((CLASSES, CLASSES), int)
    quota[0, 1:3] = 500
    return classes, potentials, quota


def new(after, target=None):
    return (land()[0] == 0) & (after > 0 if target is None else after == target)


def potential(after):
    return land()[1][1][new(after)].mean()


def lead_of_class_1(after):
    """Return how many more cells class 1 got than class 2, of the best that lie beside both."""
    beside = [ndimage.binary_dilation(land()[0] == each, AROUND) for each in (1, 2)]
    wanted = beside[0] & beside[1] & (land()[1][1] > 0.77)
    return (new(after, 1) & wanted).sum() - (new(after, 2) & wanted).sum()


def land_of_class_1(after):
    """Return how much better its land is than that of class 2. Patches grow far from the dots."""
    return land()[1][1][new(after, 1)].mean() - land()[1][1][new(after, 2)].mean()


def potential_to_stay(after):
    return land()[1][0][new(after)].mean()


def distance(after):
    """Return how far the new cells are from the old land of their class."""
    return np.mean([ndimage.distance_transform_edt(land()[0] != c)[new(after, c)] for c in (1, 2)])


def outlying(after):
    labels, count = ndimage.label(new(after, 1), AROUND)
    return count - np.count_nonzero(
        np.unique(labels[ndimage.binary_dilation(land()[0] == 1, AROUND)])
    )


def patches(after):
    return ndimage.label(new(after, 1), AROUND)[1]


def in_the_west(after):
    return (new(after, 1) & WEST).sum()


# Each is two sets of arguments, and a figure that is higher with the second.
DIRECTIONS = {
    "window": ({"neighbourhood": 1}, {"neighbourhood": 1, "window": 21}, distance),
    "neighbourhood": ({"neighbourhood": 1}, {"neighbourhood": 0}, distance),
    "weights": ({"weights": ((2, 20.0),)}, {"weights": ((1, 20.0),)}, lead_of_class_1),
    "cost": ({"cost": ((0, ((1, 0.95),)),)}, {"cost": ((0, ((2, 0.95),)),)}, lead_of_class_1),
    "inertia": ({"inertia": ((0, 1.0),)}, {}, potential_to_stay),
    "inertia_form": ({"inertia_form": "add"}, {}, potential_to_stay),
    "noise": ({"noise": 4}, {}, potential),
    "noise_form": (
        {"noise": 3, "noise_form": "add"},
        {"noise": 3, "noise_form": "offset"},
        potential,
    ),
    "rounds": ({"rounds": 1}, {"rounds": 20}, distance),
    "order": ({"order": (2,)}, {"order": (1,)}, lead_of_class_1),
    "seeds": ({"seeds": 0}, {"seeds": 0.5}, outlying),
    "expansion": ({"seeds": 0.5, "expansion": 0.02}, {"seeds": 0.5, "expansion": 1}, outlying),
    "decay": ({"decay": 0.01}, {"decay": 0.95}, potential),
    "development": ({"development": 0}, {"development": 1}, in_the_west),
    "size": ({"size": 50}, {"size": 2}, patches),
}
SETTINGS = [
    (kind, name)
    for kind in allocators.ALL
    if issubclass(kind, allocators.Scored)
    for name in kind.model_fields
]


def allocated(options, context):
    inputs = inputs_for(*land())
    groups = len(inputs.quotas.class_of)
    favoured = (np.arange(groups) <= CLASSES)[:, None] & (np.arange(CLASSES) == 1)
    learned = dispatch.calibrate(options, inputs.classes, inputs.classes, 1.0, context)
    inputs = replace(inputs, quotas=replace(inputs.quotas, favoured=favoured), calibration=learned)
    return map_after(inputs, dispatch.allocate(options, inputs, context))


@pytest.mark.parametrize(("kind", "name"), SETTINGS, ids=lambda each: getattr(each, "name", each))
def test_a_setting_acts_in_its_direction_or_is_known_to_be_idle(kind, name, context):
    lower, higher, figure = DIRECTIONS[name]
    first, second = (allocated(kind(**each), context) for each in (lower, higher))
    figure = land_of_class_1 if kind is allocators.Patches and figure is lead_of_class_1 else figure
    if name in kind(**higher).idle():
        assert (first != second).mean() < 0.002
    elif (kind.name, name) == ("cars", "noise"):  # Its threshold still favours the best potentials.
        assert (first != second).mean() > 0.02
    else:
        assert figure(second) > figure(first) + 0.01 * abs(figure(first))


@pytest.mark.parametrize("kind", [allocators.Priority, allocators.Sampled])
def test_weights_act_beside_added_noise(kind, context):
    noisy = {"noise": 1, "noise_form": "add"}
    plain, weighted = kind(**noisy), kind(**noisy, weights=((1, 50.0),))
    assert "weights" not in weighted.idle()
    assert lead_of_class_1(allocated(weighted, context)) > lead_of_class_1(
        allocated(plain, context)
    )


@pytest.mark.parametrize("name", allocators.Calibrated.model_fields)
def test_a_setting_of_calibrated_changes_the_map(name, workspace):
    """test_luck.py and the tests of cohesion have their directions."""
    [edit] = (each for each in option_edits.ALLOCATORS if each.name == f"calibrated.{name}")
    maps = []
    for write in (workspace.write_before, workspace.write_after):
        write(edit)
        maps.append(simulate(workspace.study)[0])
    assert (maps[0] != maps[1]).any()
