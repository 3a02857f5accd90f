"""A deep learner on its own: a network of one branch."""

from dataclasses import replace

from landlang.learn.deep.joint import fit_members, forecast
from landlang.learn.deep.network import Member
from landlang.learn.inputs import Fitted, Predictor, Training
from landlang.study.options.deep import DeepOptions
from landlang.tasks.context import Context


def fit(options: DeepOptions, training: Training, context: Context) -> Fitted:
    drivers = [driver.name for driver in training.intervals[0].before.drivers]
    fitted = fit_members([Member(options.name, options, drivers)], training, context)
    return replace(fitted, findings=fitted.findings["learners"][options.name])


def predictor(options: DeepOptions, fitted: Fitted, context: Context) -> Predictor:
    drivers = [coding["name"] for coding in fitted.settings["alphabet"]["drivers"]]
    return forecast([Member(options.name, options, drivers)], (), fitted, context)
