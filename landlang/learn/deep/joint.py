"""Fitting deep learners as one network, and predicting with it."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from landlang.learn.deep.channels import Alphabet, Zoning, encode, is_continuous
from landlang.learn.deep.device import choose_device, one_thread
from landlang.learn.deep.network import Member, Network
from landlang.learn.deep.pool import Pool
from landlang.learn.deep.prediction import Forecast
from landlang.learn.deep.survey import survey
from landlang.learn.deep.training import Course, train
from landlang.learn.features.driver_coding import Coding
from landlang.learn.inputs import Fitted, Predictor, Training
from landlang.learn.sampling.stratified import draw, driver_values, thin
from landlang.raster.clustering import SAMPLE, find_centroids
from landlang.raster.rng import stream
from landlang.study.models import Learner
from landlang.study.options.deep import BALANCE, CnnTransformer, DeepOptions
from landlang.tasks.context import Context

# With one network, one fold of this many is held out.
FOLDS = 5


def fit(
    learners: Sequence[Learner],
    training: Training,
    context: Context,
    head: str | None = None,
    voters: Collection[str] | None = None,
) -> Fitted:
    """The `voters` fused cell by cell, or with `head` that one alone. The rest only feed them."""
    return fit_members(_members(learners, [head] if head else voters), training, context)


def predictor(
    learners: Sequence[Learner],
    suppress: Collection[str],
    fitted: Fitted,
    context: Context,
    head: str | None = None,
    voters: Collection[str] | None = None,
) -> Predictor:
    return forecast(_members(learners, [head] if head else voters), suppress, fitted, context)


def fit_members(members: Sequence[Member], training: Training, context: Context) -> Fitted:
    device, seed = choose_device(context.device), training.seed
    convolutional = [m.options for m in members if isinstance(m.options, CnnTransformer)]
    balance = max((options.balance for options in convolutional), default=BALANCE)
    folds = max((options.folds for options in convolutional), default=1)
    alphabet, findings = _alphabet(members, training, context)
    counts, blocks = survey(training.intervals, context)
    networks = [_network(members, alphabet, seed, fold).to(device) for fold in range(folds)]
    settings = {"alphabet": alphabet.as_json(), "balance": balance, "folds": folds}
    settings |= {"dates": 1, "span": 0}
    courses = []
    if counts.any():
        key = stream(seed, "blocks")
        pool = Pool(
            training.intervals, counts, blocks, balance, alphabet, networks[0], key, context
        )
        settings |= {"dates": max(map(len, pool.years)), "span": pool.span}
        dealt = pool.blocks.folds(folds if folds > 1 else FOLDS, stream(seed, "folds"))
        for fold, network in enumerate(networks):
            own_seed = int(stream(seed, "fold", fold))
            courses.append(train(network, pool, dealt == fold, own_seed, device, context))
    arrays = {
        f"{fold}.{name}": value.cpu().numpy()
        for fold, network in enumerate(networks)
        for name, value in network.state_dict().items()
    }
    arrays["counts"] = counts.sum(axis=0)
    return Fitted(arrays, settings, _findings(networks[0].voters, courses, findings))


def forecast(
    members: Sequence[Member], suppress: Collection[str], fitted: Fitted, context: Context
) -> Predictor:
    device, settings = choose_device(context.device), fitted.settings
    alphabet = Alphabet.from_json(settings["alphabet"])
    networks = [_network(members, alphabet, 0, fold) for fold in range(settings["folds"])]
    for fold, network in enumerate(networks):
        names = network.state_dict()
        network.load_state_dict({n: torch.tensor(fitted.arrays[f"{fold}.{n}"]) for n in names})
        network.to(device)
    return Forecast(
        networks,
        alphabet,
        fitted.arrays["counts"],
        settings["balance"],
        settings["dates"],
        settings["span"],
        suppress,
        device,
    )


def _members(learners: Sequence[Learner], voters: Collection[str] | None) -> list[Member]:
    members = []
    for learner in learners:
        assert isinstance(learner.options, DeepOptions)
        drivers = [driver.name for driver in learner.drivers]
        votes = voters is None or learner.name in voters
        members.append(Member(learner.name, learner.options, drivers, votes))
    return members


def _network(members: Sequence[Member], alphabet: Alphabet, seed: int, fold: int) -> Network:
    with torch.random.fork_rng(devices=[]), one_thread():
        torch.default_generator.manual_seed(int(stream(seed, "weights", fold)))
        return Network(members, alphabet)


def _alphabet(
    members: Sequence[Member], training: Training, context: Context
) -> tuple[Alphabet, dict[str, dict[str, Any]]]:
    """How to code the drivers, and each learner's findings about its zones."""
    scene = training.intervals[0].before
    sample = draw(training.intervals, 5000, training.seed, context)
    values = driver_values(training.intervals, sample, context)
    named = list(zip(scene.drivers, values, strict=True))
    codings = tuple(Coding.of(driver.name, row, driver.categorical) for driver, row in named)
    patchy = tuple(driver.name for driver, row in named if np.isnan(row).any())
    alphabet = Alphabet(scene.classes, any(m.options.context for m in members), codings, patchy)
    findings: dict[str, dict[str, Any]] = {member.name: {} for member in members}
    for name, options, drivers, _ in members:
        zoned = [d for d, c in enumerate(codings) if c.name in drivers and is_continuous(c)]
        if isinstance(options, CnnTransformer) and options.zones != 1 and zoned:
            rows, _ = thin(sample.weight, SAMPLE, stream(training.seed, "zones"))
            coded = np.array([encode(c, row[rows]) for c, row in zip(codings, values, strict=True)])
            points = alphabet.levels(coded, zoned).T.astype(float)
            centroids, scores = find_centroids(points, options.zones, None, training.seed)
            zoning = Zoning(name, zoned, centroids.tolist())
            alphabet = replace(alphabet, zonings=(*alphabet.zonings, zoning))
            findings[name]["kmeans"] = scores
    return alphabet, findings


def _findings(
    voters: Sequence[str], courses: Sequence[Course], learners: dict[str, dict[str, Any]]
) -> dict[str, Any]:
    if not courses:
        return {"learners": learners, "fusion": {"weights": dict.fromkeys(voters, 1 / len(voters))}}
    first = courses[0]
    curves = [
        {"train": train.tolist(), "held_out": held_out.tolist()}
        for train, held_out in zip(first.train.T, first.held_out.T, strict=True)
    ]
    for name, curve in zip(voters, curves[1:], strict=True):
        learners[name]["loss"] = curve
    shares = np.mean([course.shares for course in courses], axis=0).tolist()
    fusion = {"weights": dict(zip(voters, shares, strict=True)), "loss": curves[0]}
    return {"learners": learners, "fusion": fusion}
