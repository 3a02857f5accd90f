"""Reporting a file or a folder that a tool cannot write."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from landlang.diagnostics.span import Span
from landlang.disk.faults import cannot_write


@contextlib.contextmanager
def writing_in(place: Path, span: Span | None = None) -> Iterator[None]:
    """Turn an `OSError` from the `with` block into a `StudyError` that names the place.

    The error's own path is not shown, because it is mostly that of a temporary file.
    """
    try:
        yield
    except OSError as error:
        error.filename, error.filename2 = str(place), None
        raise cannot_write(error, span or Span(place)) from None
