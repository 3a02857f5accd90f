"""A driver whose features are remembered, because every run predicts from it again."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

from landlang.learn.inputs import DriverLayer
from landlang.raster.tiled import Array

# Takes a key and a function, and returns what that function gives.
Remembered = Callable[[Hashable, Callable[[], Array]], Array]


@dataclass(frozen=True, kw_only=True)
class SmallDriver(DriverLayer):
    remembered: Remembered
