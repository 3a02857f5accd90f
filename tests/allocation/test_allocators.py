import numpy as np
import pytest
from scipy import ndimage

from landlang.allocation import dispatch
from landlang.allocation.inputs import AllocationInput, Quotas
from landlang.raster.potential import decode, encode
from landlang.raster.rng import bits, stream
from landlang.raster.tiled import OUTSIDE, TiledRaster
from landlang.study.options import allocators
from landlang.study.options.allocators import Cars, Patches, Priority, Ranked, Roulette, Sampled
from landlang.tasks.context import Context

CLASSES = 4
EVERY = pytest.mark.parametrize("kind", allocators.ALL, ids=lambda kind: kind.name)


def land(seed, shape):
    """Blobs of classes with holes, and smooth chances with many ties."""
    rng = np.random.default_rng(seed)
    fields = ndimage.gaussian_filter(rng.random((2 * CLASSES, *shape)), (0, 3, 3))
    classes = fields[:CLASSES].argmax(axis=0).astype(np.uint8)
    classes[rng.random(shape) < 0.05] = OUTSIDE
    chances = fields[CLASSES:] - fields.min()
    return classes, np.round(chances / chances.max(), 2) ** 4


def turn_on(classes, chances, quota, allowed=None, run=0, calibration=None):
    """Groups are the classes in the west and then in the east; pools are the classes."""
    east = np.arange(classes.shape[1]) >= classes.shape[1] // 2
    groups = np.where(classes == OUTSIDE, 0, 1 + classes + CLASSES * east).astype(np.uint32)
    class_of = np.array([0, *range(CLASSES), *range(CLASSES)], np.uint8)
    free = class_of[:, None] != np.arange(CLASSES)
    free[0] = False
    free &= True if allowed is None else allowed
    orders = Quotas(
        class_of, class_of.astype(np.int32), free, np.ones(free.shape, np.float32), quota
    )
    planes = TiledRaster.of(classes), TiledRaster.of(groups, 0), TiledRaster.of(encode(chances), 0)
    return AllocationInput(*planes, orders, 0, run, 2001, 2000, calibration or {})


def random_turn(seed, shape, share=0.03):
    rng = np.random.default_rng(seed)
    classes, chances = land(seed, shape)
    cells = np.bincount(classes.ravel(), minlength=CLASSES)[:CLASSES, None]
    quota = (cells * share * rng.random((CLASSES, CLASSES)) * (1 - np.eye(CLASSES))).astype(int)
    allowed = np.ones((1 + 2 * CLASSES, CLASSES), bool)
    allowed[1 : 1 + CLASSES] = rng.random((CLASSES, CLASSES)) < 0.5
    return turn_on(classes, chances, quota, allowed)


def applied(turn, changes):
    after = turn.classes.to_array()
    after.ravel()[changes.cells] = changes.targets
    return after


@EVERY
@pytest.mark.parametrize(("seed", "shape"), [(0, (40, 50)), (1, (530, 600))])
def test_every_allocator_places_exactly_the_quotas_and_only_where_allowed(
    kind, seed, shape, context
):
    turn = random_turn(seed, shape)
    options = kind(noise=seed, cost=((0, ((1, 1.0),)),), inertia=((2, 1.0),), weights=((3, 0.0),))
    changes = dispatch.allocate(options, turn, context)
    assert len(np.unique(changes.cells)) == len(changes.cells)
    assert (turn.groups.to_array().ravel()[changes.cells] == changes.groups).all()
    assert turn.orders.allowed[changes.groups, changes.targets].all()
    placed = np.zeros_like(turn.orders.quota)
    np.add.at(placed, (turn.orders.pool_of[changes.groups], changes.targets), 1)
    assert (placed == turn.orders.quota).all()


@EVERY
def test_the_worker_count_changes_nothing(kind, context, tmp_path):
    turn = random_turn(2, (520, 530), share=0.005)
    with Context(tmp_path / "alone", workers=1) as alone:
        one, two = (applied(turn, dispatch.allocate(kind(), turn, c)) for c in (alone, context))
    assert (one == two).all()


