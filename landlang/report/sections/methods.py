"""The methods section, which is written from the study, with its references."""

from collections.abc import Iterator
from importlib import metadata

from landlang.assess import wording
from landlang.assess.summary import Summary
from landlang.assess.wording import counted, listed
from landlang.printing.printer import PrintedStudy, StudyPrinter
from landlang.report.blocks import Paragraph, ReportBlock
from landlang.report.privacy import without_folders
from landlang.study.models import Model, Weighted
from landlang.study.options.allocators import Calibrated
from landlang.study.study import BASELINES, Study

SCORING_REFERENCES = (
    "Pontius, R. G., Peethambaram, S. and Castella, J.-C. (2011). Comparison of three maps at "
    "multiple resolutions: a case study of land change simulation in Cho Don District, Vietnam. "
    "Annals of the Association of American Geographers 101(1), 45–62.",
    "Pontius, R. G. and Santacruz, A. (2014). Quantity, exchange, and shift components of "
    "difference in a square contingency table. International Journal of Remote Sensing 35(21), "
    "7543–7554.",
    "Pontius, R. G. and Si, K. (2014). The total operating characteristic to measure diagnostic "
    "ability for multiple thresholds. International Journal of Geographical Information Science "
    "28(3), 570–583.",
    "van Vliet, J., Bregt, A. K. and Hagen-Zanker, A. (2011). Revisiting Kappa to account for "
    "change in the accuracy assessment of land-use change models. Ecological Modelling 222(8), "
    "1367–1375.",
)
GROWTH_REFERENCE = (
    "Liu, Y., Hu, Y., Long, S., Liu, L. and Liu, X. (2017). Analysis of the effectiveness of urban "
    "land-use-change models based on the measurement of spatio-temporal, dynamic urban growth: a "
    "cellular automata case study. Sustainability 9, 796."
)
MUCH_BY_SCORE = 0.05
CALIBRATED = (
    " That allocator calibrates the chances by spatial cross-validation on the last mapped "
    "interval, and draws change in proportion to them with spatially smooth random fields."
)


def blocks(study: Study, summary: Summary) -> Iterator[ReportBlock]:
    models = models_used(study, summary)
    printer = StudyPrinter(PrintedStudy(study, study.dimensions, study.file.parent))
    yield Paragraph(
        " ".join([_describe_data(study, summary), *(_describe_model(printer, m) for m in models)])
    )
    if summary.scenarios:
        yield Paragraph(" ".join(_describe_scenarios(summary)))
    for name, search in summary.searches.items():
        how = "all there are" if search.complete else "proposed by Optuna and by a local linear fit"
        yield Paragraph(
            f"The search {name} simulated {counted(len(search.trials), 'candidate')} that extend "
            f"{search.scenario} ({how}), with {counted(search.runs, 'run')} of each."
        )
    if sentences := list(_describe_assessment(summary)):
        yield Paragraph(" ".join(sentences))
    yield from _fallbacks(summary)
    notes = (note for scenario in summary.scenarios.values() for note in scenario.notes)
    yield from (Paragraph(note, "note") for note in dict.fromkeys(notes))
    references = [model.cite for model in models if model.cite]
    references += [
        *(SCORING_REFERENCES if summary.validation else ()),
        *([GROWTH_REFERENCE] if summary.growth else []),
    ]
    yield from (Paragraph(each, "reference") for each in sorted(set(references), key=str.casefold))


def models_used(study: Study, summary: Summary) -> list[Model]:
    used = [each.model for each in study.scenarios if each.name in summary.scenarios]
    used += [each.scenario.model for each in study.searches if each.name in summary.searches]
    for validation in study.validations:
        if validation.name in summary.validation:
            used += [model for model in validation.hindcast.models if model.name not in BASELINES]
    return list({model.name: model for model in reversed(used)}.values())[::-1]


def _fallbacks(summary: Summary) -> Iterator[Paragraph]:
    """Say how much of the change the roulettes left to be placed by score."""
    shares = {name: each.placed_by_score for name, each in summary.scenarios.items()}
    for name, models in summary.validation.items():
        shares |= {f"{name} with `{model}`": each.placed_by_score for model, each in models.items()}
    if found := {name: share for name, share in shares.items() if share is not None}:
        text = (
            "Change that no cell could draw by roulette, for lack of a neighbour of the class, was "
            "placed by score. In the first run, its share was "
            f"{listed(f'{wording.percent(share)} in {name}' for name, share in found.items())}."
        )
        yield Paragraph(text, "warning" * (max(found.values()) > MUCH_BY_SCORE))


