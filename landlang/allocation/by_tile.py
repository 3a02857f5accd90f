"""A table with rows for some cells of a map. It is kept by tile, and goes to disk if it is long."""

import contextlib
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from landlang.raster.tiled import Array, Tile
from landlang.tasks.cache import DiskCache
from landlang.tasks.context import Context
from landlang.tasks.entry import Entry

# A named tuple of columns, which all have the same length.
CellRows = TypeVar("CellRows", bound=tuple[Any, ...])

# The bytes that one row may cost, with its sort and with the other tables that exist beside it.
BYTES_PER_ROW = 128
# So many rows fit in the memory that is reserved for one worker, so any budget allows them.
LEAST_ROWS = 500_000


def rows_in_memory(context: Context) -> int:
    """Return how many rows a table may hold in memory. The tables share a fifth of the budget."""
    return max(LEAST_ROWS, context.spare_memory // 5 // BYTES_PER_ROW)


def taken(rows: CellRows, which: Array) -> CellRows:
    """Return the rows that a mask or some indices select."""
    indices = which.nonzero()[0] if which.dtype == bool else which
    return type(rows)(*[column.take(indices) for column in rows])


def joined(tables: Sequence[CellRows]) -> CellRows:
    """Return the rows of one or more tables, in order."""
    if len(tables) == 1:
        return tables[0]
    return type(tables[0])(*map(np.concatenate, zip(*tables, strict=True)))


def scratch_of(owner: object, context: Context) -> Entry:
    """Return an entry to work in, which is removed when nothing uses `owner` any more."""
    cleanup = contextlib.ExitStack()
    weakref.finalize(owner, cleanup.close)
    return cleanup.enter_context(context.cache.scratch())


class _Stored(NamedTuple):
    """Rows in a file, one column after another."""

    file: str
    rows: int


@dataclass(frozen=True)
class TilePart(Generic[CellRows]):
    """The rows of one tile. Any worker can load them, for as long as their table exists."""

    tile: Tile
    empty: CellRows  # gives the types of the columns
    pieces: list[CellRows | _Stored]

    def load(self, among: slice = slice(None)) -> CellRows:
        """Return the rows in the order in which they were added. Do not change them.

        `among` selects rows of each piece that was added.
        """
        return joined([self._load(piece, among) for piece in self.pieces])

    def _load(self, piece: CellRows | _Stored, among: slice) -> CellRows:
        if not isinstance(piece, _Stored):
            return type(piece)(*[column[among] for column in piece])
        (first, end, _), offset, columns = among.indices(piece.rows), 0, []
        with Path(piece.file).open("rb") as file:
            for column in self.empty:
                file.seek(offset + first * column.itemsize)
                columns.append(np.fromfile(file, column.dtype, end - first))
                offset += piece.rows * column.itemsize
        return type(self.empty)(*columns)


class ByTile(Generic[CellRows]):
    """Holds the first `rows_in_memory` rows that it gets, and writes the others to the cache."""

    def __init__(self) -> None:
        self.count = 0
        self._parts: dict[Tile, TilePart[CellRows]] = {}
        self._scratch: Entry | None = None

    @classmethod
    def of(cls, tables: Iterable[tuple[Tile, CellRows]], context: Context) -> "ByTile[CellRows]":
        table = cls()
        for tile, rows in tables:
            table.add(tile, rows, context)
        return table

    @property
    def in_memory(self) -> bool:
        return self._scratch is None

    def add(self, tile: Tile, rows: CellRows, context: Context) -> None:
        if not (count := len(rows[0])):
            return
        self.count += count
        if tile not in self._parts:
            known = next(iter(self._parts.values()), None)
            self._parts[tile] = TilePart(
                tile, known.empty if known else taken(rows, np.arange(0)), []
            )
        pieces = self._parts[tile].pieces
        if self.count <= rows_in_memory(context) or not isinstance(context.cache, DiskCache):
            pieces.append(rows)
            return
        self._scratch = self._scratch or scratch_of(self, context)
        self._scratch.write(str(self.count), b"".join(column.tobytes() for column in rows))
        pieces.append(_Stored(str(self._scratch.path(str(self.count))), count))

    def parts(self) -> list[TilePart[CellRows]]:
        """Return a part for each tile that has rows, in the order of the tiles."""
        return [self._parts[tile] for tile in sorted(self._parts)]

    def __iter__(self) -> Iterator[tuple[Tile, CellRows]]:
        for part in self.parts():
            yield part.tile, part.load()


def positions_in(tile: Tile, cells: Array, width: int) -> Array:
    """Return the flat index in a tile of each of `cells`, which are indices in the whole grid."""
    offsets = cells - (tile.row * width + tile.col)
    return offsets - offsets // width * (width - tile.width)
