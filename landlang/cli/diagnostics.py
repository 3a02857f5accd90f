"""Showing diagnostics: as text for people, and as JSON for other programs."""

import json
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import typer

from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.diagnostics.span import Span
from landlang.syntax.source import read_source

_WIDTH = 160  # the most characters of a source line that are shown


def show(diagnostics: Iterable[Diagnostic]) -> None:
    """Print diagnostics to standard error."""
    for diagnostic in diagnostics:
        typer.echo(render(diagnostic, color=True) + "\n", err=True)


def render(diagnostic: Diagnostic, color: bool = False) -> str:
    """Return a diagnostic as text: its place, message, source line, related places and fix."""

    def styled(text: str, hue: str) -> str:
        return typer.style(text, fg=hue, bold=True) if color else text

    hue = "red" if diagnostic.severity == "error" else "yellow"
    label = styled(f"{diagnostic.severity} {diagnostic.code.id}", hue)
    lines = [f"{diagnostic.span}: {label}: {_printable(diagnostic.message)}"]
    lines += _excerpt(diagnostic.span)
    for span, note in diagnostic.related:
        lines += [f"  {span}: {_printable(note)}", *_excerpt(span)]
    return "\n".join([*lines, f"  {styled('fix', 'green')}: {_printable(diagnostic.fix)}"])


def as_json(diagnostics: Iterable[Diagnostic]) -> str:
    records = [
        {
            "code": diagnostic.code.id,
            "severity": diagnostic.severity,
            "message": diagnostic.message,
            **_span_fields(diagnostic.span),
            "fix": diagnostic.fix,
            "related": [
                {**_span_fields(span), "message": note} for span, note in diagnostic.related
            ],
        }
        for diagnostic in diagnostics
    ]
    return json.dumps(records, indent=2)


def _span_fields(span: Span) -> dict[str, object]:
    return vars(span) | {"file": str(span.file)}


def _excerpt(span: Span) -> list[str]:
    """Return the source line and a line of ^ under the span, or [] if the span is a whole file."""
    line = _line(span.file, span.line) if span != Span(span.file) else None
    if line is None:
        return []
    first = span.column - 1
    last = span.end_column - 1 if span.end_line == span.line else len(line)
    skip = max(first - _WIDTH // 2, 0) if len(line) > _WIDTH else 0
    line, first, last = _printable(line[skip : skip + _WIDTH]), first - skip, last - skip
    marks = " " * _display_width(line[:first]) + "^" * max(_display_width(line[first:last]), 1)
    return [f"{span.line:>5} | {line}".rstrip(), f"      | {marks}"]


def _line(file: Path, number: int) -> str | None:
    try:
        lines = read_source(file).split("\n")
    except StudyError:
        return None
    return lines[number - 1] if 0 < number <= len(lines) else None


def _printable(text: str) -> str:
    """Replace control characters, so that a study's text cannot send commands to the terminal."""
    controls = {"\n": "\n", "\t": " "}
    return "".join(
        controls.get(c, "\ufffd") if unicodedata.category(c) in ("Cc", "Cs") else c for c in text
    )


def _display_width(text: str) -> int:
    """Count the terminal columns of a text. A Chinese character takes two, and an accent none."""
    visible = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in visible)
