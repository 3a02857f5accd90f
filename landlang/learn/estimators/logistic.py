"""Logistic regression with a ridge penalty, fitted by Newton's method."""

import numpy as np

from landlang.learn.estimators.dataset import BinaryDataset, decode_bytes, sigmoid
from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array
from landlang.study.options.learners import Logistic


def fit(options: Logistic, dataset: BinaryDataset, key: int) -> dict[str, Array]:
    slopes, _ = regress(
        decode_bytes(dataset.x, dataset.levels), dataset.positive, dataset.weight, options.penalty
    )
    return {"slopes": slopes.astype(np.float32)}


def log_odds(arrays: dict[str, Array], x: Array, columns: Array, levels: Array) -> Array:
    slopes = arrays["slopes"]
    return _sum_terms(x[columns], levels[columns] * slopes[1:, None]) + slopes[0]


def regress(values: Array, positive: Array, weight: Array, penalty: float) -> tuple[Array, Array]:
    """Return the coefficients and their information matrix.

    The first coefficient is the intercept. It is followed by a slope for each row of `values`.
    """
    centre = values.mean(axis=1, keepdims=True)
    design = np.vstack([np.ones((1, weight.size), values.dtype), values - centre])
    ridge = np.full(len(design), penalty)
    ridge[0] = 1e-9
    sign = np.where(positive, -1, 1).astype(values.dtype)

    def cost(slopes: Array) -> tuple[float, Array]:
        score = slopes.astype(values.dtype) @ design
        loss = np.maximum(sign * score, 0) + np.log1p(np.exp(-np.abs(score)))
        return float((weight * loss).sum(dtype=float) + ridge @ slopes**2 / 2), score

    slopes = np.zeros(len(design))
    slopes[0] = np.log(weight[positive].sum() / weight[~positive].sum())
    loss, score = cost(slopes)
    for _ in range(30):
        chance = sigmoid(score)
        scaled = design * np.sqrt(weight * chance * (1 - chance))
        information = scaled @ scaled.T + np.diag(ridge)
        gradient = design @ (weight * (positive - chance)) - ridge * slopes
        step = np.linalg.lstsq(information, gradient)[0]
        if gradient @ step < 1e-5 * loss:
            slopes += step
            break
        while (candidate := cost(slopes + step))[0] > loss and np.abs(step).max() > 1e-6:
            step /= 2
        slopes += step
        loss, score = candidate
    slopes[0] -= slopes[1:] @ centre[:, 0]
    return slopes, information


@kernel
def _sum_terms(x: Array, terms: Array) -> Array:
    """Return, for each cell, the sum over the columns of `terms` [column, byte]."""
    out = np.zeros(x.shape[1], np.float32)
    for c in range(len(x)):
        codes, term = x[c], terms[c]
        for i in range(out.size):
            out[i] += term[codes[i]]
    return out
