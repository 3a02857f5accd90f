"""A step in the making: the changes chosen so far, and the search for the next best."""

import functools

import numpy as np

from landlang.allocation.engine.score import (
    JITTER,
    LOTTERY,
    OPEN,
    Bids,
    Contest,
    award,
    bids,
    scores_of,
)
from landlang.allocation.engine.screen import NEVER, screen
from landlang.allocation.engine.working_map import WorkingMap
from landlang.allocation.inputs import NO_CHANGES, AllocationInput, Changes
from landlang.raster.potential import encode
from landlang.raster.rng import stream, uniforms
from landlang.raster.tiled import Array, Tile
from landlang.study.options.allocators import Scored
from landlang.tasks.context import Context

# Cells that are scored in full to find how deep the search must go.
SAMPLE_CELLS = 30_000
LARGEST_STRIDE = 512
# What is left of a score with no neighbour of the class, so that demand can always be placed.
LONELY = 1e-6
NOISE_QUANTILES = 1 << 14
CLOSED = np.iinfo(np.uint64).max


class Allocation:
    """Finds a global top-n without a global sort: a sample gives each pool and class a floor, one
    pass over the tiles collects the bids above it, and a floor that proves too high is lowered. The
    result is the same as sorting every bid."""

    def __init__(self, options: Scored, turn: AllocationInput, context: Context) -> None:
        self.options, self.turn, self.context = options, turn, context
        self.classes = turn.orders.quota.shape[1]
        self.left = turn.orders.quota.copy()
        self._taken = [NO_CHANGES]
        self._tiles = turn.classes.tiles()
        halo = options.window // 2 if options.neighbourhood > 0 else 0
        self._sketch = WorkingMap(
            turn.classes, halo, keep=turn.classes.nbytes < context.spare_memory // 20
        )
        self._factor = self._factors()
        cells = sum(tile.height * tile.width for tile in self._tiles)
        self.stride = min(max(1, cells // SAMPLE_CELLS), LARGEST_STRIDE)

    def contest(self, round: int = 0) -> Contest:
        options, turn = self.options, self.turn
        inertia = np.zeros(self.classes, np.float32)
        for land_class, share in options.inertia:
            inertia[land_class] = share
        return Contest(
            OPEN,
            max(1.0 - options.neighbourhood, LONELY),
            options.neighbourhood / (options.window**2 - 1),
            stream(turn.seed, turn.run, turn.year, "lots", round),
            stream(turn.seed, turn.run, turn.year, "ties"),
            *_noise(options.noise, options.noise_form),
            inertia,
            np.ones(self.left.shape, np.float32),
        )

    def fill(self, contest: Contest, quota: Array | None = None, rank: Array | None = None) -> None:
        """Take the best bids up to `quota`; with `rank`, lower-ranked classes choose first."""
        offers, won = self.best(contest, self.left if quota is None else quota, rank)
        self.take(offers, won)

    def best(self, contest: Contest, quota: Array, rank: Array | None = None) -> tuple[Bids, Array]:
        floors = no_floors(quota)
        sample = self.sample(contest, quota) if self.stride >= 4 else None
        depth = np.ones(quota.shape)
        while True:
            if sample is not None:
                floors = self._floors(sample, quota, depth, rank)
            offers = self.collect(contest, floors)
            won, _, room = self.award(offers, quota, rank)
            too_high = (room > 0) & (floors > 0)
            if not too_high.any():
                return offers, won
            depth[too_high] *= 4

    def take(self, offers: Bids, won: Array) -> None:
        cells, groups, targets = offers.cells[won], offers.groups[won], offers.targets[won]
        placed = np.bincount(self.lists(groups, targets), minlength=self.left.size)
        self.left = self.left - placed.reshape(self.left.shape)
        self._taken.append(Changes(cells, groups, targets))

    def finish(self) -> Changes:
        """Place whatever is left by score alone."""
        if self.left.any():
            self.fill(self.contest(-1))
        return self.changes()

    def changes(self) -> Changes:
        return Changes(*(np.concatenate(column) for column in zip(*self._taken, strict=True)))

    def lists(self, groups: Array, targets: Array) -> Array:
        """For each conversion, its place in a flattened [pool, class] table."""
        return self.turn.orders.pool_of[groups].astype(np.int64) * self.classes + targets

    def sample(self, contest: Contest, quota: Array) -> Bids:
        """Every bid for a fixed scatter of cells."""
        floors = no_floors(quota)
        return self.collect(contest, floors, self.stride)

    def collect(self, contest: Contest, floors: Array, stride: int | None = None) -> Bids:
        turn = self.turn
        self._sketch.catch_up(self._taken[1:])
        factor = self._factor * (floors != CLOSED)[turn.orders.pool_of]
        least = self._least_codes(contest, floors, factor)
        gate = int(encode(np.array([contest.gate * (1 - JITTER)]))[0])
        base = max(contest.base, contest.expansion if contest.seeds > 0 else 0.0)

        def offers(tile: Tile) -> tuple[Array, ...]:
            around, own = self._sketch.tile(tile)
            potentials = turn.potentials.get(tile)
            if stride is None:
                positions = screen(around, own, potentials, least, base, contest.slope, gate)
            else:
                positions = _scatter(own.size, stride)
            corner, width = tile.row * turn.classes.shape[1] + tile.col, turn.classes.shape[1]
            place = (positions, corner, width, around, own, turn.groups.get(tile), potentials)
            return bids(*place, turn.orders.pool_of, factor, floors, contest)

        parts = list(self.context.map(offers, self._tiles))
        return Bids(*(np.concatenate(column) for column in zip(*parts, strict=True)))

    def _factors(self) -> Array:
        orders = self.turn.orders
        by_class = np.ones((self.classes, self.classes), np.float32)
        for target, weight in self.options.weights:
            by_class[:, target] *= weight
        for source, costs in self.options.cost:
            for target, cost in costs:
                by_class[source, target] *= 1 - cost
        # Only rules bar a conversion. A weight of 0 puts it last.
        factor = orders.weight * by_class[np.minimum(orders.class_of, self.classes - 1)]
        return np.where(orders.allowed, np.clip(factor, 1e-9, 1e9), 0).astype(np.float32)

    def award(
        self, offers: Bids, quota: Array, rank: Array | None = None
    ) -> tuple[Array, Array, Array]:
        order = np.argsort(~offers.keys)
        if rank is not None:
            order = order[np.argsort(rank[offers.targets[order]], kind="stable")]
        room = quota.astype(np.int64).ravel()
        won, last = award(order, offers.cells, self.lists(offers.groups, offers.targets), room)
        return won, last.reshape(quota.shape), room.reshape(quota.shape)

    def _floors(self, sample: Bids, quota: Array, depth: Array, rank: Array | None) -> Array:
        expected = quota / self.stride
        generous = np.ceil(depth * (expected + 3.5 * np.sqrt(expected) + 4)) * (quota > 0)
        _, last, room = self.award(sample, generous, rank)
        floors = no_floors(quota)
        filled = (room == 0) & (quota > 0)
        floors[filled] = sample.keys[last[filled]]
        return floors

    def _least_codes(self, contest: Contest, floors: Array, factor: Array) -> Array:
        """[target, source]: the code of potential x neighbourhood under which no bid can count."""
        scores = scores_of(floors)
        groups, targets = np.nonzero(factor)
        needed = scores[self.turn.orders.pool_of[groups], targets] - contest.noise_plus.max()
        needed = needed / (factor[groups, targets] * np.float64(contest.noise_times.max()))
        codes = (
            encode(needed * 0.999) if contest.form != LOTTERY else np.zeros(needed.size, np.uint16)
        )
        least = np.full((self.classes, self.classes), NEVER, np.uint16)
        np.minimum.at(least, (targets, self.turn.orders.class_of[groups]), codes)
        # With no base term, a code of 0 is a cell with no neighbour of the class.
        return np.maximum(least, np.uint16(contest.base == 0))


def no_floors(quota: Array) -> Array:
    """Floors that admit every bid for which there is demand."""
    return np.where(quota > 0, np.uint64(0), np.uint64(CLOSED))


@functools.lru_cache(maxsize=16)
def _scatter(cells: int, stride: int) -> Array:
    starts = np.arange(0, cells, stride)
    positions = starts + (uniforms(stream("sample"), starts) * stride).astype(np.int64)
    return positions[positions < cells].astype(np.int32)


@functools.lru_cache(maxsize=16)
def _noise(exponent: float, form: str) -> tuple[Array, Array]:
    if exponent == 0:
        return np.ones(1, np.float32), np.zeros(1, np.float32)
    middles = (np.arange(NOISE_QUANTILES) + 0.5) / NOISE_QUANTILES
    term = np.maximum((-np.log(middles)) ** exponent, 1e-9).astype(np.float32)
    if form == "add":
        return np.ones_like(term), 1 + term
    return (1 + term if form == "offset" else term), np.zeros_like(term)
