"""The inputs of the networks.

To save memory, a cell's inputs are stored as a few bytes. A channel is one input feature of a
network. It is made by looking one of those bytes up in a table of 256 numbers.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from landlang.learn.features.builder import Features
from landlang.learn.features.driver_coding import DriverCoding
from landlang.learn.inputs import Scene
from landlang.raster.clustering import nearest_centroid
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster

RADII = (1, 3, 10, 30)
BYTES = np.arange(256)
ONE_HOT = np.eye(256, dtype=np.float32)

ChannelKind = Literal[
    "class", "context", "level", "rank", "nearness", "category", "unknown", "zone"
]


class Channel(NamedTuple):
    kind: ChannelKind
    owner: str  # the driver, or the learner whose zones these are
    byte: int  # the index of the byte that it reads; a date's bytes come before the drivers'
    table: Array


class KMeansZones(NamedTuple):
    """The k-means zones that one learner found from some continuous drivers."""

    learner: str
    drivers: Sequence[int]
    centroids: Sequence[Sequence[float]]


@dataclass(frozen=True)
class InputEncoding:
    """Describes the bytes that are stored for each cell, and the channels made from them.

    Each date has one byte for the class. With `context`, it also has bytes for the share of each
    class nearby and for the distance to it. Each driver and each set of k-means zones has one byte.
    """

    classes: int
    context: bool
    drivers: tuple[DriverCoding, ...]
    incomplete: tuple[str, ...] = ()  # the drivers that are unknown on some land
    kmeans_zones: tuple[KMeansZones, ...] = ()

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "InputEncoding":
        drivers = tuple(DriverCoding(**coding) for coding in data["drivers"])
        kmeans_zones = tuple(KMeansZones(*zones) for zones in data["kmeans_zones"])
        return cls(
            data["classes"], data["context"], drivers, tuple(data["incomplete"]), kmeans_zones
        )

    @cached_property
    def context_features(self) -> Features:
        return Features(self.classes, RADII if self.context else (), self.context, False, ())

    @property
    def date_bytes(self) -> int:
        return 1 + len(self.context_features.columns)

    @property
    def driver_bytes(self) -> int:
        return len(self.drivers) + len(self.kmeans_zones)

    def channels(self) -> Iterator[Channel]:
        for k in range(self.classes):
            yield Channel("class", "", 0, 2 * ONE_HOT[k])
        for byte in range(1, self.date_bytes):
            yield Channel("context", "", byte, BYTES / 85 - 1.5)
        for byte, coding in enumerate(self.drivers, self.date_bytes):
            yield from (Channel(kind, coding.name, byte, t) for kind, t in self._tables(coding))
        for byte, zones in enumerate(self.kmeans_zones, self.date_bytes + len(self.drivers)):
            for zone in range(len(zones.centroids)):
                yield Channel("zone", zones.learner, byte, ONE_HOT[zone])

    def _tables(self, coding: DriverCoding) -> Iterator[tuple[ChannelKind, Array]]:
        if coding.name in self.incomplete:
            yield "unknown", ONE_HOT[0]
        for place in range(len(coding.categories)):
            yield "category", ONE_HOT[place + 1]
        if is_continuous(coding):
            levels = np.array(coding.levels)
            yield "level", _table(levels.clip(-6, 6))
            yield "rank", _table(np.linspace(-1.7, 1.7, levels.size))
            # This is exp(-z) for the z-score z, times a constant that keeps it at most 3.
            yield "nearness", _table(3 * np.exp(levels[0] - levels))

    def read_date(self, classes: TiledRaster, area: Tile) -> Array:
        """Return uint8 [byte, row, column] for any rectangle: the class, then the context."""
        out = np.zeros((self.date_bytes, area.height * area.width), np.uint8)
        out[0] = classes.window(*area).ravel()
        land = np.flatnonzero(out[0] != OUTSIDE)
        if self.context and land.size:
            scene = Scene({0: classes}, (), self.classes)
            out[1:, land] = self.context_features.compute(scene, area, land)
        return out.reshape(-1, area.height, area.width)

    def read_drivers(self, scene: Scene, area: Tile) -> Array:
        """Return uint8 [byte, row, column]: each driver, then each set of k-means zones."""
        rasters = {driver.name: driver.plane for driver in scene.drivers}
        out = np.zeros((self.driver_bytes, area.height * area.width), np.uint8)
        for row, coding in zip(out, self.drivers, strict=False):
            row[:] = encode(coding, rasters[coding.name].window(*area).ravel())
        for row, zones in zip(out[len(self.drivers) :], self.kmeans_zones, strict=True):
            levels = self.levels(out, zones.drivers)
            row[:] = nearest_centroid(levels, np.array(zones.centroids))
        return out.reshape(self.driver_bytes, area.height, area.width)

    def levels(self, coded: Array, drivers: Sequence[int]) -> Array:
        """Return the z-scores [driver, cell] of some continuous drivers.

        `coded` has the bytes of all the drivers.
        """
        return np.array([_table(self.drivers[d].levels).take(coded[d]) for d in drivers])


def is_continuous(coding: DriverCoding) -> bool:
    return bool(coding.edges) and not coding.categories


def encode(coding: DriverCoding, values: Array) -> Array:
    """Return each value's byte: its quantile, or the number of its category counted from 1."""
    out = np.zeros(values.size, np.uint8)
    if not coding.categories:
        coding.encode(values, out)
    for place, code in enumerate(coding.categories, 1):
        out[values == code] = place
    return out


def _table(known: Sequence[float] | Array) -> Array:
    """Return a table in which byte 0, the unknown value, gives 0 and byte 1 gives `known[0]`."""
    table = np.zeros(256, np.float32)
    table[1 : len(known) + 1] = known
    return table
