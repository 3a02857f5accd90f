"""Which values of a raster mean "unknown", and those that seem to but are not tagged."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

import numpy as np

from landlang.diagnostics.codes.data import Data
from landlang.layers.faults import fault
from landlang.layers.read.raster_file import RasterFile
from landlang.raster.tiled import Array

# Programs round the ends of the float range in many ways, so all that lies past this is one value.
HUGE = 1e30
_TYPED = (
    -999, -999.9, -9999, -9999.9, -99999, -999999, -32767, -32768, -(2**31) + 1, -(2**31), -1e20,
    9999, 99999, 32767, 65535, 2**31 - 1, 2**31, 2**32 - 1, 1e20,
)  # fmt: skip
USUAL = tuple({*_TYPED, *np.array(_TYPED, np.float32).tolist()})


def voids(file: RasterFile, classes: Collection[int] | None = None) -> tuple[float, ...]:
    """`nodata =` replaces the file's tag, and covers too what could not be data anyway.

    For a map, `classes` are the declared codes.
    """
    stated = file.node.nodata
    tags = [] if file.tag is None or np.isnan(file.tag) else [file.tag]
    if stated is None or stated == "none":
        return () if stated else tuple(tags)
    unusable = [tag for tag in tags if (tag in USUAL if classes is None else tag not in classes)]
    return tuple(dict.fromkeys([stated, *unusable, *[HUGE] * ("float" in file.dtype)]))


def is_usual(value: float) -> bool:
    return value in USUAL or abs(value) >= HUGE


def known(values: Array, voids: Iterable[float]) -> Array:
    floating = values.dtype.kind == "f"
    found = np.isfinite(values) if floating else np.ones(values.shape, bool)
    for void in voids:
        if abs(void) < HUGE:
            found &= values != (void if floating or void % 1 else int(void))
        elif floating and not np.isnan(void):
            found &= np.abs(values) < HUGE
    return found


@dataclass
class Extremes:
    """The usual nodata values among a raster's cells, and the range of the rest."""

    usual: Counter[float] = field(default_factory=Counter)
    low: float = 0.0
    high: float = 0.0

    def see(self, values: Array, valid: Array) -> None:
        values = values.ravel() if valid.all() else values[valid]
        if values.size and (values.min() <= -999 or values.max() >= 9999):
            wide = values.astype(np.float64)
            odd = np.isin(wide, USUAL) | (np.abs(wide) >= HUGE)
            found, counts = np.unique(wide[odd], return_counts=True)
            self.usual.update(dict(zip(found.tolist(), counts.tolist(), strict=True)))
            values = values[~odd]
        if values.size:
            self.add(Extremes(low=float(values.min()), high=float(values.max())))

    def add(self, other: "Extremes") -> None:
        self.usual.update(other.usual)
        self.low, self.high = min(self.low, other.low), max(self.high, other.high)

    def apart(self) -> list[float]:
        """Commonest first. A usual value is data if the other values reach about as far."""
        return [v for v, _ in self.usual.most_common() if not 1.1 * self.low < v <= 2 * self.high]

    def refuse_untagged(self, file: RasterFile) -> None:
        if (apart := self.apart()) and file.node.nodata != "none":
            text = as_written(apart[0])
            raise fault(
                Data.UNTAGGED_NODATA,
                file.node.span,
                f"{file.node.path.name} holds {text} in {self.usual[apart[0]]:,} of its cells, "
                "and does not tag it as nodata",
                f"add nodata = {text} to raster(...), or nodata = none if the value is real",
            )


def as_written(void: float) -> str:
    digits = 2 if abs(void) >= 1e20 else 7 if void % 1 else 12
    return f"{void:.{digits}g}".replace("+", "")
