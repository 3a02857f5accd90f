"""Run the demo and the tests with the lowest version of each library that pyproject.toml allows.

    python .ci/try_lowest.py VENV [PYTEST ARGUMENTS]

Use the oldest Python that landlang supports, since old libraries have no wheels for a new one.
"""

import subprocess
import sys
import sysconfig
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def lowest_pins() -> list[str]:
    """Return the requirements of the package and of its users' extras, each at its bound."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [each for name, each in project["optional-dependencies"].items() if name != "dev"]
    bounds = (each.split(">=") for group in (project["dependencies"], *extras) for each in group)
    return [f"{name}=={bound}" for name, bound in bounds]


def run(*words: object, cwd: object = ROOT) -> None:
    subprocess.run([python, "-m", *map(str, words)], cwd=str(cwd), check=True)


home = Path(sys.argv[1]).resolve()
subprocess.run([sys.executable, "-m", "venv", home], check=True)
python = Path(sysconfig.get_path("scripts", "venv", {"base": home}), "python")
run("pip", "install", "--quiet", *lowest_pins(), "--editable", ".[dev]")
with tempfile.TemporaryDirectory() as folder:
    run("landlang", "init", "--demo", "study", cwd=folder)
    run("landlang", "run", "study/demo.lus", cwd=folder)
run("pytest", "-q", *sys.argv[2:])
