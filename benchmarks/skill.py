"""Measure each model's skill on the six reference hindcasts, with the observed end totals.

    python benchmarks/skill.py DATA [--cases pie wuhan] [--models auto plus] [--seeds 3]

DATA holds a folder for each study in studies/. Each cell of the table is the mean over the seeds of
Figure of Merit / kappa-simulation / simulated change over observed change.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from landlang import api
from landlang.assess.schema.hindcast import RunScores
from landlang.layers.opening import open_landscape
from landlang.pipeline.validation.hindcast_runs import HindcastRuns
from landlang.study.study import BASELINES
from landlang.tasks.context import Context

STUDIES = Path(__file__).parent / "studies"
CASES = ("pie", "topsfield", "bungo", "kathmandu", "wuhan", "guadeloupe")
CLASSIC = ("logistic_ca", "mlrmca", "mannmca", "flus", "plus")


def hindcast(case: str, options: argparse.Namespace, folder: Path) -> dict[str, list[RunScores]]:
    """Return each model's scores. The model is fitted again for each seed."""
    reference = STUDIES / f"{case}.lus"
    params = {"data": options.data.absolute()}
    years = [each.year for each in api.load(reference, params).maps]
    start, end = years[1:3] if options.first else years[-3:-1] if options.earlier else years[-2:]
    stock = [name for name in options.models if name not in ("auto", *BASELINES)]
    imports = [options.file.absolute()] if options.file else [f"std/models/{n}.lus" for n in stock]
    file = folder / f"{case}.lus"
    file.write_text(
        "".join(f"import {json.dumps(str(path))}\n" for path in (reference, *imports))
        + f"validate skill {{ period = {start} -> {end}, demand = observed, "
        f"models = [{', '.join(options.models)}], runs = {options.seeds}, refit = true }}\n"
    )
    study = api.load(file, params)
    validation = study.validations[0]
    runs = HindcastRuns(open_landscape(study), validation, validation.hindcast)
    with Context(folder / "cache", options.workers) as context:
        return {name: runs.by_run(name, context) for name in options.models}


def cell(runs: list[RunScores]) -> str:
    fom = sum(run.fom for run in runs) / len(runs)
    kappa = sum(run.kappa_simulation for run in runs) / len(runs)
    simulated = sum(run.hits + run.wrong_hits + run.false_alarms for run in runs)
    observed = sum(run.hits + run.wrong_hits + run.misses for run in runs)
    return f"{fom:.4f} / {kappa:.3f} / {simulated / observed:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--models", nargs="+", default=("auto", *BASELINES, *CLASSIC))
    parser.add_argument("--file", type=Path, help="a .lus file that defines or imports the models")
    parser.add_argument("--earlier", action="store_true", help="score the interval before the last")
    parser.add_argument("--first", action="store_true", help="know only the first two maps")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    found = []
    for case in options.cases:
        print(f"running {case}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as folder:
            found.append(hindcast(case, options, Path(folder)))
    print(f"| model | {' | '.join(options.cases)} |\n|{'---|' * (len(found) + 1)}")
    for name in options.models:
        print(f"| `{name}` | {' | '.join(cell(scores[name]) for scores in found)} |")


if __name__ == "__main__":
    main()
