"""Find the best candidates of a whole map, without sorting all of them.

A candidate is a cell with a class that it may become, and its key is its score in a form that sorts
quickly (see `score`). A round scores the map once, and accepts candidates up to the quotas. An
allocator may use several rounds in one step. A round has three stages:

1. It scores a sample of the cells, and estimates a cut-off for each quota. The cut-off is the
   lowest key that may be needed. For a quota of 10,000 cells and a sample of 1 cell in 100, it is
   the key of about the 139th best candidate in the sample: 100, plus a safety margin.
2. It goes through the tiles, and collects the candidates that reach their cut-off.
3. It sorts these, and selects from the best down. If a quota is not filled, its cut-off was too
   high, so the round lowers it and collects again.

The result is the same as if every candidate had been sorted.
"""

import functools

import numpy as np

from landlang.allocation.engine.score import (
    INDEPENDENT,
    JITTER,
    ROULETTE,
    Candidates,
    RoundSettings,
    score_cells,
    scores_of,
    select_in_order,
)
from landlang.allocation.engine.screen import UNREACHABLE_CODE, screen, with_seeds
from landlang.allocation.engine.working_map import WorkingMap
from landlang.allocation.inputs import NO_CHANGES, AllocationInput, Changes
from landlang.raster.potential import encode
from landlang.raster.rng import stream, uniforms
from landlang.raster.tiled import Array, Tile
from landlang.study.options.allocators import Scored
from landlang.tasks.context import Context

# The sample has about this many cells, but it always has at least 1 cell in MAX_STRIDE.
SAMPLE_CELLS = 30_000
MAX_STRIDE = 512
# A cell with no neighbour of a class keeps a score above 0, so that a quota can always be filled.
MIN_NEIGHBOURHOOD_TERM = 1e-6
NOISE_QUANTILES = 1 << 14
# The cut-off of a quota that needs no cells.
UNREACHABLE_KEY = np.iinfo(np.uint64).max


