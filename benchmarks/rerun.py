"""Time the demo and Bungo from an empty cache, and Bungo again after an edit to its policy."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SCENARIOS = Path(__file__).parents[1] / "scenarios"


def seconds(study: Path, *options: str) -> float:
    began = time.perf_counter()
    command = [sys.executable, "-m", "landlang", "run", study, *options]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = ("--set", f"data={parser.parse_args().data.absolute() / 'bungo'}")
    with tempfile.TemporaryDirectory() as name:
        fresh = shutil.ignore_patterns(".landlang", "out")
        demo, bungo = (
            shutil.copytree(SCENARIOS / stem, Path(name, stem), ignore=fresh) / f"{stem}.lus"
            for stem in ("demo", "bungo")
        )
        print(f"demo, cold: {seconds(demo):.1f} s")
        print(f"bungo, cold: {(cold := seconds(bungo, *data)):.1f} s")
        unchanged = seconds(bungo, *data)
        bungo.write_text(bungo.read_text().replace("1.3 * area", "1.4 * area"))
        for label, again in (
            ("unchanged", unchanged),
            ("after a policy edit", seconds(bungo, *data)),
        ):
            print(f"bungo, {label}: {again:.1f} s, {again / cold:.2f} of the cold run")


if __name__ == "__main__":
    main()
