"""Downloading the data that a study pins. Nothing else in landlang goes online.

A `download` line pins a file: it gives the file's address and its SHA-256 hash.
"""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import pooch
import pooch.core
import requests
from requests.exceptions import ChunkedEncodingError

from landlang.diagnostics.codes.tools import ToolCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError, raise_errors
from landlang.disk.patience import patiently
from landlang.disk.scratch import scratch_in
from landlang.study.study import Download, Study
from landlang.tools.unwritable import writing_in

TIMEOUT = 30  # seconds to wait while the server sends nothing
RETRIES = 3  # pooch waits 1, 2 and 3 seconds before them
# With these answers, and with any from 500 on, a server says that it may work later.
BUSY = (408, 429)


def fetch(
    study: Study, copies: Path | None = None, on_fetched: Callable[[Path], None] = lambda _: None
) -> int:
    """Fetch each file that is missing, and return how many were fetched.

    If `copies` is given, the files are taken from that folder and nothing is downloaded.
    `on_fetched` is called with the path of each new file. A file gets its name only when it is
    complete and has the pinned hash. No existing file is replaced.
    """
    study_folder = study.file.parent.resolve()
    raise_errors(d for download in study.downloads for d in _path_errors(download, study_folder))
    count, errors = 0, list[Diagnostic]()
    for download in study.downloads:
        try:
            if not _already_fetched(download):
                with writing_in(download.path, download.span):
                    _fetch_one(download, copies)
                count += 1
                on_fetched(download.path)
        except StudyError as error:
            errors.extend(error.diagnostics)
            if isinstance(error.__cause__, requests.ConnectionError | requests.Timeout):
                break  # The other downloads would each wait and then fail in the same way.
    raise_errors(errors)
    return count


def _path_errors(download: Download, study_folder: Path) -> Iterator[Diagnostic]:
    """Yield an error if the file would be outside the study's folder, or would be hidden.

    A hidden file could be a git hook, which git would run.
    """
    target = download.path.resolve()
    if not target.is_relative_to(study_folder) or target == study_folder:
        message = f"{download.path.name} would be written outside the study's folder"
    elif any(part.startswith(".") for part in target.relative_to(study_folder).parts):
        message = f"{download.path.name} would be a hidden file, or in a hidden folder"
    else:
        return
    fix = f'use a path such as "data/{download.path.name.lstrip(".")}"'
    yield Diagnostic(ToolCode.OUTSIDE_FOLDER, message, download.span, fix)


def _already_fetched(download: Download) -> bool:
    """Return whether the file exists. Raise an error if it exists with another hash."""
    if download.path.exists() and not _has_pinned_hash(download.path, download):
        message = f"{download.path.name} exists, but is not the pinned file"
        fix = "move it away to fetch the pinned one, or update sha256 if the change is meant"
        raise StudyError(Diagnostic(ToolCode.IN_THE_WAY, message, download.span, fix))
    return download.path.exists()


def _has_pinned_hash(path: Path, download: Download) -> bool:
    return path.is_file() and bool(pooch.file_hash(str(path)) == download.sha256.lower())


def _fetch_one(download: Download, copies: Path | None) -> None:
    """Download or copy a file to a temporary folder, check its hash, and move it into place."""
    source = None if copies is None else _find_copy(copies, download)
    download.path.parent.mkdir(parents=True, exist_ok=True)
    with scratch_in(download.path.parent) as folder:
        temporary = folder / download.path.name
        if source is None:
            _download(download, temporary)
        else:
            shutil.copyfile(source, temporary)
        if not _has_pinned_hash(temporary, download):
            raise _wrong_hash_error(download, download.url, temporary)
        patiently(temporary.rename, download.path)


def _download(download: Download, temporary: Path) -> None:
    """pooch tries again after any error of `requests`. So a lasting one is raised as our own."""

    def attempt(url: str, file: str, _: object) -> None:
        patiently(Path(file).unlink)  # pooch made it so that no other user could read it.
        try:
            pooch.HTTPDownloader(timeout=TIMEOUT, chunk_size=1 << 20)(url, file, None)
        except requests.RequestException as error:
            if _may_pass(error):
                raise
            raise _unavailable_error(download, error) from error

    try:
        pooch.core.stream_download(download.url, temporary, None, attempt, retry_if_failed=RETRIES)
    except requests.RequestException as error:
        raise _unavailable_error(download, error) from error


def _may_pass(error: requests.RequestException) -> bool:
    if error.response is not None:
        return error.response.status_code >= 500 or error.response.status_code in BUSY
    return isinstance(error, requests.ConnectionError | requests.Timeout | ChunkedEncodingError)


def _unavailable_error(download: Download, error: requests.RequestException) -> StudyError:
    reason = "the download broke off" if isinstance(error, ChunkedEncodingError) else ""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        reason = f"the server answers {error.response.status_code}"
    message = f"{download.url} is not to be had: {reason or 'it cannot be reached'}"
    fix = "check the address and the connection, or use a copy with --from DIR"
    return StudyError(Diagnostic(ToolCode.UNAVAILABLE, message, download.span, fix))


def _find_copy(folder: Path, download: Download) -> Path:
    """Find the pinned file in a folder or its subfolders, by its name in the path or the URL."""
    names = {download.path.name, download.url.rpartition("/")[2]}
    found = sorted(path for path in folder.rglob("*") if path.name in names and path.is_file())
    for path in found:
        if _has_pinned_hash(path, download):
            return path
    if found:
        raise _wrong_hash_error(download, found[0].relative_to(folder).as_posix(), found[0])
    message, fix = f"{download.path.name} is not in {folder.absolute()}", "fetch it without --from"
    raise StudyError(Diagnostic(ToolCode.UNAVAILABLE, message, download.span, fix))


def _wrong_hash_error(download: Download, origin: str, file: Path) -> StudyError:
    message = f"{origin} has the SHA-256 {pooch.file_hash(str(file))}, not the pinned one"
    fix = "find out why the file changed before you update sha256"
    return StudyError(Diagnostic(ToolCode.WRONG_CHECKSUM, message, download.span, fix))
