"""Find the best candidates of a whole map, without sorting all of them.

A candidate is a cell with a class that it may become, and its key is its score in a form that sorts
quickly (see `score`). A round scores the map once, and accepts candidates up to the quotas. An
allocator may use several rounds in one step. A round has three stages:

1. It scores a sample of the cells, and estimates a cut-off for each quota. The cut-off is the
   lowest key that may be needed. For a quota of 10,000 cells and a sample of 1 cell in 100, it is
   the key of about the 119th best candidate in the sample: 100, plus a safety margin.
2. It goes through the tiles, and collects the candidates that reach their cut-off.
3. It selects among these from the best down. If a quota is not filled, its cut-off was too high,
   so the round lowers it and collects again.

The result is the same as if every candidate had been sorted. Candidates and changes are kept by
tile, and go to disk if the memory budget has no room for them.
"""

import functools
import math
from collections.abc import Iterable, Iterator

import numpy as np

from landlang.allocation.by_tile import ByTile, scratch_of
from landlang.allocation.cuts import HIGHEST_KEY
from landlang.allocation.engine.score import (
    INDEPENDENT,
    JITTER,
    ROULETTE,
    Candidates,
    RoundSettings,
    scores_of,
)
from landlang.allocation.engine.screen import UNREACHABLE_CODE, CutoffCodes
from landlang.allocation.engine.select import NO_LIMIT, Request, select
from landlang.allocation.engine.tile_scorer import TileScorer, row_strips
from landlang.allocation.engine.working_map import WorkingMap, write_changed
from landlang.allocation.inputs import AllocationInput, ChangedCells, Changes
from landlang.raster.potential import encode
from landlang.raster.rng import stream
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.study.options.allocators import Scored
from landlang.tasks.context import Context

# A fixed sample has about this many cells, but it always has at least 1 cell in MAX_STRIDE. On a
# map with fewer cells, a sample for the cut-offs would save too little work.
SAMPLE_CELLS = 30_000
MAX_STRIDE = 512
# The sample for the cut-offs has one of these strides. They change only the time.
STRIDES = 2 ** np.arange(2, 13)
# Collecting a candidate takes about as long as sampling this many cells. The roulette costs more,
# because the screen cannot tell which cells will be lucky.
CANDIDATE_COST, ROULETTE_COST = 1.5, 8
# A cell with no neighbour of a class keeps a score above 0, so that a quota can always be filled.
MIN_NEIGHBOURHOOD_TERM = 1e-6
NOISE_QUANTILES = 1 << 14
# The cut-off of a quota that needs no cells.
UNREACHABLE_KEY = HIGHEST_KEY


