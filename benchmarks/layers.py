"""CPU time, memory and disk of reading, deriving and writing layers, on a synthetic map.

python benchmarks/layers.py FOLDER [ROWS COLUMNS]

The land is an ellipse over half of the grid, with six classes in patches.
"""

import resource
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import rasterio
from affine import Affine

from landlang.layers.opening import open_landscape
from landlang.layers.write import write_classes
from landlang.raster.tiled import tiles
from landlang.study.load import load
from landlang.tasks.context import Context

STUDY = """
map 2000 = raster("map.tif")
driver a_raster = raster("dem.tif")
driver b_slope = slope(a_raster)
driver c_distance = distance(c1)
driver d_share = share(c2, within = 1 km)
driver e_resampled = raster("coarse.tif")
""" + "".join(f"class c{code} {{ codes = [{code}] }}\n" for code in range(1, 7))


def make_files(folder: Path, shape: tuple[int, int]) -> None:
    rng = np.random.default_rng(0)

    def create(name: str, dtype: str, nodata: int, step: int = 1) -> rasterio.io.DatasetWriter:
        place = Affine(100 * step, 0, 2e6, 0, -100 * step, 4.5e6)
        rows, cols = (-(-side // step) for side in shape)
        options = {"compress": "deflate", "zlevel": 1, "tiled": True}
        return rasterio.open(
            folder / name, "w", "GTiff", cols, rows, 1, "EPSG:3035", place, dtype, nodata, **options
        )

    with create("map.tif", "uint8", 0) as classes, create("dem.tif", "int16", -9999) as dem:
        for tile in tiles(shape):
            rows, cols = np.ogrid[tile.slices]
            land = (rows / shape[0] - 0.5) ** 2 + (cols / shape[1] - 0.5) ** 2 < 0.5 / np.pi
            patches = rng.integers(1, 7, (64, 64), np.uint8).repeat(8, 0).repeat(8, 1)
            heights = (400 * np.sin(rows / 90) + 400 * np.sin(cols / 70)).astype(np.int16)
            window = (tile.row, tile.row + tile.height), (tile.col, tile.col + tile.width)
            classes.write(patches[: tile.height, : tile.width] * land, 1, window=window)
            dem.write(np.where(land, heights, -9999), 1, window=window)
    with create("coarse.tif", "float32", -9999, 10) as coarse:
        coarse.write(rng.random(coarse.shape, np.float32), 1)
    (folder / "study.lus").write_text(STUDY)


def measure(label: str, work: Callable[[], Path]) -> None:
    began = time.process_time()
    result = work()
    seconds = time.process_time() - began
    size = sum(file.stat().st_size for file in [result, *result.rglob("*")] if file.is_file())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"{label:12} {seconds:6.1f} CPU s {size / 1e6:7.0f} MB on disk {peak / 1e3:5.0f} MB peak")


def main(folder: Path, shape: tuple[int, int]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "study.lus").exists():
        make_files(folder, shape)
    land = open_landscape(load(folder / "study.lus")[0])
    shutil.rmtree(folder / "cache", ignore_errors=True)
    with Context(folder / "cache", workers=1) as context:
        measure("map", lambda: context.run(land.map(2000)).path())
        for driver in land.study.drivers:
            task = land.layer(driver.expr, 2000, land.map(2000))
            measure(driver.name[2:], lambda task=task: context.run(task).path())

        def write() -> Path:
            raster = context.raster(land.map(2000))
            write_classes(folder / "written.tif", raster, land.grid, land.study.classes)
            return folder / "written.tif"

        measure("writing", write)
    shutil.rmtree(folder / "cache")


if __name__ == "__main__":
    rows, columns = map(int, sys.argv[2:] or (25_927, 30_373))
    main(Path(sys.argv[1]), (rows, columns))
