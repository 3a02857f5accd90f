"""Moving a run's files into the run folder. Either all arrive or none, and no other is harmed."""

import contextlib
import hashlib
import itertools
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock

from landlang.diagnostics.codes.run import RunCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.diagnostics.span import Span
from landlang.disk.faults import naming
from landlang.disk.patience import patiently, remove_folder
from landlang.disk.scratch import is_read_only, unique_name

RECORD = "run.json"
FORMAT = 1
# These are listed without a hash. The first holds the list itself, and the second holds timings.
UNHASHED = (RECORD, "summary.json")
# GIS programs write a raster's statistics into these files, which does not count as an edit.
SIDECAR = ".aux.xml"


class Destination:
    """`run.json` lists the files that a run wrote, and only those are ever replaced or removed.

    The new files are first written beside the run folder. If the run folder holds only landlang's
    files, and no program is using it, the two folders are swapped. Otherwise the files move in one
    by one. If the run is killed at that moment, the next run finishes the move.
    """

    def __init__(self, folder: Path, span: Span) -> None:
        self.folder, self._span = folder.resolve(), span
        parent = self.folder.parent
        beside = not os.path.ismount(self.folder) and not is_read_only(parent)
        self._work = (parent if beside else self.folder) / f".{self.folder.name}.landlang-work"
        self._ready, self._old = self._work / "ready", self._work / "old"
        name = hashlib.sha256(os.fsencode(self.folder)).hexdigest()[:32]
        self._lock = FileLock(Path(tempfile.gettempdir()) / f"landlang-{name}.lock")
        self.set_aside: list[Path] = []

    def check(self) -> None:
        """Raise an error before any work is done, if the folder clearly cannot take the results."""
        with self._lock:
            self._finish()
            self._refuse_clashes(["report.html", *UNHASHED])
            self._refuse_open_files()

    @contextlib.contextmanager
    def writing(self, record: dict[str, Any]) -> Iterator[Path]:
        """Give a folder to write into. Its files are published if the block ends without error."""
        with self._lock, naming(self.folder):
            self._finish()
            draft = self._work / "draft"
            for leftover in (draft, self._ready):
                remove_folder(leftover)
            try:
                draft.mkdir(parents=True)
                yield draft
                files = dict.fromkeys(UNHASHED) | {
                    name: _digest(draft / name) for name in _files(draft) if name not in UNHASHED
                }
                record = {"format": FORMAT, **record, "files": dict(sorted(files.items()))}
                text = json.dumps(record, indent=1, ensure_ascii=False)
                (draft / RECORD).write_bytes(text.encode())
                self._refuse_clashes(list(files))
                self._refuse_open_files()
                patiently(draft.rename, self._ready)
            finally:
                self._finish()

    def _finish(self) -> None:
        """Publish the files that are ready, if there are any, and remove the working folder."""
        if (self._ready / RECORD).exists():
            self._set_edits_aside()
            ours = _listed(self.folder)
            if not self._swap(ours):
                self._move_in(ours)
        shutil.rmtree(self._work, ignore_errors=True)

    def _swap(self, ours: dict[str, str | None]) -> bool:
        """Put the ready folder in the place of the run folder, and return whether that worked."""
        try:
            if self.folder.exists():
                if not self._swappable(ours):
                    return False
                shutil.copymode(self.folder, self._ready)
                self.folder.rename(self._old)
            patiently(self._ready.rename, self.folder)
        except PermissionError:  # On Windows, even a terminal that is in a folder stops its move.
            return False
        return True

    def _swappable(self, ours: dict[str, str | None]) -> bool:
        in_use = Path.cwd().is_relative_to(self.folder) or self._work.parent == self.folder
        half_moved = self._old.exists()
        folders = {parent.as_posix() for name in ours for parent in Path(name).parents}
        entries = (path.relative_to(self.folder).as_posix() for path in self.folder.rglob("*"))
        return not (in_use or half_moved) and all(n in ours or n in folders for n in entries)

    def _move_in(self, ours: dict[str, str | None]) -> None:
        new = json.loads((self._ready / RECORD).read_bytes())["files"]
        self._old.mkdir(exist_ok=True)
        for name in ours.keys() - new.keys():
            self._move_out(name)
            with contextlib.suppress(OSError):  # This stops at the first folder that is not empty.
                for parent in Path(name).parents[:-1]:
                    (self.folder / parent).rmdir()
        for name in sorted(_files(self._ready), key=lambda name: name == RECORD):
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            if name in ours:
                self._move_out(name)
            patiently((self._ready / name).replace, self.folder / name)

    def _move_out(self, name: str) -> None:
        """Windows can move some files that it cannot replace, such as one that a browser shows."""
        patiently((self.folder / name).rename, self._old / unique_name())

    def _set_edits_aside(self) -> None:
        new = json.loads((self._ready / RECORD).read_bytes())["files"]
        for name, digest in _listed(self.folder).items():
            path = self.folder / name
            if (
                digest
                and not name.endswith(SIDECAR)
                and _digest(path) not in (digest, new.get(name))
            ):
                names = (path.with_stem(f"{path.stem}.edited-{n}") for n in itertools.count(1))
                kept = next(n for n in names if not n.exists())
                patiently(path.rename, kept)
                self.set_aside.append(kept)

    def _refuse_open_files(self) -> None:
        """Raise `OSError` if a program holds an earlier result, before any of them has moved."""
        for name in _listed(self.folder):
            # This changes nothing, but Windows refuses it as it would refuse a real move.
            patiently((self.folder / name).rename, self.folder / name)

    def _refuse_clashes(self, names: list[str]) -> None:
        ours = _listed(self.folder)
        for name in names:
            path = self.folder / name
            above = [self.folder / parent for parent in Path(name).parents]
            above += self.folder.parents
            in_the_way = [p for p in above if p.is_symlink() or (p.exists() and not p.is_dir())]
            if name not in ours and os.path.lexists(path):
                # On a disk that ignores case, `Trend/2030.tif` is also found as `trend/2030.tif`.
                alike = (self.folder / own for own in ours if own.casefold() == name.casefold())
                in_the_way += [] if path.is_file() and any(map(path.samefile, alike)) else [path]
            if in_the_way:
                message = f"{in_the_way[0]} is in the way, and landlang did not write it"
                fix = "move it, or choose another folder with --out"
                raise StudyError(Diagnostic(RunCode.FOREIGN_FILE, message, self._span, fix))


def _listed(folder: Path) -> dict[str, str | None]:
    """Return the hash of each file that the last run listed, and that is still in the folder."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
        files = dict(record["files"]) if "landlang" in record["versions"] else {}
    except (OSError, ValueError, KeyError, TypeError):
        return {}
    return {
        name: digest
        for name, digest in files.items()
        if (digest or name in UNHASHED)
        and (path := folder / name).is_file()
        and path.resolve() == path
        and path.is_relative_to(folder)
    }


def _files(folder: Path) -> list[str]:
    return [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
