"""Turning the codes in a map's file into class indices.

A class's index is its place in `Study.classes`, counted from 0.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from landlang.diagnostics.codes.data import DataCode
from landlang.diagnostics.diagnostic import StudyError
from landlang.diagnostics.span import Span
from landlang.layers.errors import data_error, listing
from landlang.layers.grid import Grid
from landlang.layers.read.align import TileValues
from landlang.layers.read.nodata import format_nodata, is_common_nodata
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.tasks.context import Context

# A file is not a map of classes if it has more distinct values than the first number, or more
# consecutive values than the second.
CONTINUOUS, UNBROKEN = 300, 64
# Codes that went through float32 arithmetic may differ from a whole number by this much.
ROUNDING = 1e-6
UNDECLARED = 256


class MapOrigin(NamedTuple):
    """The name of a map's file and its place in the study, for error messages."""

    name: str
    span: Span


class ClassCodes:
    """Looks up the class of each code."""

    def __init__(
        self,
        codes: Sequence[Sequence[int]],
        ignore: Sequence[int],
        names: Sequence[Sequence[str]] = (),
        texts: Mapping[str, float] = {},
    ) -> None:
        """`codes` and `names` are by class. `texts` gives the code of each value of a text field.

        A text that is one of a class's names belongs to that class.
        """
        index: dict[float, int] = dict.fromkeys(ignore, OUTSIDE)
        for number, own in enumerate(codes):
            index |= dict.fromkeys(own, number)
            folded = [name.casefold() for name in names[number]] if texts else []
            index |= {code: number for text, code in texts.items() if text.casefold() in folded}
        self.count = len(codes)
        self.texts = {code: text for text, code in texts.items()}
        self._codes = np.array(sorted(index), np.float64)
        self._classes = np.array([index[code] for code in sorted(index)], np.uint16)

    def classify(self, values: Array, valid: Array) -> Array:
        """Return each cell's class index, or OUTSIDE, or UNDECLARED for an unknown code."""
        if values.dtype.itemsize == 1:
            table = self._look_up(np.arange(256, dtype=np.uint8).view(values.dtype))
            classes = table.take(values.view(np.uint8))
        else:
            values = np.where(valid, values, values.flat[valid.argmax()])
            whole = values.dtype.kind != "f" or (values == np.rint(values)).all()
            if not whole:
                values = _snapped(values)
            low, high = float(values.min()), float(values.max())
            if whole and high - low < 1 << 16 and abs(low) < 1 << 52:
                table = self._look_up(np.arange(low, high + 1))
                classes = table.take(values.astype(np.intp) - int(low))
            else:
                classes = self._look_up(values)
        np.copyto(classes, OUTSIDE, where=~valid)
        return classes

    def _look_up(self, values: Array) -> Array:
        place = np.minimum(np.searchsorted(self._codes, values), len(self._codes) - 1)
        return np.where(self._codes[place] == values, self._classes[place], np.uint16(UNDECLARED))


def import_map(
    origin: MapOrigin,
    class_codes: ClassCodes,
    grid: Grid,
    read: Callable[[list[Tile]], Iterable[TileValues]],
    batches: Sequence[list[Tile]],
    clip: TiledRaster | None,
    out: TiledRaster,
    context: Context,
) -> dict[str, Sequence[float]]:
    """Write the class indices to `out`, and return the "cells" and the "area" of each class."""

    def convert(batch: list[Tile]) -> tuple[Array, Array, Counter[float]]:
        cells, area = np.zeros(UNDECLARED + 1, np.int64), np.zeros(UNDECLARED + 1)
        unknown: Counter[float] = Counter()
        for tile, values, valid in read(batch):
            classes = class_codes.classify(
                values, valid if clip is None else valid & _inside(clip, tile)
            )
            counts = np.bincount(classes.ravel(), minlength=len(cells))
            cells += counts
            if counts[UNDECLARED]:
                codes, times = np.unique(
                    _snapped(values[classes == UNDECLARED]), return_counts=True
                )
                enough = codes[: CONTINUOUS + 1].tolist()
                unknown.update(dict(zip(enough, times.tolist(), strict=False)))
                continue
            if not grid.equal_cells:
                weights = np.broadcast_to(grid.areas(tile), classes.shape)
                area += np.bincount(classes.ravel(), weights.ravel(), len(area))
            out.put(tile, classes)
        return cells[: class_codes.count], area[: class_codes.count], unknown

    cells, area = np.zeros(class_codes.count, np.int64), np.zeros(class_codes.count)
    unknown: Counter[float] = Counter()
    for more_cells, more_area, more_unknown in context.map(convert, batches, "classes"):
        cells, area = cells + more_cells, area + more_area
        unknown.update(more_unknown)
        if len(unknown) > CONTINUOUS:
            break
    if unknown:
        raise _undeclared(origin, unknown, class_codes)
    if not cells.any():
        message = f"{origin.name} has no cell of any class"
        fix = "check the map's nodata and `ignore`" + (", and `region`" if clip else "")
        raise data_error(DataCode.EMPTY_MAP, origin.span, message, fix)
    return {
        "cells": cells.tolist(),
        "area": (cells * grid.cell_area if grid.equal_cells else area).tolist(),
    }


def is_code(value: float) -> bool:
    """Return whether a study can list this value, in a class or in `ignore`."""
    return not value % 1 and abs(value) <= 2**53


def _snapped(values: Array) -> Array:
    if values.dtype.kind != "f":
        return values
    whole = np.rint(values)
    return np.where(np.isclose(values, whole, ROUNDING, ROUNDING), whole, values)


def _inside(clip: TiledRaster, tile: Tile) -> Array:
    return clip.get(tile).view(bool)


def _undeclared(origin: MapOrigin, unknown: Counter[float], class_codes: ClassCodes) -> StudyError:
    name, span = origin
    untagged = [code for code in unknown if is_common_nodata(code) and not is_code(code)]
    codes = sorted(code for code in unknown if not is_common_nodata(code))
    fractions = [code for code in codes if code % 1]
    unbroken = np.count_nonzero(np.diff(codes) == 1) > UNBROKEN
    if fractions or unbroken or len(unknown) > CONTINUOUS:
        sign = f"values such as {fractions[0]:.7g}" if fractions else f"over {UNBROKEN} values"
        return data_error(
            DataCode.CONTINUOUS_MAP,
            span,
            f"{name} holds {sign}, so it is a continuous layer and not a map of classes",
            "make it a driver; or, if it was resampled, resample the original by nearest neighbour",
        )
    shown = {code: class_codes.texts.get(code) or format_nodata(code) for code in sorted(unknown)}
    counts = (f"{shown[c]} ({unknown[c]:,} cell{'s' * (unknown[c] != 1)})" for c in shown)
    if untagged:
        fix = f"add nodata = {shown[untagged[0]]} to raster(...)"
    elif all(text.lstrip("-")[:1].isdigit() for text in shown.values()):
        line = f"ignore = [{', '.join(shown.values())}]"
        fix = f"add each to a class's codes, or if it is outside the study area: {line}"
    else:
        fix = "give each a class with that name or label"
    message = f"{name} holds codes that no class declares: {listing(counts, 50)}"
    return data_error(DataCode.UNDECLARED_CODE, span, message, fix)
