"""What landlang tells a user about a study."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from typing import Literal

from landlang.diagnostics.span import Span


class Code(Enum):
    """A kind of fault. Members are `(stable id, what it means)`; see the `codes` package."""

    @property
    def id(self) -> str:
        return str(self.value[0])

    @property
    def meaning(self) -> str:
        return str(self.value[1])


@dataclass(frozen=True)
class Diagnostic:
    code: Code
    message: str
    span: Span
    fix: str
    related: tuple[tuple[Span, str], ...] = ()
    severity: Literal["error", "warning"] = "error"


class StudyError(Exception):
    """The study or its data is at fault. Carries every diagnostic found, warnings included."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n".join(f"{d.span}: {d.code.id} {d.message}" for d in self.diagnostics)


def raise_errors(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Raise if any diagnostic is an error; otherwise return the warnings, each once."""
    found = list(dict.fromkeys(diagnostics))
    if any(d.severity == "error" for d in found):
        raise StudyError(*found)
    return found
