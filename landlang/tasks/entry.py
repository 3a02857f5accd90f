"""An entry holds what one task produced: rasters, files and a JSON result."""

import io
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from landlang.disk.patience import remove_folder
from landlang.raster.tiled import Array, Shape, TiledRaster

# The name of the raster of a task that makes only one.
RASTER = "raster"
# From so many cells on, the room on the disk matters more than the time to compress.
LARGE_GRID = 20_000_000


class Entry:
    """The content lies in `folder`, or in memory if there is no folder.

    A `kept` entry will stay in the cache, so its large rasters are compressed.
    """

    def __init__(self, folder: Path | None = None, kept: bool = False) -> None:
        self._folder, self._kept = folder, kept
        self._files: dict[str, bytes] = {}
        self._rasters: dict[str, TiledRaster] = {}

    def path(self, name: str = "") -> Path:
        """Return the path of a file, for a library that can only work on disk."""
        assert self._folder is not None, "an entry in memory has no paths"
        return self._folder / name

    def write(self, name: str, data: bytes) -> None:
        if self._folder is None:
            self._files[name] = data
        else:
            self.path(name).write_bytes(data)

    def read(self, name: str) -> bytes:
        return self._files[name] if self._folder is None else self.path(name).read_bytes()

    def write_array(self, name: str, array: Array) -> None:
        # Python writes the bytes, because numpy does not always report a full disk.
        np.save(buffer := io.BytesIO(), array)
        self.write(f"{name}.npy", buffer.getvalue())

    def read_array(self, name: str) -> Array:
        return np.load(io.BytesIO(self.read(f"{name}.npy")))

    def create_raster(
        self,
        shape: Shape,
        dtype: DTypeLike,
        fill: float,
        bands: int | None = None,
        name: str = RASTER,
    ) -> TiledRaster:
        """Return an empty raster to write to. It replaces any raster of the same name."""
        if self._folder is None:
            self._rasters[name] = TiledRaster(shape, dtype, fill, bands=bands)
            return self._rasters[name]
        remove_folder(self.path(name))
        packed = self._kept and shape[0] * shape[1] >= LARGE_GRID
        return TiledRaster.create(self.path(name), shape, dtype, fill, bands, packed)

    def raster(self, name: str = RASTER) -> TiledRaster:
        return self._rasters[name] if self._folder is None else TiledRaster.open(self.path(name))
