"""A table with rows for some cells of a map. It is kept by tile, and goes to disk if it is long."""

import contextlib
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from landlang.raster.tiled import Array, Tile
from landlang.tasks.context import Context
from landlang.tasks.entry import Entry

# A named tuple of columns, which all have the same length.
Rows = TypeVar("Rows", bound=tuple[Any, ...])

# The bytes that one row may cost, with its sort and with the other tables that exist beside it.
BYTES_PER_ROW = 128
# So many rows fit in the memory that is reserved for one worker, so any budget allows them.
LEAST_ROWS = 500_000


def rows_in_memory(context: Context) -> int:
    """Return how many rows a table may hold in memory. The tables share a fifth of the budget."""
    return max(LEAST_ROWS, context.spare_memory // 5 // BYTES_PER_ROW)


def taken(rows: Rows, which: Array) -> Rows:
    """Return the rows that a mask or some indices select."""
    indices = which.nonzero()[0] if which.dtype == bool else which
    return type(rows)(*[column.take(indices) for column in rows])


def joined(tables: Sequence[Rows]) -> Rows:
    """Return the rows of one or more tables, in order."""
    if len(tables) == 1:
        return tables[0]
    return type(tables[0])(*map(np.concatenate, zip(*tables, strict=True)))


def scratch_of(owner: object, context: Context) -> Entry:
    """Return an entry to work in, which is removed when nothing uses `owner` any more."""
    cleanup = contextlib.ExitStack()
    weakref.finalize(owner, cleanup.close)
    return cleanup.enter_context(context.cache.scratch())


@dataclass(frozen=True)
class _Stored(Generic[Rows]):
    entry: Entry
    name: str
    count: int
    empty: Rows  # gives the types of the columns

    def load(self) -> Rows:
        data, offset, columns = self.entry.read(self.name), 0, []
        for column in self.empty:
            columns.append(np.frombuffer(data, column.dtype, self.count, offset).copy())
            offset += columns[-1].nbytes
        return type(self.empty)(*columns)


@dataclass(frozen=True)
class Part(Generic[Rows]):
    """The rows of one tile. Any worker can load them, for as long as their table exists."""

    tile: Tile
    pieces: list[Rows | _Stored[Rows]]

    def load(self) -> Rows:
        """Return the rows in the order in which they were added. Do not change them."""
        return joined([each.load() if isinstance(each, _Stored) else each for each in self.pieces])


class ByTile(Generic[Rows]):
    """Holds the first `rows_in_memory` rows that it gets, and writes the others to the cache."""

    def __init__(self) -> None:
        self.count = 0
        self._parts: dict[Tile, Part[Rows]] = {}
        self._scratch: Entry | None = None

    @classmethod
    def of(cls, tables: Iterable[tuple[Tile, Rows]], context: Context) -> "ByTile[Rows]":
        table = cls()
        for tile, rows in tables:
            table.add(tile, rows, context)
        return table

    @property
    def in_memory(self) -> bool:
        return self._scratch is None

    def add(self, tile: Tile, rows: Rows, context: Context) -> None:
        if not (count := len(rows[0])):
            return
        self.count += count
        pieces = self._parts.setdefault(tile, Part(tile, [])).pieces
        if self.count <= rows_in_memory(context):
            pieces.append(rows)
            return
        self._scratch = self._scratch or scratch_of(self, context)
        self._scratch.write(str(self.count), b"".join(column.tobytes() for column in rows))
        pieces.append(_Stored(self._scratch, str(self.count), count, taken(rows, np.arange(0))))

    def parts(self) -> list[Part[Rows]]:
        """Return a part for each tile that has rows, in the order of the tiles."""
        return [self._parts[tile] for tile in sorted(self._parts)]

    def __iter__(self) -> Iterator[tuple[Tile, Rows]]:
        for part in self.parts():
            yield part.tile, part.load()


def positions_in(tile: Tile, cells: Array, width: int) -> Array:
    """Return the flat index in a tile of each of `cells`, which are indices in the whole grid."""
    offsets = cells - (tile.row * width + tile.col)
    return offsets - offsets // width * (width - tile.width)
