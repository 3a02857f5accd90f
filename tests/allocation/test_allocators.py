from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from landlang.allocation import dispatch
from landlang.allocation.allocators.roulette import HOLDING, adapted
from landlang.allocation.by_tile import joined
from landlang.allocation.engine import allocation, tile_scorer
from landlang.allocation.inputs import AllocationInput, Quotas
from landlang.raster.potential import decode, encode
from landlang.raster.rng import bits, stream
from landlang.raster.tiled import OUTSIDE, TiledRaster
from landlang.study.options import allocators
from landlang.study.options.allocators import Cars, Patches, Priority, Ranked, Roulette, Sampled
from landlang.tasks.context import Context

CLASSES = 4
# `calibrated` is `ranked` on other scores.
SCORED = [each for each in allocators.ALL if issubclass(each, allocators.Scored)]
EVERY_ALLOCATOR = pytest.mark.parametrize("allocator", SCORED, ids=lambda allocator: allocator.name)


def random_land(seed, shape):
    """Return a map of patches with some cells outside, and smooth potentials with many ties."""
    rng = np.random.default_rng(seed)
    fields = ndimage.gaussian_filter(rng.random((2 * CLASSES, *shape)), (0, 3, 3))
    classes = fields[:CLASSES].argmax(axis=0).astype(np.uint8)
    classes[rng.random(shape) < 0.05] = OUTSIDE
    potentials = fields[CLASSES:] - fields.min()
    return classes, np.round(potentials / potentials.max(), 2) ** 4


def inputs_for(classes, potentials, quota, allowed=None, run=0, calibration=None):
    """Return an input in which each class is a pool, with a western and an eastern group."""
    east = np.arange(classes.shape[1]) >= classes.shape[1] // 2
    groups = np.where(classes == OUTSIDE, 0, 1 + classes + CLASSES * east).astype(np.uint32)
    class_of = np.array([0, *range(CLASSES), *range(CLASSES)], np.uint8)
    free = class_of[:, None] != np.arange(CLASSES)
    free[0] = False
    free &= True if allowed is None else allowed
    quotas = Quotas(
        class_of, class_of.astype(np.int32), free, np.ones(free.shape, np.float32), quota
    )
    rasters = (
        TiledRaster.of(classes),
        TiledRaster.of(groups, 0),
        TiledRaster.of(encode(potentials), 0),
    )
    return AllocationInput(*rasters, quotas, 0, run, 2001, 2000, calibration or {})


def random_inputs(seed, shape, share=0.03):
    rng = np.random.default_rng(seed)
    classes, potentials = random_land(seed, shape)
    cells = np.bincount(classes.ravel(), minlength=CLASSES)[:CLASSES, None]
    quota = (cells * share * rng.random((CLASSES, CLASSES)) * (1 - np.eye(CLASSES))).astype(int)
    allowed = np.ones((1 + 2 * CLASSES, CLASSES), bool)
    allowed[1 : 1 + CLASSES] = rng.random((CLASSES, CLASSES)) < 0.5
    return inputs_for(classes, potentials, quota, allowed)


def listed(changes):
    return joined([rows for _, rows in changes])


def allocated(options, inputs, context):
    return listed(dispatch.allocate(options, inputs, context))


def map_after(inputs, changes):
    after = inputs.classes.to_array()
    for _, rows in changes:
        after.ravel()[rows.cells] = rows.targets
    return after


@EVERY_ALLOCATOR
@pytest.mark.parametrize(("seed", "shape"), [(0, (40, 50)), (1, (530, 600))])
def test_every_allocator_fills_the_quotas_exactly_and_only_where_allowed(
    allocator, seed, shape, context
):
    inputs = random_inputs(seed, shape)
    options = allocator(
        noise=seed, cost=((0, ((1, 1.0),)),), inertia=((2, 1.0),), weights=((3, 0.0),)
    )
    changes = allocated(options, inputs, context)
    assert len(np.unique(changes.cells)) == len(changes.cells)
    assert (inputs.groups.to_array().ravel()[changes.cells] == changes.groups).all()
    assert inputs.quotas.allowed[changes.groups, changes.targets].all()
    placed = np.zeros_like(inputs.quotas.by_pool)
    np.add.at(placed, (inputs.quotas.pool_of[changes.groups], changes.targets), 1)
    assert (placed == inputs.quotas.by_pool).all()


@EVERY_ALLOCATOR
def test_the_worker_count_changes_nothing(allocator, context, tmp_path):
    inputs = random_inputs(2, (520, 530), share=0.005)
    with Context(tmp_path / "alone", workers=1) as alone:
        one, two = (
            map_after(inputs, dispatch.allocate(allocator(), inputs, c)) for c in (alone, context)
        )
    assert (one == two).all()


