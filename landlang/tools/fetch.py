"""Downloading a study's pinned data. Nothing else in landlang goes online."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import pooch
import requests

from landlang.diagnostics.codes.tools import Tool
from landlang.diagnostics.diagnostic import Diagnostic, StudyError, raise_errors
from landlang.study.study import Download, Study
from landlang.tools.unwritable import writing_in

TIMEOUT = 30  # seconds of silence


def fetch(
    study: Study, copies: Path | None = None, tell: Callable[[Path], None] = lambda _: None
) -> int:
    """Get each missing file, from `copies` if that is given, and return how many there were.

    A file appears only once it is whole and has the pinned hash, and replaces nothing.
    """
    home = study.file.parent.resolve()
    raise_errors(fault for download in study.downloads for fault in _misplaced(download, home))
    count, faults = 0, list[Diagnostic]()
    for download in study.downloads:
        try:
            if not _present(download):
                with writing_in(download.path.parent, download.span):
                    _place(download, copies)
                count += 1
                tell(download.path)
        except StudyError as error:
            faults.extend(error.diagnostics)
            if isinstance(error.__cause__, requests.ConnectionError | requests.Timeout):
                break  # The rest would fail in the same way, each after its own wait.
    raise_errors(faults)
    return count


def _misplaced(download: Download, home: Path) -> Iterator[Diagnostic]:
    """A hidden file could be a git hook, which would run."""
    target = download.path.resolve()
    if not target.is_relative_to(home) or target == home:
        message = f"{download.path.name} would be written outside the study's folder"
    elif any(part.startswith(".") for part in target.relative_to(home).parts):
        message = f"{download.path.name} would be a hidden file, or in a hidden folder"
    else:
        return
    fix = f'use a path such as "data/{download.path.name.lstrip(".")}"'
    yield Diagnostic(Tool.OUTSIDE_FOLDER, message, download.span, fix)


def _present(download: Download) -> bool:
    if download.path.exists() and not _is_pinned(download.path, download):
        message = f"{download.path.name} exists, but is not the pinned file"
        fix = "move it away to fetch the pinned one, or update sha256 if the change is meant"
        raise StudyError(Diagnostic(Tool.IN_THE_WAY, message, download.span, fix))
    return download.path.exists()


def _is_pinned(path: Path, download: Download) -> bool:
    return path.is_file() and bool(pooch.file_hash(str(path)) == download.sha256.lower())


def _place(download: Download, copies: Path | None) -> None:
    source = None if copies is None else _copy_in(copies, download)
    download.path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".fetch-", dir=download.path.parent) as folder:
        draft = Path(folder, "part")
        if source is None:
            _download(download, draft)
        else:
            shutil.copyfile(source, draft)
        if not _is_pinned(draft, download):
            raise _changed(download, download.url, draft)
        draft.rename(download.path)


def _download(download: Download, draft: Path) -> None:
    try:
        pooch.HTTPDownloader(timeout=TIMEOUT, chunk_size=1 << 20)(download.url, str(draft), None)
    except requests.RequestException as error:
        reason = "it cannot be reached"
        if isinstance(error, requests.HTTPError) and error.response is not None:
            reason = f"the server answers {error.response.status_code}"
        message = f"{download.url} is not to be had: {reason}"
        fix = "check the address and the connection, or use a copy with --from DIR"
        raise StudyError(Diagnostic(Tool.UNAVAILABLE, message, download.span, fix)) from error


def _copy_in(folder: Path, download: Download) -> Path:
    """A file of the same name, at any depth."""
    names = {download.path.name, download.url.rpartition("/")[2]}
    found = sorted(path for path in folder.rglob("*") if path.name in names and path.is_file())
    for path in found:
        if _is_pinned(path, download):
            return path
    if found:
        raise _changed(download, found[0].relative_to(folder).as_posix(), found[0])
    message, fix = f"{download.path.name} is not in {folder.absolute()}", "fetch it without --from"
    raise StudyError(Diagnostic(Tool.UNAVAILABLE, message, download.span, fix))


def _changed(download: Download, origin: str, file: Path) -> StudyError:
    message = f"{origin} has the SHA-256 {pooch.file_hash(str(file))}, not the pinned one"
    fix = "find out why the file changed before you update sha256"
    return StudyError(Diagnostic(Tool.WRONG_CHECKSUM, message, download.span, fix))
