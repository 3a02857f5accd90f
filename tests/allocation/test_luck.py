import numpy as np
import pytest
from scipy import ndimage

from landlang.allocation.luck import SCALE, luck_key, lucky_scores, smooth_noise
from landlang.raster.potential import decode, encode
from landlang.raster.tiled import OUTSIDE, Tile, TiledRaster
from landlang.simulation import cohesion

WHOLE = Tile(0, 0, 600, 600)


@pytest.mark.parametrize("grain", [0, 0.7, 2.5])
def test_luck_is_the_same_in_any_tile(grain):
    key, part = luck_key(0, 0, 2020, 1), Tile(37, 411, 64, 100)
    whole = smooth_noise(key, WHOLE, grain)
    assert np.array_equal(smooth_noise(key, part, grain), whole[part.slices])


def test_luck_is_standard_normal_and_as_smooth_as_its_grain():
    field = smooth_noise(luck_key(0, 0, 2020, 1), WHOLE, 1.5)
    assert (field.mean(), field.std()) == pytest.approx((0, 1), abs=0.02)
    for a, b in ((field[2:], field[:-2]), (field[:, 2:], field[:, :-2])):
        assert np.mean(a * b) == pytest.approx(np.exp(-(2**2) / (4 * 1.5**2)), abs=0.03)


@pytest.mark.parametrize("grain", [0, 1.3])
def test_each_class_wins_with_its_chance(grain):
    chances = np.array([0.7, 0.2, 0.08, 0.02], np.float32)
    potentials = encode(np.broadcast_to(chances[:, None, None], (4, 600, 600)).copy())
    noise = np.stack([smooth_noise(luck_key(0, 0, 2020, k), WHOLE, grain) for k in range(4)])
    scores = decode(
        lucky_scores(potentials, np.zeros((600, 600), np.uint8), noise, 1, np.ones((4, 4)))
    )
    assert np.allclose(scores[0], SCALE, rtol=1e-3)
    assert np.bincount(scores.argmax(axis=0).ravel()) / 600**2 == pytest.approx(chances, rel=0.06)


def test_the_pull_is_the_geometric_mean_of_the_shares():
    start, now = np.random.default_rng(0).choice(np.uint8([0, 1, 1, OUTSIDE]), (2, 50, 70))

    def log_share(cells, radius):
        window = np.ones((2 * radius + 1,) * 2)
        own, land = (
            ndimage.convolve(1.0 * mask, window, mode="constant")
            for mask in (cells == 1, cells != OUTSIDE)
        )
        return np.log(own / land + cohesion.SHARE_FLOOR)

    logs = [log_share(start, r) for r in (2, 8, 30)] + [log_share(now, r) for r in (8, 30)]
    padded = (np.pad(each, cohesion.HALO, constant_values=OUTSIDE) for each in (start, now))
    assert np.allclose(cohesion.pull(*padded, 2, 0.5)[1], np.exp(0.5 * np.mean(logs, 0)), 1e-4)


def test_scatter_is_mixing_and_the_growth_of_a_rare_class_is_not(context):
    def towns(*corners):
        cells = np.zeros((200, 200), np.uint8)
        for row, col in corners:
            cells[row : row + 30, col : col + 30] = 1
        return cells

    start = towns((20, 20), (120, 120))
    grown = towns((20, 20), (120, 120), (20, 120))
    scattered = np.random.default_rng(0).permutation(start.ravel()).reshape(start.shape)
    found = [
        cohesion.mixing(*(cohesion.mixedness(TiledRaster.of(m), context) for m in (start, now)))
        for now in (grown, scattered)
    ]
    assert found == pytest.approx([0, 1], abs=0.3)
