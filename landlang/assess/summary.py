"""The contents of summary.json, which holds every number that the report shows."""

from typing import Any

from pydantic import BaseModel, Field

from landlang.assess import decision_sentences, rule_sentences, wording
from landlang.assess.effect_sentences import effect_sentences
from landlang.assess.schema.hindcast import HindcastSummary, ModelScores
from landlang.assess.schema.measures import CostCurves
from landlang.assess.schema.scenario import ByClass, Comparison, ScenarioSummary
from landlang.assess.schema.search import SearchSummary
from landlang.outcomes.growth import GrowthDiagnostics

Headline = tuple[str, list[str], list[list[str]]]
HEADLINE_CLASSES = 8
# The main scores of a hindcast, each with the decimals that are printed after a run.
HEADLINE_SCORES = {
    "fom": 3,
    "district_error": 2,
    "edge_ratio": 2,
    "far_ratio": 2,
    "patch_ratio": 2,
    "stripes": 1,
}


class ClassKey(BaseModel):
    """How a class appears in legends, and its code in the GeoTIFFs that a run writes."""

    label: str
    color: str
    code: int


class Extent(BaseModel):
    """The size of the grid, and of one cell."""

    rows: int
    columns: int
    cell: tuple[float, float] | None  # width and height in metres, or None if the units are unknown


class CalibrationSummary(BaseModel):
    """The settings of the `calibrated` allocator, and the weights behind its chances."""

    tested: bool  # false if there was too little change to fit anything
    weights: dict[str, float]  # of the learners, nearness, neighbours, momentum and depth
    randomness: float
    neighbourhood: float
    cohesion: float
    grains: ByClass
    first_grain: float | None = None  # if set, every class has this grain in the first period


class FitSummary(BaseModel):
    """What the learners of one model found when they were fitted."""

    model: str
    known: int  # the year of the latest map that the fit saw
    findings: dict[str, Any]
    calibration: CalibrationSummary | None = None


