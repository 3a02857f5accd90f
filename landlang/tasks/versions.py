"""The versions of the software. They are part of every key, and run.json records them."""

import contextlib
import functools
import hashlib
import json
import sys
from importlib import metadata
from pathlib import Path

LIBRARIES = (
    "numpy", "scipy", "numba", "rasterio", "pyogrio", "shapely", "pyproj", "scikit-learn",
    "openpyxl", "resvg-py",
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
