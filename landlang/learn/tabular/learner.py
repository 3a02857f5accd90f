"""The learners that are fitted on a sample of cells. They differ only in their estimator."""

from collections.abc import Iterator
from itertools import product
from types import ModuleType

import numpy as np

from landlang.learn.estimators import boosting, forest, logistic, perceptron
from landlang.learn.features.builder import Features
from landlang.learn.features.columns import ANY
from landlang.learn.inputs import Fitted, Predictor, Training
from landlang.learn.listed import ListPredictor
from landlang.learn.sampling.stratified import in_random_blocks
from landlang.learn.sampling.table import BinaryTarget, SampleTable, tabulate
from landlang.learn.screening import keep_passing_drivers, screen
from landlang.learn.tabular.findings import findings
from landlang.learn.tabular.fitted import MIN_POSITIVES, FittedLearner
from landlang.raster.rng import stream
from landlang.raster.tiled import Array
from landlang.study.options import learners
from landlang.study.options.learners import Tabular
from landlang.tasks.context import Context

ESTIMATORS: dict[type[Tabular], ModuleType] = {
    learners.Logistic: logistic,
    learners.BoostedTrees: boosting,
    learners.RandomForest: forest,
    learners.Leas: forest,
    learners.Mlp: perceptron,
}
# This share of the blocks, which have this side, is held out to score the fit.
HELD_OUT_SIDE = 8
HELD_OUT_SHARE = 0.1
# A smaller sample needs a larger held-out share. It is quick to fit, so it is then fitted again on
# all its cells.
SMALL_SAMPLE = 60_000
SMALL_HELD_OUT_SHARE = 0.25
# With this many sampled cells of a class, a conversion that none of them makes is surely rare.
MIN_SOURCE_CELLS = 1000


def fit(options: Tabular, training: Training, context: Context) -> Fitted:
    screening = screen(training, context) if options.screen else None
    if screening is not None:
        training = keep_passing_drivers(training, screening)
    table = tabulate(options, training, context)
    small = table.sample.source.size < SMALL_SAMPLE
    share = SMALL_HELD_OUT_SHARE if small else HELD_OUT_SHARE
    held_out = in_random_blocks(
        table.sample, HELD_OUT_SIDE, share, stream(training.seed, "held out")
    )
    usable = [~held_out, np.ones_like(held_out)] if small else [~held_out]
    fitted = _fit_targets(options, table, usable, training.seed, context)
    learner = next(fitted)
    # Meanwhile, the workers go on with the second fit.
    report = findings(learner, table, held_out, training.seed, context)
    *_, learner = learner, *fitted
    return learner.as_fitted(report if screening is None else {**report, "screening": screening})


def predictor(options: Tabular, fitted: Fitted, context: Context) -> Predictor:
    """Every run predicts from the same fit, so the learner that is made of it is remembered."""
    # The fit is kept with it, so that no other can get the same `id`.
    learner, _ = context.remembered(
        (FittedLearner, id(fitted)),
        lambda: (FittedLearner.from_fitted(ESTIMATORS[type(options)], fitted), fitted),
        lambda _: 2 * sum(array.nbytes for array in fitted.arrays.values()),
    )
    return ListPredictor(learner.predict)


def _fit_targets(
    options: Tabular, table: SampleTable, usable: list[Array], seed: int, context: Context
) -> Iterator[FittedLearner]:
    """Yield a learner for each mask of `usable` cells, with one fit for each binary target."""
    estimator = ESTIMATORS[type(options)]

    def fit_target(item: tuple[Array, BinaryTarget]) -> dict[str, Array]:
        cells, binary_target = item
        key, columns = int(stream(seed, *binary_target)), _columns(table.features, binary_target)
        dataset = table.dataset(binary_target, columns, cells, options.samples, key)
        if dataset is None or not columns.size:
            return {}
        return estimator.fit(options, dataset, key) | {
            "columns": columns,
            "positives": np.array([dataset.positive.sum()]),
            "log_odds": np.array([dataset.log_odds], np.float32),
        }

    binary_targets, never = _binary_targets(options, table)
    priors = _priors(options, table.counts())
    momentum = _momentum(options, table.counts(since=table.sample.interval.max(initial=0)))
    found = context.map(fit_target, product(usable, binary_targets), "Fitting")
    for _ in usable:
        fits = {target: arrays for target in binary_targets if (arrays := next(found))}
        fits |= {target: {"positives": np.zeros(1, int)} for target in never}
        yield FittedLearner(estimator, table.features, fits, priors, momentum, table.presence)


def _binary_targets(
    options: Tabular, table: SampleTable
) -> tuple[list[BinaryTarget], list[BinaryTarget]]:
    """Return the binary targets to fit, and the conversions that are ranked by distance alone.

    The second list has the conversions that never happen in a large sample of their source class.
    """
    classes, sample = table.features.classes, table.sample
    if options.learn != "change":
        return [BinaryTarget(ANY, target) for target in range(classes)], []
    seen = np.bincount(sample.source * classes + sample.outcome, minlength=classes**2)
    seen, others = seen.reshape(classes, classes), ~np.eye(classes, dtype=bool)
    common = others & (seen >= MIN_POSITIVES)
    never = (
        others & (seen == 0) & (seen.sum(axis=1) >= MIN_SOURCE_CELLS)[:, None] & options.distances
    )
    rare = np.flatnonzero((others & ~common & ~never).any(axis=0))
    return (
        [BinaryTarget(*pair) for pair in np.argwhere(common).tolist()]
        + [BinaryTarget(ANY, target) for target in rare.tolist()],
        [BinaryTarget(*pair) for pair in np.argwhere(never).tolist()],
    )


def _columns(features: Features, binary_target: BinaryTarget) -> Array:
    """Return the indices of the feature columns that one binary target reads.

    For a class that is neither its source nor its target, it reads only the present shares.
    """
    return np.flatnonzero(
        [
            (features.history or not column.of_history)
            and (
                column.of_driver
                or column.subject in (ANY, *binary_target)
                or (column.kind, column.mask) == ("share", "now")
            )
            for column in features.columns
        ]
    )


def _momentum(options: Tabular, counts: Array) -> Array:
    """Return what a local gain rate adds to the log odds, by [class, byte of the gain rate].

    A rate that equals the rate of the whole map adds nothing.
    """
    others = counts * (1 - np.eye(len(counts)))
    map_rate = (others.sum(axis=0) + 1) / (counts.sum() - counts.sum(axis=1) + 1)
    gain_rate = (np.arange(256) / 255) ** 2
    return (options.momentum * np.log((1 + gain_rate / map_rate[:, None]) / 2)).astype(np.float32)


def _priors(options: Tabular, counts: Array) -> Array:
    """Return the log odds of each [source, target] on the whole map.

    An estimator cannot learn them, because its dataset has far more change than the map.
    """
    totals = np.broadcast_to(counts.sum(axis=1, keepdims=True), counts.shape)
    if options.learn != "change":
        eligible = 1 - np.eye(len(counts)) * (options.learn == "expansion")
        counts, totals = (
            np.broadcast_to((values * eligible).sum(axis=0), counts.shape)
            for values in (counts, totals)
        )
    # A fraction of a cell keeps an unseen conversion possible. The fraction grows with the source
    # class, so the conversion is not more likely from a small class than from a large one.
    pseudo_count = 0.5 * (totals + 1) / (totals.max() + 1) / len(counts)
    return np.log((counts + pseudo_count) / (totals - counts + 0.5)).astype(np.float32)
