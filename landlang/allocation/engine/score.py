"""Score the candidates of a tile.

A candidate is a cell with a class that it may become, its target. Its score is the product of:

- the cell's potential for the target;
- the neighbourhood term, `base + slope x the number of neighbours of the target class`;
- the inertia term, `1 - inertia x the cell's potential for its present class`, or in its added form
  `1 / (inertia + that potential)`;
- a factor from the weights, the costs and the `prefer` rules.

Noise may then multiply the score, or add to it. A candidate's key is a 64-bit integer. The high
half holds the bits of the float32 score, and the low half is random. So keys sort as scores do,
and ties are broken at random.
"""

from typing import NamedTuple

import numpy as np

from landlang.allocation.engine.screen import may_seed, seed_limit
from landlang.raster.kernel import kernel
from landlang.raster.potential import potential_of
from landlang.raster.rng import bits, uniform
from landlang.raster.tiled import Array

# A round has one of three modes, which decides how the classes compete for a cell.
# Every class that the cell may become is a candidate, with its own score.
INDEPENDENT = 0
# The cell draws one new class, and the others are only a last resort. The drawn class gets the
# score total / u, where the total is the sum of the cell's weighted scores and u is uniform. The
# highest scores are then a sample in proportion to the totals (sequential Poisson sampling).
PROPORTIONAL = 1
# The cell spins a roulette wheel again and again. Each class, and its present class too, has a
# share of the wheel in proportion to its score. The sooner a class comes up, the higher is its key.
# The number of spins until then is drawn at once, so rare change takes no longer than common.
ROULETTE = 2

# In PROPORTIONAL mode, this multiplies the scores of the classes that the cell did not draw.
LAST_RESORT = 1e-12
# Each cell varies the threshold at random, by up to this fraction.
JITTER = 0.1
# This puts a class that comes up after a round's spins below every class that comes up in time.
TOO_LATE = 1e-22
# The neighbours of so many cells are counted together, so that they stay in the fastest cache.
BLOCK = 1024


class RoundSettings(NamedTuple):
    """How one round scores its candidates."""

    mode: int
    base: float  # the neighbourhood term of a cell with no neighbour of the class
    slope: float  # what each neighbour adds to it
    draw_stream: np.uint64  # the random stream for draws, noise and seeds
    tie_stream: np.uint64  # the random stream that breaks ties
    noise_factor: Array  # float32 [quantile]: multiplies the score
    noise_term: Array  # float32 [quantile]: is added to the score
    inertia: Array  # float32 [class]: the `inertia` option
    draw_weight: Array  # float32 [pool, class]: multiplies a score when the cell draws a class
    adds_inertia: bool
    # Only `cars` sets the rest.
    development: Array  # float32 [group, class]: the `expansion` of every cell in a preferred zone
    decay: float = 0.0  # the factor from one level of the threshold to the next, or 0 for none
    spins: float = 0.0  # those of one round
    seeds: float = 0.0  # the share of the cells that may start a patch
    expansion: float = 0.0  # a seed's neighbourhood term is this times a random number

    @property
    def develops(self) -> bool:
        return bool(self.decay and self.development.any())


class Candidates(NamedTuple):
    """A table of candidates. The candidates of one cell are next to each other."""

    cells: Array  # int64: row * width + column
    groups: Array  # uint32
    targets: Array  # uint8
    keys: Array  # uint64


def scores_of(keys: Array) -> Array:
    return (keys >> np.uint64(32)).astype(np.uint32).view(np.float32)


class ScoredCells(NamedTuple):
    """What the scores of some cells depend on. The last axis of each array is the cell."""

    cells: Array  # int64: row * width + column
    sources: Array  # uint8: the present class
    groups: Array  # uint32
    codes: Array  # uint16 [class]: the potentials
    neighbours: Array  # uint16 [class]; all 0 if the neighbourhood does not count


def score_cells(
    land: ScoredCells, pool_of: Array, factor: Array, cutoffs: Array, settings: RoundSettings
) -> Candidates:
    """Return the candidates of some cells that reach `cutoffs[pool, class]`.

    `factor[group, class]` is 0 where a conversion is banned or not needed. Each stage is a kernel
    of its own, so a first run compiles only those that its allocator uses.
    """
    cells, sources, groups, codes, neighbours = land
    draws, pools, weight = settings.draw_stream, pool_of.take(groups), settings.draw_weight
    exact = _plain_scores(
        *land,
        factor,
        settings.base,
        settings.slope,
        settings.inertia,
        settings.adds_inertia,
        draws,
        settings.development,
        settings.develops,
        seed_limit(settings.seeds),
        settings.expansion,
        settings.decay,
    )
    if settings.noise_factor.size > 1:
        _add_noise(exact, cells, groups, factor, draws, settings.noise_factor, settings.noise_term)
    scores = exact.astype(np.float32)
    if settings.mode == PROPORTIONAL:
        _draw_class(scores, _totals(exact, pools, weight), cells, pools, weight, draws)
    elif settings.mode == ROULETTE:
        wheels = (_totals(exact, pools, weight), pools, weight, scores_of(cutoffs))
        speed = (settings.base, settings.slope, settings.decay, settings.spins)
        _spin_wheels(scores, *land, factor, *wheels, *speed, draws)
    return Candidates(*_reaching(scores, cells, groups, pools, cutoffs, settings.tie_stream))


