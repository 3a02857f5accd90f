"""Chooses colours for the classes that declare none.

A colour suggests its land cover, such as blue for water. The colours are chosen so that
colour-blind readers can tell them apart.
"""

import colorsys
from collections.abc import Collection, Iterator
from itertools import count

from landlang.study.class_names import LandCover, land_covers_in

_BY_COVER: dict[LandCover, tuple[str, ...]] = {
    "wetland": ("#88ccee", "#9999dd"),
    "water": ("#0072b2", "#56b4e9"),
    "plantation": ("#999933",),
    "forest": ("#5aae61", "#117733", "#00441b"),
    "built": ("#882255", "#cc6677", "#ee8866"),
    "cropland": ("#eecc66", "#e69f00"),
    "grass": ("#bbdd88", "#aaaa00"),
    "snow": ("#cceeff",),
    "bare": ("#d9cfc1", "#999999"),
}
_SPARE = (
    *("#e69f00", "#aa4499", "#332288", "#cc6677", "#88ccee", "#999933"),
    *("#44aa99", "#882255", "#ddcc77", "#777777", "#ffaabb", "#663333"),
)


def choose_color(name: str, taken: Collection[str]) -> str:
    """Return the best colour for a class's name that is not yet taken."""
    return next(color for color in _candidates(name) if color not in taken)


def _candidates(name: str) -> Iterator[str]:
    """Yield the colours of the name's land covers, then spare ones, then generated ones."""
    for cover in land_covers_in(name):
        yield from _BY_COVER[cover]
    yield from _SPARE
    for index in count():
        channels = colorsys.hls_to_rgb(index * 0.618034 % 1, (0.35, 0.55, 0.75)[index % 3], 0.55)
        yield "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)
