"""How a hindcast came out, as summary.json holds it."""

from collections.abc import Mapping, Sequence
from itertools import combinations

from pydantic import BaseModel

from landlang.assess.metrics.resolution import Fuzzy, Resolution
from landlang.assess.metrics.scores import ClassScores, Scores
from landlang.assess.metrics.significance import RunSample, holm, welch
from landlang.assess.metrics.toc import Toc
from landlang.assess.schema.scenario import RuleAudit
from landlang.outcomes.patches import PatchMetrics
from landlang.study.study import BASELINES

TESTED = ("fom", "oa", "kappa")
PROTOCOLS = {
    "held_out": "held out",
    "in_sample": "in sample",
    "blocks": "spatial blocks",
    "rolling": "held out, rolling",
}


class RepeatedScores(BaseModel):
    """Each score over the runs; one run has no `sd`."""

    runs: int
    mean: dict[str, float]
    sd: dict[str, float | None]

    @classmethod
    def of(cls, runs: Sequence[Scores]) -> "RepeatedScores":
        values = {name: [getattr(run, name) for run in runs] for name in Scores.model_fields}
        if len(runs) == 1:
            return cls(runs=1, mean=dict(runs[0]), sd=dict.fromkeys(values))
        samples = {name: RunSample.of(each) for name, each in values.items()}
        return cls(
            runs=len(runs),
            mean={name: each.mean for name, each in samples.items()},
            sd={name: each.sd for name, each in samples.items()},
        )


class ModelScores(RepeatedScores, Scores):
    """But for `mean` and `sd`, of the written map."""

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


class Difference(BaseModel):
    """Welch's test of one score between two models."""

    measure: str
    models: tuple[str, str]
    difference: float
    p: float | None
    p_corrected: float | None = None


class RollingScores(BaseModel):
    period: tuple[int, int]
    demand: str
    models: dict[str, RepeatedScores]


class SweepPoint(BaseModel):
    value: float | str
    models: dict[str, RepeatedScores]


class ExpectationResult(BaseModel):
    expect: str
    met: bool
    scores: dict[str, float]


class HindcastSummary(BaseModel):
    """What belongs to a validation as a whole."""

    period: tuple[int, int]
    protocol: str
    block: float | None
    demand: str
    runs: int
    refit: bool
    observed_change: int  # cells
    observed_patches: dict[str, PatchMetrics]
    tests: list[Difference]
    rolling: list[RollingScores]
    sweeps: dict[str, list[SweepPoint]]
    expectations: list[ExpectationResult]

    @property
    def terms(self) -> str:
        return f"{PROTOCOLS[self.protocol]}; demand: {self.demand}"


def differences(models: Mapping[str, RepeatedScores]) -> list[Difference]:
    """Every pair but those of two baselines, corrected together."""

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
