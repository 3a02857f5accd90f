from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from landlang import api
from landlang.report import legends
from landlang.report.sections import best, past
from landlang.study.resolve.colors import choose_color

# These matrices act on linear RGB. The first is normal vision. The others are Machado's models of
# vision without red, green or blue cones.
VISION_TYPES = [
    np.eye(3),
    [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
]
TO_XYZ = np.array([[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]])
LEGENDS = [
    legends.ERRORS,
    legends.AGREEMENT,
    legends.RISK,
    legends.PRIORITY,
    legends.difference_keys(""),
    legends.class_difference_keys("", ""),
    past.GROWTH_TYPES,
    (best.MISSES, best.MEETS, best.FRONTIER, best.WINNER),
]
STUDIES = sorted(Path(__file__).parents[2].glob("scenarios/*/*.lus"))


def perceived(color):
    """Return a colour in CIELAB, as it looks with each type of colour vision."""
    rgb = np.array(list(bytes.fromhex(color[1:]))) / 255
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    xyz = TO_XYZ @ (np.array(VISION_TYPES) @ linear).clip(0, 1).T
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116)
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def smallest_distance(colors):
    """Return the smallest distance between two of the colours, with any type of colour vision."""
    return min(
        np.linalg.norm(perceived(a) - perceived(b), axis=0).min()
        for a, b in combinations(colors, 2)
    )


def default_colors(names):
    colors = []
    for name in names.split():
        colors.append(choose_color(name, colors))
    return colors


@pytest.mark.parametrize(
    ("colors", "min_distance"),
    [
        (default_colors("forest built"), 40),
        (default_colors("forest built crop water grass bare wetland plantation snow"), 13),
        (default_colors("forest woodland built urban crop farm water"), 13),
        (default_colors("a b c d e f g h"), 13),
        ([legends.INK, *legends.SERIES_COLORS], 13),
        *(([key.color for key in keys], 13) for keys in LEGENDS),
    ],
)
def test_colours_stay_apart_for_colour_blind_readers(colors, min_distance):
    assert smallest_distance(colors) > min_distance


@pytest.mark.parametrize(
    "path",
    [p for p in STUDIES if p.stem in (p.parent.name, "plan", "decisions")],
    ids=lambda p: p.name,
)
def test_the_classes_of_the_case_studies_stay_apart(path):
    assert smallest_distance([each.color for each in api.load(path).classes]) > 13


def test_red_and_green_of_similar_lightness_are_too_close():
    assert smallest_distance(["#117733", "#cc3311"]) < 13


def test_a_kind_of_tree_is_green_unless_its_name_says_more():
    assert default_colors("evergreen deciduous") == default_colors("forest woodland")
    assert default_colors("evergreen_shrub") == default_colors("shrub")
    assert default_colors("vegetation") == default_colors("grass")
    assert default_colors("forest_vegetation") == default_colors("forest")
