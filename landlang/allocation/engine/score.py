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

from landlang.allocation.engine.screen import may_seed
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


class RoundSettings(NamedTuple):
    """How one round scores its candidates. `score_cells` unpacks the fields by position."""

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


class Candidates(NamedTuple):
    """A table of candidates. The candidates of one cell are next to each other."""

    cells: Array  # int64: row * width + column
    groups: Array  # uint32
    targets: Array  # uint8
    keys: Array  # uint64


def scores_of(keys: Array) -> Array:
    return (keys >> np.uint64(32)).astype(np.uint32).view(np.float32)


@kernel
def score_cells(
    positions: Array,
    corner: int,
    grid_width: int,
    padded: Array,
    unchanged: Array,
    groups: Array,
    potentials: Array,
    pool_of: Array,
    factor: Array,
    cutoffs: Array,
    settings: RoundSettings,
) -> tuple[Array, Array, Array, Array]:
    """Score some cells of a tile, and return the candidates that reach `cutoffs[pool, class]`.

    `positions` are flat indices in the tile, and `corner` is the index of the tile's first cell in
    the whole grid. `padded` and `unchanged` come from `WorkingMap.tile`. `factor[group, class]` is
    0 where a conversion is banned or not needed. The result is the columns of `Candidates`.
    """
    mode, base, slope, draws, ties, noise_factor, noise_term, inertia, draw_weight = settings[:9]
    adds_inertia, development, decay, spins, seeds, expansion = settings[9:]
    classes, height, width = potentials.shape
    window = padded.shape[0] - height + 1
    capacity = positions.size * (classes - 1)
    cells, keys = np.empty(capacity, np.int64), np.empty(capacity, np.uint64)
    group_ids, targets = np.empty(capacity, np.uint32), np.empty(capacity, np.uint8)
    scores = np.empty(classes, np.float32)
    score_bits = scores.view(np.uint32)
    neighbours = np.zeros(256, np.int32)
    n = 0
    # A loop that only reads values lets the processor wait for many cache misses at once.
    class_at, group_at = (
        _gather(unchanged.reshape(1, -1), positions),
        _gather(groups.reshape(1, -1), positions),
    )
    codes = _gather(potentials.reshape(classes, -1), positions)
    for i in range(positions.size):
        y = np.int64(np.uint32(positions[i]) // np.uint32(width))
        x = positions[i] - y * width
        source, group = class_at[0, i], group_at[0, i]
        if source >= classes:  # The cell is outside the study area, or it has already changed.
            continue
        pool, cell = pool_of[group], corner + y * grid_width + x

        # Count the neighbours of each class.
        if slope > 0:
            for target in range(classes):
                neighbours[target] = 0
            for dy in range(window):
                for dx in range(window):
                    neighbours[padded[y + dy, x + dx]] += 1
            neighbours[source] -= 1

        # Score each target.
        stay_potential = potential_of(codes[source, i])
        inertia_term = max(1.0 - inertia[source] * stay_potential, 1e-4)
        if adds_inertia:
            inertia_term = 1 / max(inertia[source] + stay_potential, 1e-4)
        is_seed = seeds > 0 and may_seed(draws, cell, classes, seeds)
        total = 0.0
        for target in range(classes):
            scores[target] = 0
            if factor[group, target] == 0:
                continue
            potential = potential_of(codes[target, i])
            neighbourhood = base + slope * neighbours[target]
            # Each pair of a cell and a class owns 8 numbers of the stream, one for each purpose.
            offset = 8 * (cell * classes + target)
            if neighbours[target] == 0 and decay > 0:
                strength = max(development[group, target], expansion if is_seed else 0.0)
                if strength > 0:
                    neighbourhood += uniform(draws, offset + 1) * strength
            score = potential * neighbourhood * inertia_term * factor[group, target]
            if noise_factor.size > 1:
                quantile = bits(draws, offset + 3) & np.uint64(noise_factor.size - 1)
                score = score * noise_factor[quantile] + noise_term[quantile]
            scores[target] = score
            total += score * draw_weight[pool, target]
        if total == 0:
            continue

        # Draw one class. Each has a share of a line, and a random point falls in one of the shares.
        if mode == PROPORTIONAL:
            point = uniform(draws, 8 * cell * classes + 4) * total
            inverse_u = 1 / uniform(draws, 8 * cell * classes + 5)
            for target in range(classes):
                share = scores[target] * draw_weight[pool, target]
                drawn = 0 <= point < share
                point -= share
                if share > 0:
                    scores[target] = max(
                        (total if drawn else share * LAST_RESORT) * inverse_u, 1e-37
                    )
                elif not drawn:
                    scores[target] = 0

        # Find the spin at which each class first comes up.
        if mode == ROULETTE:
            stay_score = stay_potential * (base + slope * neighbours[source])
            wheel = total + stay_score * draw_weight[pool, source]
            for target in range(classes):
                share = scores[target] * draw_weight[pool, target] / wheel
                if share == 0:
                    continue
                offset = 8 * (cell * classes + target)
                wait = (1e-9 - np.log(uniform(draws, offset + 4))) / share
                if decay == 0 or wait >= spins:
                    scores[target] = max((TOO_LATE if decay > 0 else 1.0) / wait, 1e-37)
                    continue
                # The threshold reaches the highest potentials first. Within a level, time decides.
                jitter = 1 + JITTER * (2 * uniform(draws, offset + 6) - 1)
                potential = potential_of(codes[target, i]) * factor[group, target] * jitter
                level = decay ** np.ceil(np.log(potential) / np.log(decay))
                scores[target] = level * (1 + (1 / decay - 1) * (1 - wait / spins))

        # Keep the candidates that reach their cut-off.
        for target in range(classes):
            key = np.uint64(score_bits[target]) << np.uint64(32)
            if key == 0 or key | np.uint64(0xFFFFFFFF) < cutoffs[pool, target]:
                continue
            key |= bits(ties, cell * classes + target) >> np.uint64(32)
            if key >= cutoffs[pool, target]:
                cells[n], group_ids[n], targets[n], keys[n] = cell, group, target, key
                n += 1
    return cells[:n].copy(), group_ids[:n].copy(), targets[:n].copy(), keys[:n].copy()


@kernel
def _gather(bands: Array, positions: Array) -> Array:
    """Return `bands[:, positions]`."""
    values = np.empty((len(bands), positions.size), bands.dtype)
    for band in range(len(bands)):
        for i in range(positions.size):
            values[band, i] = bands[band, np.uint32(positions[i])]
    return values
