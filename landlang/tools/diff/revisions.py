"""Loads a study and its imports as they were in a git revision."""

import os
import subprocess
from pathlib import Path

from landlang.diagnostics.codes.language import LanguageCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.diagnostics.span import Span
from landlang.study.load import load, resolve
from landlang.study.resolve.program import STDLIB, Program
from landlang.study.study import Study
from landlang.syntax.parser import parse
from landlang.syntax.printer import flat
from landlang.syntax.source import read_source
from landlang.syntax.tree import Import


def find_commit(file: Path, revision: str) -> str | None:
    words = ("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    found = _git(file.absolute().parent, *words)
    return found.strip() if found else None


def load_revision(file: Path, commit: str) -> Study:
    top = Path((_git(file.absolute().parent, "rev-parse", "--show-toplevel") or "").strip())

    def stored(path: Path) -> str | None:
        return _git(top, "cat-file", "blob", f"{commit}:{path.relative_to(top).as_posix()}")

    root = Path(os.path.realpath(file))
    imports = _imports(root) if root.is_relative_to(top) and stored(root) is None else ""

    def read(path: Path, asked_at: Span | None) -> str:
        if path.is_relative_to(STDLIB) or not path.is_relative_to(top):
            return read_source(path, asked_at)
        text = imports if imports and path == root else stored(path)
        if text is None:
            message = f"{path.name} is not there"
            raise StudyError(
                Diagnostic(LanguageCode.UNREADABLE, message, asked_at or Span(path), "")
            )
        return text

    try:
        program = Program(file, read=read)
        if imports:  # The file is new, so it is compared with what it builds on.
            extended = {scenario.name for scenario in load(file)[0].scenarios}
            known = program.symbols("scenario")
            program.root.symbols = [e for e in known if program.public_name(e) in extended]
        return resolve(program)[0]
    except StudyError as error:
        diagnostics = (_in_revision(found, commit) for found in error.diagnostics)
        raise StudyError(*(found for found in diagnostics if found.severity == "error")) from None


def _imports(file: Path) -> str:
    """Return a file's import lines, or an empty text if the file has maps of its own."""
    statements = parse(read_source(file), file)[0].statements
    whole = any(line.keyword == "map" for line in statements)
    return "" if whole else "\n".join(flat(line) for line in statements if isinstance(line, Import))


def _in_revision(found: Diagnostic, commit: str) -> Diagnostic:
    """Return a diagnostic with its line in the message, since the file on disk may differ."""
    message = f"in revision {commit[:8]}, at line {found.span.line}: {found.message}"
    return Diagnostic(found.code, message, Span(found.span.file), "compare with another revision")


def _git(folder: Path, *words: str) -> str | None:
    """Return the output of a git command, or None if it fails."""
    try:
        return subprocess.run(
            ["git", *words],
            cwd=folder,
            env=os.environ | {"GIT_NO_LAZY_FETCH": "1"},
            capture_output=True,
            check=True,
            encoding="utf-8-sig",
            errors="replace",
        ).stdout
    except (OSError, subprocess.CalledProcessError):
        return None
