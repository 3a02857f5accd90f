"""A network with one hidden layer of sigmoid units, trained by back-propagation with Adam."""

import math

import numpy as np

from landlang.learn.estimators.dataset import BinaryDataset, decode_bytes, sigmoid
from landlang.raster.rng import stream, uniforms
from landlang.raster.tiled import Array
from landlang.study.options.learners import Mlp

BATCH = 512
# An epoch has at least this many batches, even on a small sample.
MIN_BATCHES = 10
LEARNING_RATE = 0.03
RIDGE = 2.0


def fit(options: Mlp, dataset: BinaryDataset, key: int) -> dict[str, Array]:
    count, cells = dataset.x.shape
    hidden = options.hidden or max(12, math.ceil(2 * count / 3))
    values = decode_bytes(dataset.x, dataset.levels)
    centre = values.mean(axis=1)
    inputs = np.ascontiguousarray(values.T - centre)
    shapes = {"inner": (count, hidden), "inner_bias": (hidden,), "outer": (hidden,), "bias": (1,)}
    net = {name: _initial_weights(shape, stream(key, name)) for name, shape in shapes.items()}
    net["bias"][:] = dataset.log_odds - net["outer"].sum() / 2
    moment1 = {name: np.zeros_like(weights) for name, weights in net.items()}
    moment2 = {name: np.zeros_like(weights) for name, weights in net.items()}
    steps = options.epochs * max(MIN_BATCHES, cells // BATCH)
    for step in range(1, steps + 1):
        rows = (uniforms(stream(key, "batch", step), np.arange(BATCH)) * cells).astype(int)
        found = gradients(net, inputs[rows], dataset.positive[rows], dataset.weight[rows])
        rate = (
            LEARNING_RATE * (1 - step / (steps + 1)) * math.sqrt(1 - 0.99**step) / (1 - 0.9**step)
        )
        for name, gradient in found.items():
            if "bias" not in name:
                gradient += RIDGE / cells * net[name]
            moment1[name] += 0.1 * (gradient - moment1[name])
            moment2[name] += 0.01 * (gradient**2 - moment2[name])
            net[name] -= rate * moment1[name] / (np.sqrt(moment2[name]) + 1e-8)
    net["inner_bias"] -= centre @ net["inner"]
    return net


def log_odds(arrays: dict[str, Array], x: Array, columns: Array, levels: Array) -> Array:
    return (
        _hidden(arrays, decode_bytes(x[columns], levels[columns]).T) @ arrays["outer"]
        + arrays["bias"]
    )


def gradients(
    net: dict[str, Array], inputs: Array, positive: Array, weight: Array
) -> dict[str, Array]:
    """Return the gradient of the mean weighted log loss for each array of `net`."""
    hidden = _hidden(net, inputs)
    error = weight * (sigmoid(hidden @ net["outer"] + net["bias"]) - positive) / len(inputs)
    back = hidden * (1 - hidden) * net["outer"] * error[:, None]
    return {
        "inner": inputs.T @ back,
        "inner_bias": back.sum(axis=0),
        "outer": error @ hidden,
        "bias": error.sum(keepdims=True),
    }


def _hidden(net: dict[str, Array], inputs: Array) -> Array:
    return sigmoid(inputs @ net["inner"] + net["inner_bias"])


def _initial_weights(shape: tuple[int, ...], key: np.uint64) -> Array:
    bound = 2 / math.sqrt(max(shape[0], 1))
    return ((2 * uniforms(key, np.arange(math.prod(shape))) - 1) * bound).reshape(shape).astype("f")
