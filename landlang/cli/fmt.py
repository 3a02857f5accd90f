"""`landlang fmt` rewrites .lus files in the standard layout."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from landlang.diagnostics.codes.language import LanguageCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.diagnostics.span import Span


def fmt(
    files: Annotated[list[Path], typer.Argument(help=".lus files, or folders of them.")],
    check: Annotated[
        bool, typer.Option("--check", help="Change nothing; fail if a file would change.")
    ] = False,
) -> None:
    """Give files the one standard layout."""
    from landlang.syntax.formatter import format_text
    from landlang.syntax.source import read_source

    errors: list[Diagnostic] = []
    changed = False
    for given in files:
        for shown in sorted(given.rglob("*.lus")) if given.is_dir() else [given]:
            file = Path(os.path.realpath(shown))
            try:
                formatted = format_text(read_source(file), file).encode()
                if formatted != file.read_bytes():
                    changed = True
                    if not check:
                        _replace(file, formatted)
                    typer.echo(f"{'would reformat' if check else 'reformatted'} {shown}")
            except StudyError as error:
                errors += error.diagnostics
    if errors:
        raise StudyError(*errors)
    if check and changed:
        raise typer.Exit(1)


def _replace(file: Path, content: bytes) -> None:
    """Replace a file through a temporary one, so that a full disk cannot destroy the old text."""
    try:
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".fmt") as folder:
            temporary = Path(folder) / file.name
            temporary.write_bytes(content)
            shutil.copymode(file, temporary)
            temporary.replace(file)
    except OSError as error:
        message = f"{file.name} cannot be written: {error.strerror}"
        fix = "check its folder's permissions and free space"
        raise StudyError(Diagnostic(LanguageCode.UNREADABLE, message, Span(file), fix)) from None
