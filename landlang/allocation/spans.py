"""The part of each row of a rectangle that has land, so that little work is spent on the sea."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from landlang.raster.kernel import kernel
from landlang.raster.tiled import OUTSIDE, Array, Tile, box_around

# Several bands of so many rows fit in the processor's cache.
BOX_ROWS = 128


class RowSpans(NamedTuple):
    """One stretch of cells in each row of `box`. Their values are listed row after row."""

    box: Tile
    cols: Array  # [row, (first, beyond the last)], counted from the left of the box
    cells: int

    @classmethod
    def whole(cls, box: Tile) -> "RowSpans":
        return cls(box, np.tile([0, box.width], (box.height, 1)), box.height * box.width)

    @classmethod
    def around(cls, mask: Array, row: int, col: int) -> "RowSpans":
        """Return spans with all the true cells of a mask, which begins at `row` and `col`."""
        box = box_around(mask)
        inner = mask[box.slices]
        first, stop = inner.argmax(axis=1), box.width - inner[:, ::-1].argmax(axis=1)
        box = box._replace(row=row + box.row, col=col + box.col)
        return cls(box, np.column_stack([first, stop]), int(np.sum(stop - first)))

    def pick(self, values: Array, tile: Tile) -> Array:
        """Return [band, cell] from the `values` [band, row, column] of a tile around the box."""
        listed = np.empty((len(values), self.cells), values.dtype)
        self._copy(values, tile, listed, True)
        return listed

    def place(self, listed: Array, values: Array, tile: Tile) -> None:
        """Write into `values` what `pick` would read from them. They must be contiguous."""
        self._copy(values, tile, listed, False)

    def _copy(self, values: Array, tile: Tile, listed: Array, picks: bool) -> None:
        rows = np.arange(self.box.height)[:, None] + self.box.row - tile.row
        ends = self.cols + (rows * tile.width + self.box.col - tile.col)
        _copy_stretches(np.ascontiguousarray(values).reshape(len(values), -1), ends, listed, picks)


def land_spans(land: Array, tile: Tile) -> Iterator[RowSpans]:
    """Yield spans that cover a tile's land and little of its sea."""
    for top in range(0, len(land), BOX_ROWS):
        if (mask := land[top : top + BOX_ROWS] != OUTSIDE).any():
            yield RowSpans.around(mask, tile.row + top, tile.col)


@kernel
def _copy_stretches(whole: Array, ends: Array, listed: Array, picks: bool) -> None:
    for band in range(len(whole)):
        done = np.uint64(0)
        for row in range(len(ends)):
            first, length = np.uint64(ends[row, 0]), np.uint64(ends[row, 1] - ends[row, 0])
            if picks:
                for i in range(length):
                    listed[band, done + i] = whole[band, first + i]
            else:
                for i in range(length):
                    whole[band, first + i] = listed[band, done + i]
            done += length
