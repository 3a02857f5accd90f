"""The verdict on a model in one validation: by cell, by district and in pattern.

A model can do well in one of these and badly in another, so each gets a rating of its own.
"""

import math
from collections.abc import Mapping

from landlang.assess import wording
from landlang.assess.schema.hindcast import HindcastSummary, ModelScores
from landlang.assess.summary import Summary
from landlang.assess.wording import counted, listed, percent
from landlang.report.blocks import Conclusion, RatedAspect, Rating
from landlang.study.options.allocators import Calibrated
from landlang.study.options.learners import Tabular
from landlang.study.resolve.program import STDLIB
from landlang.study.study import BASELINES, Study

SIGNIFICANCE_LEVEL = 0.05
# District errors that differ by less than the first are alike. Above the second, one is far worse.
ALIKE, FAR_WORSE = 0.05, 0.1
# For each ratio: the largest factor from 1 that looks like the map, the factor that is far from it,
# and the words for a ratio below and above 1.
PATTERN_FAULTS = {
    "edge_ratio": (1.25, 1.5, "too smooth", "too ragged"),
    "far_ratio": (1.25, 1.5, "too uniform", "too mixed"),
    "patch_ratio": (1.5, 2.0, "too few patches", "too many patches"),
}
# The same two factors for stripes. They multiply the mapped stripes, or 1 if those are fewer.
STRIPE_FACTORS = (2.0, 5.0)
CAVEATS = {
    "in_sample": " It was fitted on the years that it is scored on, which flatters it.",
    "blocks": " It was fitted on the same years in other places, so this is no test of a forecast.",
}
RATING_WORDS: dict[Rating, str] = {"good": "good", "doubt": "doubtful", "bad": "poor"}
GUESS = "a simple guess"  # the first screen's words for a baseline

ScoresByModel = Mapping[str, ModelScores]


def judged_model(summary: Summary, name: str) -> str:
    """Return the first tested model that a scenario uses, or else the best by Figure of Merit."""
    scores = summary.validation[name]
    used = (each.model for each in summary.scenarios.values() if each.model in _rivals(scores))
    return next(used, _best(scores))


def tuned_models(study: Study, name: str) -> list[str]:
    """Return the models of a validation that have a part of the recipe of `auto`."""
    [validation] = (each for each in study.validations if each.name == name)
    return [
        model.name
        for model in validation.hindcast.models
        if isinstance(model.allocator, Calibrated)
        or any(
            isinstance(each.options, Tabular) and each.span.file.parent == STDLIB
            for each in model.learners
        )
    ]


def verdict(summary: Summary, name: str) -> Conclusion:
    hindcast, scores = summary.hindcasts[name], summary.validation[name]
    terms = f"{wording.period(hindcast.period)} ({hindcast.terms})"
    if not hindcast.observed_change:
        detail = f"No cell changed in {terms}, so there is nothing to score."
        return Conclusion("doubt", f"{name} cannot test the model", detail)
    model, best = judged_model(summary, name), _best(scores)
    aspects = {
        "by cell": _by_cell(model, scores, hindcast),
        "by district": _by_district(model, scores),
        "in pattern": _in_pattern(model, scores, hindcast),
    }
    clauses = [
        f"{word} {listed(ways)}"
        for rating, word in RATING_WORDS.items()
        if (ways := [way for way, aspect in aspects.items() if aspect.rating == rating])
    ]
    headline = f"`{model}` is {'; '.join(clauses)}"
    headline += " (in sample)" if hindcast.protocol == "in_sample" else ""
    detail = f"It was tested on {terms}.{CAVEATS.get(hindcast.protocol, '')}"
    if scores[best].mean["fom"] > scores[model].mean["fom"]:
        detail += f" `{best}` has a higher Figure of Merit, {scores[best].mean['fom']:.3f}."
    ratings: list[Rating] = [aspect.rating for aspect in aspects.values()]
    if hindcast.protocol in CAVEATS:
        ratings.append("doubt")
    if unmet := [f"`{each.expect}`" for each in hindcast.expectations if not each.met]:
        headline, detail = f"{name} does not meet {listed(unmet)}", f"{headline}. {detail}"
        ratings.append("bad")
    titled = [
        aspect._replace(headline=f"{way.capitalize()}: {aspect.headline}")
        for way, aspect in aspects.items()
    ]
    return Conclusion(max(ratings, key=list(RATING_WORDS).index), headline, detail, titled)


def _rivals(scores: ScoresByModel) -> list[str]:
    return [model for model in scores if model not in BASELINES] or list(scores)


def _best(scores: ScoresByModel) -> str:
    return max(_rivals(scores), key=lambda model: scores[model].mean["fom"])


