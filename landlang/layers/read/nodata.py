"""Deciding which values of a raster mean "no data".

A file can name one such value in its header. This is its nodata tag. Many files use a common nodata
value, such as -9999, and have no tag for it. This is untagged nodata. It is reported as an error,
because a model would treat it as a measurement.
"""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

import numpy as np

from landlang.diagnostics.codes.data import DataCode
from landlang.layers.errors import data_error
from landlang.layers.read.raster_file import RasterFile
from landlang.raster.tiled import Array

# Programs often use the largest float as nodata, and they round it in different ways. So all values
# of at least this size, positive or negative, count as the same nodata value.
HUGE = 1e30
_EXACT = (
    -999, -999.9, -9999, -9999.9, -99999, -999999, -32767, -32768, -(2**31) + 1, -(2**31), -1e20,
    9999, 99999, 32767, 65535, 2**31 - 1, 2**31, 2**32 - 1, 1e20,
)  # fmt: skip
# A float32 file holds some of these values only in rounded form, so both forms are listed.
COMMON_NODATA = tuple({*_EXACT, *np.array(_EXACT, np.float32).tolist()})


def nodata_values(file: RasterFile, classes: Collection[int] | None = None) -> tuple[float, ...]:
    """Return the values that mean "no data" in a file.

    By default this is the file's tag. `nodata = none` gives no value. `nodata = X` gives X in place
    of the tag, together with the values that cannot be data in any case. These are `HUGE` in a
    float file, and the tag if it is a common nodata value. For a map, `classes` are the declared
    codes, and the tag is kept unless it is one of them.
    """
    stated = file.node.nodata
    tags = [each.tag for each in file.pieces or [file] if each.tag is not None]
    tags = [tag for tag in tags if not np.isnan(tag)]
    if stated is None or stated == "none":
        # A mosaic has left out each piece's tag already, and it may be a value in another piece.
        return () if stated or file.pieces else tuple(tags)
    unusable = [
        tag for tag in tags if (tag in COMMON_NODATA if classes is None else tag not in classes)
    ]
    return tuple(dict.fromkeys([stated, *unusable, *[HUGE] * ("float" in file.dtype)]))


def is_common_nodata(value: float) -> bool:
    """Return whether a value is one that programs commonly use for nodata."""
    return value in COMMON_NODATA or abs(value) >= HUGE


def valid_mask(values: Array, nodata: Iterable[float]) -> Array:
    """Return True where a value is finite and is none of the `nodata` values."""
    floating = values.dtype.kind == "f"
    valid = np.isfinite(values) if floating else np.ones(values.shape, bool)
    for value in nodata:
        if abs(value) < HUGE:
            valid &= values != (value if floating or value % 1 else int(value))
        elif floating and not np.isnan(value):
            valid &= np.abs(values) < HUGE
    return valid


@dataclass
class NodataScan:
    """Counts the common nodata values among a raster's cells, and keeps the range of the rest.

    The range, from `low` to `high`, always includes 0.
    """

    common: Counter[float] = field(default_factory=Counter)
    low: float = 0.0
    high: float = 0.0

    def add_values(self, values: Array, valid: Array) -> None:
        """Count the values at which `valid` is True."""
        values = values.ravel() if valid.all() else values[valid]
        if values.size and (values.min() <= -999 or values.max() >= 9999):
            wide = values.astype(np.float64)
            is_common = np.isin(wide, COMMON_NODATA) | (np.abs(wide) >= HUGE)
            found, counts = np.unique(wide[is_common], return_counts=True)
            self.common.update(dict(zip(found.tolist(), counts.tolist(), strict=True)))
            values = values[~is_common]
        if values.size:
            self.merge(NodataScan(low=float(values.min()), high=float(values.max())))

    def merge(self, other: "NodataScan") -> None:
        self.common.update(other.common)
        self.low, self.high = min(self.low, other.low), max(self.high, other.high)

    def untagged(self) -> list[float]:
        """Return the values that seem to be untagged nodata, the most frequent first.

        A common nodata value is taken as data if other values come close to it. For example, 9999
        is data if the other values reach 5000.
        """
        return [v for v, _ in self.common.most_common() if not 1.1 * self.low < v <= 2 * self.high]

    def refuse_untagged(self, file: RasterFile) -> None:
        """Raise an error if there is untagged nodata, unless the study says `nodata = none`."""
        if (untagged := self.untagged()) and file.node.nodata != "none":
            text = format_nodata(untagged[0])
            raise data_error(
                DataCode.UNTAGGED_NODATA,
                file.node.span,
                f"{file.node.name} holds {text} in {self.common[untagged[0]]:,} of its "
                "cells, and does not tag it as nodata",
                f"add nodata = {text} to raster(...), or nodata = none if the value is real",
            )


def format_nodata(value: float) -> str:
    """Format a nodata value as a study would write it, such as -9999 or -3.4e38."""
    digits = 2 if abs(value) >= 1e20 else 7 if value % 1 else 12
    return f"{value:.{digits}g}".replace("+", "")
