import math
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from landlang.raster import tiled
from landlang.report import figure_files
from landlang.study import specs
from landlang.tasks import processes
from landlang.tasks.context import Context
from tests.figures import draw_roughly

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Most tests are about one run. So in this process a scenario has only one, unless it sets `runs` or
# the test asks for `default_runs`.
DEFAULT_RUNS, specs.DEFAULT_RUNS = specs.DEFAULT_RUNS, ((1, math.inf),)

# Another process would not see what a test has patched.
processes.SECONDS_PER_PROCESS = math.inf

# Drawing the figures takes most of a small run, and few tests look at them.
if os.environ.get("LANDLANG_FIGURES") != "all":
    figure_files.draw = draw_roughly


@pytest.fixture
def default_runs(monkeypatch):
    monkeypatch.setattr(specs, "DEFAULT_RUNS", DEFAULT_RUNS)


@pytest.fixture
def context(tmp_path):
    with Context(tmp_path / "cache", workers=2) as opened:
        yield opened


@pytest.fixture(scope="session")
def data():
    """The folder of real maps."""
    if "LANDLANG_DATA" not in os.environ:
        pytest.skip("LANDLANG_DATA is not set")
    return Path(os.environ["LANDLANG_DATA"])


@pytest.fixture
def small_tiles(monkeypatch):
    """Use tiles of 64 by 64 cells, so that a small map is split into many tiles."""
    monkeypatch.setattr(tiled, "TILE", 64)
