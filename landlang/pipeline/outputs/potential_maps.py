"""The task that writes a model's potentials as GeoTIFFs, one for each class."""

from landlang.layers.landscape import Landscape
from landlang.pipeline.geotiffs import write_chance_maps
from landlang.pipeline.scenarios.runs import Runs
from landlang.tasks.inputs import call
from landlang.tasks.task import Task


def potential_maps(land: Landscape, runs: Runs) -> Task:
    names = [each.name for each in land.study.classes]
    return Task(
        "report",
        f"write the potentials of {runs.model.name}",
        call(write_chance_maps, runs.potentials, land.map(runs.spec.start), land.grid, names),
        disk=2 * len(names) * land.grid.cells,
    )
