"""Partitions: one numbered part for each distinct value of a layer."""

import difflib
from typing import Any

import numpy as np

from landlang.diagnostics.codes.data import Data
from landlang.layers.faults import fault, listing
from landlang.layers.layer import Canvas, Layer
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.study.expressions import Expr, Part
from landlang.tasks.context import Context
from landlang.tasks.task import Task

MAX_PARTS = 65_535


def partition(canvas: Canvas, expr: Expr, codes: Layer, within: Task) -> Task:
    """Only the parts that hold a classed cell of `within`, by rising number or by name."""

    def fill(out: TiledRaster, context: Context) -> dict[str, Any]:
        source, land = context.raster(codes.step), context.raster(within)
        result = context.result(codes.step)
        wanted = [tile for tile in land.tiles() if source.has(tile)]

        def on_land(tile: Tile) -> tuple[Array, Array]:
            values = source.get(tile)
            return values, (land.get(tile) != OUTSIDE) & ~np.isnan(values)

        def distinct(tile: Tile) -> Array:
            values, valid = on_land(tile)
            values = values[valid]  # Parts are contiguous, so most cells repeat the one before.
            return np.unique(np.append(values[:1], values[1:][values[1:] != values[:-1]]))

        present = np.empty(0, source.dtype)
        for more in context.map(distinct, wanted):
            present = np.union1d(present, more)
            if len(present) > MAX_PARTS:
                message = f"this partition has more than {MAX_PARTS:,} parts"
                raise fault(Data.TOO_LARGE, expr.span, message, "use a layer of names or codes")
        texts = {code: text for text, code in (result.get("texts") or {}).items()}
        labels = [texts.get(code, f"{code:.15g}") for code in present.tolist()]
        order = np.arange(len(labels))
        if texts and not all(label.lstrip("-").isdigit() for label in labels):
            order = np.argsort(labels)
        numbers = (np.argsort(order) + 1).astype(np.uint16)

        def number(tile: Tile) -> None:
            values, valid = on_land(tile)
            parts = np.zeros(values.shape, np.uint16)
            parts[valid] = numbers[np.searchsorted(present, values[valid])]
            out.put(tile, parts)

        context.each(number, wanted)
        kept = {"kmeans": result["kmeans"]} if "kmeans" in result else {}
        return {"labels": [labels[index] for index in order], **kept}

    label = f"parts of {codes.step.label}"
    return canvas.step(label, "partition", [codes.step, within], np.uint16, fill)


def part_code(part: Part, result: dict[str, Any]) -> float:
    """The value of a part's cells, given the result of its layer's step."""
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
        raise fault(Data.UNKNOWN_PART, part.span, message, fix) from None
