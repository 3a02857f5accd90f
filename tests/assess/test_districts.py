"""The errors of class areas, in squares and in the parts of a partition."""

import numpy as np
import pytest

from landlang.assess.metrics.districts import district_error
from landlang.assess.metrics.parts import by_part
from landlang.outcomes.areas import ZoneParts
from landlang.raster.tiled import OUTSIDE, TiledRaster
from tests.studies import patchy_maps


def area_error(guess, real):
    return sum(abs(int((guess == c).sum()) - int((real == c).sum())) for c in range(4))


@pytest.mark.parametrize("seed", range(3))
def test_district_error_is_that_of_the_whole_array(seed, small_tiles, context):
    maps = patchy_maps(seed, 3)
    land = np.max(maps, axis=0) != OUTSIDE
    side = round((land.sum() / 100) ** 0.5)
    start, real, made = (np.where(land, each, OUTSIDE) for each in maps)
    squares = [
        np.s_[row : row + side, col : col + side]
        for row in range(0, land.shape[0], side)
        for col in range(0, land.shape[1], side)
    ]
    ours, no_change = (sum(area_error(x[s], real[s]) for s in squares) for x in (made, start))
    assert district_error(*map(TiledRaster.of, maps), context) == pytest.approx(ours / no_change)


def test_district_error_forgives_the_place_within_a_square(context):
    start, real, near, far = (np.zeros((20, 20), np.uint8) for _ in range(4))
    real[0, 0] = near[1, 1] = far[2, 2] = 1

    def error(*maps):
        return district_error(*map(TiledRaster.of, maps), context)

    assert [error(start, real, made) for made in (near, start, far)] == [0, 1, 2]
    assert error(real, near, far) is None


def test_each_part_is_scored_on_its_own_cells(small_tiles, context):
    start, real, guess, made = patchy_maps(0, 4)
    guess, made = (np.where(each == OUTSIDE, start, each) for each in (guess, made))
    numbers = (np.indices(start.shape).sum(axis=0) // 50 % 4).astype(np.uint16)
    parts = ZoneParts(TiledRaster.of(numbers, 0), ["a", "b", "c", "empty"])
    *found, empty = by_part(*map(TiledRaster.of, (start, real, guess, made)), parts, 4, context)
    for number, scores in enumerate(found, 1):
        inside = (numbers == number) & (start != OUTSIDE) & (real != OUTSIDE)
        a, b, g, s = (each[inside] for each in (start, real, guess, made))
        hits = ((a != b) & (g == b)).sum()
        assert dict(scores) == {
            "part": "abc"[number - 1],
            "fom": pytest.approx(hits / ((a != b) | (a != g)).sum()),
            "hits": hits,
            "misses": ((a != b) & (g == a)).sum(),
            "wrong_hits": ((a != b) & (g != a) & (g != b)).sum(),
            "false_alarms": ((a == b) & (g != a)).sum(),
            "observed_change": (a != b).sum(),
            "simulated_change": (a != s).sum(),
            "area_error": pytest.approx(area_error(s, b) / area_error(a, b)),
        }
    assert (empty.fom, empty.area_error, empty.observed_change) == (None, None, 0)
