"""The file of one tile. It is plain, or *packed*, which is smaller and slower.

A plain file is only the values. A packed file begins with the number of bytes in a value. Values of
one or two bytes follow in nine pieces, after the length of each. Each piece is compressed by
itself, so a halo can be read without the middle of its tile. Wider values shrink too little.
"""

import errno
import functools
import math
import os
from io import BufferedReader
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import numpy as np
import zstandard
from numpy.typing import NDArray

from landlang.disk.patience import patiently
from landlang.disk.scratch import unique_name
from landlang.raster.kernel import kernel

# A tile of small whole numbers is stored in one of these types, which are listed by their bytes.
# The largest value of the type then stands for NaN.
NARROW: dict[int, np.dtype[Any]] = {1: np.dtype(np.uint8), 2: np.dtype(np.int16)}
# The width of the outer pieces, which is more than the usual halos.
EDGE, PIECES = 40, 9


def write(path: Path, values: NDArray[Any], packed: bool) -> None:
    """Write `values` [band, row, column]. A file that exists is replaced whole, or not at all."""
    values = _narrowed(values)
    target = path.with_suffix(f".{unique_name()}") if path.exists() else path
    with target.open("wb") as file:
        file.writelines(_packed(values) if packed else [values.data])
    if target != path:
        patiently(target.replace, path)


def read(
    path: Path, shape: tuple[int, ...], dtype: np.dtype[Any], rows: slice, cols: slice, packed: bool
) -> NDArray[Any]:
    """Return some rows and columns of a tile whose `shape` is [band, row, column]."""
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size // math.prod(shape)
        if packed and (size := file.read(1)[0]) <= 2:
            values = _read_pieces(file, shape, size, rows, cols)
        else:
            values = _read_rows(file, shape, size, rows)[..., cols]
    stored = dtype if size == dtype.itemsize else NARROW[size]
    values = values.view(stored)
    wide = values.astype(dtype, copy=False)
    if stored != dtype and dtype.kind == "f":
        wide[values == np.iinfo(stored).max] = np.nan
    return wide


def _read_rows(
    file: BufferedReader, shape: tuple[int, ...], size: int, rows: slice
) -> NDArray[Any]:
    (bands, height, width), start = shape, file.tell()
    values = np.empty((bands, rows.stop - rows.start, width), f"u{size}")
    for band, out in enumerate(values):
        file.seek(start + (band * height + rows.start) * width * size)
        if file.readinto(out.data) < out.nbytes:
            raise OSError(errno.EIO, "the file is too short", file.name)
    return values


def _read_pieces(
    file: BufferedReader, shape: tuple[int, ...], size: int, rows: slice, cols: slice
) -> NDArray[Any]:
    values, decompressor = np.empty(shape, f"u{size}"), zstandard.ZstdDecompressor()
    lengths = np.frombuffer(file.read(4 * PIECES), np.uint32).tolist()
    for (down, across), length in zip(_pieces(shape), lengths, strict=True):
        if not (_overlap(down, rows) and _overlap(across, cols)):
            file.seek(length, os.SEEK_CUR)
            continue
        piece = values[:, down, across]
        planes = np.frombuffer(decompressor.decompress(file.read(length)), np.uint8)
        planes = planes.reshape(size, *piece.shape)
        piece[:] = planes[0] if size == 1 else _add_steps(planes)
    return values[:, rows, cols]


def _packed(values: NDArray[Any]) -> list[Any]:
    if values.itemsize > 2:
        return [bytes([values.itemsize]), values.data]
    values, compressor = values.view(f"u{values.itemsize}"), zstandard.ZstdCompressor(1)
    pieces = [
        compressor.compress(_planes(values[:, *piece]).data) for piece in _pieces(values.shape)
    ]
    return [bytes([values.itemsize]), np.array([*map(len, pieces)], np.uint32).data, *pieces]


def _planes(piece: NDArray[Any]) -> NDArray[Any]:
    """A layer is much like its row above. So return the low and the high bytes of the steps."""
    steps = piece.copy()
    if piece.itemsize == 1:
        return steps.ravel()
    steps[:, 1:] -= piece[:, :-1]
    return np.array([steps, steps >> 8], np.uint8).ravel()


@kernel
def _add_steps(planes: NDArray[Any]) -> NDArray[Any]:
    """Return the values whose `_planes` these are."""
    _, bands, height, width = planes.shape
    out, row = np.empty((bands, height, width), np.uint16), np.empty(width, np.uint16)
    for band in range(bands):
        for x in range(width):
            row[x] = 0
        for y in range(height):
            for x in range(width):
                row[x] += planes[0, band, y, x] + 256 * planes[1, band, y, x]
                out[band, y, x] = row[x]
    return out


@functools.lru_cache(maxsize=64)
def _pieces(shape: tuple[int, ...]) -> list[tuple[slice, ...]]:
    cuts = ((0, min(EDGE, side // 2), side - min(EDGE, side // 2), side) for side in shape[1:])
    return list(product(*([slice(a, b) for a, b in pairwise(each)] for each in cuts)))


def _overlap(one: slice, other: slice) -> bool:
    return bool(max(one.start, other.start) < min(one.stop, other.stop))


def _narrowed(values: NDArray[Any]) -> NDArray[Any]:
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
