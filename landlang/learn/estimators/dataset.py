"""The dataset that an estimator is fitted on, and the functions that estimators share."""

from dataclasses import dataclass

import numpy as np

from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array

# Beyond this, the odds could overflow.
LOG_ODDS_LIMIT = 40


@dataclass(frozen=True)
class BinaryDataset:
    """Weighted cells with their features, and a yes-or-no outcome for each."""

    x: Array  # uint8 [column, cell]
    levels: Array  # float32 [column, byte]
    positive: Array  # bool [cell]: whether the outcome is yes
    weight: Array  # float32 [cell], about 1

    @property
    def log_odds(self) -> float:
        return float(np.log(self.weight[self.positive].sum() / self.weight[~self.positive].sum()))


@kernel
def decode_bytes(x: Array, levels: Array) -> Array:
    """Return the number that each byte of `x` stands for, as float32 [column, cell]."""
    out = np.empty(x.shape, np.float32)
    for c in range(len(x)):
        codes, level, row = x[c], levels[c], out[c]
        for i in range(codes.size):
            row[i] = level[codes[i]]
    return out


@kernel
def add_decoded(levels: Array, codes: Array, out: Array) -> None:
    """Add the number that each byte of one column stands for."""
    for i in range(out.size):
        out[i] += levels[codes[i]]


def sigmoid(log_odds: Array) -> Array:
    values = np.asarray(np.clip(log_odds, -LOG_ODDS_LIMIT, LOG_ODDS_LIMIT))
    np.exp(np.negative(values, out=values), out=values)
    values += 1
    return np.divide(1, values, out=values)
