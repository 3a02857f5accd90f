"""A run folder, opened as arrays and tables."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np
import rasterio

from landlang.assess.summary import Summary
from landlang.diagnostics.diagnostic import Diagnostic
from landlang.report.spreadsheet import Row, read_csv


class Results:
    """Open the folder of any finished run. `landlang.run` returns one of these.

    Parameters
    ----------
    folder
        The run folder, which holds `run.json`.
    diagnostics, computed
        Only `landlang.run` gives these.

    Attributes
    ----------
    summary
        Every number of the report, as a `landlang.assess.summary.Summary`.
    report
        The path of `report.html`.
    diagnostics
        Straight after a run: its warnings, and an error for each `expect` that was not met and for
        each search that found no winner.
    computed
        Straight after a run: how many tasks the cache did not have, by phase.

    Examples
    --------
    >>> results = landlang.Results("out/demo")
    >>> results.summary.area_unit
    'km2'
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
        """Read a simulated map. It is one plausible future: the first run.

        Parameters
        ----------
        scenario
            The name of the scenario.
        year
            Its start year, or one of its simulated years.

        Returns
        -------
        MaskedArray
            The first code of each cell's class. It is masked outside the study area.

        Examples
        --------
        >>> codes = landlang.Results("out/demo").map("trend", 2030)
        >>> sorted(set(codes.compressed().tolist()))
        [1, 2, 3, 4]
        """
        return self._raster("scenarios", scenario, str(year))

    def best_guess(self, scenario: str) -> np.ma.MaskedArray:
        """Read the best guess for each cell in a scenario's last year.

        Parameters
        ----------
        scenario
            The name of a scenario whose model has the `calibrated` allocator, as `auto` does.

        Returns
        -------
        MaskedArray
            The first code of each cell's class. It is masked outside the study area.

        Examples
        --------
        >>> sorted(set(landlang.Results("out/demo").best_guess("trend").compressed().tolist()))
        [1, 2, 3, 4]
        """
        return self._raster("scenarios", scenario, "ensemble/likeliest")

    def probability(self, scenario: str, land_class: str) -> np.ma.MaskedArray:
        """Read each cell's chance of having a class in a scenario's last year.

        Parameters
        ----------
        scenario
            The name of a scenario that has several runs, or the `calibrated` allocator.
        land_class
            The name of the class.

        Returns
        -------
        MaskedArray
            The chances, from 0 to 1. Under other allocators than `calibrated`, or if a param
            varies, they are shares of the runs.

        Examples
        --------
        >>> chances = landlang.Results("out/demo").probability("trend", "built")
        >>> bool(0 <= chances.min() < chances.max() <= 1)
        True
        """
        return self._raster("scenarios", scenario, f"ensemble/probability/{land_class}")

    def hindcast(self, validation: str, model: str) -> np.ma.MaskedArray:
        """Read the end map that a validation scored: the best guess, or else the first run.

        Parameters
        ----------
        validation
            The name of the `validate` block.
        model
            The name of one of its models, or of a baseline.

        Returns
        -------
        MaskedArray
            The first code of each cell's class. It is masked outside the study area.

        Examples
        --------
        >>> landlang.Results("out/demo").hindcast("hindcast", "auto").ndim
        2
        """
        return self._raster("validation", validation, model)

    def potential(self, model: str, land_class: str) -> np.ma.MaskedArray:
        """Read a model's potentials for one class.

        Parameters
        ----------
        model
            The name of the model.
        land_class
            The name of the class.

        Returns
        -------
        MaskedArray
            Each cell's chance, from 0 to 1, of having that class one period after the start map.

        Examples
        --------
        >>> chances = landlang.Results("out/demo").potential("auto", "built")
        >>> bool(0 <= chances.min() < chances.max() <= 1)
        True
        """
        return self._raster("potentials", model, land_class)

    def areas(self, scenario: str) -> list[Row]:
        """Read a scenario's `areas.csv`.

        Parameters
        ----------
        scenario
            The name of the scenario.

        Returns
        -------
        list of dict
            One row for each year, zone, part and class. `pandas.DataFrame` accepts the list.

        Examples
        --------
        >>> list(landlang.Results("out/demo").areas("trend")[0])
        ['year', 'zone', 'part', 'class', 'area_km2', 'carbon_tC']
        """
        return self._table(scenario, "areas.csv")

    def measures(self, scenario: str) -> list[Row]:
        """Read a scenario's `measures.csv`.

        Parameters
        ----------
        scenario
            The name of a scenario, in a study that has a measure.

        Returns
        -------
        list of dict
            One row for each year, zone, part and measure. A flow's row has its amount in the step
            that ends in that year.

        Examples
        --------
        >>> list(landlang.Results("out/demo").measures("trend")[0])
        ['year', 'zone', 'part', 'measure', 'value']
        """
        return self._table(scenario, "measures.csv")

    def ranges(self, scenario: str) -> list[Row]:
        """Read a scenario's `ranges.csv`.

        Parameters
        ----------
        scenario
            The name of a scenario that has several runs, as it does by default.

        Returns
        -------
        list of dict
            One row for each year, zone, part and quantity, which is a class or a measure. "low",
            "middle" and "high" are its 10th, 50th and 90th percentiles.

        Examples
        --------
        >>> list(landlang.Results("out/demo").ranges("trend")[0])
        ['year', 'zone', 'part', 'quantity', 'low', 'middle', 'high']
        """
        return self._table(scenario, "ranges.csv")

    def transitions(self, scenario: str) -> list[Row]:
        """Read a scenario's `transitions.csv`.

        Parameters
        ----------
        scenario
            The name of the scenario.

        Returns
        -------
        list of dict
            One row for each pair of a class on the start map and a class on the last map.

        Examples
        --------
        >>> list(landlang.Results("out/demo").transitions("trend")[0])
        ['from_year', 'to_year', 'from', 'to', 'area_km2']
        """
        return self._table(scenario, "transitions.csv")

    def scores(self, validation: str) -> list[Row]:
        """Read the scores of a validation.

        Parameters
        ----------
        validation
            The name of the `validate` block.

        Returns
        -------
        list of dict
            One row for each model, with its name under "model" and scores such as "fom".

        Examples
        --------
        >>> [row["model"] for row in landlang.Results("out/demo").scores("hindcast")]
        ['auto', 'persistence', 'random', 'nearest_edge']
        """
        return [
            {"model": model, **{k: v for k, v in scores if isinstance(v, int | float | str)}}
            for model, scores in self.summary.validation[validation].items()
        ]

    def _raster(self, kind: str, owner: str, name: str) -> np.ma.MaskedArray:
        with rasterio.open(self.folder / kind / owner / f"{name}.tif") as raster:
            return raster.read(1, masked=True)

    def _table(self, scenario: str, name: str) -> list[Row]:
        return list(read_csv(self.folder / "scenarios" / scenario / name))
