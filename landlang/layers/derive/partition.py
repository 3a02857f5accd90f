"""A partition divides the land into parts, with one part for each distinct value of a layer."""

import difflib
from typing import Any, NamedTuple

import numpy as np

from landlang.diagnostics.codes.data import DataCode
from landlang.diagnostics.span import Span
from landlang.layers.errors import data_error, listing
from landlang.layers.grid import Grid
from landlang.layers.layer import Layer, layer_task, new_layer
from landlang.raster.tiled import OUTSIDE, Array, Tile
from landlang.study.expressions import Expr
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task

MAX_PARTS = 65_535


class PartLabel(NamedTuple):
    """The name of a part as the study writes it, such as "Rantau" in `district == "Rantau"`."""

    label: str
    span: Span


def partition(grid: Grid, expr: Expr, codes: Layer, within: Task) -> Task:
    """Return the task that numbers the parts from 1, in the order of their values or names.

    A part is left out if it has no cell with a class on the map `within`.
    """
    number = call(_number_parts, grid, codes.task, within, expr.span)
    return layer_task(f"parts of {codes.task.label}", number, grid, np.uint16)


def _number_parts(
    context: Context, grid: Grid, codes: Task, within: Task, span: Span
) -> dict[str, Any]:
    source, land, result = context.raster(codes), context.raster(within), context.result(codes)
    out = new_layer(context, grid, np.uint16)
    wanted = [tile for tile in land.tiles() if source.has(tile)]

    def on_land(tile: Tile) -> tuple[Array, Array]:
        values = source.get(tile)
        return values, (land.get(tile) != OUTSIDE) & ~np.isnan(values)

    def distinct(tile: Tile) -> Array:
        values, valid = on_land(tile)
        values = values[valid]  # Most cells repeat the one before, and need not be sorted.
        return np.unique(np.append(values[:1], values[1:][values[1:] != values[:-1]]))

    present = np.empty(0, source.dtype)
    for more in context.map(distinct, wanted):
        present = np.union1d(present, more)
        if len(present) > MAX_PARTS:
            message = f"this partition has more than {MAX_PARTS:,} parts"
            raise data_error(DataCode.TOO_LARGE, span, message, "use a layer of names or codes")
    texts = {code: text for text, code in (result.get("texts") or {}).items()}
    labels = [texts.get(code, f"{code:.15g}") for code in present.tolist()]
    order = np.arange(len(labels))
    if texts and not all(label.lstrip("-").isdigit() for label in labels):
        order = np.argsort(labels)
    numbers = (np.argsort(order) + 1).astype(np.uint16)

    def write(tile: Tile) -> None:
        values, valid = on_land(tile)
        parts = np.zeros(values.shape, np.uint16)
        parts[valid] = numbers[np.searchsorted(present, values[valid])]
        out.put(tile, parts)

    context.each(write, wanted)
    kept = {"kmeans": result["kmeans"]} if "kmeans" in result else {}
    return {"labels": [labels[index] for index in order], **kept}


def part_code(part: PartLabel, result: dict[str, Any]) -> float:
    """Return the value of a part's cells. `result` is the result of the layer's task."""
    texts: dict[str, float] = result.get("texts") or {}
    folded = [code for text, code in texts.items() if text.casefold() == part.label.casefold()]
    if part.label in texts or len(folded) == 1:
        return texts.get(part.label, folded[0])
    try:
        return float(part.label)
    except ValueError:
        close = difflib.get_close_matches(part.label, texts, 1)
        fix = f"use one of {listing(texts)}" if texts else "use a number: the layer has no names"
        fix = f'did you mean "{close[0]}"?' if close else fix
        message = f'there is no part named "{part.label}"'
        raise data_error(DataCode.UNKNOWN_PART, part.span, message, fix) from None
