import numpy as np
import pytest
from scipy import ndimage

from landlang.allocation.luck import SCALE, luck_key, lucky_scores, noise_fields, smooth_noise
from landlang.allocation.spans import RowSpans
from landlang.raster.potential import decode, encode
from landlang.raster.tiled import OUTSIDE, Tile, TiledRaster
from landlang.simulation import cohesion, place_error
from landlang.simulation.powers import powers
from landlang.tasks.context import Context

WHOLE = Tile(0, 0, 600, 600)
COAST = Tile(512, 1024, 50, 70)


@pytest.fixture
def land():
    """Ragged land in COAST, with an empty row among the others."""
    mask = np.random.default_rng(0).random(COAST[2:]) < 0.05
    mask[:3] = mask[:, :4] = mask[20] = False
    return mask


@pytest.fixture
def spans(land):
    return RowSpans.around(land, COAST.row, COAST.col)


def test_spans_hold_all_the_land_and_skip_some_sea(land, spans):
    values = np.arange(1, 2 * land.size + 1, dtype=np.uint16).reshape(2, *land.shape)
    listed, back = spans.pick(values, COAST), np.zeros_like(values)
    spans.place(listed, back, COAST)
    assert np.array_equal(back[:, land], values[:, land])
    assert np.array_equal(values[:, back[0] > 0], listed)
    assert spans.cells < 0.8 * spans.box.height * spans.box.width


def test_luck_is_the_same_in_spans(spans):
    keys, grains = [luck_key(0, 0, 2020, k) for k in range(3)], [0, 0.7, 7]
    whole = np.stack([*map(smooth_noise, keys, [COAST] * 3, grains)])
    assert np.array_equal(noise_fields(keys, spans, grains), spans.pick(whole, COAST))


def test_the_error_of_the_chances_is_interpolated_between_its_points(spans):
    error = place_error.PlaceError(0.5, 3 * place_error.POINTS, 1)
    values = place_error._points(error, Tile(0, 0, 200, 400), 2)
    for axis, cells in ((2, COAST.slices[1]), (1, COAST.slices[0])):
        places = np.arange(cells.start, cells.stop) / 3
        index, share = places.astype(int), np.float32(places % 1).reshape(-1, *[1] * (2 - axis))
        values = np.diff(values, axis=axis).take(index, axis) * share + values.take(index, axis)
    assert np.array_equal(error.factors(spans, 2), spans.pick(values, COAST))


@pytest.mark.parametrize("exponent", np.float32([1e-4, 0.172, 0.2, 0.4]))
def test_powers_are_those_of_the_c_library(exponent):
    values = np.float32(np.exp(np.random.default_rng(0).uniform(-30, 0.1, 50_000)))
    # With AVX-512, numpy has a power of its own for arrays, which may differ in the last bit.
    plain = np.array([value**exponent for value in values])
    found = powers(values, exponent)
    assert ((found == plain) | (found == values**exponent)).all()


@pytest.mark.parametrize("grain", [0, 0.7, 2.5])
def test_luck_is_the_same_in_any_tile(grain):
    key, part = luck_key(0, 0, 2020, 1), Tile(37, 411, 64, 100)
    whole = smooth_noise(key, WHOLE, grain)
    assert np.array_equal(smooth_noise(key, part, grain), whole[part.slices])


@pytest.mark.parametrize("reach", [1, 2, 3, 4, 9])
def test_luck_is_white_noise_under_a_gaussian_blur(reach):
    key, grain, inner = luck_key(0, 0, 2020, 1), (reach - 0.1) / 3, np.s_[9:-9, 9:-9]
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / grain) ** 2)
    blurred = ndimage.correlate(smooth_noise(key, COAST, 0), np.outer(taps, taps) / (taps @ taps))
    assert smooth_noise(key, COAST, grain)[inner] == pytest.approx(blurred[inner], abs=1e-5)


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


def test_the_pull_is_the_geometric_mean_of_the_shares(spans):
    start, now = np.random.default_rng(0).choice(np.uint8([0, 1, 1, OUTSIDE]), (2, 50, 70))

    def log_share(cells, radius):
        window = np.ones((2 * radius + 1,) * 2)
        own, land = (
            ndimage.convolve(1.0 * mask, window, mode="constant")
            for mask in (cells == 1, cells != OUTSIDE)
        )
        return np.log(own / land + cohesion.SHARE_FLOOR)

    logs = [log_share(start, r) for r in (2, 8, 30)] + [log_share(now, r) for r in (8, 30)]
    box = spans.box._replace(row=spans.box.row - COAST.row, col=spans.box.col - COAST.col)
    first, later = (TiledRaster.of(each).around(box, cohesion.HALO) for each in (start, now))
    factors = np.full((2, spans.cells), 3, np.float32)
    cohesion.pull(factors, cohesion.start_shares(first, spans, 2), later, spans, 0.5)
    expected = 3 * np.exp(0.5 * np.mean(logs, 0))
    assert np.allclose(factors[1], spans.pick(expected[None], COAST), 1e-4)


@pytest.mark.parametrize(("memory", "kept"), [(10**9, True), (1, False)])
def test_each_start_map_is_measured_once_if_there_is_room(memory, kept):
    spans = RowSpans.whole(Tile(0, 0, 40, 40))
    with Context(None, 1, memory) as context:
        for cells in np.random.default_rng(0).integers(0, 3, (2, 40, 40), np.uint8):
            start = TiledRaster.of(cells)
            one, other = (cohesion.StartStructure(start, 3, context) for _ in range(2))
            plain = cohesion.start_shares(start.around(spans.box, cohesion.HALO), spans, 3)
            assert np.array_equal(one.shares(spans), plain)
            assert (one.shares(spans) is other.shares(spans)) == kept
            assert one.mixedness == other.mixedness == cohesion.mixedness(start, context)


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
