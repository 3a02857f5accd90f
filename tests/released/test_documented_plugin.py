"""The plug-in that docs/models.md shows runs as it is written there."""

import hashlib
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import landlang
from tests import studies

ROOT = Path(__file__).parents[2]
STUDY = """
model theirs { learner flat = constant(level = 0.25), fuse = flat }
scenario next { model = theirs, until = 2020, step = 10 years }
"""


def documented(language):
    page = (ROOT / "docs" / "models.md").read_text("utf-8")
    section = page.split("## A learner from another package\n")[1]
    return re.search(f"```{language}\n(.*?)```", section, re.DOTALL)[1]


def install(folder):
    """Lay the example out as pip would: a module, and a folder that names its entry point."""
    ((group, points),) = tomllib.loads(documented("toml"))["project"]["entry-points"].items()
    ((name, target),) = points.items()
    info = folder / "example-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: example\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[{group}]\n{name} = {target}\n")
    (folder / f"{target.split(':')[0]}.py").write_text(documented("python"), "utf-8")


def test_the_example_is_the_one_that_was_released():
    """Users have copied it. Editing the page must not be the way to make the next test pass."""
    assert hashlib.sha256(documented("python").encode()).hexdigest()[:16] == "f731aae8f3520f65"


def test_a_study_runs_with_the_example(tmp_path):
    install(tmp_path / "site")
    study = studies.write_study(tmp_path, studies.sprawling(), STUDY)
    done = subprocess.run(
        [sys.executable, "-m", "landlang", "run", study, "--out", tmp_path / "results"],
        cwd=ROOT,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    results = landlang.Results(tmp_path / "results")
    assert set(results.potential("theirs", "town").compressed().tolist()) == {0.25}
    assert studies.totals(results.map("next", 2020) - 1).tolist() == [648, 468, 484]
