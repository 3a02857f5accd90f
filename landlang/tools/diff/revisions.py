"""Loads a study, its imports and its data files as they were in a git revision."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from landlang.diagnostics.codes.language import LanguageCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.diagnostics.span import Span
from landlang.study.load import load
from landlang.study.resolve.program import STDLIB, Program
from landlang.syntax.parser import parse
from landlang.syntax.printer import flat
from landlang.syntax.source import read_source
from landlang.syntax.tree import Import
from landlang.tools.diff.contents import Content, read_content
from landlang.tools.diff.side import Side, resolve_side

_NO_FETCH = {"GIT_NO_LAZY_FETCH": "1"}


@dataclass(frozen=True)
class _Revision:
    """The data files in a commit. A `download` line gives the hash of a file that git lacks."""

    top: Path
    commit: str
    pinned: Mapping[Path, str]
    _listings: dict[Path, list[Path]] = field(default_factory=dict, compare=False)

    def listing(self, folder: Path) -> list[Path]:
        if folder not in self._listings and folder.is_relative_to(self.top):
            entries = (_git(self.top, "ls-tree", "-z", self._name(folder)) or "").split("\0")
            # Other modes are folders, submodules and links, whose content git does not hold.
            names = (entry.partition("\t")[2] for entry in entries if entry.startswith("100"))
            self._listings[folder] = [folder / name for name in names]
        return self._listings.get(folder, [])

    def content(self, path: Path) -> Content:
        if path in self.listing(path.parent):
            with subprocess.Popen(
                ["git", "cat-file", "blob", self._name(path)],
                cwd=self.top,
                env=os.environ | _NO_FETCH,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            ) as git:
                assert git.stdout is not None
                content = read_content(git.stdout, path)
            if git.returncode == 0:
                return content
        return Content(self.pinned.get(path), lack=self.doubt(path))

    def doubt(self, path: Path) -> str:
        return f"git has no copy of {path.name} in revision {self.commit[:8]}"

    def _name(self, path: Path) -> str:
        return f"{self.commit}:{'/'.join(path.relative_to(self.top).parts)}"


def find_commit(file: Path, revision: str) -> str | None:
    words = ("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    found = _git(file.absolute().parent, *words)
    return found.strip() if found else None


def load_revision(file: Path, commit: str) -> Side:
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
        side = resolve_side(program)
    except StudyError as error:
        diagnostics = (_in_revision(found, commit) for found in error.diagnostics)
        raise StudyError(*(found for found in diagnostics if found.severity == "error")) from None
    pinned = {download.path: download.sha256.lower() for download in side.study.downloads}
    return replace(side, store=_Revision(top, commit, pinned))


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
            env=os.environ | _NO_FETCH,
            capture_output=True,
            check=True,
            encoding="utf-8-sig",
            errors="replace",
        ).stdout
    except (OSError, subprocess.CalledProcessError):
        return None