class Summary(BaseModel):
    """The numbers of a finished run: areas, audits, comparisons and scores.

    This is a pydantic model of the file summary.json. Areas are in `area_unit`. Classes,
    scenarios, validations and models are looked up by their names in the study.

    For example, after `landlang run scenarios/demo/demo.lus --out results`::

        import landlang

        summary = landlang.Results("results").summary
        summary.history[2020]["forest"]  # 463.29, the mapped area in km²
        summary.scenarios["trend"].areas[2035]["forest"]  # the simulated area
        summary.validation["hindcast"]["auto"].fom  # the Figure of Merit of the model `auto`
    """

    title: str = Field(description="The title of the study.")
    note: str | None = Field(description="The study's note, such as a credit for its data.")
    area_unit: str = Field(
        description='The unit of areas: "km2", or "cells" if the units of the maps are unknown.'
    )
    grid: Extent = Field(description="The number of rows and columns, and the size of a cell.")
    classes: dict[str, ClassKey] = Field(description="The label, colour and code of each class.")
    measure_units: dict[str, str] = Field(
        description="The unit of each measure. A measure is an amount, such as stored carbon, "
        "that follows from the maps."
    )
    flows: list[str] = Field(
        default=[], description="The measures that have an amount in each step, and a total."
    )
    measure_history: dict[str, dict[int, float]] = Field(
        default={},
        description="Each measure in the mapped years. A flow has its amount in the interval that "
        "ends then.",
    )
    cost_curves: CostCurves | None = Field(
        default=None, description="The opportunity-cost curves, if the study sets `cost_curve`."
    )
    searches: dict[str, SearchSummary] = Field(
        default={}, description="The trials, the frontier and the winner of each search."
    )
    history: dict[int, ByClass] = Field(description="The mapped areas, by year and then class.")
    scenarios: dict[str, ScenarioSummary] = Field(
        description="The areas, the transitions and the audit of the rules in each scenario."
    )
    comparisons: dict[str, Comparison] = Field(
        description="How each scenario differs from its reference, which is usually its parent. "
        "A scenario with no reference has no entry."
    )
    validation: dict[str, dict[str, ModelScores]] = Field(
        description="The scores against the mapped past, by validation and then model."
    )
    hindcasts: dict[str, HindcastSummary] = Field(
        description="The settings of each validation, with its significance tests, rolling "
        "intervals, sweeps and expectations."
    )
    fits: list[FitSummary] = Field(
        description="What each model learned, such as the contribution of each driver."
    )
    other_fits: list[FitSummary] = Field(
        default=[],
        description="The same for a model's fits up to other years, such as that of a hindcast.",
    )
    screening: list[dict[str, Any]] = Field(
        description="A row for each screened driver, with its statistics and whether to keep it."
    )
    clusters: dict[str, dict[str, Any]] = Field(
        description="How k-means chose its number of clusters, for each driver or zone that "
        "uses it."
    )
    growth: GrowthDiagnostics | None = Field(
        description="How the built class, or else the class that gained most, grew in the mapped "
        "past. It is None if the study has only one map."
    )
    remarks: list[str] = Field(
        description="Sentences that say why a class barely changes, or that a scenario ends with "
        "the same map as its reference."
    )
    surprises: list[str] = Field(
        default=[],
        description="Sentences on the places that change far faster than they were ever mapped to.",
    )
    warnings: list[str] = Field(
        description="The warnings about the study and its data, each with its code."
    )
    timings: dict[str, float] = Field(
        default={},
        description="The seconds spent in each phase: read, fit, predict, allocate and report. "
        "Those of several processes add up.",
    )

    @property
    def unit(self) -> str:
        """Return the unit of area as it is printed: "km²" or "cells"."""
        return wording.UNITS[self.area_unit]

    def movers(self, *scenarios: ScenarioSummary) -> list[str]:
        """Return the class names, ordered by their largest net change in any of `scenarios`."""
        return sorted(self.classes, key=lambda c: -max(abs(s.change(c)) for s in scenarios))

    def label(self, quantity: str) -> str:
        """Return how a class or a measure is named in the report."""
        return self.classes[quantity].label if quantity in self.classes else quantity

    def unit_of(self, quantity: str) -> str:
        return self.measure_units.get(quantity, self.unit)

    def effects(self, scenario: str, with_first_run: bool = True) -> list[str]:
        """Return sentences on how a scenario differs from its reference, if it has one."""
        if not (compared := self.comparisons.get(scenario)):
            return []
        own, other = self.scenarios[scenario], self.scenarios[compared.reference]
        units = self.measure_units, self.flows, self.unit
        return list(effect_sentences(own, other, compared, self._labels(), *units, with_first_run))

    def decisions(self) -> dict[str, list[str]]:
        """Return sentences on each best plan and each search, by its name."""
        plans = {n: s.best_plan for n, s in self.scenarios.items() if s.best_plan}
        found = {name: list(decision_sentences.best_plan(plan)) for name, plan in plans.items()}
        return found | {n: list(decision_sentences.search(s)) for n, s in self.searches.items()}

    def not_judged(self) -> list[str]:
        """Return sentences on the rules that are due after the last year, and on their ramps."""
        return rule_sentences.not_judged(self.scenarios, self.unit)

    def cautions(self) -> list[str]:
        """Return sentences on the rules that held by a detour, a leap or an unmapped conversion."""
        return rule_sentences.cautions(self.scenarios, self._labels(), self.unit)

    def headlines(self) -> list[Headline]:
        """Return the short tables that are printed after a run, each as (title, header, rows)."""
        scores = [table for name in self.validation for table in self._scores(name)]
        return [*scores, *self._changes(), *self._measures(), *self._audits()]

    def _labels(self) -> dict[str, str]:
        return {name: each.label for name, each in self.classes.items()}

    def _scores(self, name: str) -> list[Headline]:
        hindcast, models = self.hindcasts[name], self.validation[name]
        rows = [
            [model, *(_with_sd(scores, key) for key in HEADLINE_SCORES)]
            for model, scores in models.items()
        ]
        title = f"{name}, {wording.period(hindcast.period)} ({hindcast.terms})"
        if mapped := hindcast.observed_pattern:
            stripes = "–" if mapped.stripes is None else f"{mapped.stripes:.1f}"
            rows.append(["as mapped", *(stripes * (key == "stripes") for key in HEADLINE_SCORES)])
        if guessed := [model for model, each in models.items() if each.scored_map == "best_guess"]:
            title += (
                f"\nFor {wording.listed(guessed)}, the Figure of Merit, accuracy and kappa are of "
                "the best guess. District error and pattern are of the plausible map."
            )
        # One table would be too wide for a terminal.
        by_cell = [
            [model, _with_sd(each, "oa"), _with_sd(each, "kappa"), _brier(each)]
            for model, each in models.items()
        ]
        return [
            (title, ["model", *(wording.SCORE_LABELS[key] for key in HEADLINE_SCORES)], rows),
            (f"{name}, cell by cell", ["model", "accuracy", "kappa", "Brier score"], by_cell),
            *([hindcast.loss_test.headline(name)] if hindcast.loss_test else []),
        ]

    def _changes(self) -> list[Headline]:
        if not self.scenarios:
            return []
        scenarios = list(self.scenarios.values())
        shown = self.movers(*scenarios)[:HEADLINE_CLASSES]
        rows = [
            [name, *(_change(each, name) for each in scenarios)]
            for name in self.classes
            if name in shown
        ]
        header = ["class", *(f"{name} {each.until}" for name, each in self.scenarios.items())]
        which = "" if len(shown) == len(self.classes) else ", largest only"
        ranged = ", with its 80 % range" if any(each.ranges for each in scenarios) else ""
        return [(f"Change of area ({self.unit}{which}){ranged}", header, rows)]

    def _measures(self) -> list[Headline]:
        scenarios = list(self.scenarios.values())
        rows = [
            [
                f"{name}, {'total' if name in self.flows else 'change'}",
                unit,
                *(_measure(each, name, name not in self.flows) for each in scenarios),
            ]
            for name, unit in self.measure_units.items()
        ]
        header = [
            "measure",
            "unit",
            *(f"{name} {each.until}" for name, each in self.scenarios.items()),
        ]
        return [("Measures", header, rows)] if rows and scenarios else []

    def _audits(self) -> list[Headline]:
        rows = [
            [
                name,
                rule.name or rule.rule,
                rule.verdict,
                wording.year_ranges(rule.binds, list(scenario.areas)) or "never",
                "–" if scenario.best_plan else wording.number(rule.turned_away),
            ]
            for name, scenario in self.scenarios.items()
            for rule in scenario.rules
            if rule.is_hard
        ]
        header = ["scenario", "rule", "audit", "binds", f"ends differently ({self.unit})"]
        ranged = any(each.ranges for each in self.scenarios.values())
        return [("Rules" + ", in the first run" * ranged, header, rows)] if rows else []


def _change(scenario: ScenarioSummary, name: str) -> str:
    ends = scenario.change_range(name)
    if not ends or ends.low == ends.high:
        return wording.number(scenario.change(name), sign=True)
    central = wording.rounded(scenario.change(name), ends.high - ends.low, sign=True)
    return f"{central}\n{wording.span(ends.low, ends.high, sign=True)}"


def _measure(scenario: ScenarioSummary, name: str, sign: bool) -> str:
    change, ends = scenario.change(name), scenario.change_range(name)
    low, high = (ends.low, ends.high) if ends else (change, change)
    return wording.brief(change, low, high, sign).replace(" (", "\n(")


def _brier(scores: ModelScores) -> str:
    return "–" if scores.brier is None else wording.number(scores.brier)


def _with_sd(scores: ModelScores, key: str) -> str:
    if key not in scores.mean:
        return "–"
    mean, sd, decimals = scores.mean[key], scores.sd[key], HEADLINE_SCORES.get(key, 3)
    return f"{mean:.{decimals}f}" + ("" if sd is None else f" ± {sd:.{decimals}f}")
