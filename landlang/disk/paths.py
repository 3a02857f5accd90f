"""Paths as they are printed and recorded."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path


def shown_path(path: Path, folder: Path) -> str:
    """Return a path from `folder`, with forward slashes. One on another drive is given in full."""
    try:
        return os.path.relpath(path, folder).replace(os.path.sep, "/")
    except ValueError:
        return path.as_posix()


def named_apart(names: Iterable[str]) -> Iterator[str]:
    """Number the names that would be one file on a disk that ignores case."""
    seen = Counter[str]()
    for name in names:
        seen[key := name.casefold()] += 1
        yield f"{name}-{seen[key]}" if seen[key] > 1 else name
