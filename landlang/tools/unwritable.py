"""Reporting a folder that cannot be written to."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from landlang.diagnostics.codes.run import RunCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.diagnostics.span import Span


@contextlib.contextmanager
def writing_in(folder: Path, span: Span | None = None) -> Iterator[None]:
    """Turn an `OSError` from the `with` block into a `StudyError` that names the folder."""
    try:
        yield
    except OSError as error:
        message = f"cannot write in {folder.name}: {error.strerror or error}"
        fix = "use a folder that you may write to and that has room"
        raise StudyError(
            Diagnostic(RunCode.CANNOT_WRITE, message, span or Span(folder), fix)
        ) from None
