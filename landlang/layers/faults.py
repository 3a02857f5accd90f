"""Raising and gathering faults in a study's data."""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from landlang.diagnostics.codes.data import Data
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.diagnostics.span import Span


def fault(code: Data, span: Span, message: str, fix: str) -> StudyError:
    return StudyError(Diagnostic(code, message, span, fix))


@contextlib.contextmanager
def noting(found: list[Diagnostic]) -> Iterator[None]:
    """Add a block's faults to `found` and carry on."""
    try:
        yield
    except StudyError as error:
        found.extend(error.diagnostics)


def listing(items: Iterable[object], most: int = 12) -> str:
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def damaged(path: Path, span: Span) -> StudyError:
    message = f"{path.name} is cut short or damaged"
    return fault(Data.UNREADABLE, span, message, "copy or download the file again")


def not_local(path: Path, span: Span, reason: str) -> StudyError:
    fix = "save the data itself as a GeoTIFF or a GeoPackage, and name that file"
    return fault(Data.NOT_LOCAL, span, f"{path.name} {reason}", fix)
