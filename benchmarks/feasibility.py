"""Time `check` on 20 rules, 20 classes, 30 years and 50 districts, with and without a conflict."""

import tempfile
import time
from pathlib import Path

import numpy as np
from scipy import ndimage

import landlang
from benchmarks.synthetic import write_raster

SIDE, CLASSES = 600, 20
RULES = """
  protect park
  protect c19
  forbid c0 -> [c1, c2]
  forbid c3 -> any in steep
  forbid c4 -> c5 from 2035
  forbid [c6, c7] -> c8 until 2040
  hold c1 for 5 years
  hold c9 for 10 years in steep
  redline c0 >= 0.9 * area(c0) in each district
  redline [c10, c11] >= 0.95 * area([c10, c11]) in each district
  redline c12 >= 1.1 * area(c12) by 2040 in each district
  redline c13 >= 1.2 * area(c13) by 2045
  cap c2 <= 1.3 * area(c2) in each district
  cap c14 <= 0.8 * area(c14) by 2030
  cap c15 <= area(c15) in steep
  cap any -> c13 <= 2 km2 per year
  cap c0 -> any <= 20 ha per year in each district
  target c16 = 1.5 * area(c16) by 2050
  target c17 = 0.7 * area(c17) by 2035
"""
LAST_RULES = {
    "feasible": "target c18 = 1.2 * area(c18) by 2045 in each district",
    "conflicting": "forbid any -> c13 from 2030",
}


def write_land(folder: Path) -> str:
    rng = np.random.default_rng(0)
    fields = ndimage.gaussian_filter(rng.random((CLASSES + 2, SIDE, SIDE)), (0, 3, 3))
    before = fields[:CLASSES].argmax(axis=0)
    drift = (before + rng.integers(1, 5, before.shape)) % CLASSES
    after = np.where(rng.random(before.shape) < 0.08, drift, before)
    rows, cols = np.indices(before.shape)
    layers = {
        "2010": before,
        "2020": after,
        "district": 1 + rows * 5 // SIDE * 10 + cols * 10 // SIDE,
        "park": fields[-1] > np.quantile(fields[-1], 0.85),
        "steep": fields[-2] > np.quantile(fields[-2], 0.7),
    }
    for name, values in layers.items():
        write_raster(folder / f"{name}.tif", values.astype(np.uint8))
    lines = [f"class c{code} {{ codes = [{code}] }}" for code in range(CLASSES)]
    lines += [f'map {year} = raster("{year}.tif")' for year in (2010, 2020)]
    lines += [f'zone {name} = raster("{name}.tif") == 1' for name in ("park", "steep")]
    return "\n".join([*lines, 'zone district = partition(raster("district.tif"))'])


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        land = write_land(folder)
        for case, rule in LAST_RULES.items():
            study = folder / f"{case}.lus"
            study.write_text(f"{land}\nscenario s {{\n  until = 2050{RULES}  {rule}\n}}\n")
            began = time.perf_counter()
            found = landlang.check(study, cache=folder / case)
            errors = [each.message for each in found if each.severity == "error"]
            print(f"{case}: {time.perf_counter() - began:.1f} s for the whole check", *errors)


if __name__ == "__main__":
    main()
