"""A study as it was in a git revision, imports included."""

import os
import subprocess
from pathlib import Path

from landlang.diagnostics.codes.language import Language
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
            raise StudyError(Diagnostic(Language.UNREADABLE, message, asked_at or Span(path), ""))
        return text

    try:
        program = Program(file, read=read)
        if imports:  # The file is new, so it is compared with what it builds on.
            extended = {scenario.name for scenario in load(file)[0].scenarios}
            known = program.entries("scenario")
            program.root.entries = [e for e in known if program.public_name(e) in extended]
        return resolve(program)[0]
    except StudyError as error:
        faults = (_in_revision(found, commit) for found in error.diagnostics)
        raise StudyError(*(found for found in faults if found.severity == "error")) from None


def _imports(file: Path) -> str:
    """A file's import lines, if it has no maps of its own."""
    statements = parse(read_source(file), file)[0].statements
    whole = any(line.keyword == "map" for line in statements)
    return "" if whole else "\n".join(flat(line) for line in statements if isinstance(line, Import))


def _in_revision(found: Diagnostic, commit: str) -> Diagnostic:
    """Its line is not that of the file on disk, so none is shown."""
    message = f"in revision {commit[:8]}, at line {found.span.line}: {found.message}"
    return Diagnostic(found.code, message, Span(found.span.file), "compare with another revision")


def _git(folder: Path, *words: str) -> str | None:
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
