"""What is known of a data file's content, and the stores that hold one version of the files."""

import codecs
import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple, Protocol

# Files of these kinds are kept in memory, because their content is needed and not only their hash.
_KEPT_TEXT = (".csv", ".tsv", ".txt", ".vrt", ".xml")
_KEPT = (*_KEPT_TEXT, ".xlsx", ".xlsm")
_MOST_KEPT = 50_000_000  # bytes
# On Windows, git may change the line endings in files of these kinds.
_TEXT = (
    *_KEPT_TEXT,
    ".kml",
    ".ers",
    ".geojson",
    ".json",
    ".asc",
    ".prj",
    ".cpg",
    ".hdr",
    ".rdc",
    ".tfw",
    ".wld",
)
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\s+oid sha256:(\w{64})\s")


class Content(NamedTuple):
    """`lack` says why the bytes cannot be had. If there is no `digest`, nothing is known."""

    digest: str | None = None  # SHA-256
    plain_digest: str | None = None  # of a text, without its carriage returns and byte order mark
    data: bytes | None = None
    lack: str = ""

    def matches(self, other: "Content") -> bool:
        pairs = (self.digest, other.digest), (self.plain_digest, other.plain_digest)
        return any(mine and mine == theirs for mine, theirs in pairs)


class Store(Protocol):
    def listing(self, folder: Path) -> list[Path]:
        """Return the files that lie directly in a folder, or none if it is not a folder."""

    def content(self, path: Path) -> Content:
        """Return what is known of a file."""

    def doubt(self, path: Path) -> str | None:
        """Return why a file that is not listed may still have existed, or None if it did not."""


@dataclass(frozen=True)
class Disk:
    """The files as they are now."""

    def listing(self, folder: Path) -> list[Path]:
        return sorted(path for path in folder.glob("*") if path.is_file())

    def content(self, path: Path) -> Content:
        try:
            with path.open("rb") as file:
                return read_content(file, path)
        except OSError as error:
            return Content(lack=f"{path.name} cannot be read ({error.strerror})")

    def doubt(self, path: Path) -> str | None:
        return None


@dataclass(frozen=True)
class Recorded:
    """The files as a run read them. Its run.json has each one's hash, and small tables in full."""

    folder: Path
    digests: Mapping[Path, str]
    tables: Mapping[Path, str]

    def listing(self, folder: Path) -> list[Path]:
        return sorted(path for path in self.digests if path.parent == folder)

    def content(self, path: Path) -> Content:
        if path in self.tables:
            return Content(self.digests[path], data=self.tables[path].encode())
        return Content(self.digests.get(path), lack=f"{self.folder} has no copy of {path.name}")

    def doubt(self, path: Path) -> str | None:
        return None


def read_content(file: IO[bytes], path: Path) -> Content:
    """Return the content of an open file. A git LFS pointer gives the hash of the real file."""
    suffix = path.suffix.lower()
    chunk = first = file.read(_MOST_KEPT)
    if pointer := _LFS_POINTER.match(first):
        lack = f"one version of {path.name} is only a git LFS pointer"
        return Content(pointer[1].decode(), lack=lack)
    exact, plain = hashlib.sha256(), hashlib.sha256()
    while chunk:
        exact.update(chunk)
        if suffix in _TEXT:
            plain.update(chunk.removeprefix(codecs.BOM_UTF8).replace(b"\r", b""))
        chunk = file.read(_MOST_KEPT)
    kept = first if suffix in _KEPT and len(first) < _MOST_KEPT else None
    return Content(exact.hexdigest(), plain.hexdigest() if suffix in _TEXT else None, kept)
