"""Where a study's cache and run folder are, unless the user chooses other folders."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from landlang.disk.scratch import is_read_only
from landlang.study.study import Study

FilePath = str | os.PathLike[str]


def cache_folder(study: FilePath | Study, chosen: FilePath | None = None) -> Path:
    return Path(chosen) if chosen else _file(study).parent / ".landlang"


def run_folder(study: FilePath | Study, chosen: FilePath | None = None) -> Path:
    return Path(chosen) if chosen else _file(study).parent / "out" / _file(study).stem


@contextlib.contextmanager
def cache_for_reading(study: FilePath | Study, chosen: FilePath | None = None) -> Iterator[Path]:
    """Give the cache for a command with no results. A read-only study gets a temporary one."""
    usual = cache_folder(study, chosen)
    if chosen or not is_read_only(usual if usual.exists() else usual.parent):
        yield usual
    else:
        with tempfile.TemporaryDirectory(prefix="landlang-", ignore_cleanup_errors=True) as folder:
            yield Path(folder)


def _file(study: FilePath | Study) -> Path:
    return study.file if isinstance(study, Study) else Path(study)
