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

# Stands for a value that is neither a class nor the file's nodata, so that the audit refuses it.
UNKNOWN = OUTSIDE - 1


class WrittenMap:
    """Use in a `with` block. Threads take turns at the file."""

    def __init__(self, path: Path, classes: Sequence[LandClass]) -> None:
        self._file = rasterio.open(path)
        self._turn = threading.Lock()
        meaning = {each.codes[0]: index for index, each in enumerate(classes)}
        meaning[int(self._file.nodata)] = OUTSIDE
        self._codes = np.array(sorted(meaning))
        self._classes = np.array([meaning[code] for code in sorted(meaning)], np.uint8)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def get(self, tile: Tile) -> Array:
        with self._turn:
            codes = self._file.read(1, window=Window(tile.col, tile.row, tile.width, tile.height))
        if codes.dtype == np.uint8:
            return self._decode(np.arange(256)).take(codes)
        return self._decode(codes)

    def _decode(self, codes: Array) -> Array:
        place = np.searchsorted(self._codes, codes).clip(max=self._codes.size - 1)
        return np.where(self._codes[place] == codes, self._classes[place], np.uint8(UNKNOWN))
