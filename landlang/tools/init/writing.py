"""Adding files to a user's folder without replacing any."""

import contextlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from landlang.diagnostics.codes.tools import ToolCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.diagnostics.span import Span


def refuse_existing(paths: Iterable[Path]) -> None:
    """Raise an error if any of the paths exists, even as a broken link."""
    for path in paths:
        if path.exists() or path.is_symlink():
            message, fix = f"{path.name} exists already", "move it away, or use another folder"
            raise StudyError(Diagnostic(ToolCode.IN_THE_WAY, message, Span(path.absolute()), fix))


def create(contents: Mapping[Path, bytes]) -> None:
    """Write new files and any folders that they need. If one fails or exists, none is left."""
    with contextlib.ExitStack() as undo:
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                undo.callback(path.unlink)
                file.write(content)
        undo.pop_all()


def add_gitignore(folder: Path) -> None:
    """Tell git to ignore the cache and the results, unless the folder has a .gitignore."""
    path = folder / ".gitignore"
    if not path.exists() and not path.is_symlink():
        create({path: b"# landlang's cache and results\n.landlang/\nout/\n"})
