"""Writing report.html, with its figures and tables as files beside it."""

import base64
import functools
import re
import shutil
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from jinja2 import Environment
from markupsafe import Markup, escape

from landlang.assess.summary import Summary
from landlang.disk.paths import named_apart
from landlang.layers.landscape import Landscape
from landlang.report.atlas import Atlas, Pictures
from landlang.report.blocks import Chapter, Figure, ReportBlock, ReportTable, Section, unfolded
from landlang.report.figure_files import PNG, SVG, figure_task
from landlang.report.first_screen.answers import answers
from landlang.report.markup import templates_of
from landlang.report.sections import (
    areas,
    assumptions,
    best,
    cards,
    comparisons,
    learning,
    loss_test,
    measures,
    methods,
    past,
    policy,
    ranges,
    risk,
    settings,
    skill,
    where_to_act,
)
from landlang.report.spreadsheet import write_csv
from landlang.tasks.context import Context

MAX_PAGE_BYTES = 14_000_000
# The page holds a copy of each figure's and table's file, the smallest first, up to this in all.
# It links to the rest.
MAX_SAVED_BYTES = 2_000_000


def write_report(
    folder: Path, land: Landscape, summary: Summary, pictures: Pictures, context: Context
) -> None:
    units = {n: re.sub(r"\b(k?m)2\b", r"\1²", unit) for n, unit in summary.measure_units.items()}
    summary = summary.model_copy(update={"measure_units": units})
    atlas = Atlas(summary, pictures, land.grid)
    chapters = [each for each in _chapters(land, summary, atlas) if each.sections]
    blocks = [b for each in chapters for part in each.sections for b in unfolded(part.blocks)]
    figures = [block for block in blocks if isinstance(block, Figure)]
    tables = [block for block in blocks if isinstance(block, ReportTable)]
    drawings = _write_figures(folder / "figures", [*figures, *atlas.figures], summary.note, context)
    _write_tables(folder / "tables", tables)
    files = [f"figures/{each.name}.svg" for each in figures]
    saved = _packed(folder, files + [f"tables/{each.name}.csv" for each in tables])
    shared, first_screen = atlas.data(), answers(land.study, summary)

    def render(bundle: dict[str, bytes], stride: int) -> bytes:
        page = _templates().get_template("report.html")
        return page.render(
            summary=summary,
            answers=first_screen,
            chapters=chapters,
            drawings=drawings,
            atlas=shared | {"stride": stride},
            bundle={name: base64.b64encode(data).decode() for name, data in bundle.items()},
        ).encode()

    # The pictures get the room that is left without them. Base64 takes 4 bytes for every 3.
    packed, stride = atlas.packed((MAX_PAGE_BYTES - len(render(saved, 1))) * 3 // 4)
    (folder / "report.html").write_bytes(render(saved | packed, stride))


def _chapters(land: Landscape, summary: Summary, atlas: Atlas) -> Iterator[Chapter]:
    """Yield the chapters in the order of the first screen's questions. Some may be empty."""
    study = land.study

    def chapter(
        name: str, label: str, title: str, *sections: tuple[str, str, Iterable[ReportBlock]]
    ) -> Chapter:
        built = (Section(key, heading, list(blocks)) for key, heading, blocks in sections)
        return Chapter(name, label, title, [each for each in built if each.blocks])

    opening = "What happens" if summary.scenarios else "The maps"
    yield chapter(
        "future",
        opening,
        opening,
        ("overview", "The scenarios", cards.blocks(summary)),
        ("maps", "Maps", [atlas.land_use(), *atlas.best_guesses()]),
        ("areas", "Areas", areas.blocks(summary)),
        ("measures", "Measures", measures.blocks(summary)),
    )
    yield chapter(
        "policies",
        "Policies",
        "What each policy changes",
        ("comparison", "Scenarios compared", comparisons.comparisons(summary, atlas)),
        ("best", "Best plans and policies", best.blocks(summary, atlas)),
        ("rules", "Rules", policy.rules(summary)),
    )
    yield chapter(
        "places",
        "Land at risk",
        "Where land is at risk",
        ("risk", "Risk", risk.blocks(summary, atlas)),
        ("act", "Where to act", where_to_act.blocks(summary, atlas)),
    )
    yield chapter(
        "certainty",
        "How sure",
        "How sure it is",
        ("ranges", "Ranges", ranges.blocks(summary)),
        ("assumptions", "Assumptions", assumptions.blocks(summary)),
    )
    several = len(summary.validation) > 1
    yield chapter(
        "trust",
        "The model",
        "How far to trust the model",
        *(
            (
                f"validation-{n}",
                "Validation" + f": {n}" * several,
                skill.blocks(study, summary, n, atlas),
            )
            for n in summary.validation
        ),
        *(
            (f"benchmark-{n}", "The benchmark" + f": {n}" * several, loss_test.blocks(summary, n))
            for n in summary.validation
        ),
        ("drivers", "Drivers", learning.blocks(summary)),
        ("growth", "Past growth", past.blocks(summary)),
    )
    yield chapter(
        "methods",
        "Methods",
        "Methods",
        ("description", "How the study was made", methods.blocks(study, summary)),
        ("settings", "All that is needed to repeat it", settings.blocks(land, summary)),
    )


def _write_figures(
    folder: Path, figures: Sequence[Figure], note: str | None, context: Context
) -> dict[str, object]:
    """Write each figure as SVG and as PNG, and return the drawings of its panels."""
    folder.mkdir()
    drawings, tasks = {}, {}
    for figure, name in zip(figures, named_apart(each.name for each in figures), strict=True):
        figure.name = name
        tasks[name] = figure_task(figure, note)
    context.run_all(tasks.values())
    for name, task in tasks.items():
        drawings[name] = context.result(task)
        for file in (SVG, PNG):
            shutil.copyfile(context.run(task).path(file), folder / f"{name}{Path(file).suffix}")
    return drawings


def _write_tables(folder: Path, tables: Sequence[ReportTable]) -> None:
    folder.mkdir()
    for table, name in zip(tables, named_apart(each.name for each in tables), strict=True):
        table.name, rows = name, ([cell.raw for cell in row] for row in table.cells)
        # Two classes may have one label, but a pivot table needs a name for each column.
        write_csv(folder / f"{name}.csv", list(named_apart(table.header)), rows)


def _packed(folder: Path, files: Sequence[str]) -> dict[str, bytes]:
    packed = {name: zlib.compress((folder / name).read_bytes()) for name in files}
    kept, room = {}, MAX_SAVED_BYTES
    for name in sorted(packed, key=lambda name: len(packed[name])):
        if (room := room - len(packed[name])) >= 0:
            kept[name] = packed[name]
    return kept


@functools.cache
def _templates() -> Environment:
    templates = templates_of("landlang.report")
    templates.filters["prose"] = _prose
    templates.filters["zip"] = zip
    templates.policies["json.dumps_kwargs"] = {"sort_keys": False}
    return templates


def _prose(text: str) -> Markup:
    """Escape text for HTML, and mark anything between backticks as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))
