"""`landlang fmt` rewrites .lus files in the standard layout."""

import errno
import os
import shutil
from pathlib import Path
from typing import Annotated

import typer

from landlang.diagnostics.diagnostic import Diagnostic, StudyError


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
        for shown in _studies_in(given) if given.is_dir() else [given]:
            file = Path(os.path.realpath(shown))
            try:
                text, before = format_text(read_source(file), file), file.read_bytes()
                crlf = before.partition(b"\n")[0].endswith(b"\r")
                formatted = text.replace("\n", "\r\n" if crlf else "\n").encode()
                if formatted != before:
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


def _studies_in(folder: Path) -> list[Path]:
    # On a USB stick or a network drive, macOS keeps a file's attributes in `._NAME` beside it.
    return sorted(path for path in folder.rglob("*.lus") if not path.name.startswith("._"))


def _replace(file: Path, content: bytes) -> None:
    """Replace a file through a temporary one, so that a full disk cannot destroy the old text."""
    from landlang.disk.patience import patiently
    from landlang.disk.scratch import scratch_in
    from landlang.tools.unwritable import writing_in

    with writing_in(file), scratch_in(file.parent) as folder:
        if not os.access(file, os.W_OK):
            raise PermissionError(errno.EACCES, "it is read-only")
        temporary = folder / "part"
        temporary.write_bytes(content)
        shutil.copymode(file, temporary)
        patiently(file.rename, file)  # Only this says that another program has the file open.
        patiently(temporary.replace, file)