def _describe_data(study: Study, summary: Summary) -> str:
    grid = summary.grid
    sides = dict.fromkeys(wording.number(side).removesuffix(".0") for side in grid.cell or ())
    size = f" of {' × '.join(sides)} m" if sides else ""
    # Show only numeric parameters. A path describes the author's machine, not the method.
    params = listed(f"`{name} = {value}`" for name, value in study.params if value[:1].isdigit())
    return (
        f"The study `{study.file.name}` was run with landlang {metadata.version('landlang')} and "
        f"seed {study.seed}{f', with {params}' if params else ''}. It maps {len(study.classes)} "
        f"classes in {listed(map(str, summary.history))} on {grid.rows:,} × {grid.columns:,} "
        f"cells{size}."
    )


def _describe_model(printer: StudyPrinter, model: Model) -> str:
    if isinstance(model.fusion, Weighted):
        weights = dict(model.fusion.weights)
        fused = [each for each in model.learners if each.name in weights]
        how = " in the proportions " + " : ".join(f"{weights[each.name]:.2g}" for each in fused)
    else:
        fused = [each for each in model.learners if each.name in model.fusion.learners]
        how = " with learned weights" + (" for each cell" if model.fusion.per_cell else "")
    learners = listed(f"`{printer.value(each.options)}`" for each in fused)
    drivers = sorted({driver.name for each in model.learners for driver in each.drivers})
    given = f", given the maps with {listed(drivers)}" if drivers else ", given the maps alone"
    fitted = f", fitted on {listed(map(wording.period, model.fit))}" if model.fit else ""
    return without_folders(
        f"The model `{model.name}` takes each cell's potential to change from {learners}"
        f"{f', fused{how}' if len(fused) > 1 else ''}{given}{fitted}, and places change with "
        f"`{printer.value(model.allocator)}`.{CALIBRATED * isinstance(model.allocator, Calibrated)}"
    )


def _describe_scenarios(summary: Summary) -> Iterator[str]:
    yield (
        "Amounts of change were planned in whole cells, as near to demand as the rules allow, and "
        "then placed by a cellular automaton; every run was audited against its rules."
    )
    for name, scenario in summary.scenarios.items():
        parent = f" extends {scenario.parent} and" if scenario.parent else ""
        yield (
            f"The scenario {name}{parent} runs from {scenario.start} to {scenario.until} with "
            f"`{scenario.model}`, {counted(len(scenario.rules), 'rule')} and "
            f"{counted(scenario.runs, 'run')}; its demand is the {scenario.demand}."
        )
    if any(each.ranges for each in summary.scenarios.values()):
        yield (
            "Ranges run from the 10th to the 90th percentile of the runs. After the first, each "
            "run has an error in its rates of conversion, unless the demand is given, and a smooth "
            "random error in its odds. Scenarios share these errors, and are compared in pairs."
        )
    if (residual := max(each.root_residual for each in summary.scenarios.values())) >= 5e-5:
        yield (
            "The transition matrix has no exact root for a period of another length; the nearest "
            f"stochastic matrix was used, with a largest error of {wording.number(residual)}."
        )


def _describe_assessment(summary: Summary) -> Iterator[str]:
    for name, hindcast in summary.hindcasts.items():
        block = f", in blocks of {hindcast.block / 1000:g} km" if hindcast.block else ""
        yield (
            f"The validation {name} simulated {wording.period(hindcast.period)} ({hindcast.terms})"
            f"{block}, with {counted(hindcast.runs, 'run')} of {listed(summary.validation[name])}."
        )
    if summary.hindcasts:
        yield (
            "Cells classed at both dates were scored by the Figure of Merit at several resolutions "
            "(Pontius et al. 2011), kappa simulation (van Vliet et al. 2011), quantity, exchange "
            "and shift (Pontius and Santacruz 2014) and the total operating characteristic "
            "(Pontius and Si 2014). Class areas were compared in squares of 1 % of the land, "
            "pattern by unlike pairs of cells and the number of patches, and chances by the Brier "
            "score and a reliability diagram."
        )
    if any(each.loss_test for each in summary.hindcasts.values()):
        yield "Expected loss was compared with the mapped loss in squares, by the test of VT0007."
    if summary.growth:
        yield "Past growth was described by the indicators of Liu et al. (2017)."
