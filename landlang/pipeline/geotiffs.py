"""Writing class maps and chances as GeoTIFFs, and copying a task's GeoTIFFs into the run folder."""

import contextlib
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np

from landlang.layers.grid import Grid
from landlang.layers.landscape import Landscape
from landlang.layers.write import write_classes, write_raster
from landlang.raster.potential import decode
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.study.study import LandClass
from landlang.tasks.cache import MANIFEST
from landlang.tasks.context import RESULT, Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task

NO_CHANCE = -1.0
HUGE_FILE = 50_000_000


class ComputedRaster(TiledRaster):
    """Computes each tile when it is read. It is empty wherever the map `land` has no class."""

    def __init__(self, land: TiledRaster, dtype: type, fill: float, read: Callable[[Tile], Array]):
        super().__init__(land.shape, dtype, fill)
        self._land, self._read = land, read

    def has(self, tile: Tile) -> bool:
        return self._land.has(tile)

    def get(self, tile: Tile) -> Array:
        values = np.where(self._land.get(tile) == OUTSIDE, self.fill, self._read(tile))
        return values.astype(self.dtype, copy=False)


def write_chances(path: Path, grid: Grid, land: TiledRaster, read: Callable[[Tile], Array]) -> None:
    raster = ComputedRaster(land, np.float32, NO_CHANCE, read)
    write_raster(path, raster, grid, nodata=NO_CHANCE, dtype="float32")


def write_chance_maps(
    context: Context, chances: Task, start_map: Task, grid: Grid, names: list[str]
) -> None:
    """Write a file for each class, from a task whose raster is encoded as potentials are."""
    codes, land = context.raster(chances), context.raster(start_map)

    def write(band: int) -> None:
        def read(tile: Tile) -> Array:
            return decode(codes.get(tile)[band])

        write_chances(context.output.path(f"{names[band]}.tif"), grid, land, read)

    context.each(write, range(len(names)), "writing chances")


def write_class_map(
    context: Context, class_map: Task, name: str, grid: Grid, classes: tuple[LandClass, ...]
) -> None:
    write_classes(context.output.path(name), context.raster(class_map), grid, classes)


def mapped_file(land: Landscape, year: int) -> Task:
    """Return the task that writes one of the study's own maps, on the study's grid."""
    write = call(write_class_map, land.map(year), f"{year}.tif", land.grid, land.study.classes)
    return Task("report", f"write the map of {year}", write)


def copy_maps(source: Path, target: Path) -> None:
    # `shutil.copytree` would turn each error into text, and a full disk would go unrecognised.
    for file in source.rglob("*"):
        if file.is_file() and file.name not in (MANIFEST, RESULT):
            copy = target / file.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            _copy(file, copy)


def _copy(source: Path, target: Path) -> None:
    """A huge file becomes a link, so that it takes its room only once.

    The cache notices if the result is then edited. No two results share a file.
    """
    found = source.stat()
    if found.st_size > HUGE_FILE and found.st_nlink == 1:
        with contextlib.suppress(OSError):  # Not every disk has links.
            target.hardlink_to(source)
            return
    shutil.copyfile(source, target)
