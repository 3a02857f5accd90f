"""The tasks that read a study's tables."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from landlang.layers.tables.allow import read_allow
from landlang.layers.tables.demand import read_demand
from landlang.raster.tiled import Array
from landlang.study.demand import Table
from landlang.study.rules import Allow
from landlang.study.study import LandClass
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task

# Square metres, by year and then by class.
DemandRows = dict[int, dict[int, float]]


def allow_task(rule: Allow, classes: Sequence[LandClass], digests: Mapping[Path, str]) -> Task:
    """Return the task that reads an `allow` table. `allowed_conversions` gives its result."""
    file = Allow(table=rule.table, sheet=rule.sheet, encoding=rule.encoding, span=rule.span)
    read = call(_read_allow, file, _without_colors(classes))
    return Task("read", rule.table.name, read, digests=digests)


def allowed_conversions(task: Task, context: Context) -> Array:
    """Return an `allow` table as bool [source, target]."""
    return np.array(context.result(task), bool)


def demand_task(
    table: Table,
    classes: Sequence[LandClass],
    unit_area: float | None,
    cell_area: float,
    digests: Mapping[Path, str],
) -> Task:
    """Return the task that reads a demand table. `demand_rows` gives its result."""
    read = call(_read_demand, table, _without_colors(classes), unit_area, cell_area)
    return Task("read", table.path.name, read, digests=digests)


def demand_rows(task: Task, context: Context) -> DemandRows:
    return {year: dict(areas) for year, areas in context.result(task)}


def _without_colors(classes: Sequence[LandClass]) -> list[LandClass]:
    """A table cannot name a class by its colour, so a new colour should not read it again."""
    return [each.model_copy(update={"color": ""}) for each in classes]


def _read_allow(context: Context, rule: Allow, classes: list[LandClass]) -> object:
    return read_allow(rule, classes).tolist()


def _read_demand(
    context: Context,
    table: Table,
    classes: list[LandClass],
    unit_area: float | None,
    cell_area: float,
) -> object:
    rows = read_demand(table, classes, unit_area, cell_area)
    return [(year, list(areas.items())) for year, areas in rows.items()]
