"""Helpers that make and collect the errors found in a study's data."""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from landlang.diagnostics.codes.data import DataCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.diagnostics.span import Span


def data_error(code: DataCode, span: Span, message: str, fix: str) -> StudyError:
    """Return an error for the caller to raise. `fix` tells the user what to do about it."""
    return StudyError(Diagnostic(code, message, span, fix))


@contextlib.contextmanager
def collect_errors(found: list[Diagnostic]) -> Iterator[None]:
    """Catch a `StudyError` from the `with` block, and add its diagnostics to `found`."""
    try:
        yield
    except StudyError as error:
        found.extend(error.diagnostics)


def listing(items: Iterable[object], limit: int = 12) -> str:
    """Join the first `limit` items with commas, and count the rest: "a, b and 3 more"."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - limit:,} more" if len(texts) > limit else ""
    return ", ".join(texts[:limit]) + rest


def damaged(name: str, span: Span) -> StudyError:
    """Return the error for a file that is incomplete or corrupt."""
    message = f"{name} is cut short or damaged"
    return data_error(DataCode.UNREADABLE, span, message, "copy or download the file again")


def not_local(path: Path, span: Span, reason: str) -> StudyError:
    """Return the error for a file that could make GDAL read something other than local data."""
    fix = "save the data itself as a GeoTIFF or a GeoPackage, and name that file"
    return data_error(DataCode.NOT_LOCAL, span, f"{path.name} {reason}", fix)