@kernel
def gather(
    positions: Array,
    corner: int,
    grid_width: int,
    padded: Array,
    start: Array,
    groups: Array,
    potentials: Array,
) -> tuple[Array, Array, Array, Array, Array]:
    """Return the columns of `ScoredCells`, for those cells at `positions` that may still change.

    `positions` are flat indices in the tile, and `corner` is the index of the tile's first cell in
    the whole grid. `padded` and `start` come from `WorkingMap.tile`.

    A loop with no branch lets the processor wait for many cache misses at once.
    """
    classes, height, width = potentials.shape
    halo = (len(padded) - height) // 2
    wide, flat_padded, flat_start = padded.shape[1], padded.ravel(), start.ravel()
    # Unsigned indices spare numba the test for negative ones.
    at, padded_at = np.empty(positions.size, np.uint32), np.empty(positions.size, np.uint32)
    cells, found = np.empty(positions.size, np.int64), np.uint64(0)
    for position in positions:
        y = np.uint32(position) // np.uint32(width)
        x, source = position - y * width, flat_start[np.uint32(position)]
        at[found], padded_at[found] = position, y * wide + x
        cells[found] = corner + y * grid_width + x
        is_same = source == flat_padded[np.uint32((y + halo) * wide + x + halo)]
        found += np.uint64(is_same & (source < classes))
    n, flat_groups, flat_codes = (
        int(np.int64(found)),
        groups.ravel(),
        potentials.reshape(classes, -1),
    )
    sources, group_at = np.empty(n, np.uint8), np.empty(n, np.uint32)
    for i in range(n):
        sources[i], group_at[i] = flat_start[at[i]], flat_groups[at[i]]
    codes, neighbours = np.empty((classes, n), np.uint16), np.empty((classes, n), np.uint16)
    for k in range(classes):
        for i in range(n):
            codes[k, i], neighbours[k, i] = flat_codes[k, at[i]], 0
    near = np.empty(BLOCK, np.uint8)
    for first in range(0, n, BLOCK):
        size = min(BLOCK, n - first)
        for dy in range(2 * halo + 1):
            for dx in range(2 * halo + 1):
                if dy == halo and dx == halo:
                    continue
                step = np.uint32(dy * wide + dx)
                for i in range(size):
                    near[i] = flat_padded[padded_at[np.uint64(first + i)] + step]
                for k in range(classes):
                    for i in range(size):
                        neighbours[k, np.uint64(first + i)] += np.uint16(near[i] == np.uint8(k))
    return cells[:n], sources, group_at, codes, neighbours


@kernel
def _plain_scores(
    cells: Array,
    sources: Array,
    groups: Array,
    codes: Array,
    neighbours: Array,
    factor: Array,
    base: float,
    slope: float,
    inertia: Array,
    adds_inertia: bool,
    draws: np.uint64,
    development: Array,
    develops: bool,
    seeds: np.uint64,
    expansion: float,
    decay: float,
) -> Array:
    """Return float64 [class, cell]: the scores before noise and draws."""
    classes, n = codes.shape
    scores, inertia_term = np.empty((classes, n)), np.empty(n)
    is_wanted = np.empty(classes, np.uint8)
    for target in range(classes):
        is_wanted[target] = False
        for group in range(len(factor)):
            if factor[group, target] != 0:
                is_wanted[target] = True
                break
    for i in range(n):
        stay_potential = potential_of(codes[sources[i], i])
        inertia_term[i] = max(1.0 - inertia[sources[i]] * stay_potential, 1e-4)
        if adds_inertia:
            inertia_term[i] = 1 / max(inertia[sources[i]] + stay_potential, 1e-4)
    for target in range(classes):
        for i in range(n):
            scores[target, i] = base + slope * neighbours[target, i] if is_wanted[target] else 0.0
    for i in range(n if decay > 0 else 0):
        own = expansion if may_seed(draws, cells[i], classes, seeds) else 0.0
        for target in range(classes if own > 0 or develops else 0):
            strength = max(development[groups[i], target], own)
            if strength > 0 and neighbours[target, i] == 0 and is_wanted[target]:
                luck = uniform(draws, _draws_of(cells[i], target, classes) + 1)
                scores[target, i] += luck * strength
    for target in range(classes):
        for i in range(n if is_wanted[target] else 0):
            score = potential_of(codes[target, i]) * scores[target, i] * inertia_term[i]
            scores[target, i] = score * factor[groups[i], target]
    return scores


@kernel
def _draws_of(cell: int, target: int, classes: int) -> int:
    """Each pair of a cell and a class owns 8 numbers of the stream, one for each purpose."""
    return 8 * (cell * classes + target)