def _by_cell(model: str, scores: ScoresByModel, hindcast: HindcastSummary) -> RatedAspect:
    fom = {name: each.mean["fom"] for name, each in scores.items()}
    baseline = max((each for each in BASELINES if each != model), key=fom.__getitem__)
    subject = "Its best guess" if scores[model].scored_map == "best_guess" else "It"
    found = percent(scores[model].mean["hits"] / hindcast.observed_change)
    detail = (
        f"{subject} put {found} of the real change in the right cell. Its Figure of Merit is "
        f"{fom[model]:.3f}. No change scores 0, and the best baseline, `{baseline}`, scores "
        f"{fom[baseline]:.3f}."
    )
    plain = f"{subject} put {found} of the real change in exactly the right place. That is "
    if hindcast.rolling:
        past = [{m: s.mean["fom"] for m, s in each.models.items()} for each in hindcast.rolling]
        wins = sum(
            each[model] > max(each.get(r, 0) for r in BASELINES) for each in past if model in each
        )
        detail += f" It leads the baselines in {wins} of {counted(len(past), 'interval')}."
    tests = [t for t in hindcast.tests if t.measure == "fom" and set(t.models) == {model, baseline}]
    if fom[model] <= fom[baseline]:
        return RatedAspect(
            "bad", "no better than a baseline", detail, f"{plain}no better than {GUESS}."
        )
    unclear = f"{plain}not clearly better than {GUESS}."
    if any((test.p_corrected or 0) >= SIGNIFICANCE_LEVEL for test in tests):
        return RatedAspect("doubt", "ahead, but not significantly", detail, unclear)
    if _within_chance(scores[model].mean, scores[baseline].mean):
        return RatedAspect("doubt", "ahead, but by too few cells to tell", detail, unclear)
    return RatedAspect("good", "better than the baselines", detail, f"{plain}better than {GUESS}.")


def _within_chance(leader: Mapping[str, float], baseline: Mapping[str, float]) -> bool:
    """Return whether the lead in Figure of Merit is less than two standard errors.

    The standard error treats hits as rare events that are independent of each other.
    """
    variance = sum(each["fom"] ** 2 / max(each["hits"], 1) for each in (leader, baseline))
    return leader["fom"] - baseline["fom"] < 2 * math.sqrt(variance)


def _by_district(model: str, scores: ScoresByModel) -> RatedAspect:
    if "district_error" not in scores[model].mean:
        return RatedAspect("doubt", "not tested", "No district gained or lost area of any class.")
    errors = {name: each.mean["district_error"] for name, each in scores.items()}
    error, baseline = errors[model], min(_moving_baselines(model), key=errors.__getitem__)
    detail = (
        f"In squares of 1 % of the land, its error in class areas is {error:.2f} times that of "
        f"saying that nothing changes. For `{baseline}`, it is {errors[baseline]:.2f} times. "
        "Lower is better."
    )
    gap = f"{percent(abs(1 - error))} {'smaller' if error < 1 else 'larger'} than"
    gap = "about as large as" if 1 - ALIKE < round(error, 2) <= 1 else gap
    plain = f"Its errors in local totals were {gap} if one assumed no change."
    if error > errors[baseline] + ALIKE:
        plain += f" {GUESS.capitalize()} did better."
    elif error > errors[baseline] - ALIKE:
        plain += f" {GUESS.capitalize()} did about as well."
    return RatedAspect(*_district_rating(error, errors[baseline]), detail, plain)


def _district_rating(error: float, baseline: float) -> tuple[Rating, str]:
    if round(error, 2) > 1:
        return "bad", "worse than no change"
    if error > baseline + FAR_WORSE:
        return "bad", "worse than a baseline"
    if error > 1 - ALIKE:
        return "doubt", "about the same as no change"
    if error > baseline + ALIKE:
        return "doubt", "a little worse than a baseline"
    if error > baseline - ALIKE:
        return "good", "better than no change, and level with a baseline"
    return "good", "better than no change and the baselines"


def _in_pattern(model: str, scores: ScoresByModel, hindcast: HindcastSummary) -> RatedAspect:
    own, mapped = scores[model].mean, hindcast.observed_pattern
    if mapped is None or "edge_ratio" not in own:
        return RatedAspect("doubt", "not tested", "The real map has no edges between classes.")

    def misfit(name: str) -> float:
        return math.prod(_factor(scores[name].mean.get(key, 1)) for key in PATTERN_FAULTS)

    def ratios(name: str) -> str:
        return "{edge_ratio:.2f} and {patch_ratio:.2f}".format_map(scores[name].mean)

    baseline = min(_moving_baselines(model), key=misfit)
    subject = "Its plausible map" if scores[model].scored_map == "best_guess" else "Its map"
    detail = (
        f"{subject} has {own['edge_ratio']:.2f} times the edges of the real map, and "
        f"{own['patch_ratio']:.2f} times the patches. Near 1 is best. No change gives "
        f"{ratios('persistence')}, and `{baseline}` gives {ratios(baseline)}."
    )
    # Each fault is a word for it, and whether it is far from the real map.
    faults = {
        (below if own[key] < 1 else above): _factor(own[key]) > far
        for key, (near, far, below, above) in PATTERN_FAULTS.items()
        if key in own and _factor(own[key]) > near
    }
    real = mapped.stripes or 0
    if (striped := own.get("stripes", 0) / max(real, 1)) > STRIPE_FACTORS[0]:
        faults["too many stripes"] = striped > STRIPE_FACTORS[1]
        detail += (
            f" For each 1,000 edges it has {own['stripes']:.1f} stripes, and the real map has "
            f"{real:.1f}."
        )
    if not faults:
        return RatedAspect("good", "like the real map", detail, "Its map looked like real land.")
    plain = f"Its map did not look like real land: {', '.join(faults)}."
    return RatedAspect("bad" if any(faults.values()) else "doubt", ", ".join(faults), detail, plain)


def _moving_baselines(model: str) -> list[str]:
    """Return the baselines that place change, other than `model`."""
    return [name for name in BASELINES if name not in (model, "persistence")]


def _factor(ratio: float) -> float:
    """Return how many times too large or too small a ratio is. Both 0.5 and 2 give 2."""
    return max(ratio, 1 / ratio) if ratio else math.inf
