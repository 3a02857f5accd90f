"""A deep learner that is used alone, as a network with one branch."""

from dataclasses import replace

from landlang.learn.deep.joint import fit_network, network_predictor
from landlang.learn.deep.network import BranchSpec
from landlang.learn.inputs import Fitted, Predictor, Training
from landlang.study.options.deep import DeepOptions
from landlang.tasks.context import Context


def fit(options: DeepOptions, training: Training, context: Context) -> Fitted:
    drivers = [driver.name for driver in training.intervals[0].before.drivers]
    fitted = fit_network([BranchSpec(options.name, options, drivers)], training, context)
    return replace(fitted, findings=fitted.findings["learners"][options.name])


def predictor(options: DeepOptions, fitted: Fitted, context: Context) -> Predictor:
    drivers = [coding["name"] for coding in fitted.settings["encoding"]["drivers"]]
    return network_predictor([BranchSpec(options.name, options, drivers)], (), fitted, context)
