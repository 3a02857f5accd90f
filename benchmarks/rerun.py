"""Time the demo and Bungo from an empty cache, and Bungo again after an edit to its policy."""

import argparse
import multiprocessing
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import landlang
from landlang.pipeline.job import Job
from landlang.tasks.context import Context
from landlang.tasks.freed_memory import keep_freed_memory
from landlang.tasks.processes import with_processes

SCENARIOS = Path(__file__).parents[1] / "scenarios"
EDITED = "green"


def seconds(study: Path, *options: str, **variables: str) -> float:
    began = time.perf_counter()
    command = [sys.executable, "-m", "landlang", "run", study, *options]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | variables)
    return time.perf_counter() - began


def own_work(study: Path, data: Path, cache: Path) -> tuple[float, float]:
    """Return the seconds for the edited scenario's runs, and then for the maps made from them.

    The runs include their audits and counts. The maps are the chances and the GeoTIFFs.
    """
    keep_freed_memory()
    job = Job(landlang.load(study, {"data": data}))
    with Context(cache) as context:
        job.check(context)
        pending = [task for task, spared in job.plan(context.cache) if not spared]
        own = [task for task in pending if f" {EDITED}" in task.label]
        began = time.perf_counter()
        with with_processes(context) as shared:
            shared.run_all(task for task in own if task.run or ", run " in task.label)
            runs = time.perf_counter() - began
            shared.run_all(own)
        return runs, time.perf_counter() - began - runs


def after_edit(study: Path, data: Path, factor: str, folder: Path) -> list[float]:
    """Return the seconds of an unchanged run, the two of `own_work`, and those after the edit."""
    given, text = ("--set", f"data={data}"), study.read_text()
    unchanged = seconds(study, *given)
    study.write_text(re.sub(r"(?<=cap settlement <= )\S+", factor, text))
    copied = shutil.copytree(study.parent / ".landlang", folder / "copy")
    # Each command has to load the compiled loops, so this must not have them loaded already.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        own = fresh.submit(own_work, study, data, copied).result()
    shutil.rmtree(copied)
    return [unchanged, *own, seconds(study, *given)]


def compiling(study: Path, folder: Path) -> float:
    """Return how much longer a run from an empty cache takes while no loop is compiled yet."""
    variables = {"NUMBA_CACHE_DIR": str(folder / "compiled")}
    first, later = (seconds(study, "--cache", str(folder / n), **variables) for n in ("1", "2"))
    print(f"demo, cold: {later:.1f} s")
    return first - later


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data.absolute() / "bungo"
    with tempfile.TemporaryDirectory() as name:
        fresh, given = shutil.ignore_patterns(".landlang", "out"), ("--set", f"data={data}")
        demo, bungo = (
            shutil.copytree(SCENARIOS / stem, Path(name, stem), ignore=fresh) / f"{stem}.lus"
            for stem in ("demo", "bungo")
        )
        print(f"demo, the first run after installing: {compiling(demo, Path(name)):.1f} s more")
        print(f"bungo, cold: {seconds(bungo, *given):.1f} s")
        for factor in ("1.35", "1.4", "1.45"):
            unchanged, runs, maps, edited = after_edit(bungo, data, factor, Path(name))
            print(
                f"bungo, after a policy edit: {edited:.1f} s, which is {unchanged:.1f} s as if "
                f"unchanged, {runs:.1f} s for that scenario's runs, {maps:.1f} s for their maps, "
                f"and {edited - unchanged - runs - maps:.1f} s more",
                flush=True,
            )


if __name__ == "__main__":
    main()
