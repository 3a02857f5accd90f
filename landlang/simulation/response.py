"""Responsive demand: each conversion's amount is the sum of its chances on the land that is left.

The sums are made in a simulation that has no rules. A scenario with rules follows the rates of
that simulation, as it would follow a Markov trend. So a cell that a rule bars still counts.
"""

from collections.abc import Callable

import numpy as np

from landlang.demand.counts import LandCounts, districts
from landlang.demand.markov import probabilities
from landlang.demand.schedule import DemandSchedule
from landlang.demand.trend import MatricesByStep, Trend
from landlang.learn.calibration.levelling import level, levelled
from landlang.raster.potential import decode
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.simulation.state import StartLand
from landlang.study.specs import SimulationSpec
from landlang.tasks.context import Context

LEAST_CHANCE = np.float32(1e-10)
# Potentials are levelled on about this many cells, and on at least LEAST_SAMPLE of each class.
SAMPLE, LEAST_SAMPLE = 1_000_000, 20_000


class Response:
    """Builds a run's demand as its chances become known. `matrices` records what they gave."""

    def __init__(
        self,
        spec: SimulationSpec,
        counts: LandCounts,
        land: StartLand,
        trend: Callable[[MatricesByStep], Trend],
    ) -> None:
        self._spec, self._counts, self._land, self._trend = spec, counts, land, trend
        self._mapped = probabilities(counts.changes[spec.demand.periods[-1]].sum(axis=0))
        # A conversion that the maps never showed is not asked for.
        self._factors = ((self._mapped > 0) | np.eye(counts.classes, dtype=bool)).astype(float)
        self.matrices: MatricesByStep = {}

    def level_on(self, potentials: TiledRaster, context: Context) -> None:
        """Scale potentials that are not calibrated, to give the mapped rates on the start map."""
        cells = self._counts.cells[self._spec.start].sum(axis=0)
        strides = np.maximum(np.minimum(cells.sum() // SAMPLE, cells // LEAST_SAMPLE), 1)
        start = self._land.classes

        def sample(tile: Tile) -> tuple[Array, Array]:
            classes = start.get(tile).ravel()
            chosen = np.concatenate(
                [np.flatnonzero(classes == k)[::n] for k, n in enumerate(strides)]
            )
            return classes[chosen], _chances(potentials, tile, chosen)

        sources, chances = zip(*context.map(sample, start.tiles()), strict=True)
        source = np.concatenate(sources)
        self._factors = level(np.hstack(chances), source, np.ones(source.size), self._mapped)

    def schedule(
        self, step: int, potentials: TiledRaster, classes: TiledRaster, context: Context
    ) -> DemandSchedule:
        """Return the schedule that follows these potentials from `step` on.

        They are for the map `classes`, with which the step's period began.
        """
        district, count = districts(self._spec, self._counts), self._counts.classes
        size, strata, factors = (district.max() + 1) * count, self._land.strata, self._factors

        def add_up(tile: Tile) -> Array:
            cells = np.flatnonzero(classes.get(tile) != OUTSIDE)
            source = classes.get(tile).take(cells)
            rows = district[strata.get(tile).take(cells)] * count + source
            chances = levelled(_chances(potentials, tile, cells), source, factors)
            return np.array([np.bincount(rows, each, size) for each in chances]).T

        sums = sum(context.map(add_up, classes.tiles()), np.zeros((size, count)))
        self.matrices[step] = [probabilities(s).tolist() for s in sums.reshape(-1, count, count)]
        return DemandSchedule(self._spec, self._counts, self._trend(self.matrices))


def _chances(potentials: TiledRaster, tile: Tile, cells: Array) -> Array:
    codes = potentials.get(tile)
    return np.maximum(decode(codes.reshape(len(codes), -1).take(cells, axis=1)), LEAST_CHANCE)
