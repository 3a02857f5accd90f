"""The two main tables of a validation: one with a score of each kind, and one on single cells."""

from collections.abc import Iterator, Sequence

from landlang.assess import wording
from landlang.assess.schema.hindcast import RepeatedScores
from landlang.assess.summary import HEADLINE_SCORES, Summary
from landlang.assess.wording import SCORE_LABELS
from landlang.outcomes.pattern import FAR
from landlang.report.blocks import (
    Paragraph,
    ReportBlock,
    ReportTable,
    TableCell,
    amount,
    code,
    count,
    score,
)

FOM_PARTS = ("hits", "wrong_hits", "misses", "false_alarms")
RECIPE = (
    "The recipe of {} was chosen by its scores on six reference cases: Plum Island, Topsfield, "
    "Bungo, Kathmandu, Wuhan and Guadeloupe. The recipe is the choice of learners, their weights, "
    "and the fixed numbers of the calibration. If this study uses the maps of one of those cases, "
    "its scores are optimistic. On other maps, that choice did not see the answer."
)


def blocks(summary: Summary, name: str, tuned: Sequence[str]) -> Iterator[ReportBlock]:
    """`tuned` names the models whose recipe was chosen on the reference cases."""
    yield _main_scores(summary, name)
    if tuned:
        yield Paragraph(RECIPE.format(wording.listed(f"`{each}`" for each in tuned)), "warning")
    for model, scores in summary.validation[name].items():
        if scores.scored_map == "best_guess":
            yield Paragraph(
                f"`{model}` makes two maps. Its best guess gives each cell its likeliest class, "
                "within the class totals. The Figure of Merit and all other scores of single "
                "cells are of that map. Its plausible map is one run, which is meant to look like "
                "real land. District error, pattern and patches are of that map, whose own Figure "
                f"of Merit is {scores.mean['plausible_fom']:.3f}.",
                "note",
            )
    yield _cell_scores(summary, name)


def _main_scores(summary: Summary, name: str) -> ReportTable:
    hindcast, models = summary.hindcasts[name], summary.validation[name]
    sd = hindcast.runs > 1
    header = ["model", *(title for key in HEADLINE_SCORES for title in _titles(key, sd))]
    rows = [
        [
            code(model),
            *(cell for key in HEADLINE_SCORES for cell in _mean_and_sd(scores, key)),
            amount(scores.brier),
        ]
        for model, scores in models.items()
    ]
    side, mapped = hindcast.district_side, hindcast.observed_pattern
    real = (
        f"; the real map has {mapped.stripes:.1f}" if mapped and mapped.stripes is not None else ""
    )
    caption = (
        "The Figure of Merit is the share of hits among the cells that changed, on the map or in "
        "the simulation; higher is better. District error is the error of the class areas in "
        f"squares of {side} × {side} cells; 0 is perfect, and 1 is the error of no change. The "
        f"three ratios count unlike neighbours, unlike cells {FAR} apart, and patches; 1 is as on "
        f"the real map. Stripes are for each 1,000 unlike neighbours{real}. The Brier score is the "
        "error of the chances; lower is better."
    )
    if sd:
        fits = "each refitted" if hindcast.refit else "sharing one fit"
        caption += f" Means of {hindcast.runs} runs, {fits}; the Brier score is of the first."
    title = f"Scores, {wording.period(hindcast.period)} ({hindcast.terms})"
    return ReportTable(f"{name}-overview", title, [*header, "Brier score"], rows, caption)


def _cell_scores(summary: Summary, name: str) -> ReportTable:
    hindcast = summary.hindcasts[name]
    rows = [
        [
            code(model),
            *_mean_and_sd(scores, "fom"),
            *(count(scores.mean[part]) for part in FOM_PARTS),
            *(cell for key in ("oa", "kappa") for cell in _mean_and_sd(scores, key)),
            score(scores.mean["kappa_simulation"]),
            score(scores.auc),
        ]
        for model, scores in summary.validation[name].items()
    ]
    sd = hindcast.runs > 1
    header = ["model", *_titles("fom", sd), *(part.replace("_", " ") for part in FOM_PARTS)]
    header += [*_titles("oa", sd), *_titles("kappa", sd), "kappa simulation", "AUC"]
    caption = (
        "Accuracy and kappa mostly count land that stayed as it was, so `persistence` does well on "
        "them. Kappa simulation is 0 for change placed at random. AUC is the chance that the model "
        "rates a cell that changed above one that did not."
    )
    if sd:
        caption += f" Means of {hindcast.runs} runs; AUC is of the first."
    return ReportTable(
        f"{name}-scores", f"Cell by cell ({hindcast.terms})", header, rows, caption, folded=True
    )


def _titles(key: str, with_sd: bool) -> list[str]:
    return [SCORE_LABELS[key], *[f"SD of {SCORE_LABELS[key]}"] * with_sd]


def _mean_and_sd(scores: RepeatedScores, key: str) -> list[TableCell]:
    """Return a cell for the mean of a score, and one for its SD if there are several runs."""
    return [score(scores.mean.get(key)), *([score(scores.sd.get(key))] if scores.runs > 1 else [])]
