"""The tasks that read the tables of measures, and putting their numbers into a study's nodes."""

from collections.abc import Sequence
from typing import Any, TypeVar

from pydantic import BaseModel

from landlang.diagnostics.codes.data import DataCode
from landlang.layers.errors import data_error
from landlang.layers.landscape import Landscape
from landlang.layers.tables.class_values import read_class_values
from landlang.study.expressions import Number
from landlang.study.measures import ClassValues, TableValues
from landlang.study.node import Node, rewrite, walk
from landlang.study.study import LandClass
from landlang.syntax.limits import CLASSES
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import IfNeeded, Task

Nodes = TypeVar("Nodes")


class ClassAmounts(BaseModel):
    values: list[float]  # by class
    averaged: list[int]  # the classes whose codes have different amounts


def table_tasks(land: Landscape, nodes: Any, start: int) -> tuple[Task, ...]:
    """Return a task for each table of a measure in `nodes`, in the order of `walk`."""
    tables = [node for node in walk(nodes) if isinstance(node, TableValues)]
    for table in tables:
        land.sources.open_table(table)
    classes = [each.model_copy(update={"color": ""}) for each in land.study.classes]
    split = len(classes) < sum(len(each.codes) for each in classes) <= CLASSES
    by_code = IfNeeded(land.map_of_codes(start)) if tables and split else None
    return tuple(
        Task(
            "read",
            table.path.name,
            call(
                _read,
                table.model_copy(update={"square_metres": 1, "years": None}),
                classes,
                by_code,
            ),
            digests=land.sources.digests,
        )
        for table in tables
    )


def with_tables(nodes: Nodes, tasks: Sequence[Task], context: Context) -> Nodes:
    """Return `nodes` with each table replaced by its numbers. `tasks` are from `table_tasks`."""
    results = iter([ClassAmounts.model_validate(context.result(task)) for task in tasks])

    def filled(node: Node) -> Node:
        if not isinstance(node, TableValues):
            return node
        values = tuple(Number(value=value) for value in next(results).values)
        return ClassValues(values=values, square_metres=node.square_metres, years=node.years)

    return rewrite(nodes, filled) if tasks else nodes


def _read(
    context: Context, table: TableValues, classes: list[LandClass], by_code: IfNeeded | None
) -> ClassAmounts:
    """A class with several codes gets the mean of their amounts, weighted by their mapped areas."""
    found = ClassAmounts(values=[], averaged=[])
    codes = [code for each in classes for code in each.codes]
    for index, amounts in enumerate(read_class_values(table, classes)):
        own, values = classes[index], set(amounts.values())
        if None in amounts or (len(values) == 1 and len(amounts) == len(own.codes)):
            found.values.append(values.pop())
            continue
        areas = dict.fromkeys(codes, 1.0)
        if by_code:
            areas = dict(zip(codes, context.result(by_code.task)["area"], strict=True))
        weights = {code: areas[code] for code in own.codes if areas[code]}
        if lacking := [code for code in weights if code not in amounts]:
            message = f"{table.path.name} has no row for the code {lacking[0]} of {own.name}"
            fix = f"add one, or give the whole class one row with the name {own.name}"
            raise data_error(DataCode.TABLE_LAYOUT, table.span, message, fix)
        weights = weights or {code: 1.0 for code in own.codes if code in amounts}
        total = sum(weight * amounts[code] for code, weight in weights.items())
        if len(used := {amounts[code] for code in weights}) > 1:
            found.averaged.append(index)
        found.values.append(total / sum(weights.values()) if len(used) > 1 else used.pop())
    return found
