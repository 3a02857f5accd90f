"""Adding files to a user's folder without replacing any."""

from collections.abc import Iterable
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


def create(path: Path, content: bytes) -> None:
    """Write a new file and any folders that it needs. This fails if the file exists."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        file.write(content)


def add_gitignore(folder: Path) -> None:
    """Tell git to ignore the cache and the results, unless the folder has a .gitignore."""
    path = folder / ".gitignore"
    if not path.exists() and not path.is_symlink():
        create(path, b"# landlang's cache and results\n.landlang/\nout/\n")
