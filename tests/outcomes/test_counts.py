"""The fast counts of cells, against plain formulas."""

import numpy as np
import pytest

from landlang.outcomes.class_areas import _count_by_class
from landlang.outcomes.ensemble import NO_VOTES, votes
from landlang.outcomes.map_change import MapChange
from landlang.raster.tiled import OUTSIDE, TiledRaster
from landlang.tasks.entry import Entry


@pytest.mark.parametrize("size", [1, 8, 1003])
@pytest.mark.parametrize("share", [0, 0.05, 1])
def test_a_change_has_the_cells_that_differ(size, share):
    random = np.random.default_rng(0)
    before = random.integers(0, 5, size, np.uint8)
    after = before + (random.random(size) < share)
    [change] = MapChange.between({2000: before, 2001: after})
    assert np.array_equal(change.cells, np.flatnonzero(before != after))
    assert np.array_equal(change.sources, before[before != after])
    assert np.array_equal(change.targets, after[before != after])


def test_cells_are_counted_by_part_and_class_unless_they_have_no_class():
    random = np.random.default_rng(0)
    part_of, cells = random.integers(0, 4, 900, np.uint8), np.arange(0, 900, 3)
    values = random.choice(np.uint8([0, 1, 2, OUTSIDE]), cells.size)
    plain = [[np.sum((part_of[cells] == p) & (values == k)) for k in range(3)] for p in range(4)]
    assert _count_by_class(part_of, cells, values, 4, 3).tolist() == plain


def test_each_run_has_one_vote_in_each_cell(context):
    maps = np.random.default_rng(0).integers(0, 3, (5, 20, 30), np.uint8)
    maps[:, :4] = OUTSIDE
    found = votes([*map(TiledRaster.of, maps)], 3, Entry(), context)
    plain = [np.sum(maps == k, axis=0) for k in range(3)]
    expected = np.where(maps[0] == OUTSIDE, NO_VOTES, [*plain, np.max(plain, axis=0)])
    assert np.array_equal([each.to_array() for each in found], expected)
