"""landlang against landschaft 1.52, the fastest multi-class peer, on the same inputs and cores.

The peer is GPL. It is installed in an environment of its own and called as a black box. Times are
for fitting, predicting and allocating, without imports or reading, unless a row says otherwise.
Martinique is left out, because its study has no drivers for PLUS to learn from.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import landlang
from benchmarks.skill import CASES as REFERENCE_CASES
from benchmarks.synthetic import create
from landlang.layers.opening import open_landscape
from landlang.pipeline.validation.hindcast_runs import HindcastRuns
from landlang.raster.tiled import OUTSIDE, Array
from landlang.tasks.context import Context

HERE = Path(__file__).parent
PEER = HERE.parent / "build" / "peer"
CAP = 60
# Each case is a study, and how many times its maps are repeated along each side.
CASES = {name: (name, 1) for name in (*REFERENCE_CASES, "bungo7")} | {"pie4x4": ("pie", 4)}


def peer_python() -> Path:
    if not (PEER / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", PEER], check=True)
        packages = ["landschaft==1.52.0", "scikit-learn"]
        subprocess.run([PEER / "bin/pip", "install", "--quiet", *packages], check=True)
        (PEER / "installed").touch()
    return PEER / "bin/python"


def write_case(name: str, data: Path, repeat: int, folder: Path) -> tuple[Array, Array]:
    """Write the last three maps and the drivers on one grid and one mask, with a study."""
    study = landlang.load(HERE / "studies" / f"{name}.lus", {"data": data.absolute()})
    land, years = open_landscape(study), [each.year for each in study.maps[-3:]]
    with Context(folder / "aligning") as context:
        maps = np.array([context.raster(land.map(year)).to_array() for year in years])
        tasks = [land.layer(each.expr, years[0], land.map(years[0])) for each in study.drivers]
        drivers = np.array([context.raster(task).to_array() for task in tasks])
    maps[:, (maps == OUTSIDE).any(axis=0) | np.isnan(drivers).any(axis=0)] = OUTSIDE
    maps, drivers = (np.tile(stack, (1, repeat, repeat)) for stack in (maps, drivers))
    lines = ['import "std/models/plus.lus"']
    lines += [f"class c{code} {{ codes = [{code}] }}" for code in range(len(study.classes))]
    cell = land.grid.cell[0]
    for year, stem, values in zip(years, ("earlier", "start", "end"), maps, strict=True):
        with create(folder / f"{stem}.tif", values.shape, "uint8", cell, OUTSIDE) as file:
            file.write(values, 1)
        lines.append(f'map {year} = raster("{stem}.tif")')
    with create(
        folder / "drivers.tif", maps.shape[1:], "float32", cell, np.nan, len(tasks)
    ) as file:
        file.write(drivers)
        file.descriptions = [each.name for each in study.drivers]
    for band, each in enumerate(study.drivers, 1):
        kind = ", categorical = true" * each.categorical
        lines.append(f'driver {each.name} = raster("drivers.tif", band = {band}{kind})')
    settings = f"period = {years[1]} -> {years[2]}, demand = observed, models = [plus]"
    lines.append(f"validate yearly {{ {settings} }}")
    lines.append(f"validate at_once {{ {settings}, step = {years[2] - years[1]} years }}")
    (folder / "study.lus").write_text("\n".join(lines))
    return maps[1], maps[2]


def figure_of_merit(start: Array, end: Array, simulated: Array) -> float:
    changed = ((start != end) | (start != simulated)) & (start != OUTSIDE)
    return float((changed & (simulated == end)).sum() / changed.sum())


class PeerError(Exception):
    """The peer stopped without a map. The argument is the last line of its message."""


def theirs(preset: str, folder: Path, cap: float) -> tuple[float, Array | None]:
    command, log = [peer_python(), HERE / "peer_side.py", preset, folder], folder / "errors.txt"
    with (
        log.open("w") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as peer,
    ):
        peer.stdout.readline()
        try:
            printed = peer.communicate(timeout=cap)[0]
        except subprocess.TimeoutExpired:
            peer.kill()
            return cap, None
    if peer.returncode:
        raise PeerError((log.read_text().splitlines() or ["no message"])[-1])
    return float(printed.split()[-1]), np.load(folder / "simulated.npy")


def ours(name: str, folder: Path) -> tuple[float, Array]:
    """Run twice from an empty cache, and time the second run, which needs no imports."""
    study = landlang.load(folder / "study.lus")
    [validation] = (each for each in study.validations if each.name == name)
    runs = HindcastRuns(open_landscape(study), validation, validation.hindcast).models["plus"]
    for attempt in range(2):
        with Context(folder / f"{name}-{attempt}") as context:
            simulated = runs.end(0, context).to_array()
    return sum(context.seconds[phase] for phase in ("fit", "predict", "allocate")), simulated


def versus(peer: float, finished: bool, seconds: float) -> str:
    return f"{seconds:.2f} s, {'' if finished else 'over '}{peer / seconds:.1f} x faster"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--cap", type=float, default=CAP, help="seconds for each run of the peer")
    options = parser.parse_args()
    for case in options.cases:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            study, repeat = CASES[case]
            start, end = write_case(study, options.data, repeat, folder)
            try:
                peer, simulated = theirs("plus", folder, options.cap)
            except PeerError as error:
                print(f"{case}, the peer's PLUS failed: {error}", flush=True)
                continue
            done = simulated is not None
            score = f"FoM {figure_of_merit(start, end, simulated):.3f}" if done else "capped"
            print(f"{case}, the peer's PLUS in one step: {peer:.2f} s, {score}", flush=True)
            for steps, label in (("at_once", "in one step"), ("yearly", "year by year")):
                seconds, simulated = ours(steps, folder)
                score = f"FoM {figure_of_merit(start, end, simulated):.3f}"
                print(f"{case}, plus {label}: {versus(peer, done, seconds)}, {score}", flush=True)
            if case == "wuhan":
                peer, simulated = theirs("dinamica", folder, options.cap)
                print(f"wuhan, the peer's Dinamica: {peer:.1f} s")
                command = [sys.executable, "-m", "landlang", "run", HERE / "studies/wuhan.lus"]
                command += ["--set", f"data={options.data.absolute()}"]
                command += ["--out", folder / "out", "--cache", folder / "cache"]
                began = time.perf_counter()
                subprocess.run(command, check=True, capture_output=True)
                whole = versus(peer, simulated is not None, time.perf_counter() - began)
                print(f"wuhan, all of `landlang run` with auto, baselines and report: {whole}")


if __name__ == "__main__":
    main()
