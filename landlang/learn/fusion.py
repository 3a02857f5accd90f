"""Fusion: the weighted mean of several learners' chances, and the search for the best weights.

Weights are scored by the Figure of Merit. It is the number of cells whose change is predicted
correctly, divided by the number of cells where change is predicted or observed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import iadd
from typing import Any

import numpy as np

from landlang.learn.inputs import Interval, Predictor, Scene, Training
from landlang.learn.listed import ListPredictor, chances_by_batch
from landlang.learn.regions import folds, hide_outcomes
from landlang.learn.sampling.stratified import Sample, TileSample, draw_sample
from landlang.raster.rng import stream, uniforms
from landlang.raster.tiled import Array, Tile
from landlang.tasks.context import Context

WEIGHT_GRID = np.linspace(0, 1, 21)
SAMPLE_LIMIT = 10_000
MAX_TILES = 48


def weighted(members: Sequence[tuple[Predictor, float]]) -> Predictor:
    """Return a predictor that gives the weighted mean of the members' chances.

    Suppression may leave only members whose weight is 0. They then count equally.
    """
    members = [each for each in members if each[1] > 0] or [(member, 1) for member, _ in members]
    if len(members) == 1:
        return members[0][0]
    total = sum(weight for _, weight in members)

    def predict(scene: Scene, tile: Tile) -> Iterator[Array]:
        scene = replace(scene, shared={}) if scene.shared is None else scene
        by_member = (chances_by_batch(member, scene, tile) for member, _ in members)
        for batch in zip(*by_member, strict=True):
            for chances, (_, weight) in zip(batch, members, strict=True):
                chances *= np.float32(weight / total)
            yield reduce(iadd, batch)

    return ListPredictor(predict)


def hold_out(training: Training, dates_needed: int) -> tuple[Training, Interval, str]:
    """Split the training data into a part to fit on and an interval to score on.

    The third result says what was held out. It is "years" if the learners have enough intervals
    without the last one, which is the better test of a forecast. Otherwise it is "blocks", and one
    of four folds of blocks is held out.
    """
    *earlier, last = training.intervals
    if len(earlier) >= max(2, dates_needed - 1):
        return replace(training, intervals=tuple(earlier)), last, "years"
    side = int(np.clip(min(last.after.shape) // 8, 2, 64))
    seen = hide_outcomes(training, lambda tile: folds(tile, (side, side)) != 0)
    unseen = hide_outcomes(training, lambda tile: folds(tile, (side, side)) == 0)
    return seen, unseen.intervals[-1], "blocks"


def learn_weights(
    members: Sequence[Predictor], held_out: Interval, seed: int, context: Context
) -> dict[str, Any]:
    """Return the weights with the best Figure of Merit, and a curve for each learner.

    The search changes one learner's weight at a time. A curve gives the score for each weight of
    one learner. The other learners share the rest in the same proportions as in the best weights.
    """
    sample = draw_sample([held_out], SAMPLE_LIMIT, seed, context, MAX_TILES)
    weights = np.full(len(members), 1 / len(members))
    if not (sample.source != sample.outcome).any():
        return {"weights": weights.tolist(), "curves": [[] for _ in members]}

    def read(part: TileSample) -> Array:
        wanted = np.zeros((part.tile.height, part.tile.width), bool)
        wanted.flat[part.cells] = True
        found = (predict(replace(held_out.before, wanted=wanted), part.tile) for predict in members)
        return np.stack([chances.reshape(len(chances), -1)[:, part.cells] for chances in found])

    # The sample lists the cells tile by tile. A random order stops that from deciding ties.
    order = np.argsort(uniforms(stream(seed, "ties"), np.arange(sample.source.size)))
    chances = np.concatenate(list(context.map(read, sample.tile_samples, "Weighing")), axis=2)

    def with_weight(index: int, weight: float) -> Array:
        """Return the weights with one of them set, and the others scaled so that the sum is 1."""
        rest = np.where(np.arange(weights.size) == index, 0, weights + 1e-9)
        return np.where(rest == 0, weight, rest * (1 - weight) / rest.sum())

    def curve(index: int) -> list[float]:
        mixtures = [np.tensordot(with_weight(index, weight), chances, 1) for weight in WEIGHT_GRID]
        return list(context.map(lambda mixture: figure_of_merit(mixture, sample, order), mixtures))

    for index in [0] if len(members) == 2 else [*range(len(members))] * 2:
        # Among equal scores, the weight nearest an equal share wins.
        scores = np.array(curve(index)) - 1e-9 * np.abs(WEIGHT_GRID - 1 / len(members))
        weights = with_weight(index, WEIGHT_GRID[scores.argmax()])
    curves = [np.column_stack([WEIGHT_GRID, curve(i)]).tolist() for i in range(len(members))]
    return {"weights": weights.round(6).tolist(), "curves": curves}


def figure_of_merit(chances: Array, sample: Sample, order: Array) -> float:
    """Return the Figure of Merit of `chances` [class, cell] on a sample.

    Each conversion takes as many cells as were observed, starting with the highest chances. `order`
    decides between equal chances.
    """
    placed = sample.source.copy()
    for source in np.unique(sample.source):
        rows = order[sample.source[order] == source]
        amounts = np.bincount(sample.outcome[rows], sample.weight[rows], len(chances))
        amounts[source] = 0
        for target in np.argsort(-amounts, kind="stable")[: np.count_nonzero(amounts)]:
            free = rows[placed[rows] == source]
            free = free[np.argsort(-chances[target, free], kind="stable")]
            reached = np.cumsum(sample.weight[free]) - sample.weight[free] / 2
            placed[free[reached < amounts[target]]] = target
    either = (placed != sample.source) | (sample.outcome != sample.source)
    hits = either & (placed == sample.outcome)
    return float(sample.weight[hits].sum() / sample.weight[either].sum())
