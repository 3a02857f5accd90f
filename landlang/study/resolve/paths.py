"""Turns a path that is written in a study into a path on this machine."""

import os
import re
from pathlib import Path

from landlang.diagnostics.codes.language import LanguageCode
from landlang.diagnostics.span import Span
from landlang.study.resolve.errors import study_error

_REMOTE = re.compile(r"[a-z][a-z0-9+.-]+://|//|/vsi", re.IGNORECASE)
_LONGEST_NAME, _LONGEST_PATH = 255, 4000  # bytes


def local_path(written: str, folder: Path, span: Span) -> Path:
    """Return the path, starting from `folder`. Refuse a remote or malformed path."""
    text = written.replace("\\", "/")
    path = Path(os.path.normpath(folder / os.path.expanduser(text.replace("\0", ""))))  # noqa: PTH111
    if _REMOTE.match(text) or str(path).startswith("/vsi"):
        message = f"{written} is not a path on this machine, and a study opens no connection"
        fix = "copy the file here, or pin it with `download` and run `landlang fetch`"
        raise study_error(LanguageCode.REMOTE_PATH, span, message, fix)
    sizes = [len(os.fsencode(part)) + 1 for part in path.parts]
    too_long = max(sizes) > _LONGEST_NAME + 1 or sum(sizes) > _LONGEST_PATH
    if not text or too_long or min(text) < " ":
        problem = "is too long" if too_long else "holds a control character" if text else "is empty"
        raise study_error(
            LanguageCode.BAD_VALUE, span, f"this path {problem}", "give the path of a file"
        )
    return path
