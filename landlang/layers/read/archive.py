"""Files inside zip archives. A path goes on into the archive, as in maps.zip/2010/landuse.tif."""

import contextlib
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

SUFFIXES = (".zip", ".kmz")
# RuntimeError is for a password, or a method of compression that Python lacks.
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError)


def is_archive(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and path.is_file()


def archive_of(path: Path) -> Path | None:
    """Return the archive that a path leads into, or None."""
    return next(filter(is_archive, path.parents), None)


def members(archive: Path) -> dict[Path, int]:
    """Return the path and the size of each file in an archive, without those that macOS adds."""
    with zipfile.ZipFile(archive) as opened:
        found = {archive / info.filename: info for info in opened.infolist() if not info.is_dir()}
    return {
        path: info.file_size
        for path, info in found.items()
        if not path.name.startswith(".") and ".." not in path.parts and archive in path.parents
    }


def gdal_path(path: Path) -> str:
    """Return the text by which GDAL finds a file, which may lie in an archive."""
    archive = archive_of(path)
    return f"/vsizip/{archive}/{path.relative_to(archive).as_posix()}" if archive else str(path)


@contextlib.contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Open a file, which may lie in an archive."""
    if not (archive := archive_of(path)):
        with path.open("rb") as file:
            yield file
        return
    with zipfile.ZipFile(archive) as opened:
        name = next(name for name in opened.namelist() if archive / name == path)
        with opened.open(name) as file:
            yield file
