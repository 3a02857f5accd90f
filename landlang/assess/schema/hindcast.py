"""The results of a hindcast, as summary.json holds them.

A hindcast simulates an interval of the mapped past, so that its result can be scored.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Literal

from pydantic import BaseModel

from landlang.assess.metrics.parts import PartScores
from landlang.assess.metrics.reliability import ChanceScores
from landlang.assess.metrics.resolution import Fuzzy, Resolution
from landlang.assess.metrics.scores import ClassScores, Scores
from landlang.assess.metrics.significance import RunSample, holm, welch
from landlang.assess.metrics.toc import Toc
from landlang.assess.schema.loss_test import LossTestSummary
from landlang.assess.schema.scenario import RuleAudit
from landlang.assess.wording import listed
from landlang.outcomes.patches import PatchMetrics
from landlang.outcomes.pattern import MapPattern
from landlang.study.study import BASELINES

TESTED = ("fom", "oa", "kappa")
PROTOCOLS = {
    "held_out": "held out",
    "in_sample": "in sample",
    "blocks": "spatial blocks",
    "rolling": "held out, rolling",
}


class RunScores(Scores):
    """The scores of one run. A score is None if its denominator is 0, or if it does not apply.

    The inherited scores are of the run's best guess, if it has one. The others are always of the
    map that the run simulated.
    """

    district_error: float | None = None
    edge_ratio: float | None = None
    far_ratio: float | None = None
    patch_ratio: float | None = None
    stripes: float | None = None
    plausible_fom: float | None = None  # only where `fom` is of a best guess


class RepeatedScores(BaseModel):
    """The mean and standard deviation of each score over the runs. One run has no `sd`.

    A score is left out if any run has none.
    """

    runs: int
    mean: dict[str, float]
    sd: dict[str, float | None]

    @classmethod
    def of(cls, runs: Sequence[RunScores]) -> "RepeatedScores":
        values = {name: [getattr(run, name) for run in runs] for name in RunScores.model_fields}
        values = {name: each for name, each in values.items() if None not in each}
        if len(runs) == 1:
            mean = {name: only for name, (only,) in values.items()}
            return cls(runs=1, mean=mean, sd=dict.fromkeys(values))
        samples = {name: RunSample.of(each) for name, each in values.items()}
        return cls(
            runs=len(runs),
            mean={name: each.mean for name, each in samples.items()},
            sd={name: each.sd for name, each in samples.items()},
        )


class ModelScores(RepeatedScores, ChanceScores, RunScores):
    """The scores of one model in one hindcast.

    `mean` and `sd` cover all runs. The other scores are those of the first run, whose map is
    written. `scored_map` says which of its maps is scored cell by cell.
    """

    scored_map: Literal["run", "best_guess"] = "run"
    protocol: str
    demand: str
    auc: float | None
    by_class: dict[str, ClassScores]
    error_matrix: list[list[int]]  # cells by [observed][simulated]
    resolutions: list[Resolution]
    fuzzy: list[Fuzzy]
    toc: Toc | None
    toc_by_class: dict[str, Toc]
    patches: dict[str, PatchMetrics]
    rules: list[RuleAudit]
    by_part: dict[str, list[PartScores]] = {}  # by partition
    placed_by_score: float | None = None  # under a roulette, the share of the change that it left

    def expected(self, measure: str) -> float | None:
        """Return the value of a score in an `expect`. Only the first run has a Brier score."""
        return self.brier if measure == "brier" else self.mean.get(measure)


class Difference(BaseModel):
    """Welch's test of one score between two models. `difference` is the first minus the second."""

    measure: str
    models: tuple[str, str]
    difference: float
    p: float | None
    p_corrected: float | None = None


class RollingScores(BaseModel):
    """The scores of each model in one interval of a rolling validation."""

    period: tuple[int, int]
    demand: str
    models: dict[str, RepeatedScores]


class SweepPoint(BaseModel):
    """The scores of each model for one value of a swept parameter."""

    value: float | str
    models: dict[str, RepeatedScores]


class ExpectationResult(BaseModel):
    """Whether an `expect` line was met, with the scores that it uses."""

    expect: str
    met: bool
    scores: dict[str, float]
    undefined: list[str] = []  # the scores that have no value, so that the line cannot be met

    @property
    def evidence(self) -> str:
        """Return the values of the scores in words."""
        values = [f"{name} is {value:.4g}" for name, value in self.scores.items()]
        return listed([*values, *(f"{name} has no value" for name in self.undefined)])


class HindcastSummary(BaseModel):
    """The settings of a validation, and the results that do not belong to a single model."""

    period: tuple[int, int]
    protocol: str
    block: float | None  # the side of a spatial block, in metres
    demand: str
    runs: int
    refit: bool  # whether each run has a fit of its own
    observed_change: int  # cells
    observed_patches: dict[str, PatchMetrics]
    observed_pattern: MapPattern | None = None
    district_side: int | None = None  # of the squares of the district error, in cells
    tests: list[Difference]
    rolling: list[RollingScores]
    sweeps: dict[str, list[SweepPoint]]
    expectations: list[ExpectationResult]
    loss_test: LossTestSummary | None = None

    @property
    def terms(self) -> str:
        """Return the protocol and the demand in words, to show beside a score."""
        return f"{PROTOCOLS[self.protocol]}; demand: {self.demand}"


def differences(models: Mapping[str, RepeatedScores]) -> list[Difference]:
    """Test each score in TESTED for every pair of models, except for pairs of two baselines.

    Holm's correction is applied to all the tests together.
    """

    def test(measure: str, *pair: str) -> Difference:
        a, b = (
            RunSample(each.mean[measure], each.sd[measure] or 0.0, each.runs)
            for each in (models[name] for name in pair)
        )
        names = (pair[0], pair[1])
        return Difference(measure=measure, models=names, difference=a.mean - b.mean, p=welch(a, b))

    pairs = [pair for pair in combinations(models, 2) if not set(pair) <= set(BASELINES)]
    tests = [test(measure, *pair) for measure in TESTED for pair in pairs]
    for each, corrected in zip(tests, holm([each.p for each in tests]), strict=True):
        each.p_corrected = corrected
    return tests
