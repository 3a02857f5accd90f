"""The cache keeps the entry of each finished task under its key, on disk or in memory."""

import contextlib
import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import xxhash
from filelock import FileLock, Timeout

from landlang.disk.faults import naming
from landlang.disk.patience import patiently
from landlang.disk.scratch import NAME_PATTERN, scratch_in, unique_name
from landlang.tasks.entry import Entry

# The file in each entry that lists the checksums of the other files.
MANIFEST = "entry.json"
KEY_PATTERN = "[0-9a-f]" * 32


class Cache(Protocol):
    def open(self) -> None: ...

    def close(self) -> None: ...

    def holds(self, key: str) -> bool:
        """Return whether an entry exists. This does not verify it."""

    def find(self, key: str) -> Entry | None:
        """Return the entry of a key, if the cache has a sound one."""

    def trim(self, limit: int) -> int | None:
        """Remove entries until at most `limit` bytes are on disk. Return the bytes freed."""

    def drop(self, key: str, above: int) -> None:
        """Remove an entry of more than `above` bytes, unless another run could be reading it."""

    def writing(self, key: str) -> contextlib.AbstractContextManager[Entry]:
        """Give an empty entry, which the cache keeps only if the block ends without an error."""

    def scratch(self) -> contextlib.AbstractContextManager[Entry]:
        """Give an empty entry to work in, which is removed when the block ends."""


class MemoryCache:
    """A cache that writes no file, and lasts until it is closed."""

    def open(self) -> None:
        self._entries: dict[str, Entry] = {}

    def close(self) -> None:
        self._entries.clear()

    def holds(self, key: str) -> bool:
        return key in self._entries

    def find(self, key: str) -> Entry | None:
        return self._entries.get(key)

    def trim(self, limit: int) -> int | None:
        return 0

    def drop(self, key: str, above: int) -> None:
        pass

    @contextlib.contextmanager
    def writing(self, key: str) -> Iterator[Entry]:
        yield (entry := Entry())
        self._entries[key] = entry

    def scratch(self) -> contextlib.AbstractContextManager[Entry]:
        return contextlib.nullcontext(Entry())


class DiskCache:
    """A cache in a folder, which several runs can use at the same time.

    An entry is whole or absent: it is built under `work/`, and then renamed to `steps/KEY`. Each
    open cache has its own folder in `work/`, and holds a lock on it. The lock ends with the
    process, so a free lock shows that the run was killed.
    """

    def __init__(self, root: Path) -> None:
        self.root = root.absolute()
        self.entries = self.root / "steps"
        self._verified: set[str] = set()
        self._work = self.root / "work" / unique_name()
        self._lock = FileLock(self._work.with_suffix(".lock"), thread_local=False)

    def open(self) -> None:
        if not self.root.exists():
            self.root.mkdir(parents=True, exist_ok=True)
            with naming(self.root):
                (self.root / ".gitignore").write_bytes(b"*\n")
        for folder in (self.entries, self._work.parent):
            folder.mkdir(exist_ok=True)
        with self._trim_lock():
            self._lock.acquire()
            self._work.mkdir()

    def close(self) -> None:
        shutil.rmtree(self._work, ignore_errors=True)
        self._lock.release()
        with contextlib.suppress(OSError):  # The next trim removes it.
            self._work.with_suffix(".lock").unlink()

    def holds(self, key: str) -> bool:
        return (self.entries / key / MANIFEST).exists()

    def vouch_for(self, key: str) -> None:
        """Note that another process of this run has just written or verified an entry."""
        self._verified.add(key)

    def find(self, key: str) -> Entry | None:
        """Return the entry of a key, once its checksums are verified. Remove a damaged one."""
        folder = self.entries / key
        if key not in self._verified:
            if not folder.exists():
                return None
            if not _is_intact(folder):
                self._discard(folder)
                return None
            (folder / MANIFEST).touch()
            self._verified.add(key)
        return Entry(folder)

    @contextlib.contextmanager
    def writing(self, key: str) -> Iterator[Entry]:
        with self.scratch() as entry:
            yield Entry(folder := entry.path(), kept=True)
            (folder / MANIFEST).write_bytes(json.dumps(_checksums(folder)).encode())
            try:
                patiently(folder.rename, self.entries / key)
            except OSError:
                if not self.holds(key):  # If it does, another run finished the task first.
                    raise
            self._verified.add(key)

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Entry]:
        with naming(self.root), scratch_in(self._work) as folder:
            yield Entry(folder)

    def size(self) -> int:
        return sum(size for _, size, _ in self._entries())

    def trim(self, limit: int) -> int | None:
        """Remove the entries that were used longest ago, until `limit` bytes remain.

        Return the bytes freed. If another run has the cache open, remove nothing and return None.
        This needs no free space and no open cache. It skips what another program has open.
        """
        with self._trim_lock():
            if self._others_running():
                return None
            entries = sorted(self._entries())
            excess, freed = sum(size for _, size, _ in entries) - limit, 0
            for _, size, folder in entries:
                if freed < excess or limit == 0:
                    self._verified.discard(folder.name)
                    with contextlib.suppress(OSError):
                        # Without its manifest, what is left of an entry is never used.
                        (folder / MANIFEST).unlink(missing_ok=True)
                        shutil.rmtree(folder)
                        freed += size
            return freed

    def drop(self, key: str, above: int) -> None:
        with self._trim_lock(), contextlib.suppress(PermissionError):
            if _usage(self.entries / key)[1] > above and not self._others_running():
                self._discard(self.entries / key)

    def _trim_lock(self) -> FileLock:
        """Return the lock that stops a run from opening the cache while another one trims it."""
        return FileLock(self.root / "work" / "gate")

    def _entries(self) -> Iterator[tuple[float, int, Path]]:
        return map(_usage, self.entries.glob(KEY_PATTERN))

    def _others_running(self) -> bool:
        """Return whether another run has the cache open, and remove what killed runs left."""
        running = False
        for path in (self.root / "work").glob(f"{NAME_PATTERN}.lock"):
            if path.stem == self._work.name:
                continue
            try:
                with FileLock(path, timeout=0):
                    shutil.rmtree(path.with_suffix(""), ignore_errors=True)
            except Timeout:
                running = True
            else:
                with contextlib.suppress(OSError):
                    path.unlink()
        return running

    def _discard(self, folder: Path) -> None:
        self._verified.discard(folder.name)
        with self.scratch() as trash, contextlib.suppress(FileNotFoundError):
            patiently(folder.rename, trash.path("entry"))


def _usage(folder: Path) -> tuple[float, int, Path]:
    """Return the time of last use, the size and the folder of an entry."""
    try:
        used = (folder / MANIFEST).stat().st_mtime
        files = json.loads((folder / MANIFEST).read_bytes())
        return used, sum(size for size, _ in files.values()), folder
    except (OSError, ValueError, TypeError, AttributeError):
        return 0.0, 0, folder


def _checksums(folder: Path) -> dict[str, list[int]]:
    """Return the size and the hash of each file."""
    found = {}
    for path in folder.rglob("*"):
        if path.is_file() and path != folder / MANIFEST:
            digest = xxhash.xxh3_64()
            with path.open("rb") as file:
                while block := file.read(1 << 22):
                    digest.update(block)
                found[path.relative_to(folder).as_posix()] = [file.tell(), digest.intdigest()]
    return found


def _is_intact(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / MANIFEST).read_bytes()) == _checksums(folder))
    except (OSError, ValueError):
        return False
