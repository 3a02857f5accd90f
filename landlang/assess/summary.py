"""summary.json: every number that the report shows."""

from typing import Any

from pydantic import BaseModel

from landlang.assess import wording
from landlang.assess.schema.hindcast import HindcastSummary, ModelScores
from landlang.assess.schema.scenario import ByClass, Comparison, ScenarioSummary
from landlang.outcomes.growth import GrowthDiagnostics

Headline = tuple[str, list[str], list[list[str]]]
HEADLINE_CLASSES = 8


class ClassKey(BaseModel):
    label: str
    color: str
    code: int


class Extent(BaseModel):
    rows: int
    columns: int
    cell: tuple[float, float] | None  # metres


class FitSummary(BaseModel):
    model: str
    known: int  # the latest map that it saw
    findings: dict[str, Any]


class Summary(BaseModel):
    title: str
    note: str | None
    area_unit: str  # "km2", or "cells" for maps whose units are unknown
    grid: Extent
    classes: dict[str, ClassKey]
    measure_units: dict[str, str]
    history: dict[int, ByClass]
    scenarios: dict[str, ScenarioSummary]
    comparisons: dict[str, Comparison]
    validation: dict[str, dict[str, ModelScores]]
    hindcasts: dict[str, HindcastSummary]
    fits: list[FitSummary]
    screening: list[dict[str, Any]]
    clusters: dict[str, dict[str, Any]]  # how each named k-means layer chose its k
    growth: GrowthDiagnostics | None
    remarks: list[str]
    warnings: list[str]
    timings: dict[str, float] = {}

    @property
    def unit(self) -> str:
        return wording.UNITS[self.area_unit]

    def movers(self, *outcomes: ScenarioSummary) -> list[str]:
        """Classes, those whose area changes most first."""
        return sorted(self.classes, key=lambda c: -max(abs(o.change(c)) for o in outcomes))

    def headlines(self) -> list[Headline]:
        """The short tables that end a run: title, header and rows."""
        return [*map(self._scores, self.validation), *self._changes(), *self._audits()]

    def _scores(self, name: str) -> Headline:
        trial = self.hindcasts[name]
        shown = ("fom", "oa", "kappa")
        rows = [
            [model, *(_with_sd(scores.mean[key], scores.sd[key]) for key in shown)]
            for model, scores in self.validation[name].items()
        ]
        title = f"{name}, {wording.period(trial.period)} ({trial.terms})"
        return title, ["model", "Figure of Merit", "accuracy", "kappa"], rows

    def _changes(self) -> list[Headline]:
        if not self.scenarios:
            return []
        outcomes = list(self.scenarios.values())
        shown = self.movers(*outcomes)[:HEADLINE_CLASSES]
        rows = [
            [name, *(wording.number(each.change(name), sign=True) for each in outcomes)]
            for name in self.classes
            if name in shown
        ]
        header = ["class", *(f"{name} {each.until}" for name, each in self.scenarios.items())]
        which = "" if len(shown) == len(self.classes) else ", largest only"
        return [(f"Change of area ({self.unit}{which})", header, rows)]

    def _audits(self) -> list[Headline]:
        rows = [
            [
                name,
                rule.name or rule.rule,
                "held" if rule.held else "broken",
                wording.stretches(rule.binds, list(outcome.areas)) or "never",
                wording.number(rule.turned_away),
            ]
            for name, outcome in self.scenarios.items()
            for rule in outcome.rules
            if rule.held is not None
        ]
        header = ["scenario", "rule", "audit", "binds", f"turned away ({self.unit})"]
        return [("Rules", header, rows)] if rows else []


def _with_sd(mean: float, sd: float | None) -> str:
    return f"{mean:.3f}" + ("" if sd is None else f" ± {sd:.3f}")
