"""The task that writes a model's potentials as GeoTIFFs, one for each class."""

from landlang.layers.grid import Grid
from landlang.layers.landscape import Landscape
from landlang.pipeline.geotiffs import write_chances
from landlang.pipeline.scenarios.runs import Runs
from landlang.raster.potential import decode
from landlang.raster.tiled import Array, Tile
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task


def potential_maps(land: Landscape, runs: Runs) -> Task:
    names = [each.name for each in land.study.classes]
    return Task(
        "report",
        f"write the potentials of {runs.model.name}",
        call(_write, runs.potentials, land.map(runs.spec.start), land.grid, names),
        disk=2 * len(names) * land.grid.cells,
    )


def _write(
    context: Context, potentials: Task, start_map: Task, grid: Grid, names: list[str]
) -> None:
    codes, land = context.raster(potentials), context.raster(start_map)

    def write(band: int) -> None:
        def chances(tile: Tile) -> Array:
            return decode(codes.get(tile)[band])

        write_chances(context.output.path(f"{names[band]}.tif"), grid, land, chances)

    context.each(write, range(len(names)), "writing potentials")
