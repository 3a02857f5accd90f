"""Reading a class map back from its GeoTIFF, as a user's GIS would."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import rasterio
from rasterio.windows import Window

from landlang.raster.tiled import OUTSIDE, Array, Tile
from landlang.study.study import LandClass

# A code that is neither a class nor the file's nodata is read as this value. The audit refuses it.
UNKNOWN = OUTSIDE - 1


class WrittenMap:
    """A GeoTIFF of class codes, read as class indices. Use it in a `with` block.

    Several threads may call `get`. A lock lets only one of them read the file at a time.
    """

    def __init__(self, path: Path, classes: Sequence[LandClass]) -> None:
        self._file = rasterio.open(path)
        self._lock = threading.Lock()
        class_of = {each.codes[0]: index for index, each in enumerate(classes)}
        class_of[int(self._file.nodata)] = OUTSIDE
        self._codes = np.array(sorted(class_of))
        self._classes = np.array([class_of[code] for code in sorted(class_of)], np.uint8)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def get(self, tile: Tile) -> Array:
        with self._lock:
            codes = self._file.read(1, window=Window(tile.col, tile.row, tile.width, tile.height))
        if codes.dtype == np.uint8:
            return self._decode(np.arange(256)).take(codes)
        return self._decode(codes)

    def _decode(self, codes: Array) -> Array:
        place = np.searchsorted(self._codes, codes).clip(max=self._codes.size - 1)
        return np.where(self._codes[place] == codes, self._classes[place], np.uint8(UNKNOWN))
