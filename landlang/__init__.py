"""A language for land-use change studies.

>>> results = landlang.run("study.lus")
>>> results.map("trend", 2030)
"""

import importlib
from typing import Any

# Imported on first use, so that `landlang --help` loads no numerical library.
_HOMES = {
    "load": "landlang.api",
    "check": "landlang.api",
    "run": "landlang.api",
    "Results": "landlang.pipeline.outputs.results",
    "StudyError": "landlang.diagnostics.diagnostic",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'landlang' has no attribute '{name}'")
    return getattr(importlib.import_module(_HOMES[name]), name)
