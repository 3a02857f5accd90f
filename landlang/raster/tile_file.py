"""The file of one tile. It is plain, or *packed*, which is smaller and slower.

A plain file is only the values. A packed file has nine pieces, each compressed by itself, so that a
halo can be read without the middle of its tile. It begins with the bytes of one value, and the end
of each piece.
"""

import os
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import numpy as np
import zstandard
from numpy.typing import NDArray

from landlang.disk.patience import patiently
from landlang.disk.scratch import unique_name

Array = NDArray[Any]

# A tile of small whole numbers is stored in one of these types, which are listed by their bytes.
# The largest value of the type then stands for NaN.
NARROW: dict[int, np.dtype[Any]] = {1: np.dtype(np.uint8), 2: np.dtype(np.int16)}
# The width of the outer pieces, which is more than the usual halos.
EDGE = 40
HEADER = 10 * 4


def write(path: Path, values: Array, packed: bool) -> None:
    """Write `values` [band, row, column]. A file that exists is replaced whole, or not at all."""
    values = _narrowed(values)
    target = path.with_suffix(f".{unique_name()}") if path.exists() else path
    target.write_bytes(_packed(values) if packed else values.data)
    if target != path:
        patiently(target.replace, path)


def read(
    path: Path, shape: tuple[int, ...], dtype: np.dtype[Any], rows: slice, cols: slice, packed: bool
) -> Array:
    """Return some rows and columns of a tile whose `shape` is [band, row, column]."""
    values = (_read_packed if packed else _read_plain)(path, shape, rows, cols)
    stored = dtype if values.itemsize == dtype.itemsize else NARROW[values.itemsize]
    values = values.view(stored)
    wide = values.astype(dtype, copy=False)
    if stored != dtype and dtype.kind == "f":
        wide[values == np.iinfo(stored).max] = np.nan
    return wide


def _read_plain(path: Path, shape: tuple[int, ...], rows: slice, cols: slice) -> Array:
    bands, height, width = shape
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size // (bands * height * width)
        values = np.empty((bands, rows.stop - rows.start, width), f"u{size}")
        for band, out in enumerate(values):
            file.seek((band * height + rows.start) * width * size)
            file.readinto(out.data)
    return values[..., cols]


def _read_packed(path: Path, shape: tuple[int, ...], rows: slice, cols: slice) -> Array:
    with path.open("rb") as file:
        size, *ends = np.frombuffer(file.read(HEADER), np.uint32).tolist()
        values = np.empty(shape, f"u{size}")
        for (down, across), (start, end) in zip(_pieces(shape), pairwise([0, *ends]), strict=True):
            if _overlap(down, rows) and _overlap(across, cols):
                file.seek(HEADER + start)
                _unpack(file.read(end - start), values[:, down, across])
    return values[:, rows, cols]


def _packed(values: Array) -> bytes:
    values = values.view(f"u{values.itemsize}")
    pieces = [_pack(values[:, down, across]) for down, across in _pieces(values.shape)]
    header = [values.itemsize, *np.cumsum([len(piece) for piece in pieces])]
    return b"".join([np.array(header, np.uint32).tobytes(), *pieces])


def _pack(piece: Array) -> bytes:
    """A layer is much like its row above. So the differences are stored, one byte after another."""
    steps = piece.copy()
    if piece.itemsize > 1:
        steps[:, 1:] -= piece[:, :-1]
    return zstandard.compress(steps.reshape(-1, 1).view(np.uint8).T.copy().ravel().data, 1)


def _unpack(data: bytes, out: Array) -> None:
    planes = np.frombuffer(zstandard.decompress(data), np.uint8).reshape(-1, *out.shape)
    if out.itemsize == 1:
        out[:] = planes[0]
        return
    steps = np.stack(list(planes), axis=-1).view(out.dtype)[..., 0]
    np.cumsum(steps, axis=1, dtype=out.dtype, out=out)


def _pieces(shape: tuple[int, ...]) -> list[tuple[slice, ...]]:
    cuts = ((0, min(EDGE, side // 2), side - min(EDGE, side // 2), side) for side in shape[1:])
    return list(product(*([slice(a, b) for a, b in pairwise(each)] for each in cuts)))


def _overlap(one: slice, other: slice) -> bool:
    return bool(max(one.start, other.start) < min(one.stop, other.stop))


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
