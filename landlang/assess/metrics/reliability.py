"""Whether chances mean what they say: the Brier score and the reliability diagram."""

import numpy as np
from pydantic import BaseModel

from landlang.raster.kernel import kernel
from landlang.raster.potential import decode, encode
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.tasks.context import Context

# Most chances of change are tiny, so the bins are narrow near 0.
BIN_EDGES = (0.0, 0.001, 0.003, 0.01, 0.03, 0.07, 0.15, 0.25, 0.4, 0.6, 0.8, 1.0)


class ReliabilityBin(BaseModel):
    """The chances of change from `low` up to `high`, and how many of those changes happened.

    A cell has a chance for each class but its own. Each of those chances is one *case*.
    """

    low: float
    high: float
    cases: int
    chance: float  # the mean of the cases' chances
    observed: float  # the share of the cases in which the cell did gain the class


class ChanceScores(BaseModel):
    """`brier` is the mean, over cells, of the sum over classes of (chance - outcome) squared.

    The outcome is 1 for the observed class and 0 for the others, so the score lies from 0 to 2.
    """

    brier: float | None = None
    reliability: list[ReliabilityBin] = []  # without the bins that have no case


def chance_scores(
    start: TiledRaster, observed: TiledRaster, chances: TiledRaster, context: Context
) -> ChanceScores:
    """Score the encoded chance of each class, over the cells that have a class at both dates."""
    codes = np.arange(1 << 16, dtype=np.uint16)
    chance_of = decode(codes).astype(float)
    # The edges are encoded too, so that a chance which lies on an edge is in the bin above it.
    bin_of = np.searchsorted(encode(np.array(BIN_EDGES[1:-1])), codes, "right").astype(np.uint8)

    def count(tile: Tile) -> tuple[Array, Array]:
        stored = chances.get(tile)
        before, after = start.get(tile).ravel(), observed.get(tile).ravel()
        return _sums(before, after, stored.reshape(len(stored), -1), chance_of, bin_of)

    errors, bins = np.zeros(2), np.zeros((len(BIN_EDGES) - 1, 3))
    for more_errors, more_bins in context.map(count, start.tiles()):
        errors += more_errors
        bins += more_bins
    rows = zip(BIN_EDGES, BIN_EDGES[1:], bins.tolist(), strict=False)
    return ChanceScores(
        brier=errors[0] / errors[1] if errors[1] else None,
        reliability=[
            ReliabilityBin(low=low, high=high, cases=n, chance=total / n, observed=gains / n)
            for low, high, (n, total, gains) in rows
            if n
        ],
    )


@kernel
def _sums(
    start: Array, observed: Array, codes: Array, chance_of: Array, bin_of: Array
) -> tuple[Array, Array]:
    """Return (squared error, cells), and (cases, sum of chances, gains) for each bin."""
    error, cells = 0.0, 0
    bins = np.zeros((int(bin_of[-1]) + 1, 3))
    for c in range(codes.shape[0]):
        for i in range(start.size):
            if start[i] == OUTSIDE or observed[i] == OUTSIDE:
                continue
            chance, outcome = chance_of[codes[c, i]], 1.0 if observed[i] == c else 0.0
            error += (chance - outcome) ** 2
            if start[i] == c:
                cells += 1
            else:
                row = bin_of[codes[c, i]]
                bins[row, 0] += 1
                bins[row, 1] += chance
                bins[row, 2] += outcome
    return np.array([error, float(cells)]), bins
