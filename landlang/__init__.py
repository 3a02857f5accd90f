"""A language for land-use change studies.

`load` reads a study, `check` checks it, and `run` computes it and writes a run folder. `Results`
opens a run folder. `simulate` works on arrays in memory, and writes no file.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from landlang.api import check, load, run, simulate
    from landlang.diagnostics.diagnostic import StudyError
    from landlang.pipeline.in_memory import SimulationResult
    from landlang.pipeline.outputs.results import Results

__all__ = ["Results", "SimulationResult", "StudyError", "check", "load", "run", "simulate"]

# Each name is imported on first use, so that `landlang --help` loads no numerical library.
_MODULES = {
    "load": "landlang.api",
    "check": "landlang.api",
    "run": "landlang.api",
    "simulate": "landlang.api",
    "Results": "landlang.pipeline.outputs.results",
    "SimulationResult": "landlang.pipeline.in_memory",
    "StudyError": "landlang.diagnostics.diagnostic",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'landlang' has no attribute '{name}'")
    return getattr(importlib.import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
