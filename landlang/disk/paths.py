"""Paths as they are printed and recorded."""

import os
from pathlib import Path


def shown_path(path: Path, folder: Path) -> str:
    """Return a path from `folder`, with forward slashes. One on another drive is given in full."""
    try:
        return os.path.relpath(path, folder).replace(os.path.sep, "/")
    except ValueError:
        return path.as_posix()
