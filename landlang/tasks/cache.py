"""Results of steps on disk: whole or absent, and checked before they are trusted."""

import contextlib
import json
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path

import xxhash
from filelock import FileLock, Timeout

MANIFEST = "entry.json"
ENTRY = "[0-9a-f]" * 32


class Cache:
    """Finished entries are in `steps/KEY`. Each open cache builds in its own folder of `work/`,
    under a lock that dies with its process, which tells a live run from a killed one."""

    def __init__(self, root: Path) -> None:
        self.root = root.absolute()
        self._sound: set[str] = set()
        self._work = self.root / "work" / uuid.uuid4().hex
        self._lock = FileLock(self._work.with_suffix(".lock"), thread_local=False)

    def open(self) -> None:
        if not self.root.exists():
            self.root.mkdir(parents=True, exist_ok=True)
            (self.root / ".gitignore").write_text("*\n")
        for part in ("steps", "work"):
            (self.root / part).mkdir(exist_ok=True)
        with self._gate():
            self._lock.acquire()
            self._work.mkdir()

    def close(self) -> None:
        shutil.rmtree(self._work, ignore_errors=True)
        self._lock.release()
        self._work.with_suffix(".lock").unlink(missing_ok=True)

    def holds(self, key: str) -> bool:
        """Whether an entry exists, without reading it through."""
        return (self.root / "steps" / key / MANIFEST).exists()

    def find(self, key: str) -> Path | None:
        """A sound entry. A damaged one is removed."""
        folder = self.root / "steps" / key
        if key not in self._sound:
            if not folder.exists():
                return None
            if not _intact(folder):
                self._discard(folder)
                return None
            (folder / MANIFEST).touch()
            self._sound.add(key)
        return folder

    @contextlib.contextmanager
    def writing(self, key: str) -> Iterator[Path]:
        """A folder that becomes the entry if the block ends well."""
        with self.scratch() as folder:
            yield folder
            (folder / MANIFEST).write_text(json.dumps(checksums(folder)))
            try:
                folder.rename(self.root / "steps" / key)
            except OSError:
                if not self.holds(key):  # Otherwise another run got there first.
                    raise
            self._sound.add(key)

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Path]:
        folder = self._work / uuid.uuid4().hex
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def size(self) -> int:
        return sum(size for _, size, _ in self._entries())

    def trim(self, limit: int) -> int | None:
        """Drop the entries used longest ago until `limit` bytes remain; return the bytes freed.

        Returns None, and drops nothing, while another run has the cache open.
        """
        with self._gate():
            if self._others_running():
                return None
            entries = sorted(self._entries())
            excess, freed = sum(size for _, size, _ in entries) - limit, 0
            for _, size, folder in entries:
                if freed < excess or limit == 0:
                    self._discard(folder)
                    freed += size
            return freed

    def _gate(self) -> FileLock:
        return FileLock(self.root / "work" / "gate")

    def _entries(self) -> Iterator[tuple[float, int, Path]]:
        for folder in (self.root / "steps").glob(ENTRY):
            try:
                used = (folder / MANIFEST).stat().st_mtime
                files = json.loads((folder / MANIFEST).read_bytes())
                yield used, sum(size for size, _ in files.values()), folder
            except (OSError, ValueError, TypeError, AttributeError):
                yield 0.0, 0, folder

    def _others_running(self) -> bool:
        """Also clears away what killed runs left."""
        running = False
        for path in (self.root / "work").glob(f"{ENTRY}.lock"):
            if path.stem == self._work.name:
                continue
            try:
                with FileLock(path, timeout=0):
                    shutil.rmtree(path.with_suffix(""), ignore_errors=True)
                path.unlink(missing_ok=True)
            except Timeout:
                running = True
        return running

    def _discard(self, folder: Path) -> None:
        self._sound.discard(folder.name)
        with self.scratch() as bin, contextlib.suppress(FileNotFoundError):
            folder.rename(bin / "entry")


def checksums(folder: Path) -> dict[str, list[int]]:
    """Each file's size and hash."""
    found = {}
    for path in folder.rglob("*"):
        if path.is_file() and path != folder / MANIFEST:
            digest = xxhash.xxh3_64()
            with path.open("rb") as file:
                while block := file.read(1 << 22):
                    digest.update(block)
                found[path.relative_to(folder).as_posix()] = [file.tell(), digest.intdigest()]
    return found


def _intact(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / MANIFEST).read_bytes()) == checksums(folder))
    except (OSError, ValueError):
        return False
