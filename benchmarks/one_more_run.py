"""The time of one more 20-year run on Bungo: `auto`, against the first release with `sampled()`.

Each figure is the difference between two whole commands, with few and with many runs. So it
includes the audit and the counts. The first release is taken from git.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT, FIRST_RELEASE = Path(__file__).parents[1], "fa2f564"
FEW, MANY = 10, 40
SAMPLED = "model drawn extends auto { allocate = sampled() }\n"


def seconds(code: Path, study: Path, cache: Path, data: Path, runs: int) -> float:
    command = [sys.executable, "-m", "landlang", "run", study, "--only", "trend", "--cache", cache]
    command += ["--out", f"{cache}-out", "--set", f"data={data}", "--set", f"count={runs}"]
    began = time.perf_counter()
    subprocess.run(command, cwd=code, check=True, capture_output=True)
    return time.perf_counter() - began


def one_more(code: Path, model: str, data: Path, folder: Path) -> float:
    """Return the seconds of one more run with the code in a folder."""
    ignored = shutil.ignore_patterns(".landlang", "out")
    study = shutil.copytree(code / "scenarios/bungo", folder, ignore=ignored) / "bungo.lus"
    text = study.read_text().replace(
        "{ until = 2030 }", f"{{ until = 2030, runs = count, model = {model} }}"
    )
    study.write_text(f"{text}\nparam count = 1\n{SAMPLED}")
    seconds(code, study, folder / "fitted", data, 1)
    few, many = (
        seconds(code, study, shutil.copytree(folder / "fitted", folder / str(runs)), data, runs)
        for runs in (FEW, MANY)
    )
    return (many - few) / (MANY - FEW)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data.absolute() / "bungo"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        archive = ["git", "archive", "--output", folder / "first.zip", FIRST_RELEASE]
        subprocess.run(archive, cwd=ROOT, check=True)
        shutil.unpack_archive(folder / "first.zip", folder / "first")
        for part in ("grammar", "stdlib"):  # Installing would put these inside the package.
            (folder / "first" / part).rename(folder / "first/landlang" / part)
        then = one_more(folder / "first", "drawn", data, folder / "then")
        print(f"the first release with sampled(): {then:.2f} s", flush=True)
        now = one_more(ROOT, "auto", data, folder / "now")
        print(f"auto: {now:.2f} s, {then / now:.1f} x faster")


if __name__ == "__main__":
    main()
