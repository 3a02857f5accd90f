"""Measure how much change the roulette allocators leave to their fallback, and what seeds do.

    python -m benchmarks.roulette DATA [--cases pie topsfield]

Each case is a reference hindcast, with the observed end totals.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
from scipy import ndimage

import landlang
from benchmarks.skill import CASES, STUDIES
from landlang.layers.opening import open_landscape
from landlang.pipeline.validation.hindcast_runs import HindcastRuns
from landlang.raster.tiled import OUTSIDE, Array
from landlang.tasks.context import Context

SEEDS = {"no_seeds": 0, "some_seeds": 0.01, "many_seeds": 0.1, "all_seeds": 1}
AROUND = np.ones((3, 3), bool)


def outlying_patches(start: Array, end: Array) -> int:
    """Count the new patches that touch no land that had their class at the start."""
    count, changed = 0, (start != end) & (np.maximum(start, end) != OUTSIDE)
    for each in np.unique(end[changed]):
        labels, patches = ndimage.label(changed & (end == each), AROUND)
        beside = ndimage.binary_dilation(start == each, AROUND)
        count += patches - np.count_nonzero(np.unique(labels[beside]))
    return int(count)


def measure(case: str, data: Path, folder: Path) -> None:
    reference, params = STUDIES / f"{case}.lus", {"data": data.absolute()}
    spec = landlang.load(reference, params).validations[0].hindcast
    imports = (reference, "std/models/plus.lus", "std/models/flus.lus")
    lines = [f"import {json.dumps(str(each))}" for each in imports]
    lines += [
        f"model {n} extends plus {{ allocate = cars(seeds = {s}) }}" for n, s in SEEDS.items()
    ]
    models, period = ["flus", "plus", *SEEDS], f"{spec.start} -> {spec.years[-1]}"
    lines.append(
        f"validate v {{ period = {period}, demand = observed, models = [{', '.join(models)}] }}"
    )
    (folder / "study.lus").write_text("\n".join(lines))
    study = landlang.load(folder / "study.lus", params)
    runs = HindcastRuns(open_landscape(study), study.validations[0], study.validations[0].hindcast)
    with Context(folder / "cache") as context:
        start, end = (context.raster(task).to_array() for task in (runs.start_map, runs.end_map))
        print(f"{case}, as mapped: {outlying_patches(start, end):,} outlying patches")
        for name in models:
            own = runs.models[name]
            print(
                f"{case}, {name}: {outlying_patches(start, own.end(0, context).to_array()):,} "
                f"outlying patches; {own.placed_by_score(context):.2%} placed by score; "
                f"Figure of Merit {runs.by_run(name, context)[0].fom:.4f}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    options = parser.parse_args()
    for case in options.cases:
        with tempfile.TemporaryDirectory() as folder:
            measure(case, options.data, Path(folder))


if __name__ == "__main__":
    main()
