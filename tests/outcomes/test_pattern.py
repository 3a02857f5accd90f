import numpy as np
import pytest
from scipy import ndimage

from landlang.outcomes import pattern
from landlang.raster.tiled import OUTSIDE, TiledRaster
from tests.studies import patchy_maps


def tiled(rows):
    return TiledRaster.of(np.array(rows, np.uint8))


def unlike_pairs(cells, distance):
    """Return whether each pair on land is unlike."""
    pairs = [(cells[distance:], cells[:-distance]), (cells[:, distance:], cells[:, :-distance])]
    return np.concatenate([(a != b)[(a != OUTSIDE) & (b != OUTSIDE)] for a, b in pairs])


def stripes_in_rows(cells):
    rows, found = cells.tolist(), 0
    for upper, lower in zip(rows, rows[1:], strict=False):
        for col in range(len(upper) - 3):
            a, b = upper[col : col + 2]
            if a != b and OUTSIDE not in (a, b):
                found += upper[col : col + 4] == lower[col : col + 4] == [a, b, a, b]
    return found


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_the_pattern_is_that_of_the_whole_array(seed, masked, small_tiles, context):
    mask, cells = patchy_maps(seed, 2)
    # These stripes cross the seams between tiles.
    cells[58:70, 120:135], cells[120:135, 58:70] = np.arange(15) % 2, np.arange(15)[:, None] % 2
    found = pattern.map_pattern(tiled(cells), context, tiled(mask) if masked else None)
    if masked:
        cells = np.where(mask == OUTSIDE, OUTSIDE, cells)
    near, stripes = unlike_pairs(cells, 1), stripes_in_rows(cells) + stripes_in_rows(cells.T)
    assert stripes > 50
    assert dict(found) == {
        "edge_share": pytest.approx(near.mean()),
        "far_share": pytest.approx(unlike_pairs(cells, 8).mean()),
        "patches": sum(ndimage.label(cells == c, np.ones((3, 3)))[1] for c in range(4)),
        "stripes": pytest.approx(1000 * stripes / near.sum()),
    }


def test_a_chequerboard_has_no_stripes(context):
    assert pattern.stripes(tiled([[0, 1, 0, 1], [0, 1, 0, 1]]), context) == 1000 / 6
    assert pattern.stripes(tiled([[0, 1, 0, 1], [1, 0, 1, 0]]), context) == 0


@pytest.mark.parametrize("dates", [3, 5])
def test_reversals_pool_the_periods(dates, small_tiles, context):
    mask, *maps = patchy_maps(0, dates + 1)
    back = []
    for a, b, c in zip(maps, maps[1:], maps[2:], strict=False):
        back += (c == a)[(a != b) & (np.max([a, b, c, mask], axis=0) != OUTSIDE)].tolist()
    assert 0 < np.mean(back) < 1
    found = pattern.reversals([*map(tiled, maps)], context, tiled(mask))
    assert found == pytest.approx(np.mean(back))


def test_a_share_of_nothing_is_none(context):
    plain, mixed, empty = (tiled([row]) for row in ([1, 1, 1], [1, 0, 1], [OUTSIDE] * 3))
    flat, rough = (pattern.map_pattern(each, context) for each in (plain, mixed))
    assert dict(flat) == {"edge_share": 0, "far_share": None, "patches": 1, "stripes": None}
    assert list(pattern.pattern_ratios(rough, flat).values()) == [None, None, 3]
    assert list(pattern.pattern_ratios(flat, rough).values()) == [0, None, 1 / 3]
    for nothing in (
        pattern.map_pattern(empty, context),
        pattern.map_pattern(mixed, context, empty),
    ):
        assert list(dict(nothing).values()) == [None, None, 0, None]
    assert pattern.reversals([plain, plain, mixed], context) is None
    assert pattern.reversals([plain, mixed], context) is None