@pytest.mark.parametrize("options", [Ranked(), Ranked(neighbourhood=0.75, window=5)])
def test_ranked_gives_the_same_map_as_sorting_every_candidate(options, context):
    inputs = random_inputs(3, (300, 540), share=0.01)
    classes, groups = inputs.classes.to_array(), inputs.groups.to_array()
    potentials = np.maximum(decode(inputs.potentials.to_array()), 2.0**-31).astype(float)
    window = np.ones((options.window,) * 2)
    ties, candidates = stream(0, 0, 2001, "ties"), []
    for target in range(CLASSES):
        neighbours = ndimage.correlate((classes == target) * 1, window, mode="constant")
        term = 1 - options.neighbourhood + options.neighbourhood / (window.size - 1) * neighbours
        scores = (potentials[target] * term).astype(np.float32).ravel()
        for cell in np.flatnonzero(inputs.quotas.allowed[groups, target]).tolist():
            candidates.append((scores[cell], bits(ties, cell * CLASSES + target), cell, target))
    expected, remaining = classes.ravel().copy(), inputs.quotas.by_pool.copy()
    for _, _, cell, target in sorted(candidates, reverse=True):
        source = classes.flat[cell]
        if remaining[source, target] and expected[cell] == source:
            remaining[source, target] -= 1
            expected[cell] = target
    after = map_after(inputs, dispatch.allocate(options, inputs, context))
    assert (after.ravel() == expected).all()


def all_from_class_0(potentials, *quotas):
    """Return a map of class 0, the potentials, and quotas from class 0 to classes 1, 2, ..."""
    quota = np.zeros((CLASSES, CLASSES), int)
    quota[0, 1 : 1 + len(quotas)] = quotas
    return np.zeros(potentials.shape[1:], np.uint8), potentials, quota


def test_sampled_recovers_known_probabilities_of_competing_classes(context):
    potentials = np.zeros((CLASSES, 50, 4))
    potentials[1], potentials[2] = [0.6, 0.3, 0.08, 0.02], [0.3, 0.05, 0.05, 0.4]
    runs = (inputs_for(*all_from_class_0(potentials, 50, 40), run=run) for run in range(100))
    maps = np.array(
        [map_after(inputs, dispatch.allocate(Sampled(), inputs, context)) for inputs in runs]
    )
    for target in (1, 2):
        assert (maps == target).mean(axis=(0, 1)) == pytest.approx(potentials[target, 0], abs=0.025)


@pytest.mark.parametrize("first", [1, 2])
def test_priority_gives_a_cell_that_two_classes_want_to_the_first_class(first, context):
    potentials = np.zeros((CLASSES, 1, 3))
    potentials[1], potentials[2] = [0.9, 0.5, 0.1], [0.3, 0.1, 0.2]
    inputs = inputs_for(*all_from_class_0(potentials, 1, 1))
    after = map_after(inputs, dispatch.allocate(Priority(order=(first,)), inputs, context))
    assert after[0, 0] == first


def test_patches_take_their_sizes_from_history(context):
    before = np.zeros((300, 300), np.uint8)
    after = before.copy()
    after[(np.arange(300) % 30 < 3)[:, None] & (np.arange(300) % 30 < 4)] = 1
    sizes = dispatch.calibrate(
        Patches(), TiledRaster.of(before), TiledRaster.of(after), 1.0, context
    )
    assert sizes == {"sizes": [[1, 12, 100]]}
    inputs = inputs_for(*all_from_class_0(random_land(4, before.shape)[1], 600), calibration=sizes)
    grown = map_after(inputs, dispatch.allocate(Patches(), inputs, context))
    labels, _ = ndimage.label(grown, np.ones((3, 3)))
    assert np.median(np.bincount(labels.ravel())[1:]) == 12


def test_roulette_grows_from_edges_and_cars_seeds_new_patches(context):
    classes, potentials, quota = all_from_class_0(np.full((CLASSES, 100, 100), 0.9), 150)
    classes[:, 0], potentials[0] = 1, 0.01
    inputs = inputs_for(classes, potentials, quota)
    options = Roulette(), Cars(seeds=0.0), Cars(seeds=0.5, expansion=1.0)
    reach = [(allocated(each, inputs, context).cells % 100).max() for each in options]
    assert max(reach[:2]) <= 8
    assert reach[2] > 50


@pytest.mark.parametrize("allocator", [Roulette, Cars])
@pytest.mark.parametrize("rarity", [1, 1e-3, 1e-6])
def test_the_roulette_places_even_the_rarest_change_itself(allocator, rarity, context):
    inputs = random_inputs(6, (200, 200))
    rare = TiledRaster.of(encode(decode(inputs.potentials.to_array()) * rarity), 0)
    assert not allocated(allocator(), replace(inputs, potentials=rare), context).by_score.any()


