"""Waiting for a file that another program has open.

Windows does not move or remove an open file, nor the folder that holds it. Virus scanners, search
indexers and sync programs open each new file for a moment.
"""

import shutil
import time
from collections.abc import Callable
from pathlib import Path

# The seconds between attempts. They add up to about five.
PAUSES = tuple(0.01 * 2**attempt for attempt in range(9))


def patiently(action: Callable[..., object], *arguments: object) -> None:
    """Call a function, and call it again for some seconds while the system denies it."""
    for pause in PAUSES:
        try:
            action(*arguments)
            return
        except PermissionError:
            time.sleep(pause)
    action(*arguments)


def remove_folder(folder: Path) -> None:
    """Remove a folder if it exists. Raise `OSError` if any of it stays."""
    if folder.exists():
        patiently(shutil.rmtree, folder)
