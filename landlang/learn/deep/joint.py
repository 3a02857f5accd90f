"""Fitting several deep learners as one network, and predicting with that network."""

import threading
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from landlang.learn.deep.batches import BatchSampler
from landlang.learn.deep.blocks import scan_intervals
from landlang.learn.deep.channels import InputEncoding, KMeansZones, encode, is_continuous
from landlang.learn.deep.device import choose_device, on_device, one_thread
from landlang.learn.deep.network import BranchSpec, Network
from landlang.learn.deep.prediction import NetworkPredictor
from landlang.learn.deep.training import TrainingCurves, train
from landlang.learn.features.driver_coding import DriverCoding
from landlang.learn.inputs import Fitted, Predictor, Training
from landlang.learn.sampling.stratified import draw_sample, driver_values, thin
from landlang.raster.clustering import SAMPLE, find_centroids
from landlang.raster.rng import stream
from landlang.study.models import Learner
from landlang.study.options.deep import BALANCE, CnnTransformer, DeepOptions
from landlang.tasks.context import Context

# When only one network is trained, one of this many folds is held out.
FOLDS = 5
# torch draws a layer's starting weights from one generator, which all threads share.
_generator_lock = threading.Lock()


def fit(
    learners: Sequence[Learner],
    training: Training,
    context: Context,
    head: str | None = None,
    voters: Collection[str] | None = None,
) -> Fitted:
    """Fit the learners as one network, which fuses the `voters` with weights for each cell.

    With `head`, that learner is the only voter. With neither, all the learners vote.
    """
    return fit_network(_branch_specs(learners, [head] if head else voters), training, context)


def predictor(
    learners: Sequence[Learner],
    suppress: Collection[str],
    fitted: Fitted,
    context: Context,
    head: str | None = None,
    voters: Collection[str] | None = None,
) -> Predictor:
    """Return the predictor of a fit. The voters named in `suppress` get no weight."""
    return network_predictor(
        _branch_specs(learners, [head] if head else voters), suppress, fitted, context
    )


def fit_network(specs: Sequence[BranchSpec], training: Training, context: Context) -> Fitted:
    """Train a network with these branches, or one for each fold if a branch asks for folds."""
    device, seed = choose_device(context.device), training.seed
    convolutional = [s.options for s in specs if isinstance(s.options, CnnTransformer)]
    balance = max((options.balance for options in convolutional), default=BALANCE)
    folds = max((options.folds for options in convolutional), default=1)
    encoding, findings = _fit_encoding(specs, training, context)
    counts, blocks = scan_intervals(training.intervals, context)
    networks = [_network(specs, encoding, seed, fold) for fold in range(folds)]
    settings = {"encoding": encoding.as_json(), "balance": balance, "folds": folds}
    settings |= {"dates": 1, "span": 0}
    fold_curves = []
    if counts.any():
        key = stream(seed, "blocks")
        sampler = BatchSampler(
            training.intervals, counts, blocks, balance, encoding, networks[0], key, context
        )
        settings |= {"dates": max(map(len, sampler.years)), "span": sampler.span}
        block_folds = sampler.blocks.folds(folds if folds > 1 else FOLDS, stream(seed, "folds"))
        for fold, network in enumerate(networks):
            fold_seed = int(stream(seed, "fold", fold))
            fold_curves.append(
                train(network, sampler, block_folds == fold, fold_seed, device, context)
            )
    arrays = {
        f"{fold}.{name}": value.numpy()
        for fold, network in enumerate(networks)
        for name, value in network.state_dict().items()
    }
    arrays["counts"] = counts.sum(axis=0)
    return Fitted(arrays, settings, _findings(networks[0].voters, fold_curves, findings))


