"""Neither the memory budget nor a cluster changes a map, and the budget bounds the memory."""

import gc
import pickle
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from landlang.allocation import by_tile, cuts, dispatch
from landlang.allocation.by_tile import ByTile
from landlang.allocation.engine.score import Candidates
from landlang.allocation.engine.select import NO_LIMIT, Request, select
from landlang.raster.tiled import Tile, TiledRaster
from landlang.study.options.allocators import Cars, Patches, Ranked
from landlang.tasks.context import Context
from tests.allocation.test_allocators import EVERY_ALLOCATOR, listed, map_after, random_inputs
from tests.studies import evolving, simulate, write_study

# The modules whose work on tiles is tried as a cluster would do it.
SENT = (
    "landlang.allocation",
    *(f"landlang.simulation.{name}" for name in ("state", "added_land", "response")),
)


def make_tables_short(monkeypatch, rows):
    monkeypatch.setattr(by_tile, "LEAST_ROWS", rows)
    monkeypatch.setattr(cuts, "FEW_ROWS", 20)


def work_as_a_cluster(monkeypatch):
    """Send copies of the functions and the items, and do each item twice, as if a worker died."""
    cloudpickle, plain_map = pytest.importorskip("cloudpickle"), Context.map

    def remote_map(self, function, items, label=None):
        if not getattr(function, "func", function).__module__.startswith(SENT):
            return plain_map(self, function, items, label)
        sent = cloudpickle.dumps(function)
        assert len(sent) < 10_000

        def twice(item):
            attempts = [pickle.loads(sent)(pickle.loads(pickle.dumps(item))) for _ in range(2)]
            return pickle.loads(pickle.dumps(attempts[1]))

        return map(twice, list(items))

    monkeypatch.setattr(Context, "map", remote_map)


def on_disk(inputs, folder):
    rasters = {}
    for name in ("classes", "groups", "potentials"):
        held = getattr(inputs, name)
        rasters[name] = TiledRaster.create(
            folder / name, held.shape, held.dtype, held.fill, held.bands
        )
        for tile in held.tiles():
            rasters[name].put(tile, held.get(tile))
    return replace(inputs, **rasters)


@pytest.fixture
def frugal(tmp_path):
    with Context(tmp_path / "frugal", workers=1, memory=1) as opened:
        yield opened


@EVERY_ALLOCATOR
def test_short_tables_and_a_cluster_change_no_cell(
    allocator, context, frugal, tmp_path, monkeypatch
):
    inputs = replace(random_inputs(8, (530, 540), share=0.1), calibration={"mean": 5.0})
    inputs, options = on_disk(inputs, tmp_path), allocator(neighbourhood=0.9)
    other_quota = (inputs.quotas.by_pool * [0.7, 1.2, 1, 0.9]).astype(int)
    other = replace(inputs, quotas=replace(inputs.quotas, by_pool=other_quota))

    def first_and_adjusted(context):
        first = dispatch.allocate(options, inputs, context)
        return first, dispatch.adjust(options, other, first, context)

    ample = first_and_adjusted(context)
    make_tables_short(monkeypatch, 3000)
    work_as_a_cluster(monkeypatch)
    for held, stored in zip(ample, first_and_adjusted(frugal), strict=True):
        assert held.in_memory
        assert not stored.in_memory
        assert (map_after(inputs, held) == map_after(inputs, stored)).all()
        assert all(map(np.array_equal, listed(held), listed(stored)))


@pytest.mark.parametrize("seed", range(12))
def test_cuts_select_what_a_sort_selects_even_among_equal_keys(seed, frugal, monkeypatch):
    rng = np.random.default_rng(seed)
    cells, targets = np.nonzero(rng.random((400, 4)) < 0.7)
    keys = rng.integers(1, 6, cells.size).astype(np.uint64) << np.uint64(5 * seed)
    rows = Candidates(cells, (cells % 3).astype(np.uint32), targets.astype(np.uint8), keys)
    limit, rank = [(NO_LIMIT, None), (150, None), (NO_LIMIT, np.uint8([2, 0, 3, 1]))][seed % 3]
    request = Request(rng.integers(0, 60, (3, 4)), np.arange(3, dtype=np.int32), limit, rank)

    def selected():
        tiles = [(Tile(0, k, 1, 1), by_tile.taken(rows, cells // 100 == k)) for k in range(4)]
        masks = select(ByTile.of(tiles, frugal), request, frugal).masks
        return np.concatenate([mask for _, _, mask in masks])

    by_sorting = selected()
    make_tables_short(monkeypatch, 10)
    assert (selected() == by_sorting).all()


@pytest.mark.parametrize("options", [Ranked(), Cars(), Patches()], ids=lambda each: each.name)
def test_memory_does_not_grow_with_the_changes(options, frugal, tmp_path, monkeypatch):
    make_tables_short(monkeypatch, 20_000)
    monkeypatch.setattr(cuts, "COUNTER_BITS", 14)

    def peak(tiles):
        inputs = on_disk(random_inputs(9, (64, 512 * tiles), share=0.3), tmp_path / str(tiles))
        tracemalloc.start()
        try:
            dispatch.allocate(options, inputs, frugal)
            lasting, most = tracemalloc.get_traced_memory()  # Python's own tables may have grown.
            return most - lasting
        finally:
            tracemalloc.stop()

    peak(2)  # This loads the kernels.
    assert peak(16) < 1.5 * peak(4)


def test_a_table_removes_its_files(frugal, monkeypatch):
    make_tables_short(monkeypatch, 100)
    changes = dispatch.allocate(Patches(), random_inputs(1, (100, 100), share=0.2), frugal)
    assert len(list(frugal.cache.root.glob("work/*/.*"))) == 1
    del changes
    gc.collect()
    assert not list(frugal.cache.root.glob("work/*/.*"))


def test_a_simulation_that_adds_land_is_the_same_with_short_tables_on_a_cluster(
    tmp_path, monkeypatch
):
    before, after = evolving(0, (40, 600))
    text = """
    zone north = raster("north.tif") == 1
    model quick { fuse = uniform(), allocate = threshold(rounds = 2) }
    scenario green {
      model = quick, until = 2014, demand = responsive()
      target crop -> forest = 300 km2 in north
      target crop -> forest = 500 km2
    }"""
    north = (np.arange(40) < 15)[:, None] * np.ones(600, int)
    study = write_study(tmp_path, {2008: before, 2010: after}, text, layers={"north": north})
    ample = simulate(study, cache=tmp_path / "ample")
    make_tables_short(monkeypatch, 30)
    work_as_a_cluster(monkeypatch)
    maps, ledger = simulate(study, cache=tmp_path / "short", memory=1)
    assert (maps == ample[0]).all()
    assert ledger == ample[1]
