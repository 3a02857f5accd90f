"""A raster that is kept as square tiles, on disk or in memory.

Work goes tile by tile, so a map of any size fits in a fixed amount of memory.
"""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xxhash
from numpy.typing import DTypeLike, NDArray

from landlang.disk.patience import patiently

# The side of a tile, in cells. It never changes, because float results depend on the batch size.
TILE = 512
# The value of a class map outside the study area.
OUTSIDE = 255

# A tile of small whole numbers is stored in one of these types, which are listed by their bytes.
# The largest value of the type then stands for NaN.
NARROW: dict[int, np.dtype[Any]] = {1: np.dtype(np.uint8), 2: np.dtype(np.int16)}

Array = NDArray[Any]
Shape = tuple[int, int]


class Tile(NamedTuple):
    """A rectangle of cells. `row` and `col` give its top left cell."""

    row: int
    col: int
    height: int
    width: int

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.row, self.row + self.height), slice(self.col, self.col + self.width)

    def within(self, tile: "Tile") -> bool:
        """Return whether the top left cell of this rectangle lies in `tile`."""
        return 0 <= self.row - tile.row < tile.height and 0 <= self.col - tile.col < tile.width


def tile_at(shape: Shape, row: int, col: int) -> Tile:
    """Return the tile that holds a cell."""
    row, col = row - row % TILE, col - col % TILE
    return Tile(row, col, min(TILE, shape[0] - row), min(TILE, shape[1] - col))


def tiles(shape: Shape) -> list[Tile]:
    """Return all the tiles of a grid, row by row."""
    rows, cols = range(0, shape[0], TILE), range(0, shape[1], TILE)
    return [tile_at(shape, row, col) for row in rows for col in cols]


def box_around(mask: Array) -> Tile:
    """Return the smallest rectangle that has all the true cells of a mask, or else one cell."""
    rows, cols = (np.flatnonzero(mask.any(axis=axis)).tolist() or [0] for axis in (1, 0))
    return Tile(rows[0], cols[0], rows[-1] - rows[0] + 1, cols[-1] - cols[0] + 1)


