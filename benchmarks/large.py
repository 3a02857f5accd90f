"""`auto` fitted and run for 10 years on synthetic land as large as the Yangtze River Delta.

25,927 x 30,373 cells, half of them land, with 6 classes, 9 drivers, a redline, a cap and a zone.
Each size runs under the same memory budget, and its files are deleted afterwards. Other options,
such as `--cluster local`, go to `landlang run`.
"""

import argparse
import contextlib
import json
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
from rasterio.windows import Window
from scipy import ndimage

from benchmarks.synthetic import create
from landlang.raster.tiled import Array, Tile, tiles

SHAPE, CELL, NODATA = (25_927, 30_373), 30, 0
CLASSES = ("forest", "crop", "grass", "built", "water", "bare")
RASTERS = ("elevation", "rain", "heat", "people", "income", "to_road", "to_town")
# Each field is two waves of these lengths, in cells, so that land does not repeat.
TEXTURES = (1021, 1531)
STUDY = """
title = "A synthetic delta"
driver steepness = slope(elevation)
driver soil = raster("soil.tif", categorical = true)
zone park = elevation > 560

scenario green {
  runs = 1
  until = 2030
  protect park
  redline forest >= 0.985 * area(forest)
  cap built <= 1.1 * area(built)
}
"""
MEASURES = """
measure carbon {
  forest = by_age({ 0: 5, 30: 150 })
  crop = raster("rain.tif") / 20
  unit = "tC"
  per = 1 ha
}
measure emissions = co2(losses(carbon))
measure habitat = habitat_quality({ forest: 1 }, [threat(built, reach = 2 km)])
measure core = core_area(forest, edge = 300 m)
measure patches = patch_count(forest)
"""


class Land:
    def __init__(self, shape: tuple[int, int]) -> None:
        self.shape, rng = shape, np.random.default_rng(0)
        self._waves = []
        for side, smooth in zip(TEXTURES, (6, 40), strict=True):
            waves = rng.standard_normal((len(RASTERS), side, side), np.float32)
            waves = ndimage.gaussian_filter(waves, (0, smooth, smooth), mode="wrap")
            self._waves.append(np.pad(waves / waves.std(), ((0, 0), (0, 512), (0, 512)), "wrap"))

    def tile(self, tile: Tile) -> dict[str, Array]:
        rows, cols = np.ogrid[tile.slices]
        sea = cols > self.shape[1] * (0.5 + 0.2 * np.sin(rows / self.shape[0] * 4 * np.pi))
        if sea.all():
            return {}
        fields = sum(
            waves[:, tile.row % side :, tile.col % side :][:, : tile.height, : tile.width]
            for side, waves in zip(TEXTURES, self._waves, strict=True)
        )
        high, wet, hot, people, income, road, town = fields
        tests = [high < -2.2, people - town > 3, high > 0.4, wet < -2.4, hot > 1.5]
        before = np.select(tests, np.array([5, 4, 1, 6, 3], np.uint8), np.uint8(2))
        luck = np.random.default_rng(tile[:2]).standard_normal(sea.shape, np.float32) / 3
        changes = [
            (before != 5) & (people - town - road / 4 + luck > 3),
            (before == 1) & (high + road / 4 + luck < 0.1),
            (before == 2) & (hot - income / 4 + luck > 1.9),
            (before == 3) & (wet + luck > 2.5),
        ]
        after = np.select(changes, np.array([4, 2, 3, 1], np.uint8), before)
        layers = {"2010": before, "2020": after, "soil": (wet > 0) + 2 * (hot > 0) + 1}
        layers |= {name: 400 + 50 * field for name, field in zip(RASTERS, fields, strict=True)}
        return {name: np.where(sea, NODATA, values) for name, values in layers.items()}


def write_study(folder: Path, shape: tuple[int, int]) -> Path:
    land, kinds = Land(shape), dict.fromkeys(("2010", "2020", "soil"), "uint8")
    kinds |= dict.fromkeys(RASTERS, "int16") | {"elevation": "float32", "people": "float32"}
    with contextlib.ExitStack() as opened, ThreadPoolExecutor() as pool:
        files = {
            name: opened.enter_context(create(folder / f"{name}.tif", shape, kind, CELL, NODATA))
            for name, kind in kinds.items()
        }
        for tile in tiles(shape):
            window = Window(tile.col, tile.row, tile.width, tile.height)
            writes = [
                pool.submit(files[name].write, values.astype(kinds[name]), 1, window)
                for name, values in land.tile(tile).items()
            ]
            for write in writes:
                write.result()
    lines = [f"class {name} {{ codes = [{code}] }}" for code, name in enumerate(CLASSES, 1)]
    lines += [f'map {year} = raster("{year}.tif")' for year in (2010, 2020)]
    lines += [f'driver {name} = raster("{name}.tif")' for name in RASTERS]
    (folder / "large.lus").write_text("\n".join([*lines, STUDY]))
    return folder / "large.lus"


def measure(study: Path, *options: str) -> tuple[float, float, float]:
    """Return the seconds, and the peak bytes of memory and of disk beyond the inputs."""
    command = [sys.executable, "-m", "landlang", "run", study, *options]
    free, began, peak_memory, peak_disk = shutil.disk_usage(study).free, time.perf_counter(), 0, 0
    with (study.parent / "log.txt").open("w") as log, psutil.Popen(command, stdout=log) as run:
        while run.poll() is None:
            with contextlib.suppress(psutil.Error):
                held = sum(each.memory_info().rss for each in (run, *run.children(recursive=True)))
                peak_memory = max(peak_memory, held)
            peak_disk = max(peak_disk, free - shutil.disk_usage(study).free)
            time.sleep(0.1)
    if run.returncode:
        raise subprocess.CalledProcessError(run.returncode, command)
    return time.perf_counter() - began, peak_memory, peak_disk


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shares", nargs="+", type=float, default=[0.1, 1], help="of the cells")
    parser.add_argument("--memory", default="4GB")
    parser.add_argument("--measures", action="store_true", help="add the slowest kinds of measure")
    options, others = parser.parse_known_args()
    times = []
    for share in options.shares:
        shape = (round(SHAPE[0] * share**0.5), round(SHAPE[1] * share**0.5))
        with tempfile.TemporaryDirectory() as name:
            study = write_study(Path(name), shape)
            study.write_text(study.read_text() + MEASURES * options.measures)
            inputs = sum(file.stat().st_size for file in study.parent.iterdir())
            seconds, memory, disk = measure(study, "--memory", options.memory, *others)
            summary = json.loads((study.parent / "out/large/summary.json").read_bytes())
        rules = summary["scenarios"]["green"]["rules"]
        times.append(seconds)
        print(
            f"{shape[0]:,} x {shape[1]:,}: {seconds / 60:.1f} min ({seconds / times[0]:.1f} x the "
            f"first), {memory / 1e9:.1f} GB of memory, {disk / 1e9:.1f} GB of disk beside "
            f"{inputs / 1e9:.1f} GB of inputs; {sum(rule['held'] for rule in rules)} rules held, "
            f"{sum(bool(rule['binds']) for rule in rules)} bound; {summary['timings']}",
            flush=True,
        )


if __name__ == "__main__":
    main()
