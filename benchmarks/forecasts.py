"""Measure how believable long forecasts are: by district, in pattern and over decades.

    python benchmarks/forecasts.py DATA [--cases pie wuhan] [--models auto ranked] [--seeds 3]
    python benchmarks/forecasts.py DATA --decades [--pictures FOLDER]

A long hindcast knows two maps. It runs a scenario, year by year, with a demand table that holds the
true class totals of its first and last year. `--decades` runs 30 years on from the last map, with
Markov demand, and compares the land's structure with that of the real maps. Every figure is the
mean over the seeds.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageColor

from landlang import api
from landlang.assess.metrics import scores
from landlang.assess.metrics.districts import district_error
from landlang.layers.landscape import Landscape
from landlang.layers.opening import open_landscape
from landlang.outcomes.pattern import map_pattern, pattern_ratios, reversals
from landlang.pipeline.scenarios.runs import Runs
from landlang.pipeline.training.model_fit import fit_model
from landlang.raster.tiled import OUTSIDE, Array, TiledRaster
from landlang.tasks.context import Context

STUDIES = Path(__file__).parent / "studies"
DECADES = 30
# The structure of the land is measured between cells that are this far apart.
STRUCTURE = 16
ZOOM = 200
MODELS = """
model ranked extends auto { allocate = ranked() }
model sampled extends auto { allocate = sampled() }
"""


class Case(NamedTuple):
    study: str
    start: int
    end: int
    extra: str = ""


CASES = {
    "pie": Case("pie", 1991, 1999),
    "topsfield": Case("topsfield", 1985, 1999),
    "bungo": Case("bungo7", 2005, 2010),
    "kathmandu": Case("kathmandu", 2005, 2020),
    "guadeloupe": Case(
        "guadeloupe", 2005, 2020, 'region = vector(data + "/guadeloupe/ctry_PROJ.shp")'
    ),
    "wuhan": Case("wuhan", 2005, 2013),
}


def open_case(case: Case, text: str, options: argparse.Namespace, folder: Path) -> Landscape:
    imports = [STUDIES / f"{case.study}.lus", *filter(None, [options.file])]
    lines = [f"import {json.dumps(str(path.absolute()))}" for path in imports]
    file = folder / "study.lus"
    file.write_text("\n".join([*lines, case.extra, MODELS, text]), "utf-8")
    return open_landscape(api.load(file, {"data": options.data.absolute()}))


def runs_of(land: Landscape) -> Runs:
    [scenario] = land.study.scenarios
    fitted = fit_model(land, scenario.model, scenario.start, land.study.seed)
    return Runs(land, scenario, scenario.model, [fitted])


def long_hindcast(
    case: Case, model: str, options: argparse.Namespace, folder: Path, context: Context
) -> Iterator[dict[str, float]]:
    """Yield the measures of each seed."""
    land = open_case(case, "", options, folder)
    start, end = (context.raster(land.map(year)) for year in (case.start, case.end))
    names = [each.name for each in land.study.classes]
    first, last = (
        np.bincount(m.to_array().ravel(), minlength=256)[: len(names)] for m in (start, end)
    )
    rows = [["year", *names], [case.start, *first], [case.end, *(last * first.sum() / last.sum())]]
    (folder / "totals.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
    mapped = map_pattern(end, context, start)
    for seed in range(options.seeds):
        text = (
            f"seed = {seed}\nscenario long {{ start = {case.start}, until = {case.end}, "
            f'model = {model}, demand = table("totals.csv", unit = 1 cells) }}'
        )
        runs = runs_of(open_case(case, text, options, folder))
        made = runs.end(0, context)
        guess = context.raster(runs.best_guesses[0]) if runs.best_guesses else made
        table = scores.three_maps(start, end, guess, context)
        _note_pattern(runs, context)
        yield {
            "district": district_error(start, end, made, context),
            **pattern_ratios(map_pattern(made, context, end), mapped),
            "fom": scores.overall(table, len(names)).fom,
        }


def decades(
    name: str, model: str, options: argparse.Namespace, folder: Path, context: Context
) -> Iterator[dict[str, float]]:
    """Yield the measures of each seed's last map, or of the real maps if `model` is "mapped"."""
    case = CASES[name]
    land = open_case(case, "", options, folder)
    years = [each.year for each in land.study.maps]
    real = [context.raster(land.map(year)) for year in years[-3:]]
    now = map_pattern(real[-1], context)

    def measures(period_ends: list[TiledRaster], end: TiledRaster) -> dict[str, float]:
        last = map_pattern(end, context)
        return {
            "stripes": last.stripes,
            "reversals": 100 * (reversals(period_ends, context) or 0),
            **pattern_ratios(last, now),
            "structure": _structure(end.to_array(), real[-1].to_array()),
        }

    if model == "mapped":
        yield measures(real, real[-1])
        return
    for seed in range(options.seeds):
        text = f"seed = {seed}\nscenario long {{ until = {years[-1] + DECADES}, model = {model} }}"
        runs = runs_of(open_case(case, text, options, folder))
        maps = runs.first.maps(context)
        _note_pattern(runs, context)
        period_ends = [maps[year] for year in list(maps)[:: years[-1] - years[-2]]]
        yield measures(period_ends, runs.end(0, context))
        if options.pictures and not seed:
            shown = [real[-1].to_array(), runs.end(0, context).to_array()]
            _draw(shown, land, options.pictures / f"{name}-{model}.png")


