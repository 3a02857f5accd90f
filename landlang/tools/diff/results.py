"""Comparing the output folders of two runs."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np
import rasterio
from rasterio.io import DatasetReader
from rasterio.windows import Window

from landlang.assess.schema.loss_test import LossTestSummary
from landlang.assess.summary import Summary
from landlang.layers.grid import Grid
from landlang.layers.read.offline import offline
from landlang.layers.write import write_raster
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.tools.diff.amounts import amount, change
from landlang.tools.diff.inputs import Sections
from landlang.tools.diff.recorded_inputs import compare_recorded_inputs
from landlang.tools.diff.winners import winner_changes
from landlang.tools.unwritable import writing_in


def read_summary(folder: Path) -> Summary:
    return Summary.model_validate_json((folder / "summary.json").read_bytes())


def compare_results(old: Path, new: Path, out: Path | None) -> Sections:
    """Return the lines that describe the differences, under a heading for each part.

    Scenarios are paired by name. If each run has just one scenario left over, those two are paired
    too. For each pair whose last common maps differ, a difference map is written to `out`, or else
    to a folder `differences` beside `new`. No file is overwritten.
    """
    before, after = read_summary(old), read_summary(new)
    out = out or new.absolute().parent / "differences"
    pairs = [(name, name) for name in before.scenarios if name in after.scenarios]
    only_old = [name for name in before.scenarios if name not in after.scenarios]
    only_new = [name for name in after.scenarios if name not in before.scenarios]
    if len(only_old) == len(only_new) == 1:
        pairs.append((only_old.pop(), only_new.pop()))
    sections = compare_recorded_inputs(old, new)
    sections |= {f"scenario {name}": [f"only in {old}"] for name in only_old}
    sections |= {f"scenario {name}": [f"only in {new}"] for name in only_new}
    for first, second in pairs:
        heading = f"scenario {first}" if first == second else f"from {first} to {second}"
        maps = old / "scenarios" / Path(first).name, new / "scenarios" / Path(second).name
        ran = before.scenarios[first], after.scenarios[second]
        years = (ran[0].areas.keys() & ran[1].areas.keys()) - {each.start for each in ran}
        years = {year for year in years if all((side / f"{year}.tif").exists() for side in maps)}
        if not years:
            sections[heading] = ["no simulated year in common"]
            continue
        year = max(years)
        sections[f"{heading}, {year}"] = [
            *_areas(before, first, after, second, year),
            *_measures(before, first, after, second, year),
            _write_difference(maps[0] / f"{year}.tif", before, maps[1] / f"{year}.tif", after, out),
        ]
    for name in (name for name in before.validation if name in after.validation):
        was, now = before.validation[name], after.validation[name]
        sections[f"validate {name}"] = [
            f"Figure of Merit of {model}: {was[model].fom:.4f} -> {now[model].fom:.4f}"
            for model in was
            if model in now and was[model].fom != now[model].fom
        ] + [*_loss_errors(before.hindcasts[name].loss_test, after.hindcasts[name].loss_test)]
    for name in before.searches | after.searches:
        if name in before.searches and name in after.searches:
            sections[f"search {name}"] = [
                *winner_changes(before.searches[name], after.searches[name])
            ]
        else:
            sections[f"search {name}"] = [f"only in {old if name in before.searches else new}"]
    return {heading: lines for heading, lines in sections.items() if lines}


def _loss_errors(was: LossTestSummary | None, now: LossTestSummary | None) -> Iterator[str]:
    if was and now:
        for model in (model for model in was.models if model in now.models):
            for period in ("fitted", "later"):
                old, new = (getattr(each.models[model], period).medae for each in (was, now))
                if old != new and None not in (old, new):
                    yield f"MedAE of {model} in the {period} period: {old:.4g} -> {new:.4g} ha"


def _areas(before: Summary, first: str, after: Summary, second: str, year: int) -> Iterator[str]:
    was, now = before.scenarios[first].areas[year], after.scenarios[second].areas[year]
    for name in was | now:
        old, new = (was.get(name, 0.0), before.area_unit), (now.get(name, 0.0), after.area_unit)
        yield f"{name}: {change(*old, *new)}"


def _measures(before: Summary, first: str, after: Summary, second: str, year: int) -> Iterator[str]:
    was, now = before.scenarios[first].measures, after.scenarios[second].measures
    for name in was | now:
        old, new = (
            (totals[name][year], summary.measure_units[name]) if name in totals else None
            for totals, summary in ((was, before), (now, after))
        )
        spans = [
            f", total since {summary.scenarios[scenario].start}" * (name in summary.flows)
            for summary, scenario, total in ((before, first, old), (after, second, new))
            if total
        ]
        alike = spans[0] == spans[-1]
        if old and new and alike:
            yield f"measure {name}{spans[0]}: {change(*old, *new)}"
        elif old and new:
            yield f"measure {name}: {amount(*old)}{spans[0]} -> {amount(*new)}{spans[1]}"
        else:
            texts = (amount(*total) if total else "not measured" for total in (old, new))
            yield f"measure {name}{spans[0]}: {' -> '.join(texts)}"


class _DifferenceMap(TiledRaster):
    """A raster that is 0 where two maps agree, and elsewhere has the class on the second map.

    Classes are matched by name, and are numbered from 1 in the order of the second run.
    """

    def __init__(self, sides: list[tuple[DatasetReader, Summary]]) -> None:
        super().__init__(sides[0][0].shape, np.uint8, OUTSIDE)
        self.sides = sides
        self.names = list(sides[1][1].classes)

    def has(self, tile: Tile) -> bool:
        return True

    def get(self, tile: Tile) -> Array:
        old, new = (self._classes(*side, tile) for side in self.sides)
        return np.where((old == OUTSIDE) | (new == OUTSIDE), OUTSIDE, new * (old != new))

    def _classes(self, file: DatasetReader, summary: Summary, tile: Tile) -> Array:
        codes = file.read(1, window=Window(tile.col, tile.row, tile.width, tile.height))
        numbers = np.full(codes.shape, OUTSIDE, np.uint8)
        for name, key in summary.classes.items():
            numbers[codes == key.code] = self.names.index(name) + 1 if name in self.names else 0
        return numbers


def _write_difference(old: Path, before: Summary, new: Path, after: Summary, out: Path) -> str:
    """Write a difference map if any cell differs, and return a line that gives the result."""
    with (
        offline(),
        rasterio.open(old, driver="GTiff") as first,
        rasterio.open(new, driver="GTiff") as second,
    ):
        grids = [Grid(file.shape, file.transform, file.crs) for file in (first, second)]
        if grids[0] != grids[1]:
            return "no difference map, since the two runs are on different grids"
        raster = _DifferenceMap([(first, before), (second, after)])
        cells = sum(int((raster.get(tile) % OUTSIDE > 0).sum()) for tile in raster.tiles())
        if not cells:
            return "no cell differs"
        stems = (f"{new.parent.name}_{new.stem}" + f"_{n}" * (n > 1) for n in count(1))
        path = next(p for stem in stems if not (p := out / f"{stem}.tif").exists())
        keys = dict(enumerate(after.classes.values(), 1))
        colors = {0: "#eeeeee"} | {number: key.color for number, key in keys.items()}
        names = {0: "the same"} | {number: f"now {key.label}" for number, key in keys.items()}
        with writing_in(path):
            out.mkdir(parents=True, exist_ok=True)
            write_raster(
                path, raster, grids[1], nodata=OUTSIDE, dtype="uint8", colors=colors, names=names
            )
    return f"{cells:,} cells differ; the difference map is {path}"