@pytest.mark.parametrize("options", [Ranked(), Ranked(neighbourhood=0.75, window=5)])
def test_ranked_is_a_plain_sort_of_every_bid(options, context):
    turn = random_turn(3, (300, 540), share=0.01)
    classes, groups = turn.classes.to_array(), turn.groups.to_array()
    chances = np.maximum(decode(turn.potentials.to_array()), 2.0**-31).astype(float)
    window = np.ones((options.window,) * 2)
    ties, bids = stream(0, 0, 2001, "ties"), []
    for target in range(CLASSES):
        near = ndimage.correlate((classes == target) * 1, window, mode="constant")
        term = 1 - options.neighbourhood + options.neighbourhood / (window.size - 1) * near
        scores = (chances[target] * term).astype(np.float32).ravel()
        for cell in np.flatnonzero(turn.orders.allowed[groups, target]).tolist():
            bids.append((scores[cell], bits(ties, cell * CLASSES + target), cell, target))
    expected, room = classes.ravel().copy(), turn.orders.quota.copy()
    for _, _, cell, target in sorted(bids, reverse=True):
        source = classes.flat[cell]
        if room[source, target] and expected[cell] == source:
            room[source, target] -= 1
            expected[cell] = target
    assert (applied(turn, dispatch.allocate(options, turn, context)).ravel() == expected).all()


def one_source(chances, *quotas):
    quota = np.zeros((CLASSES, CLASSES), int)
    quota[0, 1 : 1 + len(quotas)] = quotas
    return np.zeros(chances.shape[1:], np.uint8), chances, quota


def test_sampled_recovers_known_probabilities_of_competing_classes(context):
    chances = np.zeros((CLASSES, 50, 4))
    chances[1], chances[2] = [0.6, 0.3, 0.08, 0.02], [0.3, 0.05, 0.05, 0.4]
    turns = (turn_on(*one_source(chances, 50, 40), run=run) for run in range(100))
    maps = np.array([applied(turn, dispatch.allocate(Sampled(), turn, context)) for turn in turns])
    for target in (1, 2):
        assert (maps == target).mean(axis=(0, 1)) == pytest.approx(chances[target, 0], abs=0.025)


@pytest.mark.parametrize("first", [1, 2])
def test_priority_gives_the_contested_cell_to_the_first_class(first, context):
    chances = np.zeros((CLASSES, 1, 3))
    chances[1], chances[2] = [0.9, 0.5, 0.1], [0.3, 0.1, 0.2]
    turn = turn_on(*one_source(chances, 1, 1))
    assert applied(turn, dispatch.allocate(Priority(order=(first,)), turn, context))[0, 0] == first


def test_patches_take_their_sizes_from_history(context):
    before = np.zeros((300, 300), np.uint8)
    after = before.copy()
    after[(np.arange(300) % 30 < 3)[:, None] & (np.arange(300) % 30 < 4)] = 1
    sizes = dispatch.calibrate(
        Patches(), TiledRaster.of(before), TiledRaster.of(after), 1.0, context
    )
    assert sizes == {"sizes": [[1, 12, 100]]}
    turn = turn_on(*one_source(land(4, before.shape)[1], 600), calibration=sizes)
    grown = applied(turn, dispatch.allocate(Patches(), turn, context))
    labels, _ = ndimage.label(grown, np.ones((3, 3)))
    assert np.median(np.bincount(labels.ravel())[1:]) == 12


def test_roulette_grows_from_edges_and_cars_seeds_new_patches(context):
    classes, chances, quota = one_source(np.full((CLASSES, 100, 100), 0.9), 150)
    classes[:, 0], chances[0] = 1, 0.01
    turn = turn_on(classes, chances, quota)
    options = Roulette(), Cars(seeds=0.0), Cars(seeds=0.5, expansion=1.0)
    reach = [(dispatch.allocate(each, turn, context).cells % 100).max() for each in options]
    assert max(reach[:2]) <= 3
    assert reach[2] > 50


def test_amending_keeps_what_it_can(context):
    turn = random_turn(5, (60, 60))
    earlier = dispatch.allocate(Sampled(), turn, context)
    turn.orders.quota[0, 1] += 2
    turn.orders.quota[np.unravel_index(turn.orders.quota.argmax(), (CLASSES, CLASSES))] -= 1
    amended = dispatch.amend(Sampled(), turn, earlier, context)
    assert len(amended.cells) == turn.orders.quota.sum()
    assert len(np.setxor1d(amended.cells, earlier.cells)) <= 3