def _note_pattern(runs: Runs, context: Context) -> None:
    if runs.pattern:
        print(f"  fitted {context.result(runs.pattern)}", file=sys.stderr)


def _structure(cells: Array, real: Array) -> float:
    """Return how the real map's commonest class correlates with itself STRUCTURE cells away."""
    own = cells == np.bincount(real[real != OUTSIDE]).argmax()
    pairs = []
    for a, b in (
        (np.s_[STRUCTURE:], np.s_[:-STRUCTURE]),
        (np.s_[:, STRUCTURE:], np.s_[:, :-STRUCTURE]),
    ):
        land = (cells[a] != OUTSIDE) & (cells[b] != OUTSIDE)
        pairs.append([own[a][land], own[b][land]])
    return float(np.corrcoef(np.hstack(pairs))[0, 1])


def _draw(maps: list[Array], land: Landscape, file: Path) -> None:
    """Draw the maps side by side. Below each is the square of ZOOM cells in which most changed."""
    palette = np.full((256, 3), 255, np.uint8)
    palette[: len(land.study.classes)] = [ImageColor.getrgb(c.color) for c in land.study.classes]
    height, width = maps[0].shape
    corners = [(r, c) for r in range(0, height - ZOOM, 50) for c in range(0, width - ZOOM, 50)]
    windows = [np.s_[r : r + ZOOM, c : c + ZOOM] for r, c in corners]
    busiest = max(windows, key=lambda at: np.count_nonzero(maps[0][at] != maps[-1][at]))
    side, page = 3 * ZOOM, Image.new("RGB", (3 * ZOOM * len(maps), 6 * ZOOM), "white")
    for column, cells in enumerate(maps):
        whole = Image.fromarray(palette[cells])
        whole.thumbnail((side, side))
        page.paste(whole, (column * side, 0))
        zoomed = Image.fromarray(palette[cells[busiest]]).resize(
            (side, side), Image.Resampling.NEAREST
        )
        page.paste(zoomed, (column * side, side))
    file.parent.mkdir(parents=True, exist_ok=True)
    page.save(file)


LONG = {"district": ".3f", "edge_ratio": ".2f", "patch_ratio": ".2f", "fom": ".4f"}
LATER = {
    "stripes": ".1f",
    "reversals": ".0f",
    **dict.fromkeys(("edge_ratio", "far_ratio", "patch_ratio", "structure"), ".2f"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--models", nargs="+", default=["auto", "ranked", "nearest_edge"])
    parser.add_argument("--file", type=Path, help="a .lus file that defines more models")
    parser.add_argument("--decades", action="store_true", help="run 30 years from the last map")
    parser.add_argument("--pictures", type=Path, help="a folder for pictures of --decades")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--cache", type=Path, help="a cache to keep; by default none is kept")
    options = parser.parse_args()
    formats = LATER if options.decades else LONG
    print(f"| case | model | {' | '.join(formats)} |\n|{'---|' * (len(formats) + 2)}")
    for name in options.cases:
        with (
            tempfile.TemporaryDirectory() as folder,
            Context(options.cache or Path(folder) / "cache") as context,
        ):
            for model in ["mapped"] * options.decades + options.models:
                work = (model, options, Path(folder), context)
                found = list(
                    decades(name, *work) if options.decades else long_hindcast(CASES[name], *work)
                )
                means = (
                    f"{np.mean([each[key] for each in found]):{f}}" for key, f in formats.items()
                )
                print(f"| {name} | {model} | {' | '.join(means)} |", flush=True)


if __name__ == "__main__":
    main()
