"""The tasks that measure every run of a hindcast, and the map that they are scored against."""

from dataclasses import dataclass

from landlang.assess.metrics.districts import district_error
from landlang.assess.metrics.scores import three_maps
from landlang.outcomes.pattern import MapPattern, map_pattern
from landlang.pipeline.scenarios.simulation import Simulation
from landlang.raster.tiled import TiledRaster
from landlang.tasks.context import Context
from landlang.tasks.task import Task


@dataclass(frozen=True)
class RunMaps:
    """The maps that one run is scored on.

    A best guess is made to be right in single cells, and a simulated map is made to look like land.
    So where a run has both, each is scored on its own purpose.
    """

    simulation: Simulation
    best_guess: Task | None
    end_map: Task

    def open(self, context: Context) -> tuple[TiledRaster, TiledRaster, TiledRaster, TiledRaster]:
        """Return the start map, the observed map, the map to score by cell, and the simulated."""
        start, observed = context.raster(self.simulation.start_map), context.raster(self.end_map)
        simulated = self.simulation.end(context)
        guess = context.raster(self.best_guess) if self.best_guess else simulated
        return start, observed, guess, simulated


def mapped_pattern(context: Context, start_map: Task, end_map: Task) -> MapPattern:
    """Measure the pattern of the end map, on the cells that the start map has too."""
    return map_pattern(context.raster(end_map), context, context.raster(start_map))


def measure_run(context: Context, maps: RunMaps) -> object:
    """Return the three-map table, the district error and the pattern of one run.

    If "table" is that of a best guess, "own_table" is that of the simulated map.
    """
    start, observed, guess, simulated = maps.open(context)
    own = three_maps(start, observed, simulated, context).tolist()
    return {
        "table": three_maps(start, observed, guess, context).tolist() if maps.best_guess else own,
        "own_table": own if maps.best_guess else None,
        "district_error": district_error(start, observed, simulated, context),
        "pattern": map_pattern(simulated, context, observed),
    }
