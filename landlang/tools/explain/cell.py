"""One cell's story in a finished run."""

import json
import math
import os
from collections.abc import Iterator
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import pyproj
import rasterio
from rasterio.windows import Window

from landlang.layers.grid import Grid
from landlang.layers.landscape import Landscape
from landlang.layers.read.offline import offline
from landlang.layers.tables.allow import read_allow
from landlang.raster.tiled import OUTSIDE
from landlang.study import rules
from landlang.study.node import describe
from landlang.study.study import Scenario
from landlang.tasks.context import Context
from landlang.tasks.task import Task
from landlang.tools.explain.declaration import place

_SHARED = ("seed", "classes", "ignore", "maps", "region", "grid")


def current_scenarios(land: Landscape, out: Path) -> list[Scenario]:
    """Those whose maps in `out` came from the study and the data as they now stand."""

    def shown(path: Path) -> str:
        return Path(os.path.relpath(path, land.study.file.parent)).as_posix()

    try:
        record = json.loads((out / "run.json").read_bytes())
        was, now = _essentials(record["study"]), _essentials(describe(land.study, shown))
        same_data = set(land.inputs.values()) <= set(record["inputs"].values())
        if not same_data or any(was[key] != now[key] for key in _SHARED):
            return []
        kept = [each["name"] for each in now["scenarios"] if each in was["scenarios"]]
    except (OSError, ValueError, KeyError, TypeError):
        return []
    return [
        s for s in land.study.scenarios if s.name in kept and (out / "scenarios" / s.name).exists()
    ]


def _essentials(study: dict[str, Any]) -> dict[str, Any]:
    """Without what changes only the report."""
    classes = [(each["name"], each["codes"]) for each in study["classes"]]
    scenarios = [each | {"zones": None} for each in study["scenarios"]]
    return study | {"classes": classes, "scenarios": scenarios}


def locate(grid: Grid, x: float, y: float) -> tuple[int, int] | None:
    """Row and column. A point that is off the grid is tried as longitude and latitude."""
    points = [(x, y)]
    if grid.crs and not grid.crs.is_geographic and abs(x) <= 180 and abs(y) <= 90:
        with offline():
            points.append(
                pyproj.Transformer.from_crs(4326, grid.wkt, always_xy=True).transform(x, y)
            )
    a, b, c, d, e, f = (~grid.transform)[:6]
    for east, north in points:
        col, row = a * east + b * north + c, d * east + e * north + f
        if 0 <= row < grid.shape[0] and 0 <= col < grid.shape[1]:
            return math.floor(row), math.floor(col)
    return None


class CellStory:
    def __init__(self, land: Landscape, context: Context, out: Path, row: int, col: int) -> None:
        self.land, self.context, self.out = land, context, out
        self.row, self.col = row, col
        self.names = [land_class.name for land_class in land.study.classes]

    def story(self, scenario: Scenario) -> Iterator[str]:
        yield f"scenario {scenario.name}, row {self.row}, column {self.col}"
        history = {
            entry.year: self._planned(self.land.map(entry.year))
            for entry in self.land.study.maps
            if entry.year <= scenario.start
        }
        if history[scenario.start] == OUTSIDE:
            yield "  the cell is outside the study area"
            return
        codes = [land_class.codes[0] for land_class in self.land.study.classes]
        folder = self.out / "scenarios" / scenario.name
        simulated = {
            y: codes.index(int(self._written(folder / f"{y}.tif"))) for y in scenario.years
        }
        yield "  mapped"
        for year, index in history.items():
            yield f"    {year}: {'no data' if index == OUTSIDE else self.names[index]}"
        yield "  simulated"
        for index, stretch in groupby(simulated, lambda year: simulated[year]):
            first, *rest = stretch
            yield f"    {first}{f' to {rest[-1]}' if rest else ''}: {self.names[index]}"
        yield f"  potentials of {scenario.model.name} in {scenario.start}"
        for name in self.names:
            chance = self._written(self.out / "potentials" / scenario.model.name / f"{name}.tif")
            yield f"    {name}: {chance:.4f}"
        life = {scenario.start: history[scenario.start], **simulated}
        effects = [(rule, self._effect(rule, scenario, life)) for rule in scenario.rules]
        yield "  rules" if any(effect for _, effect in effects) else "  no rule bears on it"
        for rule, effect in effects:
            if effect:
                yield f"    {rule.text} ({place(rule.span)}): {effect}"

    def _effect(self, rule: rules.Rule, scenario: Scenario, life: dict[int, int]) -> str | None:
        part = self._part(rule.zone, scenario.start)
        steps = [
            (before, after)
            for before, after in pairwise(life)
            if after >= (rule.first_year or 0) and before < (rule.last_year or after)
        ]
        if part is None or not steps:
            return None
        was = {life[before] for before, _ in steps}
        match rule:
            case rules.Protect():
                held = [(a, b) for a, b in steps if not rule.classes or life[a] in rule.classes]
                return (
                    f"held it as {self.names[life[held[0][0]]]} to {held[-1][1]}" if held else None
                )
            case rules.Forbid():
                barred = {t for t in rule.targets for s in was & {*rule.sources} if s != t}
                return f"barred it from becoming {self._listed(barred)}" if barred else None
            case rules.Allow():
                allowed = read_allow(rule, self.land.study.classes)
                barred = {t for s in was for t in range(len(self.names)) if not allowed[s, t]}
                return f"barred a step to {self._listed(barred)}" if barred else None
            case rules.Hold():
                gains = [b for a, b in steps if life[b] in rule.classes and life[a] != life[b]]
                return f"held it from {gains[0]} to {gains[0] + rule.years}" if gains else None
            case rules.Prefer():
                return (
                    f"multiplied its score for {self._listed({*rule.classes})} by {rule.factor:g}"
                )
            case rules.FlowCap() | rules.Scale():
                return f"bore on how much converted{part}" if was & {*rule.sources} else None
        return f"bore on the total that it counts toward{part}"

    def _part(self, zone: rules.Zone | None, start: int) -> str | None:
        """None if the cell is not in the zone; for a partition, the part that it is in."""
        if zone is None:
            return ""
        if not zone.partition:
            return "" if self._planned(self.land.zone(zone.expr, start)) else None
        step = self.land.partition(zone.expr, start)
        number = self._planned(step)
        return f" in {self.context.result(step)['labels'][number - 1]}" if number else None

    def _listed(self, classes: set[int]) -> str:
        return " or ".join(self.names[index] for index in sorted(classes))

    def _planned(self, step: Task) -> int:
        return int(self.context.raster(step).window(self.row, self.col, 1, 1)[0, 0])

    def _written(self, path: Path) -> float:
        with offline(), rasterio.open(path, driver="GTiff") as file:
            return float(file.read(1, window=Window(self.col, self.row, 1, 1))[0, 0])