def test_a_class_with_no_land_is_placed_by_score_and_says_so(context):
    inputs = inputs_for(*all_from_class_0(np.full((CLASSES, 20, 20), 0.5), 30))
    assert allocated(Roulette(), inputs, context).by_score.sum() == 30
    assert not allocated(Cars(seeds=0.1), inputs, context).by_score.any()


def test_the_roulette_changes_cells_as_spinning_each_wheel_would(context):
    """With one cell to change, each cell's chance is in proportion to the share of its wheel."""
    potentials = np.zeros((CLASSES, 1, 3))
    potentials[0], potentials[1] = [0.9, 0.3, 0.1], [0.2, 0.2, 0.2]
    shares = potentials[1, 0] / (potentials[1, 0] + HOLDING * CLASSES * potentials[0, 0])
    runs = (inputs_for(*all_from_class_0(potentials, 1), run=run) for run in range(600))
    cells = [allocated(Roulette(neighbourhood=0), each, context).cells[0] for each in runs]
    assert np.bincount(cells) / 600 == pytest.approx(shares / shares.sum(), abs=0.04)


@pytest.mark.parametrize(
    ("last_gap", "gap", "factor"),
    [
        (10, 15, 1.5),
        (-10, -15, 1 / 1.5),
        (10, 10, 1),
        (10, 4, 1),
        (-10, -4, 1),
        (10, -15, 1),
        (0, 5, 1),
    ],
)
def test_the_three_cases_of_self_adaptive_inertia(last_gap, gap, factor):
    assert adapted(np.array([2.0]), np.array([last_gap]), np.array([gap])) == pytest.approx(
        2 * factor
    )


@pytest.mark.parametrize(
    "options",
    [Cars(), Cars(seeds=0.2, expansion=1, window=21), Cars(neighbourhood=0.5, decay=0.9, noise=1)]
    + [Roulette(), Ranked(neighbourhood=1, window=21), Ranked(inertia_form="add")],
    ids=str,
)
def test_the_screen_and_the_sample_lose_no_candidate(options, context, monkeypatch):
    inputs = random_inputs(7, (300, 540), share=0.01)
    quick = map_after(inputs, dispatch.allocate(options, inputs, context))
    monkeypatch.setattr(allocation, "SAMPLE_CELLS", 10**9)
    monkeypatch.setattr(tile_scorer, "MANY_PASSED", 1)
    monkeypatch.setattr(
        tile_scorer, "screen", lambda _, land, *__: np.arange(land.size, dtype="i4")
    )
    assert (quick == map_after(inputs, dispatch.allocate(options, inputs, context))).all()


@pytest.mark.parametrize(
    "options",
    [Ranked(), Ranked(neighbourhood=0.75, noise=1), Cars(seeds=0), Roulette(), Sampled()],
    ids=str,
)
def test_the_screen_for_each_group_loses_no_candidate(options, context, monkeypatch):
    inputs, maps = random_inputs(8, (200, 260)), []
    for share in (0, 1):
        monkeypatch.setattr(tile_scorer, "MANY_PASSED", share)
        maps.append(map_after(inputs, dispatch.allocate(options, inputs, context)))
    assert (maps[0] == maps[1]).all()


@pytest.mark.parametrize("options", [Ranked(), Cars(seeds=0.01, window=7), Patches()], ids=str)
def test_strips_of_a_tile_give_the_same_changes_as_the_whole(options, context, monkeypatch):
    inputs = random_inputs(9, (201, 260))
    whole = allocated(options, inputs, context)
    monkeypatch.setattr(tile_scorer, "LEAST_STRIP", 1)
    assert len(tile_scorer.row_strips(inputs.classes.tiles(), context.workers)) == 2
    assert all(map(np.array_equal, whole, allocated(options, inputs, context)))


def test_adjusting_to_new_quotas_changes_only_the_cells_that_it_must(context):
    inputs = random_inputs(5, (60, 60))
    earlier = dispatch.allocate(Sampled(), inputs, context)
    inputs.quotas.by_pool[0, 1] += 2
    inputs.quotas.by_pool[np.unravel_index(inputs.quotas.by_pool.argmax(), (CLASSES, CLASSES))] -= 1
    amended = listed(dispatch.adjust(Sampled(), inputs, earlier, context))
    assert len(amended.cells) == inputs.quotas.by_pool.sum()
    assert len(np.setxor1d(amended.cells, listed(earlier).cells)) <= 3