class Allocation:
    """The allocation of one step while it is in progress.

    It holds the changes that were accepted so far. `remaining[pool, class]` is the part of each
    quota that is still to be filled. Every `quota` and `cutoffs` argument has the same shape.
    """

    def __init__(self, options: Scored, inputs: AllocationInput, context: Context) -> None:
        self.options, self.inputs, self.context = options, inputs, context
        self.classes = inputs.quotas.by_pool.shape[1]
        self.remaining = inputs.quotas.by_pool.astype(np.int64, order="C")
        self.changes: Changes = ByTile()
        self._tiles = inputs.classes.tiles()
        halo = options.window // 2 if options.neighbourhood > 0 else 0
        self._map = WorkingMap(inputs.classes, inputs.classes, halo)
        self._unmapped: Changes = ByTile()  # the changes that `_map` does not show yet
        self._factor = self._score_factors()
        self._cells = sum(tile.height * tile.width for tile in self._tiles)
        # An allocator whose result depends on a sample takes 1 cell in this many.
        self.stride = min(max(1, self._cells // SAMPLE_CELLS), MAX_STRIDE)

    def round_settings(self, round: int = 0) -> RoundSettings:
        """Return the settings that the options give. Each `round` has its own random draws."""
        options, inputs = self.options, self.inputs
        inertia = np.zeros(self.classes, np.float32)
        for land_class, share in options.inertia:
            inertia[land_class] = share
        return RoundSettings(
            INDEPENDENT,
            max(1.0 - options.neighbourhood, MIN_NEIGHBOURHOOD_TERM),
            options.neighbourhood / (options.window**2 - 1),
            stream(inputs.seed, inputs.run, inputs.year, "lots", round),
            stream(inputs.seed, inputs.run, inputs.year, "ties"),
            *_noise_tables(options.noise, options.noise_form),
            inertia,
            np.ones(self.remaining.shape, np.float32),
            options.inertia_form == "add",
            np.zeros_like(self._factor),
        )

    def fill(
        self, settings: RoundSettings, quota: Array | None = None, class_rank: Array | None = None
    ) -> None:
        """Run one round: accept the best candidates, up to `quota` or else all that remains."""
        quota = self.remaining if quota is None else quota
        self.accept(self._find_best(settings, self.request(quota, class_rank=class_rank)))

    def fill_first(self, settings: RoundSettings, count: int) -> None:
        """Run one round that accepts the best `count` candidates, whichever quotas they fill."""
        limit = count if count < self.remaining.sum() else NO_LIMIT
        self.accept(self._find_best(settings, self.request(self.remaining, limit)))

    def finish(self) -> Changes:
        """Fill what remains of the quotas by score alone, and return all the changes."""
        if self.remaining.any():
            best = self._find_best(self.round_settings(-1), self.request(self.remaining))
            self.accept(best, is_last=True)
        return self.changes

    def request(
        self, quota: Array, limit: int = NO_LIMIT, class_rank: Array | None = None
    ) -> Request:
        return Request(quota.copy(), self.inputs.quotas.pool_of, limit, class_rank)

    def accept(
        self, masks: Iterable[tuple[Tile, Candidates, Array]], is_last: bool = False
    ) -> None:
        """Record each tile's selected candidates as changes."""
        for tile, candidates, selected in masks:
            which = selected.nonzero()[0]
            cells, groups, targets = (column.take(which) for column in candidates[:3])
            changed = ChangedCells(cells, groups, targets, np.full(which.size, is_last))
            self.record(tile, changed, is_last)

    def record(self, tile: Tile, changed: ChangedCells, is_last: bool = False) -> None:
        """Add some changes, and subtract them from the quotas."""
        pools = self.inputs.quotas.pool_of.take(changed.groups).astype(np.int64)
        np.subtract.at(self.remaining.reshape(-1), pools * self.classes + changed.targets, 1)
        self.changes.add(tile, changed, self.context)
        if not is_last:
            self._unmapped.add(tile, changed, self.context)

    def sample(self, settings: RoundSettings, stride: int) -> Iterator[tuple[Tile, Candidates]]:
        """Yield all the candidates of a fixed sample of the cells, 1 in `stride`."""
        return self._score(settings, lowest_cutoffs(self.remaining), stride)

    def collect(
        self, settings: RoundSettings, cutoffs: Array, stride: int | None = None
    ) -> ByTile[Candidates]:
        """Return the candidates that reach their cut-off. With `stride`, score only a sample."""
        return ByTile.of(self._score(settings, cutoffs, stride), self.context)

    def _find_best(
        self, settings: RoundSettings, request: Request
    ) -> Iterator[tuple[Tile, Candidates, Array]]:
        quota, cutoffs = request.quota, lowest_cutoffs(request.quota)
        stride = self._cheapest_stride(request, settings.mode)
        sample = self.collect(settings, cutoffs, stride) if stride else None
        safety_factor = np.ones(quota.shape)
        while True:
            if sample is not None:
                cutoffs = self._estimate_cutoffs(sample, stride, request, safety_factor)
            selection = select(self.collect(settings, cutoffs), request, self.context)
            too_high = (quota > 0) & (cutoffs > selection.needed)
            if not too_high.any():
                return selection.masks
            safety_factor[too_high] *= 4
            del selection  # It holds the candidates.

    def _score(
        self, settings: RoundSettings, cutoffs: Array, stride: int | None
    ) -> Iterator[tuple[Tile, Candidates]]:
        inputs, pool_of = self.inputs, self.inputs.quotas.pool_of
        factor = self._factor * (cutoffs != UNREACHABLE_KEY).take(pool_of, axis=0)
        land = (self._updated_map(), inputs.groups, inputs.potentials)
        scorer = TileScorer(*land, pool_of, factor, cutoffs, settings)
        if stride:
            return self.context.map(functools.partial(scorer.sampled, stride), self._tiles)
        codes = self._cutoff_codes(settings, cutoffs, factor)
        strips = row_strips(self._tiles, self.context.workers)
        return self.context.map(functools.partial(scorer.screened, codes), strips)

    def _updated_map(self) -> WorkingMap:
        """Return the map with all changes so far. It is written only if another round reads it."""
        if self._unmapped.count:
            start, out = self._map.start, self._map.now
            if out is start and start.nbytes < self.context.spare_memory // 20:
                out = TiledRaster(start.shape, np.uint8, OUTSIDE)
            elif out is start:
                out = scratch_of(self, self.context).create_raster(start.shape, np.uint8, OUTSIDE)
            write_changed(self._map.now, self._unmapped, out, self.context)
            self._map, self._unmapped = WorkingMap(start, out, self._map.halo), ByTile()
        return self._map

    def _score_factors(self) -> Array:
        """Return the factor [group, class] that weights, costs and `prefer` rules put on scores."""
        quotas = self.inputs.quotas
        by_class = np.ones((self.classes, self.classes), np.float32)
        for target, weight in self.options.weights:
            by_class[:, target] *= weight
        for source, costs in self.options.cost:
            for target, cost in costs:
                by_class[source, target] *= 1 - cost
        # Only a rule can ban a conversion. A weight of 0 just puts it last.
        factor = quotas.weight * by_class.take(quotas.class_of, axis=0, mode="clip")
        return np.where(quotas.allowed, np.clip(factor, 1e-9, 1e9), 0).astype(np.float32)

    def _cheapest_stride(self, request: Request, mode: int) -> int:
        """Return the stride at which the sample and the margins cost least, or 0 for no sample."""
        if self._cells < SAMPLE_CELLS:
            return 0
        wanted = request.quota[request.quota > 0]
        if request.limit != NO_LIMIT:
            wanted = np.append(wanted[wanted < request.limit], request.limit)
        collected = _with_margin(wanted[:, None] / STRIDES, len(wanted)).sum(axis=0) * STRIDES
        cost = ROULETTE_COST if mode == ROULETTE else CANDIDATE_COST
        return int(STRIDES[(self._cells / STRIDES + cost * collected).argmin()])

    def _estimate_cutoffs(
        self, sample: ByTile[Candidates], stride: int, request: Request, safety_factor: Array
    ) -> Array:
        """Fill scaled-down quotas from the sample, and return the last key that each one took.

        If the sample cannot fill a quota, the cut-off is 0.
        """
        quota, limit = request.quota, request.limit
        wanted = _with_margin(quota / stride, int(np.count_nonzero(quota)))
        wanted = np.ceil(safety_factor * wanted) * (quota > 0)
        if limit != NO_LIMIT:
            # A quota that fills before the limit is reached uses up its margin too.
            margins = (wanted - quota / stride)[quota < limit].sum()
            limit = int(safety_factor.max() * _with_margin(limit / stride, 20) + margins) + 1
        scaled = self.request(wanted, limit, request.class_rank)
        return np.maximum(select(sample, scaled, self.context).needed, lowest_cutoffs(quota))

    def _cutoff_codes(self, settings: RoundSettings, cutoffs: Array, factor: Array) -> CutoffCodes:
        """Return the cut-offs in the form that the screens need.

        If a lucky draw or the inertia term can raise any score, the codes are 0.
        """
        quotas, classes, wanted = self.inputs.quotas, self.classes, np.flatnonzero(factor != 0)
        groups = wanted // classes
        targets = wanted - groups * classes
        keys = cutoffs.take(quotas.pool_of.take(groups).astype(np.int64) * classes + targets)
        needed = scores_of(keys).astype(float)
        if settings.decay:  # The potential must reach the level of the threshold that has the key.
            levels = np.log(np.maximum(needed * 0.999, 1e-37)) / np.log(settings.decay)
            needed = settings.decay ** np.ceil(levels) / (1 + JITTER)
        elif settings.mode == INDEPENDENT and not settings.adds_inertia:
            needed = (needed - settings.noise_term.max()) / settings.noise_factor.max()
        else:
            needed[:] = 0
        codes = encode(needed / factor.take(wanted) * 0.999)
        by_group = np.full(factor.shape, UNREACHABLE_CODE, np.uint16)
        by_group.put(wanted, codes)
        lowest = np.full((classes, classes), UNREACHABLE_CODE, np.uint16)
        np.minimum.at(lowest.ravel(), targets * classes + quotas.class_of.take(groups), codes)
        # If the base is 0, a cell with no neighbour of the class has the code 0 and can be skipped.
        return CutoffCodes(by_group, np.maximum(lowest, np.uint16(settings.base == 0)))


def _with_margin(expected: Array | float, quotas: int) -> Array:
    """Add a margin to the number of cells that one of `quotas` expects in a sample.

    It is 1.8 standard deviations for one quota, and 3 for twenty. So whatever their number, a
    round seldom has to collect again.
    """
    deviations = math.sqrt(2 * math.log(5 * max(quotas, 1)))
    return np.asarray(expected + deviations * np.sqrt(expected) + deviations**2 / 3)


def lowest_cutoffs(quota: Array) -> Array:
    """Return the cut-offs that admit every candidate whose quota is above 0."""
    return np.where(quota > 0, np.uint64(0), np.uint64(UNREACHABLE_KEY))


@functools.lru_cache(maxsize=16)
def _noise_tables(exponent: float, form: str) -> tuple[Array, Array]:
    """Return the factor and the added term of the noise, at each quantile of (-ln u)^exponent."""
    if exponent == 0:
        return np.ones(1, np.float32), np.zeros(1, np.float32)
    middles = (np.arange(NOISE_QUANTILES) + 0.5) / NOISE_QUANTILES
    term = np.maximum((-np.log(middles)) ** exponent, 1e-9).astype(np.float32)
    if form == "add":
        return np.ones_like(term), 1 + term
    return (1 + term if form == "offset" else term), np.zeros_like(term)
