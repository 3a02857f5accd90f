"""Saying why a file cannot be written, and what the user can do about it."""

import contextlib
import errno
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from landlang.diagnostics.codes.run import RunCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.diagnostics.span import Span

# These are error numbers of Windows, which `errno` does not tell apart from others.
_DISK_FULL = (39, 112, 1295)
_IN_USE = (32, 33)
# Unless long paths are turned on, Windows says that a folder with a longer path does not exist.
_LONGEST_PATH = 247


def is_disk_full(error: OSError) -> bool:
    # `tempfile` says this if it cannot write four bytes in any of the usual folders.
    no_temporary = str(error.strerror).startswith("No usable temporary directory")
    windows = getattr(error, "winerror", None) in _DISK_FULL
    return windows or no_temporary or error.errno in (errno.ENOSPC, errno.EDQUOT)


def cannot_write(error: OSError, span: Span, otherwise: str = "") -> StudyError:
    """Return the error to show. `otherwise` is a second remedy, such as another folder."""
    path, number = str(error.filename or "the output"), getattr(error, "winerror", None)
    target = str(error.filename2 or path)  # A copy or a move names its source first.
    not_found = sys.platform == "win32" and isinstance(error, FileNotFoundError)
    if number in _IN_USE:
        message = f"{path} is open in another program, such as Excel or QGIS"
        fix = "close it there and try again"
    elif is_disk_full(error):
        message, fix = f"cannot write {target}: the disk is full", "free some space"
    elif error.errno == errno.ENAMETOOLONG or (not_found and len(target) > _LONGEST_PATH):
        message = f"cannot write {target}: the path is too long for this system"
        fix = "use shorter names, or move the study to a folder with a shorter path"
    else:
        message = f"cannot write {target}: {error.strerror or error}"
        fix = "check that you may write there"
    fix += f", or {otherwise}" if otherwise else ""
    return StudyError(Diagnostic(RunCode.CANNOT_WRITE, message, span, fix))


@contextlib.contextmanager
def naming(place: Path) -> Iterator[None]:
    """Give `place` to an error that names no file, as a failed write to an open file does not."""
    try:
        yield
    except OSError as error:
        if error.errno and not error.filename:
            error.filename = os.fspath(place)
        raise
