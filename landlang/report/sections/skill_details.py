"""The detailed tables of a validation. They are folded until the reader opens them."""

from collections.abc import Iterator, Sequence

from landlang.assess.metrics.parts import PartScores
from landlang.assess.summary import Summary
from landlang.assess.wording import listed
from landlang.report.blocks import (
    ReportTable,
    TableCell,
    amount,
    code,
    count,
    land_class,
    score,
    share,
)
from landlang.study.study import BASELINES

TableRows = Sequence[Sequence[TableCell | str]]


def tables(summary: Summary, name: str) -> Iterator[ReportTable]:
    hindcast, models = summary.hindcasts[name], summary.validation[name]
    learned = {model: each for model, each in models.items() if model not in BASELINES}
    learned = learned or models
    first = " Of the first run." if hindcast.runs > 1 else ""

    guessed = listed(f"`{m}`" for m, each in models.items() if each.scored_map == "best_guess")

    def table(
        slug: str,
        title: str,
        header: list[str],
        rows: TableRows,
        caption: str,
        scored: str = "the best guess is scored",
    ) -> ReportTable:
        which = f" For {guessed}, {scored}." if guessed else ""
        caption = f"{caption}{first}{which} Protocol: {hindcast.terms}."
        return ReportTable(f"{name}-{slug}", title, header, rows, caption, folded=True)

    one = next(iter(models.values()))
    for zone in one.by_part:
        yield table(
            f"parts-{zone}",
            f"Scores in each part of {zone}",
            ["part", "model", "Figure of Merit", "hits", "wrong hits", "misses", "false alarms"]
            + ["mapped change", "simulated change", "area error"],
            [
                _part_row(model, scores)
                for part in zip(*(each.by_part[zone] for each in models.values()), strict=True)
                for model, scores in zip(models, part, strict=True)
            ],
            f"In cells, with the parts as they were in {hindcast.period[0]}. Area error is the "
            "error of the part's class areas; 0 is perfect, and 1 is the error of no change.",
            "the last two columns are of the plausible map, and the others of the best guess",
        )
    yield table(
        "classes",
        "Scores by class",
        ["class", "model", "Figure of Merit", "AUC", "user's accuracy", "producer's accuracy"],
        [
            [
                land_class(summary, c),
                code(model),
                score(each.by_class[c].fom),
                score(each.toc_by_class[c].auc if c in each.toc_by_class else None),
                score(each.by_class[c].users_accuracy),
                score(each.by_class[c].producers_accuracy),
            ]
            for c in summary.classes
            for model, each in learned.items()
        ],
        "Figure of Merit and AUC are of the class's gains. User's accuracy is the share of its "
        "simulated cells that are right; producer's, that of its mapped cells that were found.",
    )
    for model, each in learned.items():
        yield table(
            f"matrix-{model}",
            f"Error matrix of {model} (cells)",
            ["mapped (rows), simulated (columns)", *(c.label for c in summary.classes.values())],
            [
                [land_class(summary, c), *map(count, row)]
                for c, row in zip(summary.classes, each.error_matrix, strict=True)
            ],
            f"Cells classed in both {hindcast.period[0]} and {hindcast.period[1]}.",
        )
    yield table(
        "disagreement",
        "Quantity, exchange and shift",
        ["model", "quantity", "exchange", "shift"],
        [[code(m), *map(share, (s.quantity, s.exchange, s.shift))] for m, s in models.items()],
        "Shares of all cells. Quantity is error in the class totals; exchange is pairs of cells "
        "with each other's class; shift is the rest of the error of place.",
    )
    yield table(
        "resolutions",
        "Figure of Merit by resolution",
        ["model", *(f"{each.factor} × {each.factor}" for each in one.resolutions)],
        [[code(m), *(score(r.fom) for r in each.resolutions)] for m, each in models.items()],
        "In blocks of so many cells, within which place is ignored.",
    )
    yield table(
        "fuzzy",
        "Fuzzy similarity",
        ["model", *(f"{each.window} × {each.window}" for each in one.fuzzy)],
        [[code(m), *(score(f.similarity) for f in each.fuzzy)] for m, each in models.items()],
        "The share of changes with the same gain on the other map within a window of so many "
        "cells, taken both ways; the lower share counts.",
    )
    maps = {"as mapped": hindcast.observed_patches, **{m: s.patches for m, s in learned.items()}}
    yield table(
        "patches",
        f"Patch metrics in {hindcast.period[1]}",
        ["class", "map", "patches", "mean area (ha)", "largest patch (% of land)"]
        + ["edge (m/ha)", "shape index"],
        [
            [
                land_class(summary, c),
                code(source),
                count(found[c].patches),
                amount(found[c].mean_area),
                amount(found[c].largest_patch_index),
                amount(found[c].edge_density),
                amount(found[c].shape_index),
            ]
            for c in summary.classes
            for source, found in maps.items()
            if c in found
        ],
        "A realistic pattern has values near the mapped ones. Cells join at sides and corners.",
        "the plausible map is measured",
    )


def _part_row(model: str, scores: PartScores) -> list[TableCell | str]:
    results = (scores.hits, scores.wrong_hits, scores.misses, scores.false_alarms)
    amounts = map(count, (*results, scores.observed_change, scores.simulated_change))
    return [scores.part, code(model), score(scores.fom), *amounts, score(scores.area_error)]
