"""The versions of the software. They are part of every key, and run.json records them."""

import contextlib
import functools
import hashlib
import json
import sys
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

LIBRARIES = (
    "numpy", "scipy", "numba", "rasterio", "pyogrio", "shapely", "pyproj", "scikit-learn",
    "openpyxl", "optuna", "matplotlib", "resvg-py", "highspy",
)  # fmt: skip
OPTIONAL_LIBRARIES = ("torch", "torch-geometric")


@functools.cache
def versions() -> dict[str, str]:
    """Return the version of Python, of landlang and of each library that can change a result."""
    found = {name: metadata.version(name) for name in ("landlang", *LIBRARIES)}
    for name in OPTIONAL_LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return {"python": sys.version.split()[0], **found}


@functools.cache
def code_version() -> str:
    """Return a hash of the versions and of landlang's own source code."""
    digest = hashlib.sha256(json.dumps(versions()).encode())
    for source in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()


def plugin_digest(module: str) -> str | None:
    """Return the hash of a module from another package. Every key has landlang's own code."""
    spec = None if module.startswith("landlang.") else find_spec(module)
    if spec is None or spec.origin is None:
        return None
    return hashlib.sha256(Path(spec.origin).read_bytes()).hexdigest()
