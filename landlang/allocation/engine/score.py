"""The score of a conversion, and the contest between classes for one cell."""

from typing import NamedTuple

import numpy as np

from landlang.allocation.engine.screen import chance_of
from landlang.raster.kernel import kernel
from landlang.raster.rng import bits, uniform
from landlang.raster.tiled import Array

# Every class makes its own bid for a cell.
OPEN = 0
# One class wins the cell by lot, and the others bid only as a last resort. The winner bids
# lots / u, so the highest bids pick cells in proportion to lots (sequential Poisson sampling).
LOTTERY = 1
# One class wins the cell by lot, unless its present class does; the others make no bid.
ROULETTE = 2

LAST_RESORT = 1e-12
# CARS compares a potential with its threshold times a number this near to 1.
JITTER = 0.1


class Contest(NamedTuple):
    """One round's terms. The neighbourhood term is `base + slope x neighbours of the class`."""

    form: int
    base: float
    slope: float
    key: np.uint64  # of this round's lots
    ties: np.uint64
    noise_times: Array  # float32 quantiles of the factor that noise puts on a score
    noise_plus: Array  # and of the term that it adds
    inertia: Array  # float32 [class]
    drive: Array  # float32 [pool, class]: multiplies a class's share of the lots
    gate: float = 0.0  # a potential must pass about this to win a roulette
    seeds: float = 0.0  # the share of cells with no neighbour of a class that may seed it
    expansion: float = 0.0


class Bids(NamedTuple):
    """Conversions on offer; those for one cell stand together."""

    cells: Array  # int64
    groups: Array  # uint32
    targets: Array  # uint8
    keys: Array  # uint64: the score's bits, then random bits that break ties


def scores_of(keys: Array) -> Array:
    return (keys >> np.uint64(32)).astype(np.uint32).view(np.float32)


@kernel
def bids(
    positions: Array,
    corner: int,
    grid_width: int,
    around: Array,
    own: Array,
    groups: Array,
    potentials: Array,
    pool_of: Array,
    factor: Array,
    floors: Array,
    contest: Contest,
) -> tuple[Array, Array, Array, Array]:
    """The bids for some cells of a tile whose keys reach `floors[pool, class]`.

    `factor[group, class]` is 0 where a conversion is barred or not wanted.
    """
    form, base, slope, lot, ties, noise_times, noise_plus, inertia, drive = contest[:9]
    gate, seeds, expansion = contest[9:]
    classes, height, width = potentials.shape
    side = around.shape[0] - height + 1
    room = positions.size * (1 if form == ROULETTE else classes - 1)
    cells, keys = np.empty(room, np.int64), np.empty(room, np.uint64)
    bidders, targets = np.empty(room, np.uint32), np.empty(room, np.uint8)
    scores = np.empty(classes, np.float32)
    score_bits = scores.view(np.uint32)
    neighbours = np.zeros(256, np.int32)
    count = 0
    # Loops that do nothing but fetch let the processor wait for many cache misses at once.
    sources, members = (
        _fetch(own.reshape(1, -1), positions),
        _fetch(groups.reshape(1, -1), positions),
    )
    codes = _fetch(potentials.reshape(classes, -1), positions)
    for i in range(positions.size):
        y = np.int64(np.uint32(positions[i]) // np.uint32(width))
        x = positions[i] - y * width
        source, group = sources[0, i], members[0, i]
        if source >= classes:
            continue
        pool, cell = pool_of[group], corner + y * grid_width + x
        if slope > 0:
            for b in range(classes):
                neighbours[b] = 0
            for dy in range(side):
                for dx in range(side):
                    neighbours[around[y + dy, x + dx]] += 1
            neighbours[source] -= 1
        staying = chance_of(codes[source, i])
        restless = max(1.0 - inertia[source] * staying, 1e-4)
        lots = 0.0
        for b in range(classes):
            scores[b] = 0
            if factor[group, b] == 0:
                continue
            chance = chance_of(codes[b, i])
            near = base + slope * neighbours[b]
            draw = 8 * (cell * classes + b)
            if neighbours[b] == 0 and seeds > 0:
                u = uniform(lot, draw + 1)
                if u < chance and uniform(lot, draw + 2) < seeds:
                    near = u * expansion
            score = chance * near * restless * factor[group, b]
            if noise_times.size > 1:
                quantile = bits(lot, draw + 3) & np.uint64(noise_times.size - 1)
                score = score * noise_times[quantile] + noise_plus[quantile]
            scores[b] = score
            lots += score * drive[pool, b]
        if lots == 0:
            continue
        if form != OPEN:
            stay = staying * (base + slope * neighbours[source])
            left = uniform(lot, 8 * cell * classes + 4) * (lots if form == LOTTERY else lots + stay)
            luck = 1 / uniform(lot, 8 * cell * classes + 5)
            for b in range(classes):
                share = scores[b] * drive[pool, b]
                wins = 0 <= left < share
                left -= share
                if form == LOTTERY and share > 0:
                    scores[b] = max((lots if wins else share * LAST_RESORT) * luck, 1e-37)
                elif not wins:
                    scores[b] = 0
        for b in range(classes):
            key = np.uint64(score_bits[b]) << np.uint64(32)
            if key == 0 or key | np.uint64(0xFFFFFFFF) < floors[pool, b]:
                continue
            key |= bits(ties, cell * classes + b) >> np.uint64(32)
            if gate > 0:
                jitter = 1 + JITTER * (2 * uniform(lot, 8 * cell * classes + 6) - 1)
                if chance_of(codes[b, i]) <= gate * jitter:
                    continue
            if key >= floors[pool, b]:
                cells[count], bidders[count], targets[count], keys[count] = cell, group, b, key
                count += 1
    return cells[:count].copy(), bidders[:count].copy(), targets[:count].copy(), keys[:count].copy()


@kernel
def _fetch(bands: Array, positions: Array) -> Array:
    values = np.empty((len(bands), positions.size), bands.dtype)
    for band in range(len(bands)):
        for i in range(positions.size):
            values[band, i] = bands[band, np.uint32(positions[i])]
    return values


@kernel
def award(order: Array, cells: Array, lists: Array, room: Array) -> tuple[Array, Array]:
    """Walk the bids in `order`, giving each cell to its first bid whose list has `room` left.

    Returns which bids won, and for each list the last bid that it took (or -1).
    """
    slot = np.empty(cells.size, np.int64)
    for i in range(cells.size):
        slot[i] = slot[i - 1] if i > 0 and cells[i] == cells[i - 1] else i
    taken = np.zeros(cells.size, np.bool_)
    won = np.zeros(cells.size, np.bool_)
    last = np.full(room.size, -1, np.int64)
    for i in order:
        if room[lists[i]] > 0 and not taken[slot[i]]:
            room[lists[i]] -= 1
            won[i] = taken[slot[i]] = True
            last[lists[i]] = i
    return won, last
