"""Time the demo and Bungo from an empty cache, and Bungo again after an edit to its policy."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import landlang
from landlang.pipeline.job import Job
from landlang.tasks.context import Context
from landlang.tasks.processes import with_processes

SCENARIOS = Path(__file__).parents[1] / "scenarios"


def seconds(study: Path, *options: str, **variables: str) -> float:
    began = time.perf_counter()
    command = [sys.executable, "-m", "landlang", "run", study, *options]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | variables)
    return time.perf_counter() - began


def own_runs(study: Path, data: Path, cache: Path) -> float:
    """Return the seconds that the runs take, which `cache` lacks, with their audits and counts."""
    job = Job(landlang.load(study, {"data": data}))
    with Context(cache) as context:
        job.check(context)
        pending = [task for task, spared in job.plan(context.cache) if not spared]
        tasks = [task for task in pending if task.run or ", run " in task.label]
        began = time.perf_counter()
        with with_processes(context) as shared:
            shared.run_all(tasks)
        return time.perf_counter() - began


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
        print(f"bungo, unchanged: {(unchanged := seconds(bungo, *given)):.1f} s")
        bungo.write_text(bungo.read_text().replace("1.3 * area", "1.4 * area"))
        copied = shutil.copytree(bungo.parent / ".landlang", Path(name, "copy"))
        runs, edited = own_runs(bungo, data, copied), seconds(bungo, *given)
        print(
            f"bungo, after a policy edit: {edited:.1f} s, which is an unchanged run, {runs:.1f} s "
            f"for that scenario's runs, and {edited - unchanged - runs:.1f} s more"
        )


if __name__ == "__main__":
    main()