class Allocation:
    """The allocation of one step while it is in progress.

    It holds the changes that were accepted so far. `remaining[pool, class]` is the part of each
    quota that is still to be filled. Every `quota` and `cutoffs` argument has the same shape.
    """

    def __init__(self, options: Scored, inputs: AllocationInput, context: Context) -> None:
        self.options, self.inputs, self.context = options, inputs, context
        self.classes = inputs.quotas.by_pool.shape[1]
        self.remaining = inputs.quotas.by_pool.copy()
        self._accepted = [NO_CHANGES]
        self._tiles = inputs.classes.tiles()
        halo = options.window // 2 if options.neighbourhood > 0 else 0
        self._map = WorkingMap(
            inputs.classes, halo, keep_tiles=inputs.classes.nbytes < context.spare_memory // 20
        )
        self._factor = self._score_factors()
        cells = sum(tile.height * tile.width for tile in self._tiles)
        self.stride = min(max(1, cells // SAMPLE_CELLS), MAX_STRIDE)  # 1 cell in this is sampled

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
        candidates, selected = self.find_best(
            settings, self.remaining if quota is None else quota, class_rank
        )
        self.accept(candidates, selected)

    def fill_first(self, settings: RoundSettings, count: int) -> None:
        """Run one round that accepts the best `count` candidates, whichever quotas they fill."""
        candidates, selected = self.find_best(settings, np.minimum(self.remaining, count))
        if selected.sum() > count:
            selected &= candidates.keys >= np.partition(candidates.keys[selected], -count)[-count]
        self.accept(candidates, selected)

    def find_best(
        self, settings: RoundSettings, quota: Array, class_rank: Array | None = None
    ) -> tuple[Candidates, Array]:
        """Return the candidates that reach the cut-offs, and a mask of the selected ones."""
        cutoffs = lowest_cutoffs(quota)
        # On a small map, a sample would save too little work.
        sample = self.sample(settings, quota) if self.stride >= 4 else None
        safety_factor = np.ones(quota.shape)
        while True:
            if sample is not None:
                cutoffs = self._estimate_cutoffs(sample, quota, safety_factor, class_rank)
            candidates = self.collect(settings, cutoffs)
            selected, _, unfilled = self.select(candidates, quota, class_rank)
            too_high = (unfilled > 0) & (cutoffs > 0)
            if not too_high.any():
                return candidates, selected
            safety_factor[too_high] *= 4

    def accept(self, candidates: Candidates, selected: Array) -> None:
        """Record the selected candidates as changes, and subtract them from the quotas."""
        cells, groups, targets = (
            candidates.cells[selected],
            candidates.groups[selected],
            candidates.targets[selected],
        )
        filled = np.bincount(self.quota_index(groups, targets), minlength=self.remaining.size)
        self.remaining = self.remaining - filled.reshape(self.remaining.shape)
        self._accepted.append(Changes(cells, groups, targets, np.zeros(cells.size, bool)))

    def finish(self) -> Changes:
        """Fill what remains of the quotas by score alone, and return all the changes."""
        rounds = len(self._accepted)
        if self.remaining.any():
            self.fill(self.round_settings(-1))
        for last in self._accepted[rounds:]:
            last.by_score[:] = True
        return self.changes()

    def changes(self) -> Changes:
        """Return the changes that were accepted so far."""
        return Changes(*(np.concatenate(column) for column in zip(*self._accepted, strict=True)))

    def quota_index(self, groups: Array, targets: Array) -> Array:
        """Return the index of each candidate's quota in the flattened [pool, class] table."""
        return self.inputs.quotas.pool_of[groups].astype(np.int64) * self.classes + targets

    def sample(self, settings: RoundSettings, quota: Array) -> Candidates:
        """Return all the candidates of a fixed sample of the cells, 1 in `stride`."""
        cutoffs = lowest_cutoffs(quota)
        return self.collect(settings, cutoffs, self.stride)

    def collect(
        self, settings: RoundSettings, cutoffs: Array, stride: int | None = None
    ) -> Candidates:
        """Return the candidates that reach their cut-off. With `stride`, score only a sample."""
        inputs = self.inputs
        self._map.update(self._accepted[1:])
        factor = self._factor * (cutoffs != UNREACHABLE_KEY)[inputs.quotas.pool_of]
        # The screen must keep every cell that could count, so it assumes the most favourable draws.
        cutoff_codes = self._cutoff_codes(settings, cutoffs, factor)
        base, slope = settings.base, settings.slope
        if settings.mode == ROULETTE:  # Its keys need only some neighbour, however few there are.
            base, slope = (1.0, 0.0) if base else (0.0, 1.0)
        in_development = settings.development.max(axis=1) > 0
        seeding = (in_development, settings.draw_stream, self.classes, settings.seeds)

        def score_tile(tile: Tile) -> tuple[Array, ...]:
            padded, unchanged = self._map.tile(tile)
            potentials = inputs.potentials.get(tile)
            corner, width = tile.row * inputs.classes.shape[1] + tile.col, inputs.classes.shape[1]
            groups = inputs.groups.get(tile)
            if stride is None:
                positions = screen(padded, unchanged, potentials, cutoff_codes, base, slope)
                if settings.seeds or in_development.any():
                    positions = with_seeds(positions, corner, width, groups, *seeding)
            else:
                positions = _sample_positions(unchanged.size, stride)
            land = (positions, corner, width, padded, unchanged, groups, potentials)
            return score_cells(*land, inputs.quotas.pool_of, factor, cutoffs, settings)

        by_tile = list(self.context.map(score_tile, self._tiles))
        return Candidates(*(np.concatenate(column) for column in zip(*by_tile, strict=True)))

    def select(
        self, candidates: Candidates, quota: Array, class_rank: Array | None = None
    ) -> tuple[Array, Array, Array]:
        """Select candidates from the highest key down, up to `quota` and once for each cell.

        With `class_rank`, a new class of lower rank selects all its cells before the next one does.
        Return a mask of the selected candidates, the last candidate that each quota took (or -1),
        and the part of each quota that is not filled.
        """
        order = np.argsort(~candidates.keys)
        if class_rank is not None:
            order = order[np.argsort(class_rank[candidates.targets[order]], kind="stable")]
        unfilled = quota.astype(np.int64).ravel()
        selected, last = select_in_order(
            order,
            candidates.cells,
            self.quota_index(candidates.groups, candidates.targets),
            unfilled,
        )
        return selected, last.reshape(quota.shape), unfilled.reshape(quota.shape)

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
        factor = quotas.weight * by_class[np.minimum(quotas.class_of, self.classes - 1)]
        return np.where(quotas.allowed, np.clip(factor, 1e-9, 1e9), 0).astype(np.float32)

    def _estimate_cutoffs(
        self, sample: Candidates, quota: Array, safety_factor: Array, class_rank: Array | None
    ) -> Array:
        """Fill scaled-down quotas from the sample, and return the last key that each one took.

        The margin is 3.5 standard deviations plus 4 cells. If the sample cannot fill a quota, the
        cut-off is 0.
        """
        expected = quota / self.stride
        wanted = np.ceil(safety_factor * (expected + 3.5 * np.sqrt(expected) + 4)) * (quota > 0)
        _, last, unfilled = self.select(sample, wanted, class_rank)
        cutoffs = lowest_cutoffs(quota)
        filled = (unfilled == 0) & (quota > 0)
        cutoffs[filled] = sample.keys[last[filled]]
        return cutoffs

    def _cutoff_codes(self, settings: RoundSettings, cutoffs: Array, factor: Array) -> Array:
        """Return the cut-offs in the form that `screen` needs, as codes [target, source].

        Each is the lowest value of potential x neighbourhood term with which any group could reach
        its cut-off. If a lucky draw or the inertia term can raise any score, the codes are 0.
        """
        scores = scores_of(cutoffs)
        groups, targets = np.nonzero(factor)
        needed = scores[self.inputs.quotas.pool_of[groups], targets].astype(float)
        if settings.decay:  # A key is at most one level of the threshold above the potential.
            needed *= settings.decay / (1 + JITTER)
        elif settings.mode == INDEPENDENT and not settings.adds_inertia:
            needed = (needed - settings.noise_term.max()) / settings.noise_factor.max()
        else:
            needed[:] = 0
        codes = encode(needed / factor[groups, targets] * 0.999)
        lowest = np.full((self.classes, self.classes), UNREACHABLE_CODE, np.uint16)
        np.minimum.at(lowest, (targets, self.inputs.quotas.class_of[groups]), codes)
        # If the base is 0, a cell with no neighbour of the class has the code 0 and can be skipped.
        return np.maximum(lowest, np.uint16(settings.base == 0))


def lowest_cutoffs(quota: Array) -> Array:
    """Return the cut-offs that admit every candidate whose quota is above 0."""
    return np.where(quota > 0, np.uint64(0), np.uint64(UNREACHABLE_KEY))


@functools.lru_cache(maxsize=16)
def _sample_positions(cells: int, stride: int) -> Array:
    """Return one random position in each block of `stride` cells, the same on every call."""
    starts = np.arange(0, cells, stride)
    positions = starts + (uniforms(stream("sample"), starts) * stride).astype(np.int64)
    return positions[positions < cells].astype(np.int32)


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
