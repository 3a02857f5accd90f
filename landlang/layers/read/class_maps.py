"""Turning a map's codes into class indices."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from landlang.diagnostics.codes.data import Data
from landlang.diagnostics.diagnostic import StudyError
from landlang.layers.faults import fault, listing
from landlang.layers.grid import Grid
from landlang.layers.read.align import Piece
from landlang.layers.read.nodata import as_written, is_usual
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.study.study import Map, Study
from landlang.tasks.context import Context

# More distinct values than any legend has, and more than any has in an almost unbroken run.
CONTINUOUS, UNBROKEN = 300, 64
# Codes that went through arithmetic in float32 come out a few last digits off.
ROUNDING = 1e-6
UNDECLARED = 256


class ClassCodes:
    def __init__(self, study: Study, texts: Mapping[str, float]) -> None:
        """`texts` are the values of a text field, which may be the names of the classes."""
        index: dict[float, int] = dict.fromkeys(study.ignore, OUTSIDE)
        for number, land_class in enumerate(study.classes):
            index |= dict.fromkeys(land_class.codes, number)
            names = land_class.name.casefold(), land_class.label.casefold()
            index |= {code: number for text, code in texts.items() if text.casefold() in names}
        self.count = len(study.classes)
        self.texts = {code: text for text, code in texts.items()}
        self._codes = np.array(sorted(index), np.float64)
        self._classes = np.array([index[code] for code in sorted(index)], np.uint16)

    def classify(self, values: Array, valid: Array) -> Array:
        """uint16: a class index, OUTSIDE or UNDECLARED."""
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
    entry: Map,
    legend: ClassCodes,
    grid: Grid,
    read: Callable[[list[Tile]], Iterable[Piece]],
    runs: Sequence[list[Tile]],
    clip: TiledRaster | None,
    out: TiledRaster,
    context: Context,
) -> dict[str, Sequence[float]]:
    def convert(run: list[Tile]) -> tuple[Array, Array, Counter[float]]:
        cells, area = np.zeros(UNDECLARED + 1, np.int64), np.zeros(UNDECLARED + 1)
        strays: Counter[float] = Counter()
        for tile, values, valid in read(run):
            classes = legend.classify(values, valid if clip is None else valid & _on(clip, tile))
            counts = np.bincount(classes.ravel(), minlength=len(cells))
            cells += counts
            if counts[UNDECLARED]:
                codes, times = np.unique(
                    _snapped(values[classes == UNDECLARED]), return_counts=True
                )
                enough = codes[: CONTINUOUS + 1].tolist()
                strays.update(dict(zip(enough, times.tolist(), strict=False)))
                continue
            if not grid.equal_cells:
                weights = np.broadcast_to(grid.areas(tile), classes.shape)
                area += np.bincount(classes.ravel(), weights.ravel(), len(area))
            out.put(tile, classes)
        return cells[: legend.count], area[: legend.count], strays

    cells, area = np.zeros(legend.count, np.int64), np.zeros(legend.count)
    strays: Counter[float] = Counter()
    for more_cells, more_area, more_strays in context.map(convert, runs, f"map {entry.year}"):
        cells, area = cells + more_cells, area + more_area
        strays.update(more_strays)
        if len(strays) > CONTINUOUS:
            break
    if strays:
        raise _undeclared(entry, strays, legend)
    if not cells.any():
        message = f"{entry.source.path.name} has no cell of any class"
        fix = "check the map's nodata and `ignore`" + (", and `region`" if clip else "")
        raise fault(Data.EMPTY_MAP, entry.source.span, message, fix)
    return {
        "cells": cells.tolist(),
        "area": (cells * grid.cell_area if grid.equal_cells else area).tolist(),
    }


def is_code(value: float) -> bool:
    """Whether a study can list it, in a class or in `ignore`."""
    return not value % 1 and abs(value) <= 2**53


def _snapped(values: Array) -> Array:
    if values.dtype.kind != "f":
        return values
    whole = np.rint(values)
    return np.where(np.isclose(values, whole, ROUNDING, ROUNDING), whole, values)


def _on(clip: TiledRaster, tile: Tile) -> Array:
    return clip.get(tile).view(bool)


def _undeclared(entry: Map, strays: Counter[float], legend: ClassCodes) -> StudyError:
    name, span = entry.source.path.name, entry.source.span
    voids = [code for code in strays if is_usual(code) and not is_code(code)]
    codes = sorted(code for code in strays if not is_usual(code))
    fractions = [code for code in codes if code % 1]
    unbroken = np.count_nonzero(np.diff(codes) == 1) > UNBROKEN
    if fractions or unbroken or len(strays) > CONTINUOUS:
        sign = f"values such as {fractions[0]:.7g}" if fractions else f"over {UNBROKEN} values"
        return fault(
            Data.CONTINUOUS_MAP,
            span,
            f"{name} holds {sign}, so it is a continuous layer and not a map of classes",
            "make it a driver; or, if it was resampled, resample the original by nearest neighbour",
        )
    shown = {code: legend.texts.get(code) or as_written(code) for code in sorted(strays)}
    counts = (f"{shown[c]} ({strays[c]:,} cell{'s' * (strays[c] != 1)})" for c in shown)
    if voids:
        fix = f"add nodata = {shown[voids[0]]} to raster(...)"
    elif all(text.lstrip("-")[:1].isdigit() for text in shown.values()):
        line = f"ignore = [{', '.join(shown.values())}]"
        fix = f"add each to a class's codes, or if it is outside the study area: {line}"
    else:
        fix = "give each a class with that name or label"
    message = f"{name} holds codes that no class declares: {listing(counts, 50)}"
    return fault(Data.UNDECLARED_CODE, span, message, fix)