@kernel
def _add_noise(
    scores: Array,
    cells: Array,
    groups: Array,
    factor: Array,
    draws: np.uint64,
    noise_factor: Array,
    noise_term: Array,
) -> None:
    classes, last = len(scores), np.uint64(noise_factor.size - 1)
    for target in range(classes):
        for i in range(cells.size):
            if factor[groups[i], target] != 0:
                at = bits(draws, _draws_of(cells[i], target, classes) + 3) & last
                scores[target, i] = scores[target, i] * noise_factor[at] + noise_term[at]


@kernel
def _totals(scores: Array, pools: Array, weight: Array) -> Array:
    """Return the sum of each cell's weighted scores."""
    totals = np.zeros(pools.size)
    for target in range(len(scores)):
        for i in range(pools.size):
            totals[i] += scores[target, i] * weight[np.uint32(pools[i]), target]
    return totals


@kernel
def _draw_class(
    scores: Array, totals: Array, cells: Array, pools: Array, weight: Array, draws: np.uint64
) -> None:
    """Each class has a share of a line, and a random point falls in one of the shares."""
    classes = len(scores)
    for i in range(cells.size):
        point = uniform(draws, _draws_of(cells[i], 0, classes) + 4) * totals[i]
        inverse_u = 1 / uniform(draws, _draws_of(cells[i], 0, classes) + 5)
        for target in range(classes):
            share = scores[target, i] * weight[pools[i], target]
            drawn = 0 <= point < share
            point -= share
            score = (totals[i] if drawn else share * LAST_RESORT) * inverse_u
            scores[target, i] = max(score, 1e-37) if share > 0 else 0.0


@kernel
def _spin_wheels(
    scores: Array,
    cells: Array,
    sources: Array,
    groups: Array,
    codes: Array,
    neighbours: Array,
    factor: Array,
    totals: Array,
    pools: Array,
    weight: Array,
    cutoffs: Array,
    base: float,
    slope: float,
    decay: float,
    spins: float,
    draws: np.uint64,
) -> None:
    """Score each class by the spin at which it first comes up, or 0 if it is below its cut-off."""
    classes, wheels, on_wheel = len(scores), np.empty(cells.size), np.empty(cells.size, np.uint32)
    for i in range(cells.size):
        source = sources[i]
        stay_score = potential_of(codes[source, i]) * (base + slope * neighbours[source, i])
        wheels[i] = totals[i] + stay_score * weight[pools[i], source]
    log_decay, gain, late = np.log(decay), 1 / decay - 1, TOO_LATE if decay > 0 else 1.0
    for target in range(classes):
        count = np.uint64(0)
        for i in range(cells.size):
            on_wheel[count] = i
            count += np.uint64(scores[target, i] > 0)
        for at in range(count):
            i = on_wheel[at]
            pool, own = np.uint32(pools[i]), _draws_of(cells[i], target, classes)
            part, cutoff = scores[target, i] * weight[pool, target], cutoffs[pool, target]
            if part == 0:
                continue
            # Logarithms are slow. Most candidates come up too late even with 1 - u, which is below
            # -ln u. `least` is that wait times `part`.
            u = uniform(draws, own + 4)
            least = 0.999 * (1 - u) * wheels[i]
            if (least >= spins * part) & (least * cutoff > late * part) & (cutoff > 2e-37):
                scores[target, i] = 0
                continue
            share, jitter = part / wheels[i], 1 + JITTER * (2 * uniform(draws, own + 6) - 1)
            potential = potential_of(codes[target, i]) * factor[groups[i], target] * jitter
            wait = (1e-9 - np.log(u)) / share
            if decay == 0 or wait >= spins:
                scores[target, i] = max(late / wait, 1e-37)
                continue
            # The threshold reaches the highest potentials first. Within a level, time decides.
            level = decay ** np.ceil(np.log(potential) / log_decay)
            scores[target, i] = level * (1 + gain * (1 - wait / spins))


@kernel
def _reaching(
    scores: Array, cells: Array, groups: Array, pools: Array, cutoffs: Array, ties: np.uint64
) -> tuple[Array, Array, Array, Array]:
    """Return the columns of the candidates that reach their cut-off."""
    classes, score_bits, half = len(scores), scores.view(np.uint32), np.uint64(32)
    close, passed = np.empty(scores.size + 1, np.uint32), np.uint64(0)
    for i in range(cells.size):
        own = np.uint32(pools[i])
        for target in range(classes):
            close[passed] = i << 8 | target
            least = max(cutoffs[own, target] >> half, np.uint64(1))
            passed += np.uint64(score_bits[target, i] >= least)
    count = np.int64(passed)
    found, keys = np.empty(count, np.int64), np.empty(count, np.uint64)
    found_groups, targets = np.empty(count, np.uint32), np.empty(count, np.uint8)
    n = np.uint64(0)
    for at in range(count):
        cell, k = np.uint32(close[at] >> 8), np.uint8(close[at])
        key = np.uint64(score_bits[k, cell]) << half | bits(ties, cells[cell] * classes + k) >> half
        found[n], found_groups[n], targets[n], keys[n] = cells[cell], groups[cell], k, key
        n += np.uint64(key >= cutoffs[np.uint32(pools[cell]), k])
    count = np.int64(n)
    return found[:count], found_groups[:count], targets[:count], keys[:count]
