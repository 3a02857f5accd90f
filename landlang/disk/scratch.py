"""Folders to work in, beside the place where a finished file will go.

`tempfile` does not suit this on Windows. Where it may not write, it tries other names almost for
ever. And a file that is moved out of its folders can be read by no other user.
"""

import contextlib
import errno
import secrets
from collections.abc import Iterator
from pathlib import Path

from landlang.disk.patience import remove_folder

# Names are short, because Windows limits a whole path to 259 characters.
NAME_PATTERN = "[0-9a-f]" * 12


def unique_name() -> str:
    return secrets.token_hex(6)


@contextlib.contextmanager
def scratch_in(parent: Path) -> Iterator[Path]:
    """Give a new hidden folder, which is removed when the block ends."""
    folder = parent / f".{unique_name()}"
    folder.mkdir()
    try:
        yield folder
    finally:
        with contextlib.suppress(OSError):
            remove_folder(folder)


def is_read_only(folder: Path) -> bool:
    """Return whether a folder refuses new files. On Windows, `os.access` never says so."""
    try:
        with scratch_in(folder):
            return False
    except OSError as error:
        return isinstance(error, PermissionError) or error.errno == errno.EROFS
