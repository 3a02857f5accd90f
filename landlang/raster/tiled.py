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
from landlang.raster import tile_file

# The side of a tile, in cells. It never changes, because float results depend on the batch size.
TILE = 512
# The value of a class map outside the study area.
OUTSIDE = 255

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
        packed: bool = False,
    ) -> None:
        self.shape = (int(shape[0]), int(shape[1]))
        self.dtype = np.dtype(dtype)
        self.fill = fill
        self.folder = folder
        self.bands = bands
        self.packed = packed  # see `tile_file`
        self._lead = () if bands is None else (bands,)
        self._held: dict[Tile, Array] = {}

    @classmethod
    def create(
        cls,
        folder: Path,
        shape: Shape,
        dtype: DTypeLike,
        fill: float,
        bands: int | None = None,
        packed: bool = False,
    ) -> "TiledRaster":
        """Return an empty raster on disk."""
        raster = cls(shape, dtype, fill, folder, bands, packed)
        folder.mkdir(parents=True, exist_ok=True)
        header = {"shape": raster.shape, "dtype": raster.dtype.str, "fill": fill, "bands": bands}
        (folder / "raster.json").write_bytes(json.dumps(header | {"packed": packed}).encode())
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
        if self.folder is None:
            return self._held[tile]
        return self._part(tile, slice(0, tile.height), slice(0, tile.width))

    def put(self, tile: Tile, values: Array) -> None:
        values = np.ascontiguousarray(values, self.dtype)
        if values.shape != (*self._lead, tile.height, tile.width):
            raise ValueError(f"values of shape {values.shape} do not fit {tile}")
        empty = self._is_fill(values.ravel()[::997]) and self._is_fill(values)
        if self.folder is not None and empty:
            patiently(self._file(tile).unlink, True)
        elif self.folder is not None:
            bands = values.reshape(-1, tile.height, tile.width)
            patiently(tile_file.write, self._file(tile), bands, self.packed)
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
                    part = self._part(tile, slice(r0 - top, r1 - top), slice(c0 - left, c1 - left))
                    out[..., r0 - row : r1 - row, c0 - col : c1 - col] = part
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

    def _part(self, tile: Tile, rows: slice, cols: slice) -> Array:
        """Return some rows and columns of a tile that is stored."""
        if self.folder is None:
            return self._held[tile][..., rows, cols]
        shape = (self.bands or 1, tile.height, tile.width)
        values = tile_file.read(self._file(tile), shape, self.dtype, rows, cols, self.packed)
        return values if self.bands else values[0]

    def _file(self, tile: Tile) -> Path:
        assert self.folder is not None
        return self.folder / f"{tile.row}_{tile.col}.tile"

    def _is_fill(self, values: Array) -> bool:
        return bool((np.isnan(values) if np.isnan(self.fill) else values == self.fill).all())
