"""Compare the new patches that each allocator makes from auto's potentials with the mapped ones."""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
from scipy import ndimage

import landlang
from landlang.layers.opening import open_landscape
from landlang.pipeline.validation.hindcast_runs import HindcastRuns
from landlang.raster.tiled import OUTSIDE, Array
from landlang.tasks.context import Context

ALLOCATORS = ("calibrated", "sampled", "cars", "patches", "ranked")


def patch_sizes(start: Array, end: Array, scored: Array) -> Array:
    """Return the sizes of the 8-connected patches of cells that gained the same class."""
    gained = np.where(scored & (start != end), end, OUTSIDE)
    labelled = (
        ndimage.label(gained == each, np.ones((3, 3)))[0] for each in np.unique(gained)[:-1]
    )
    return np.concatenate([np.bincount(labels.ravel())[1:] for labels in labelled])


def compare(case: str, data: Path, folder: Path) -> None:
    reference, params = Path(__file__).parent / "studies" / f"{case}.lus", {"data": data.absolute()}
    spec = landlang.load(reference, params).validations[0].hindcast
    lines = [f"import {json.dumps(str(reference))}"]
    lines += [f"model by_{name} extends auto {{ allocate = {name}() }}" for name in ALLOCATORS]
    models = ", ".join(f"by_{name}" for name in ALLOCATORS)
    period = f"{spec.start} -> {spec.years[-1]}"
    lines.append(f"validate v {{ period = {period}, demand = observed, models = [{models}] }}")
    (folder / "study.lus").write_text("\n".join(lines))
    study = landlang.load(folder / "study.lus", params)
    runs = HindcastRuns(open_landscape(study), study.validations[0], study.validations[0].hindcast)
    with Context(folder / "cache") as context:
        start, end = (context.raster(task).to_array() for task in (runs.start_map, runs.end_map))
        maps = {name: runs.models[f"by_{name}"].end(0, context).to_array() for name in ALLOCATORS}
    for name, values in {"mapped": end, **maps}.items():
        sizes = patch_sizes(start, values, (start != OUTSIDE) & (end != OUTSIDE))
        print(f"{case}, {name}: {len(sizes):,} patches, of {sizes.mean():.1f} cells on average")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cases", nargs="+", default=["pie", "topsfield", "kathmandu"])
    options = parser.parse_args()
    for case in options.cases:
        with tempfile.TemporaryDirectory() as folder:
            compare(case, options.data, Path(folder))


if __name__ == "__main__":
    main()