def network_predictor(
    specs: Sequence[BranchSpec], suppress: Collection[str], fitted: Fitted, context: Context
) -> Predictor:
    device, settings = choose_device(context.device), fitted.settings
    encoding = InputEncoding.from_json(settings["encoding"])
    networks = [_network(specs, encoding, 0, fold) for fold in range(settings["folds"])]
    for fold, network in enumerate(networks):
        names = network.state_dict()
        network.load_state_dict({n: torch.tensor(fitted.arrays[f"{fold}.{n}"]) for n in names})
        on_device(device, network.to, device)
    return NetworkPredictor(
        networks,
        encoding,
        fitted.arrays["counts"],
        settings["balance"],
        settings["dates"],
        settings["span"],
        suppress,
        device,
    )


def _branch_specs(learners: Sequence[Learner], voters: Collection[str] | None) -> list[BranchSpec]:
    specs = []
    for learner in learners:
        assert isinstance(learner.options, DeepOptions)
        drivers = [driver.name for driver in learner.drivers]
        votes = voters is None or learner.name in voters
        specs.append(BranchSpec(learner.name, learner.options, drivers, votes))
    return specs


def _network(specs: Sequence[BranchSpec], encoding: InputEncoding, seed: int, fold: int) -> Network:
    """Return a new network whose starting weights depend only on the seed and the fold."""
    with _generator_lock, torch.random.fork_rng(devices=[]), one_thread():
        torch.default_generator.manual_seed(int(stream(seed, "weights", fold)))
        return Network(specs, encoding)


def _fit_encoding(
    specs: Sequence[BranchSpec], training: Training, context: Context
) -> tuple[InputEncoding, dict[str, dict[str, Any]]]:
    """Return the encoding of the inputs, and each learner's findings about its k-means zones."""
    scene = training.intervals[0].before
    sample = draw_sample(training.intervals, 5000, training.seed, context)
    values = driver_values(training.intervals, sample, context)
    named = list(zip(scene.drivers, values, strict=True))
    codings = tuple(DriverCoding.of(driver.name, row, driver.categorical) for driver, row in named)
    incomplete = tuple(driver.name for driver, row in named if np.isnan(row).any())
    encoding = InputEncoding(
        scene.classes, any(s.options.context for s in specs), codings, incomplete
    )
    findings: dict[str, dict[str, Any]] = {spec.name: {} for spec in specs}
    for name, options, drivers, _ in specs:
        zoned = [d for d, c in enumerate(codings) if c.name in drivers and is_continuous(c)]
        if isinstance(options, CnnTransformer) and options.zones != 1 and zoned:
            rows, _ = thin(sample.weight, SAMPLE, stream(training.seed, "zones"))
            coded = np.array([encode(c, row[rows]) for c, row in zip(codings, values, strict=True)])
            points = encoding.levels(coded, zoned).T.astype(float)
            centroids, scores = find_centroids(points, options.zones, None, training.seed)
            zones = KMeansZones(name, zoned, centroids.tolist())
            encoding = replace(encoding, kmeans_zones=(*encoding.kmeans_zones, zones))
            findings[name]["kmeans"] = scores
    return encoding, findings


def _findings(
    voters: Sequence[str],
    fold_curves: Sequence[TrainingCurves],
    learners: dict[str, dict[str, Any]],
) -> dict[str, Any]:
    """Add the first fold's loss curves and the voters' mean weights to the learners' findings."""
    if not fold_curves:
        return {"learners": learners, "fusion": {"weights": dict.fromkeys(voters, 1 / len(voters))}}
    first = fold_curves[0]
    curves = [
        {"train": train.tolist(), "held_out": held_out.tolist()}
        for train, held_out in zip(first.train.T, first.held_out.T, strict=True)
    ]
    for name, curve in zip(voters, curves[1:], strict=True):
        learners[name]["loss"] = curve
    shares = np.mean([each.shares for each in fold_curves], axis=0).tolist()
    fusion = {"weights": dict(zip(voters, shares, strict=True)), "loss": curves[0]}
    return {"learners": learners, "fusion": fusion}
