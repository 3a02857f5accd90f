"""A finished run, as arrays and tables."""

import csv
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np
import rasterio

from landlang.assess.summary import Summary
from landlang.diagnostics.diagnostic import Diagnostic
from landlang.report.spreadsheet import FORMULA_STARTS

Row = dict[str, str | float]
TEXT_COLUMNS = ("zone", "part", "class", "from", "to")


class Results:
    """Opens any output folder. Tables are lists of rows, ready for `pandas.DataFrame`; maps are
    masked where there is no land, and hold each class's first code.

    Straight from a run, `diagnostics` has its warnings and unmet expectations, and `computed` the
    number of steps in each phase that the cache did not have.
    """

    def __init__(
        self,
        folder: str | PathLike[str],
        diagnostics: Sequence[Diagnostic] = (),
        computed: Counter[str] | None = None,
    ) -> None:
        self.folder = Path(folder)
        self.report = self.folder / "report.html"
        self.diagnostics = list(diagnostics)
        self.computed = computed or Counter()

    @cached_property
    def summary(self) -> Summary:
        return Summary.model_validate_json((self.folder / "summary.json").read_bytes())

    def map(self, scenario: str, year: int) -> np.ma.MaskedArray:
        return self._raster("scenarios", scenario, str(year))

    def hindcast(self, validation: str, model: str) -> np.ma.MaskedArray:
        return self._raster("validation", validation, model)

    def potential(self, model: str, land_class: str) -> np.ma.MaskedArray:
        return self._raster("potentials", model, land_class)

    def areas(self, scenario: str) -> list[Row]:
        return self._table(scenario, "areas.csv")

    def transitions(self, scenario: str) -> list[Row]:
        return self._table(scenario, "transitions.csv")

    def scores(self, validation: str) -> list[Row]:
        return [
            {"model": model, **{k: v for k, v in scores if isinstance(v, int | float | str)}}
            for model, scores in self.summary.validation[validation].items()
        ]

    def _raster(self, kind: str, owner: str, name: str) -> np.ma.MaskedArray:
        with rasterio.open(self.folder / kind / owner / f"{name}.tif") as raster:
            return raster.read(1, masked=True)

    def _table(self, scenario: str, name: str) -> list[Row]:
        with (self.folder / "scenarios" / scenario / name).open(encoding="utf-8-sig") as file:
            return [{k: _value(k, v) for k, v in row.items()} for row in csv.DictReader(file)]


def _value(column: str, text: str) -> str | float:
    if column in TEXT_COLUMNS:  # without the quote that keeps a spreadsheet from running it
        return (
            text[1:] if text[:1] == "'" and text[1:].lstrip().startswith(FORMULA_STARTS) else text
        )
    return int(text) if text.isdigit() else float(text or "nan")
