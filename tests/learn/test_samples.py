import numpy as np
import pytest

from landlang.learn.sampling import stratified
from landlang.learn.sampling.stratified import draw_sample, thin
from landlang.raster.rng import stream
from landlang.raster.tiled import OUTSIDE
from tests.learn import worlds


def test_rare_conversions_are_taken_whole_and_weights_restore_the_rest(context):
    before = worlds.patchy(0, (600, 520))
    after = worlds.converted(worlds.converted(before, 0.3), 0.001, 2, 0, seed=1)
    after[:50] = before[-50:] = OUTSIDE
    sample = draw_sample(worlds.training([before, after]).intervals, 2000, 0, context)
    assert (before[sample.row, sample.col] == sample.source).all()
    assert (after[sample.row, sample.col] == sample.outcome).all()
    assert OUTSIDE not in sample.source and OUTSIDE not in sample.outcome

    def drawn(source, outcome):
        weights = sample.weight[(sample.source == source) & (sample.outcome == outcome)]
        return (
            weights.size,
            weights.sum(),
            np.count_nonzero((before == source) & (after == outcome)),
        )

    assert len(set(drawn(2, 0))) == 1
    for pair, limit in (((0, 1), 2000), ((0, 0), 6000)):
        size, estimate, cells = drawn(*pair)
        assert size == pytest.approx(limit, rel=0.07)
        assert estimate == pytest.approx(cells, rel=0.07)


def test_a_sample_is_bounded_however_many_classes_and_tiles(context):
    maps = np.random.default_rng(0).integers(0, 20, (2, 8, 512 * 40), np.uint8)
    sample = draw_sample(
        worlds.training(list(maps), classes=20).intervals, 100, 0, context, tiles=16
    )
    assert len(sample.tile_samples) == 16
    assert 0.7 < sample.source.size / (100 * stratified.MAX_TOTAL) < 1.05


def test_thinning_keeps_the_total_weight():
    weights = np.repeat([1.0, 50.0], 20_000)
    kept, raised = thin(weights, 5000, stream("thin"))
    assert kept.size == pytest.approx(5000, rel=0.05)
    assert raised.sum() == pytest.approx(weights.sum(), rel=0.05)


def test_later_intervals_get_more_of_the_sample(context):
    maps = list(np.random.default_rng(0).integers(0, 2, (4, 200, 200), np.uint8))
    sample = draw_sample(worlds.training(maps, classes=2).intervals, 5500, 0, context)
    changed = sample.interval[(sample.source == 0) & (sample.outcome == 1)]
    assert np.bincount(changed) == pytest.approx([1000, 1500, 3000], rel=0.1)
