"""Diagnostics for people and for tools."""

import json
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import typer

from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.diagnostics.span import Span
from landlang.syntax.source import read_source

_WIDTH = 160


def show(diagnostics: Iterable[Diagnostic]) -> None:
    for diagnostic in diagnostics:
        typer.echo(render(diagnostic, color=True) + "\n", err=True)


def render(diagnostic: Diagnostic, color: bool = False) -> str:
    def styled(text: str, hue: str) -> str:
        return typer.style(text, fg=hue, bold=True) if color else text

    hue = "red" if diagnostic.severity == "error" else "yellow"
    label = styled(f"{diagnostic.severity} {diagnostic.code.id}", hue)
    lines = [f"{diagnostic.span}: {label}: {_harmless(diagnostic.message)}"]
    lines += _excerpt(diagnostic.span)
    for span, note in diagnostic.related:
        lines += [f"  {span}: {_harmless(note)}", *_excerpt(span)]
    return "\n".join([*lines, f"  {styled('fix', 'green')}: {_harmless(diagnostic.fix)}"])


def as_json(diagnostics: Iterable[Diagnostic]) -> str:
    records = [
        {
            "code": found.code.id,
            "severity": found.severity,
            "message": found.message,
            **_place(found.span),
            "fix": found.fix,
            "related": [{**_place(span), "message": note} for span, note in found.related],
        }
        for found in diagnostics
    ]
    return json.dumps(records, indent=2)


def _place(span: Span) -> dict[str, object]:
    return vars(span) | {"file": str(span.file)}


def _excerpt(span: Span) -> list[str]:
    """The line with the place underlined. A fault of a whole file has none."""
    line = _line(span.file, span.line) if span != Span(span.file) else None
    if line is None:
        return []
    first = span.column - 1
    last = span.end_column - 1 if span.end_line == span.line else len(line)
    skip = max(first - _WIDTH // 2, 0) if len(line) > _WIDTH else 0
    line, first, last = _harmless(line[skip : skip + _WIDTH]), first - skip, last - skip
    marks = " " * _columns(line[:first]) + "^" * max(_columns(line[first:last]), 1)
    return [f"{span.line:>5} | {line}".rstrip(), f"      | {marks}"]


def _line(file: Path, number: int) -> str | None:
    try:
        lines = read_source(file).split("\n")
    except StudyError:
        return None
    return lines[number - 1] if 0 < number <= len(lines) else None


def _harmless(text: str) -> str:
    """A study's text must not steer the terminal."""
    controls = {"\n": "\n", "\t": " "}
    return "".join(
        controls.get(c, "\ufffd") if unicodedata.category(c) in ("Cc", "Cs") else c for c in text
    )


def _columns(text: str) -> int:
    visible = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in visible)
