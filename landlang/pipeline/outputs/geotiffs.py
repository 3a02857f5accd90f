"""Steps that write GeoTIFFs. Each one's folder is copied into the results as it stands."""

import math
import shutil
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from landlang.layers.landscape import Landscape
from landlang.layers.write import write_classes, write_raster
from landlang.outcomes import ensemble
from landlang.pipeline.scenarios.simulation import Simulation
from landlang.raster import potential
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.tasks.cache import MANIFEST
from landlang.tasks.context import Context
from landlang.tasks.task import Task

NO_CHANCE = -1.0


class Derived(TiledRaster):
    """Values worked out as they are read, on the tiles of a class map."""

    def __init__(self, like: TiledRaster, dtype: type, fill: float, read: Callable[[Tile], Array]):
        super().__init__(like.shape, dtype, fill)
        self._like, self._read = like, read

    def has(self, tile: Tile) -> bool:
        return self._like.has(tile)

    def get(self, tile: Tile) -> Array:
        values = np.where(self._like.get(tile) == OUTSIDE, self.fill, self._read(tile))
        return values.astype(self.dtype, copy=False)


def copy_maps(source: Path, target: Path) -> None:
    """Copies, not links: editing a result must not alter the cache."""
    bookkeeping = shutil.ignore_patterns(MANIFEST)
    shutil.copytree(source, target, ignore=bookkeeping, dirs_exist_ok=True)


def legend(land: Landscape) -> object:
    return [[each.name, each.label, each.color, each.codes[0]] for each in land.study.classes]


def class_maps(land: Landscape, simulation: Simulation, years: Sequence[int], title: str) -> Task:
    def build(folder: Path, context: Context) -> None:
        maps = simulation.maps(context)

        def write(year: int) -> None:
            write_classes(folder / f"{year}.tif", maps[year], land.grid, land.study.classes)

        context.each(write, years, "writing maps")

    recipe = ["class maps", list(years), legend(land)]
    disk = len(years) * _cells(land) // 8
    return Task("report", f"write {title}", recipe, [simulation.step], build, disk=disk)


def potential_maps(land: Landscape, potentials: Task, start: int, model: str) -> Task:
    names = [each.name for each in land.study.classes]

    def build(folder: Path, context: Context) -> None:
        codes, mapped = context.raster(potentials), context.raster(land.map(start))

        def write(band: int) -> None:
            def chances(tile: Tile) -> Array:
                return potential.decode(codes.get(tile)[band])

            _write_chances(folder / f"{names[band]}.tif", land, mapped, chances)

        context.each(write, range(len(names)), "writing potentials")

    return Task(
        "report",
        f"write the potentials of {model}",
        ["potential maps", names],
        [potentials, land.map(start)],
        build,
        disk=2 * len(names) * _cells(land),
    )


def write_ensemble(
    folder: Path,
    land: Landscape,
    like: TiledRaster,
    votes: Sequence[TiledRaster],
    runs: int,
    context: Context,
) -> None:
    (folder / "probability").mkdir(parents=True)
    names = [*(f"probability/{each.name}" for each in land.study.classes), "agreement"]

    def write(band: int) -> None:
        read = partial(ensemble.shares, votes[band], runs)
        _write_chances(folder / f"{names[band]}.tif", land, like, read)

    context.each(write, range(len(names)), "writing probabilities")


def _write_chances(
    path: Path, land: Landscape, like: TiledRaster, read: Callable[[Tile], Array]
) -> None:
    plane = Derived(like, np.float32, NO_CHANCE, read)
    write_raster(path, plane, land.grid, nodata=NO_CHANCE, dtype="float32")


def _cells(land: Landscape) -> int:
    return math.prod(land.grid.shape)