class TiledRaster:
    """Holds one value for each cell. With `bands`, it holds several, as [band, row, column].

    A tile that holds only `fill` is not stored, so the sea takes no disk and no time. Threads may
    write different tiles at the same time. A raster on disk is pickled as its path.
    """

    def __init__(
        self,
        shape: Shape,
        dtype: DTypeLike,
        fill: float,
        folder: Path | None = None,
        bands: int | None = None,
    ) -> None:
        self.shape = (int(shape[0]), int(shape[1]))
        self.dtype = np.dtype(dtype)
        self.fill = fill
        self.folder = folder
        self.bands = bands
        self._lead = () if bands is None else (bands,)
        self._held: dict[Tile, Array] = {}

    @classmethod
    def create(
        cls, folder: Path, shape: Shape, dtype: DTypeLike, fill: float, bands: int | None = None
    ) -> "TiledRaster":
        """Return an empty raster on disk."""
        raster = cls(shape, dtype, fill, folder, bands)
        folder.mkdir(parents=True, exist_ok=True)
        header = {"shape": raster.shape, "dtype": raster.dtype.str, "fill": fill, "bands": bands}
        (folder / "raster.json").write_bytes(json.dumps(header).encode())
        return raster

    @classmethod
    def open(cls, folder: Path) -> "TiledRaster":
        return cls(folder=folder, **json.loads((folder / "raster.json").read_bytes()))

    @classmethod
    def of(cls, array: Array, fill: float = OUTSIDE) -> "TiledRaster":
        """Return a raster in memory that holds a copy of an array."""
        bands = array.shape[0] if array.ndim == 3 else None
        raster = cls(array.shape[-2:], array.dtype, fill, bands=bands)
        for tile in tiles(raster.shape):
            raster.put(tile, array[(..., *tile.slices)].copy())
        return raster

    @property
    def nbytes(self) -> int:
        """The size that the raster would have if no tile were empty."""
        return self.shape[0] * self.shape[1] * (self.bands or 1) * self.dtype.itemsize

    def in_memory(self) -> "TiledRaster":
        held = TiledRaster(self.shape, self.dtype, self.fill, bands=self.bands)
        held._held = {tile: self.get(tile) for tile in self.tiles()}
        return held

    def tiles(self) -> list[Tile]:
        """Return the tiles that hold something other than `fill`."""
        return [tile for tile in tiles(self.shape) if self.has(tile)]

    def has(self, tile: Tile) -> bool:
        return tile in self._held if self.folder is None else self._file(tile).exists()

    def get(self, tile: Tile) -> Array:
        """Return a tile's values. This may be the raster's own memory: copy it to change it."""
        if not self.has(tile):
            return np.full((*self._lead, tile.height, tile.width), self.fill, self.dtype)
        return self._rows(tile, 0, tile.height) if self.folder else self._held[tile]

    def put(self, tile: Tile, values: Array) -> None:
        values = np.ascontiguousarray(values, self.dtype)
        if values.shape != (*self._lead, tile.height, tile.width):
            raise ValueError(f"values of shape {values.shape} do not fit {tile}")
        empty = self._is_fill(values.ravel()[::997]) and self._is_fill(values)
        if self.folder is not None:
            patiently(self._write, tile, None if empty else _narrowed(values))
        elif empty:
            self._held.pop(tile, None)
        else:
            self._held[tile] = values

    def window(self, row: int, col: int, height: int, width: int) -> Array:
        """Return any rectangle as a new array. Cells outside the grid read as `fill`."""
        out = np.full((*self._lead, height, width), self.fill, self.dtype)
        bottom, right = min(row + height, self.shape[0]), min(col + width, self.shape[1])
        for top in range(max(row, 0) // TILE * TILE, bottom, TILE):
            for left in range(max(col, 0) // TILE * TILE, right, TILE):
                tile = tile_at(self.shape, top, left)
                r0, r1 = max(row, top), min(bottom, top + tile.height)
                c0, c1 = max(col, left), min(right, left + tile.width)
                if r0 < r1 and c0 < c1 and self.has(tile):
                    rows = self._rows(tile, r0 - top, r1 - top)
                    out[..., r0 - row : r1 - row, c0 - col : c1 - col] = rows[
                        ..., c0 - left : c1 - left
                    ]
        return out

    def around(self, tile: Tile, halo: int) -> Array:
        """Return a tile with a margin of `halo` cells on every side."""
        return self.window(
            tile.row - halo, tile.col - halo, tile.height + 2 * halo, tile.width + 2 * halo
        )

    def to_array(self) -> Array:
        """Return the whole grid as one array, which must fit in memory."""
        return self.window(0, 0, *self.shape)

    def digest(self) -> str:
        """Return a hash of the whole content."""
        digest = xxhash.xxh3_128(repr((self.shape, self.dtype, self.fill, self.bands)).encode())
        for tile in self.tiles():
            digest.update(repr(tile).encode())
            digest.update(np.ascontiguousarray(self.get(tile)).data)
        return digest.hexdigest()

    def _rows(self, tile: Tile, first: int, last: int) -> Array:
        if self.folder is None:
            return self._held[tile][..., first:last, :]
        file, line = self._file(tile), tile.width * (self.bands or 1)
        size = file.stat().st_size // (tile.height * line)
        stored: np.dtype[Any] = self.dtype if size == self.dtype.itemsize else NARROW[size]
        if self.bands is None:
            values = np.fromfile(file, stored, (last - first) * line, offset=first * line * size)
            values = values.reshape(-1, line)
        else:
            values = np.fromfile(file, stored).reshape(self.bands, -1, tile.width)[:, first:last]
        wide = values.astype(self.dtype, copy=False)
        if stored != self.dtype and self.dtype.kind == "f":
            wide[values == np.iinfo(stored).max] = np.nan
        return wide

    def _write(self, tile: Tile, stored: Array | None) -> None:
        # Overwriting in place would make some file systems wait for the disk.
        self._file(tile).unlink(missing_ok=True)
        if stored is not None:
            self._file(tile).write_bytes(stored.data)

    def _file(self, tile: Tile) -> Path:
        assert self.folder is not None
        return self.folder / f"{tile.row}_{tile.col}.tile"

    def _is_fill(self, values: Array) -> bool:
        return bool((np.isnan(values) if np.isnan(self.fill) else values == self.fill).all())


def _narrowed(values: Array) -> Array:
    """Return the same values in a smaller type, if that loses nothing."""
    if values.itemsize < 4:
        return values
    sample = values.ravel()[::997]
    if (np.trunc(sample) < sample).any():
        return values
    low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    for narrow in NARROW.values():
        limits = np.iinfo(narrow)
        if limits.min <= low and high < limits.max:
            known = np.fmin(values, limits.max) if values.dtype.kind == "f" else values
            packed = known.astype(narrow)
            return packed if (packed == known).all() else values
    return values
