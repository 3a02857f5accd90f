"""Reading a .lus file and its imports into a `Study`."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from landlang.diagnostics.codes.language import LanguageCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError, raise_errors
from landlang.diagnostics.span import Span
from landlang.study.resolve.program import Program
from landlang.study.resolve.resolver import Resolver
from landlang.study.study import Study
from landlang.syntax import limits


def load(path: Path, overrides: Mapping[str, str] = {}) -> tuple[Study, list[Diagnostic]]:
    """Return the study and its warnings, or raise a `StudyError` with every error.

    `overrides` gives params their values, written as on the command line.
    """
    return resolve(Program(Path(path), overrides))


def resolve(program: Program) -> tuple[Study, list[Diagnostic]]:
    try:
        study = Resolver(program).study()
    except StudyError as error:
        raise StudyError(*_tidy([*program.diagnostics, *error.diagnostics])) from None
    return study, raise_errors(_tidy(program.diagnostics))


def diagnose(program: Program) -> list[Diagnostic]:
    """Return every error and warning in the language. A library need not have maps or classes."""
    try:
        return resolve(program)[1]
    except StudyError as error:
        lacks = (LanguageCode.MISSING, Span(program.root.file))
        return [
            d for d in error.diagnostics if not (program.is_library and (d.code, d.span) == lacks)
        ]


def _tidy(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Return each diagnostic once, in reading order. Several scenarios may share the same one."""
    distinct: dict[object, Diagnostic] = {}
    for found in diagnostics:
        distinct.setdefault((found.span, found.code, found.message), found)
    errors_first = sorted(distinct.values(), key=lambda found: found.severity)
    return sorted(errors_first[: limits.DIAGNOSTICS], key=lambda found: found.span)
