"""A network with one hidden layer of sigmoid units, trained by back-propagation with Adam."""

import math

import numpy as np

from landlang.learn.estimators.cases import Cases, numbers, sigmoid
from landlang.raster.rng import stream, uniforms
from landlang.raster.tiled import Array
from landlang.study.options.learners import Mlp

BATCH = 512
# A small sample still gets this many steps for each epoch asked for.
FEWEST_BATCHES = 10
RATE = 0.03
RIDGE = 2.0


def fit(options: Mlp, cases: Cases, key: int) -> dict[str, Array]:
    count, cells = cases.x.shape
    hidden = options.hidden or max(12, math.ceil(2 * count / 3))
    values = numbers(cases.x, cases.levels)
    centre = values.mean(axis=1)
    inputs = np.ascontiguousarray(values.T - centre)
    shapes = {"inner": (count, hidden), "inner_bias": (hidden,), "outer": (hidden,), "bias": (1,)}
    net = {name: _start(shape, stream(key, name)) for name, shape in shapes.items()}
    net["bias"][:] = cases.log_odds - net["outer"].sum() / 2
    speed = {name: np.zeros_like(weights) for name, weights in net.items()}
    spread = {name: np.zeros_like(weights) for name, weights in net.items()}
    steps = options.epochs * max(FEWEST_BATCHES, cells // BATCH)
    for step in range(1, steps + 1):
        rows = (uniforms(stream(key, "batch", step), np.arange(BATCH)) * cells).astype(int)
        found = gradients(net, inputs[rows], cases.happened[rows], cases.weight[rows])
        rate = RATE * (1 - step / (steps + 1)) * math.sqrt(1 - 0.99**step) / (1 - 0.9**step)
        for name, gradient in found.items():
            if "bias" not in name:
                gradient += RIDGE / cells * net[name]
            speed[name] += 0.1 * (gradient - speed[name])
            spread[name] += 0.01 * (gradient**2 - spread[name])
            net[name] -= rate * speed[name] / (np.sqrt(spread[name]) + 1e-8)
    net["inner_bias"] -= centre @ net["inner"]
    return net


def log_odds(arrays: dict[str, Array], x: Array, columns: Array, levels: Array) -> Array:
    return (
        _hidden(arrays, numbers(x[columns], levels[columns]).T) @ arrays["outer"] + arrays["bias"]
    )


def gradients(
    net: dict[str, Array], inputs: Array, happened: Array, weight: Array
) -> dict[str, Array]:
    """Of the mean weighted log loss."""
    hidden = _hidden(net, inputs)
    error = weight * (sigmoid(hidden @ net["outer"] + net["bias"]) - happened) / len(inputs)
    back = hidden * (1 - hidden) * net["outer"] * error[:, None]
    return {
        "inner": inputs.T @ back,
        "inner_bias": back.sum(axis=0),
        "outer": error @ hidden,
        "bias": error.sum(keepdims=True),
    }


def _hidden(net: dict[str, Array], inputs: Array) -> Array:
    return sigmoid(inputs @ net["inner"] + net["inner_bias"])


def _start(shape: tuple[int, ...], key: np.uint64) -> Array:
    spread = 2 / math.sqrt(max(shape[0], 1))
    return (
        ((2 * uniforms(key, np.arange(math.prod(shape))) - 1) * spread).reshape(shape).astype("f")
    )
