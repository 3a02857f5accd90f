"""A diagnostic is an error or a warning that landlang shows to the user about a study."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from typing import Literal

from landlang.diagnostics.span import Span


class Code(Enum):
    """A kind of diagnostic. Each member is `(stable id, meaning)`; see the `codes` package."""

    @property
    def id(self) -> str:
        return str(self.value[0])

    @property
    def meaning(self) -> str:
        return str(self.value[1])


@dataclass(frozen=True)
class Diagnostic:
    """One error or warning: what is wrong, where it is, and how to fix it.

    `related` lists other places that help to explain it, each with a short label.
    """

    code: Code
    message: str
    span: Span
    fix: str
    related: tuple[tuple[Span, str], ...] = ()
    severity: Literal["error", "warning"] = "error"


class StudyError(Exception):
    """The study or its data has an error.

    Attributes
    ----------
    diagnostics
        Every error and warning that was found. Each has a `severity`, a `code`, a `message`, a
        `fix`, and a `span` that gives its place.

    Examples
    --------
    >>> try:
    ...     landlang.load("missing.lus")
    ... except landlang.StudyError as error:
    ...     print(error.diagnostics[0].message)
    missing.lus does not exist
    """

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n".join(f"{d.span}: {d.code.id} {d.message}" for d in self.diagnostics)


def raise_errors(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Raise StudyError if any diagnostic is an error. Otherwise return each warning once."""
    found = list(dict.fromkeys(diagnostics))
    if any(d.severity == "error" for d in found):
        raise StudyError(*found)
    return found
