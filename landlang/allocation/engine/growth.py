"""Grow patches over candidates, one seed after another.

Each patch depends on all earlier ones, anywhere on the map, so this cannot go tile by tile. If the
candidates do not fit in memory, they lie in a mapped file.

A candidate's id is `cell * classes + target`.
"""

import heapq
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil

from landlang.allocation.by_tile import BYTES_PER_ROW, ByTile, rows_in_memory, scratch_of
from landlang.allocation.engine.score import Candidates, scores_of
from landlang.allocation.engine.select import Request
from landlang.raster.kernel import kernel
from landlang.raster.tiled import TILE, Array, Shape, Tile
from landlang.tasks.context import Context

ROW = np.dtype([("id", np.int64), ("score", np.float32), ("quota", np.int32), ("state", np.uint8)])
# A candidate is free, or its cell went to another class, or it is selected.
FREE, LOST, SELECTED = 0, 1, 2
# The memory that the mapped file takes is checked after so many seeds.
BATCH = 128


class GrowthTable:
    """`rows` has the candidates, by tile and then by id.

    `starts` has the index at which they begin, for each row of cells in each tile.
    """

    def __init__(
        self, candidates: ByTile[Candidates], request: Request, shape: Shape, context: Context
    ) -> None:
        self._file: Path | None = None
        self._allowed = rows_in_memory(context) * BYTES_PER_ROW // 2
        across = -(-shape[1] // TILE)
        counts = np.zeros((-(-shape[0] // TILE), across, TILE), np.int64)

        def by_tile() -> Iterator[Array]:
            for tile, own in candidates:
                lines = own.cells // shape[1] - tile.row
                counts[tile.row // TILE, tile.col // TILE] = np.bincount(lines, minlength=TILE)
                rows = np.zeros(len(lines), ROW)
                rows["id"] = own.cells * request.quota.shape[1] + own.targets
                rows["score"], rows["quota"] = scores_of(own.keys), request.quota_index(own)
                yield rows

        if candidates.in_memory:
            self.rows = np.concatenate([np.empty(0, ROW), *by_tile()])
        else:
            self._file = scratch_of(self, context).path("rows")
            with self._file.open("wb") as file:
                file.writelines(rows.tobytes() for rows in by_tile())
            self._map_again()
        self.starts = np.append(0, counts.cumsum())

    def batches(self, seeds: int) -> Iterator[slice]:
        """Divide some seeds into batches, and free the file's pages between them if need be."""
        if self._file is None:
            yield slice(seeds)
            return
        process = psutil.Process()
        limit = process.memory_info().rss + self._allowed
        for first in range(0, seeds, BATCH):
            yield slice(first, first + BATCH)
            if process.memory_info().rss > limit:
                self._map_again()
                limit = process.memory_info().rss + self._allowed
        self._map_again()

    def selected(self, candidates: ByTile[Candidates]) -> Iterator[tuple[Tile, Candidates, Array]]:
        """Yield each tile's candidates, and a mask of the selected ones. This empties the table."""
        end = 0
        for tile, own in candidates:
            start, end = end, end + len(own.cells)
            yield tile, own, self.rows["state"][start:end] == SELECTED
            self._map_again()
        self.rows = np.empty(0, ROW)  # Windows cannot remove a file that is mapped.

    def _map_again(self) -> None:
        """A page counts as the process's memory from its first use until the mapping ends."""
        if self._file is not None:
            self.rows = np.asarray(np.memmap(self._file, ROW, "r+"))


@kernel
def grow(
    seeds: Array,
    sizes: Array,
    rows: Array,
    starts: Array,
    remaining: Array,
    classes: int,
    width: int,
) -> None:
    """Grow a patch from each seed's id in order. This changes the states and reduces `remaining`.

    A patch always adds the neighbour that has the highest score divided by its distance from the
    seed.
    """
    for index, seed in enumerate(seeds):
        target, cells_to_add = seed % classes, sizes[index]
        seed_row, seed_col = divmod(seed // classes, width)
        frontier = [(0.0, seed, _find(rows, starts, seed_row, seed_col, seed, width))]
        while cells_to_add > 0 and len(frontier) > 0:
            _, own, at = heapq.heappop(frontier)
            if rows[at].state != FREE or remaining[rows[at].quota] == 0:
                continue
            for other in range(max(at - classes, 0), min(at + classes, rows.size)):
                if 0 <= rows[other].id - (own - target) < classes:
                    rows[other].state = LOST
            rows[at].state = SELECTED
            remaining[rows[at].quota] -= 1
            cells_to_add -= 1
            if cells_to_add == 0:
                break
            row, col = divmod(own // classes, width)
            for y in range(max(row - 1, 0), row + 2):
                for x in range(max(col - 1, 0), min(col + 2, width)):
                    neighbour = (y * width + x) * classes + target
                    at = _find(rows, starts, y, x, neighbour, width)
                    if at >= 0 and rows[at].state == FREE:
                        distance = np.hypot(y - seed_row, x - seed_col)
                        heapq.heappush(frontier, (-rows[at].score / distance, neighbour, at))


@kernel
def _find(rows: Array, starts: Array, row: int, col: int, wanted: int, width: int) -> int:
    """Return the index of the candidate with an id, or -1."""
    line = (row // TILE * -(-width // TILE) + col // TILE) * TILE + row % TILE
    if line + 1 >= starts.size:
        return -1
    low, high = starts[line], starts[line + 1]
    while low < high:
        middle = (low + high) // 2
        if rows[middle].id == wanted:
            return int(middle)
        low, high = (middle + 1, high) if rows[middle].id < wanted else (low, middle)
    return -1
