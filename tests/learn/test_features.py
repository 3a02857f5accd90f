"""Each feature is compared with a plain computation on a whole map of several tiles."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from landlang.learn.features.builder import Features
from landlang.learn.features.columns import Column
from landlang.learn.features.distances import squared_distances
from landlang.learn.features.driver_coding import DriverCoding
from landlang.learn.features.neighbourhood import DISTANCE_CODES, MAX_DISTANCE
from landlang.learn.features.picking import WORD, CellPicker
from landlang.learn.features.relief import SPAN
from landlang.learn.features.summed_area import summed_area
from landlang.raster.tiled import OUTSIDE, tiles
from tests.learn import worlds

SHAPE = (560, 530)


@pytest.fixture(scope="module")
def land():
    now = worlds.patchy(0, SHAPE)
    before = np.where(worlds.smooth(5, SHAPE) > 1, 0, now).astype(np.uint8)
    now[490:520, 100:200] = before[300:330, 500:] = OUTSIDE
    height = worlds.smooth(6, SHAPE)
    height[505:515, 300:320] = np.nan
    scene = worlds.scene([before, now], height=height)
    coding = DriverCoding.of("height", height.ravel()[::7], False)
    features = Features(3, (1, 3, 10, 40), True, True, (coding,), texture=True)
    out = np.zeros((len(features.columns), *SHAPE), np.uint8)
    for tile in tiles(SHAPE):
        rows, cols = np.nonzero(now[tile.slices] != OUTSIDE)
        x = features.compute(scene, tile, rows * tile.width + cols)
        out[:, tile.row + rows, tile.col + cols] = x
    return (
        np.where(before == OUTSIDE, now, before),
        now,
        height,
        dict(zip(features.columns, out, strict=True)),
    )


def count(mask, radius):
    side = 2 * radius + 1
    return np.round(ndimage.uniform_filter(mask * 1.0, side, mode="constant") * side**2)


def masks(before, now):
    inside = now != OUTSIDE
    cross = ndimage.generate_binary_structure(2, 1)
    touching = [ndimage.binary_dilation(now == k, cross) & (now != k) for k in range(3)]
    return {
        ("now", 1): now == 1,
        ("gained", 2): (now == 2) & (before != 2),
        ("changed", -1): (now != before) & inside,
        ("edge", -1): np.any(touching, axis=0) & inside,
    }


@pytest.mark.parametrize("radius", [3, 40])
def test_a_share_counts_the_land_in_the_window_but_not_the_cell_itself(land, radius):
    before, now, _, found = land
    inside = now != OUTSIDE
    for (name, k), mask in masks(before, now).items():
        share = (count(mask, radius) - mask) / np.maximum(count(inside, radius) - 1, 1)
        error = found[Column("share", name, k, radius)] - 255 * np.sqrt(share)
        assert np.abs(error[inside]).max() <= 0.501, name


def test_distances_are_exact_up_to_the_maximum(land):
    before, now, _, found = land
    for (name, k), mask in masks(before, now).items():
        if name != "gained":
            exact = np.round(ndimage.distance_transform_edt(~mask).clip(max=MAX_DISTANCE) ** 2)
            same = found[Column("distance", name, k)] == DISTANCE_CODES[exact.astype(int)]
            assert same[now != OUTSIDE].all(), name


@given(st.integers(0, 999), st.floats(0, 0.2), st.integers(1, 12))
def test_squared_distances_match_a_search_of_every_pair(seed, density, reach):
    shape = (5, 70)  # Wider than the cells that are searched together.
    mask = np.random.default_rng(seed).random(np.add(shape, 2 * reach)) < density
    offsets = np.indices(shape)[..., None] + reach - np.array(np.nonzero(mask))[:, None, None]
    expected = (offsets**2).sum(axis=0).min(axis=-1, initial=reach**2)
    strips = [(0, 0, 70), (1, 3, 1), (1, 5, 65), (4, 60, 10)]
    found = squared_distances(mask, np.add(strips, (reach, reach, 0)), reach)
    assert found.tolist() == [d for row, col, n in strips for d in expected[row, col : col + n]]


@pytest.mark.parametrize("shape", [(1, 1), (3, 15), (4, 16), (5, 47), (300, 290)])
def test_a_summed_area_is_the_sum_above_and_left_of_each_corner(shape):
    mask = np.random.default_rng(0).random(shape) < 0.9
    expected = np.pad(mask.cumsum(axis=0).cumsum(axis=1), (1, 0)) % 65_536
    assert (summed_area(mask) == expected.ravel()).all()


def test_the_gain_rate_is_the_share_of_other_land_that_a_class_gained(land):
    before, now, _, found = land
    taken, inside = (now == 2) & (before != 2), now != OUTSIDE
    available = taken | (inside & (now != 2))
    gain_rate = np.mean(
        [count(taken, r) / (count(available, r) + 2) for r in (1, 3, 10, 30)], axis=0
    )
    assert (
        np.abs(found[Column("gain_rate", subject=2)] - 255 * np.sqrt(gain_rate))[inside].max()
        <= 0.501
    )


def test_a_hole_in_an_earlier_map_is_no_change(land):
    before, now, _, found = land
    was = found[Column("earlier_class", subject=0)] > 0
    assert (was == (before == 0))[now != OUTSIDE].all()


def test_relief_and_roughness_rise_with_the_plain_differences(land):
    _, now, height, found = land
    padded = np.pad(height, SPAN, constant_values=np.nan)

    def differences(step):
        shifted = [np.roll(padded, way * step, axis) for axis in (0, 1) for way in (1, -1)]
        return (padded - shifted)[:, SPAN:-SPAN, SPAN:-SPAN]

    plain = {
        "relief": np.nansum(differences(SPAN), axis=0),
        "roughness": np.nansum(np.abs(differences(1)), axis=0),
    }
    for kind, values in plain.items():
        codes, values = found[Column(kind, subject=0)][now != OUTSIDE], values[now != OUTSIDE]
        present = np.unique(codes)
        highest, lowest = (f(values, codes, present) for f in (ndimage.maximum, ndimage.minimum))
        assert present.size > 50
        assert (highest[:-1] <= lowest[1:] + 1e-5).all()


@given(st.lists(st.floats(width=32), max_size=600))
def test_a_byte_counts_the_edges_at_or_below_a_value(values):
    values = np.array(values, np.float32)
    coding, out = DriverCoding.of("any", values, False), np.empty(values.size, np.uint8)
    coding.encode(values, out)
    expected = np.searchsorted(np.float32(coding.edges), values, "right") + 1
    assert (out == np.where(np.isnan(values), 0, expected)).all()
    assert np.isfinite(coding.levels).all()


def test_an_outlier_does_not_flatten_the_levels_of_a_driver():
    values = np.append(np.linspace(0, 100, 5000), -9999).astype(np.float32)
    levels = DriverCoding.of("height", values, False).levels
    assert levels[-1] - levels[1] == pytest.approx(3.4, abs=0.1)


def test_learners_share_columns_but_not_those_of_a_driver_coded_otherwise():
    height = worlds.smooth(1)
    scene = worlds.scene([worlds.patchy(0)], height=height)
    tile, cells = tiles(worlds.SHAPE)[0], np.arange(500)
    first = Features(3, (1,), True, False, (DriverCoding.of("height", height[0], False),))
    second = Features(3, (1, 5), True, False, (DriverCoding.of("height", height[50], False),))
    sharing = replace(scene, shared={})
    first.compute(sharing, tile, cells)
    assert (second.compute(sharing, tile, cells) == second.compute(scene, tile, cells)).all()


@given(st.lists(st.tuples(st.integers(0, 99), st.integers(1, 20)), max_size=12))
def test_picking_by_the_word_gives_the_bytes_of_the_cells(strips):
    cells = np.array([c for first, n in strips for c in range(first, min(first + n, 100))], int)
    out = np.full(cells.size + WORD + 1, 255, np.uint8)
    CellPicker(cells).pick(np.arange(100 + WORD, dtype=np.uint8), out[:-1])
    assert [*out[: cells.size], out[-1]] == [*cells, 255]


@pytest.mark.parametrize("share", [0.01, 0.6])
def test_scattered_cells_in_any_order_get_the_features_that_they_have_among_all(share):
    scene = worlds.scene([worlds.patchy(0), worlds.patchy(1)], height=worlds.smooth(1))
    tile, rng = tiles(worlds.SHAPE)[0], np.random.default_rng(0)
    coding = DriverCoding.of("height", worlds.smooth(1).ravel(), False)
    features = Features(3, (1, 3, 10, 32), True, True, (coding,), texture=True)
    land = np.flatnonzero(scene.current.get(tile) != OUTSIDE)
    some = rng.permutation(land.size)[: int(share * land.size)]
    every = features.compute(scene, tile, land)
    assert (features.compute(scene, tile, land[some]) == every[:, some]).all()
