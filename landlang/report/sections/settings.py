"""The tables of the methods, which hold all that is needed to repeat a study."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from landlang.assess import wording
from landlang.assess.summary import FitSummary, Summary
from landlang.disk.paths import shown_path
from landlang.layers.landscape import Landscape
from landlang.printing import properties
from landlang.printing.printer import PrintedStudy, StudyPrinter
from landlang.report.blocks import (
    Paragraph,
    ReportBlock,
    ReportTable,
    TableCell,
    amount,
    code,
    words,
)
from landlang.report.place import system_name
from landlang.report.privacy import without_folders
from landlang.report.sections.methods import models_used
from landlang.study.models import Learner, Model
from landlang.study.options.learners import Tabular
from landlang.study.specs import SimulationSpec
from landlang.tasks.versions import versions

SettingRows = Iterable[tuple[str, str]]
OPENING = (
    "Imports, params and inheritance are written out below, and so is each default. The same "
    "files, settings, seed and versions give the same results. `run.json` has them for programs."
)


def blocks(land: Landscape, summary: Summary) -> Iterator[ReportBlock]:
    study, names = land.study, _file_names(land)
    source = PrintedStudy(study, study.dimensions, study.file.parent, names)
    printer, digests = StudyPrinter(source), study.source_digests | land.sources.inputs
    yield Paragraph(OPENING)
    files = [[code(names[shown_path(p, source.folder)]), code(d)] for p, d in digests.items()]
    yield ReportTable(
        "methods-files", "Input files", ["file", "SHA-256"], sorted(files), folded=True
    )
    yield _table("grid", "The grid", _grid(land, summary))
    declared = properties.study_properties(printer)
    unwanted = ("title", "note", "download ")  # An address may hold a key that is not for clients.
    title = "Seed, classes, dated maps, drivers, zones and measures"
    yield _table("data", title, ((k, v) for k, v in declared.items() if not k.startswith(unwanted)))
    for model in models_used(study, summary):
        yield _table(f"model-{model.name}", f"The model {model.name}", _model(printer, model))
    for fit in summary.fits:
        yield from _fitted(summary, fit, fit.model)
    for fit in summary.other_fits:
        yield from _fitted(summary, fit, f"{fit.model}-{fit.known}")

    def own(found: properties.Properties, spec: SimulationSpec) -> SettingRows:
        """Leave out what the tables above have, and add the rules."""
        found["demand"] = found["demand"].replace(") over ", "), with the conversions of ")
        yield from ((k, v) for k, v in found.items() if declared.get(k) != v and not _of_model(k))
        yield from ((f"rule {n}", rule.text) for n, rule in enumerate(spec.rules, 1))

    for each in (each for each in study.scenarios if each.name in summary.scenarios):
        found = properties.spec_properties(StudyPrinter(source, each), each)
        found["runs"] = str(summary.scenarios[each.name].runs)
        yield _table(f"scenario-{each.name}", f"The scenario {each.name}", own(found, each))
    for test in (each for each in study.validations if each.name in summary.validation):
        found = properties.validation_properties(StudyPrinter(source, test.hindcast), test)
        title = f"The validation {test.name}"
        yield _table(f"validation-{test.name}", title, own(found, test.hindcast))
    for search in (each for each in study.searches if each.name in summary.searches):
        found = properties.search_properties(StudyPrinter(source, search.scenario), search)
        found["trials"] = str(len(summary.searches[search.name].trials))
        found |= {f"requirement {n}": each.text for n, each in enumerate(search.requirements, 1)}
        yield _table(f"search-{search.name}", f"The search {search.name}", found.items())
    yield _table("versions", "Versions of the software", versions().items())


def _table(name: str, title: str, settings: SettingRows) -> ReportTable:
    # A param that holds a path tells of the author's machine. The files' own lines have its effect.
    rows = [
        [words(label), code(without_folders(text))]
        for label, text in settings
        if "param " not in label or text[:1].isdigit() or not {"/", "\\"} & set(text)
    ]
    return ReportTable(f"methods-{name}", title, ["setting", "value"], rows, folded=True)


def _file_names(land: Landscape) -> dict[str, str]:
    """Return a name for each path from the study's folder, which tells nothing of the machine.

    A file outside that folder keeps only as many folders as tell it from the other files.
    """
    study = land.study
    paths = {shown_path(p, study.file.parent): p for p in (*study.sources, *land.sources.inputs)}

    def ending(path: Path) -> str:
        others = [each.parts for each in paths.values() if each != path and each.name == path.name]
        counts = range(1, len(path.parts))
        count = next((n for n in counts if all(o[-n:] != path.parts[-n:] for o in others)), 1)
        return "/".join(path.parts[-count:])

    def is_outside(name: str) -> bool:
        return name.startswith("../") or Path(name).is_absolute()

    return {name: ending(path) if is_outside(name) else name for name, path in paths.items()}


def _grid(land: Landscape, summary: Summary) -> SettingRows:
    grid = land.grid
    yield "coordinate system", system_name(grid)
    if grid.crs and not grid.crs.to_authority(confidence_threshold=100):
        yield "its definition", grid.wkt
    yield "rows and columns", "{} by {}".format(*grid.shape)
    yield "west, south, east and north", ", ".join(f"{each:.12g}" for each in grid.bounds)
    if grid.units_known:
        middle = "" if grid.equal_cells else " in the middle; each cell counts by its true area"
        yield "a cell on the ground", "{:.6g} by {:.6g} m".format(*grid.cell) + middle
    for year, areas in summary.history.items():
        yield f"land with a class in {year}", f"{sum(areas.values()):.8g} {summary.area_unit}"


def _of_model(label: str) -> bool:
    return label.startswith("model") and ": " in label


def _model(printer: StudyPrinter, model: Model) -> SettingRows:
    for learner in model.learners:
        yield f"learner {learner.name}", printer.every_option(learner.options)
        yield f"predictors of {learner.name}", "; ".join(_predictors(printer, learner)) or "none"
    yield "fuse", properties.model_properties(printer, model, "")[": fuse"]
    yield "allocate", printer.every_option(model.allocator)
    periods = wording.listed(map(wording.period, model.fit or ()))
    yield "fitted on", periods or "every interval between the maps up to the start"
    if model.fit_zone:
        yield "fitted in", printer.value(model.fit_zone)


def _predictors(printer: StudyPrinter, learner: Learner) -> Iterator[str]:
    yield from (printer.value(d.expr) + " (categories)" * d.categorical for d in learner.drivers)
    if not isinstance(options := learner.options, Tabular):
        return
    sides = wording.listed(map(str, options.windows))
    derived = {
        f"each class's share of squares of {sides} cells a side": options.windows,
        "the distance to each class": options.distances,
        "the cell's earlier classes, and recent change near it": options.history,
        "the density of edges, and each driver's relief and roughness": options.texture,
    }
    yield from (text for text, used in derived.items() if used)


def _fitted(summary: Summary, fit: FitSummary, name: str) -> Iterator[ReportTable]:
    """Yield a table of the settings that were fitted: the fusion's, and the calibration's."""
    weights = (fit.findings.get("fusion") or {}).get("weights") or {}
    settings = {f"weight of the learner {each}": weight for each, weight in weights.items()}
    caption = (
        "The weights, and each setting that the study leaves out, were fitted on the maps up to "
        f"{fit.known}."
    )
    if found := fit.calibration:
        settings |= {f"weight of {term}": weight for term, weight in found.weights.items()}
        settings |= {n: getattr(found, n) for n in ("randomness", "neighbourhood", "cohesion")}
        settings |= {f"grain of {summary.label(c)}": grain for c, grain in found.grains.items()}
        if found.first_grain is not None:
            settings["grain in the first period"] = found.first_grain
        if not found.tested:
            caption = "The maps have too little change to fit these, so they are the usual values."
    rows: list[list[TableCell | str]] = [
        [label, amount(value)] for label, value in settings.items()
    ]
    if rows:
        title, header = (
            f"The settings of {fit.model}, fitted up to {fit.known}",
            ["setting", "value"],
        )
        yield ReportTable(f"calibration-{name}", title, header, rows, caption, folded=True)
