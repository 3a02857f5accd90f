"""Time one simulation with 5 and with 50 redlines on overlapping zones, on one thread.

The land has 360,000 cells, and is simulated for 20 years with the default model. Each redline
lets its zone lose a share of the forest that it loses under the trend. In the setting `few`, one
redline in ten allows less than the trend takes. In `most`, they all do. In `frozen`, they allow no
loss at all, so that they all break in the first year.
"""

import argparse
import itertools
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage

import landlang
from benchmarks.synthetic import write_raster
from landlang.layers.opening import open_landscape
from landlang.pipeline.scenarios.runs import Runs
from landlang.pipeline.training.model_fit import fit_model
from landlang.raster.tiled import Array
from landlang.simulation.ledger import Ledger
from landlang.tasks.context import Context

SIDE, REPEATS = 600, 3
FOREST, CROP, BUILT, WATER = range(4)
LAND = """
class forest { codes = [0] }
class crop { codes = [1] }
class built { codes = [2] }
class water { codes = [3] }
map 2015 = raster("2015.tif")
map 2020 = raster("2020.tif")
driver access = raster("access.tif")
"""
# The shares of the trend's loss of forest that the redlines allow. Each list is repeated.
SETTINGS = {
    "few": [1.5, 1.5, 1.5, 1.5, 0.7, 1.5, 1.5, 1.5, 1.5, 1.5],
    "most": [0.5, 0.9, 0.6, 0.8, 0.7],
    "frozen": [0.0],
}


class Timed(NamedTuple):
    seconds: float
    ledger: Ledger
    end: Array  # the last map


def smooth_field(rng: np.random.Generator, width: float) -> Array:
    field = ndimage.gaussian_filter(rng.standard_normal((SIDE, SIDE)), width, mode="wrap")
    return field / field.std()


def write_land(folder: Path) -> Array:
    """Write two maps, between which crop and built land spread where access is good."""
    rng = np.random.default_rng(0)
    access = smooth_field(rng, 40)
    use = 0.5 * access + smooth_field(rng, 5)
    maps = {2015: np.digitize(use, [0.2, 1.7])}
    pressure = use + 0.05 * access + 0.1 * rng.standard_normal(use.shape)
    maps[2020] = np.maximum(maps[2015], np.digitize(pressure, [0.15, 1.68]))
    regrown = (maps[2015] == CROP) & (pressure < 0.12)
    maps[2020][regrown] = FOREST
    lakes = smooth_field(rng, 8) > 2
    for year, classes in maps.items():
        classes[lakes] = WATER
        write_raster(folder / f"{year}.tif", classes.astype(np.uint8))
    write_raster(folder / "access.tif", access.astype(np.float32))
    return maps[2020]


def discs() -> Iterator[Array]:
    """Yield discs that each cover about a sixth of the land."""
    rng, (rows, cols) = np.random.default_rng(1), np.indices((SIDE, SIDE)) / SIDE
    while True:
        row, col, radius = rng.uniform([0.1, 0.1, 0.15], [0.9, 0.9, 0.35])
        yield np.hypot(rows - row, cols - col) < radius


def blots() -> Iterator[Array]:
    """Yield the highest quarter of unrelated smooth fields. They make far more strata."""
    rng = np.random.default_rng(2)
    while True:
        field = smooth_field(rng, 40)
        yield field > np.quantile(field, 0.75)


def redlines(
    folder: Path, zones: list[Array], shares: list[float], start: Array, end: Array
) -> str:
    """Write the zones, and return a scenario with a redline in each. `end` is the trend's map."""
    declared, rules = [], []
    for index, zone in enumerate(zones):
        write_raster(folder / f"z{index}.tif", zone.astype(np.uint8))
        declared.append(f'zone z{index} = raster("z{index}.tif") == 1')
        before, after = ((classes[zone] == FOREST).sum() for classes in (start, end))
        least = before - shares[index % len(shares)] * max(before - after, 0)
        rules.append(f"redline forest >= {least:.0f} ha in z{index}")
    return "\n".join([*declared, scenario(rules)])


def scenario(rules: list[str]) -> str:
    return "\n".join(["scenario s {", "until = 2040, runs = 1", *rules, "}"])


def simulate(path: Path, text: str, repeats: int) -> Timed:
    """Time the simulation task alone, and audit its maps."""
    path.write_text(text)
    study = landlang.load(path)
    land, spec = open_landscape(study), study.scenarios[-1]
    runs = Runs(land, spec, spec.model, [fit_model(land, spec.model, spec.start, study.seed)])
    task, times = runs.first.task, []
    with Context(path.parent / "cache", workers=1) as context:
        # The first pass also fits the model and reads the zones, which stay in the cache.
        context.run(runs.audits[0])
        for _ in range(repeats):
            with context.cache.scratch() as context.output:
                began = time.process_time()
                task.compute(context)
                times.append(time.process_time() - began)
        return Timed(min(times), runs.first.ledger(context), runs.first.end(context).to_array())


def describe(timed: Timed) -> str:
    years = timed.ledger.years
    bound = {rule for year in years for rule, binds in year.binding.items() if binds}
    missed = np.abs(np.subtract(years[-1].planned, years[-1].wanted)).sum() // 2
    return f"{timed.seconds:.2f} s, {len(bound)} bind, demand missed by {missed} cells"


def main() -> None:
    shapes = {"discs": discs, "blots": blots}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", type=int, nargs="+", default=[5, 50])
    parser.add_argument("--zones", choices=shapes, nargs="+", default=list(shapes))
    parser.add_argument("--settings", choices=SETTINGS, nargs="+", default=list(SETTINGS))
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        start, study = write_land(folder), folder / "study.lus"
        trend = simulate(study, LAND + scenario([]), REPEATS)
        print(f"no rules: {trend.seconds:.2f} s")
        for shape, setting in itertools.product(given.zones, given.settings):
            print(f"{shape}, {setting}:")
            seconds = []
            for count in given.rules:
                zones = list(itertools.islice(shapes[shape](), count))
                text = LAND + redlines(folder, zones, SETTINGS[setting], start, trend.end)
                timed = simulate(study, text, REPEATS)
                seconds.append(timed.seconds)
                ratio = f", {seconds[-1] / seconds[0]:.1f} x as long" * (len(seconds) > 1)
                print(f"  {count} redlines: {describe(timed)}{ratio}", flush=True)


if __name__ == "__main__":
    main()
