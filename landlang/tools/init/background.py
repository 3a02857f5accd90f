"""Finding the codes that mark the cells outside the study area, and are not classes."""

import re
from collections.abc import Sequence

import numpy as np

from landlang.layers.read.nodata import is_common_nodata
from landlang.raster.tiled import Array
from landlang.tools.init.likeness import is_filler, seen_on
from landlang.tools.init.scan import ScannedLayer, codes_of

LABEL = re.compile(r"no.?data|background|unclassified|背景", re.IGNORECASE)


def background(
    maps: Sequence[ScannedLayer], others: Sequence[ScannedLayer], labels: dict[int, str]
) -> dict[int, str]:
    """Return each code that seems to be background, with the evidence for it.

    `others` are the folder's other rasters, and `labels` are those of the maps' legend.
    """
    codes = codes_of(maps)
    found = {code: "is a usual nodata value" for code in codes if is_common_nodata(code)}
    for code in sorted(codes - set(found), key=lambda code: (not is_filler(code), code)):
        rest = codes - set(found) - {code}
        if LABEL.fullmatch(labels.get(code, "")) and rest:
            found[code] = f"is labelled {labels[code]}"
        elif len(rest) > 1 and maps[0].raster and (sign := _sign(code, maps, others, rest)):
            found[code] = sign
    return found


def _sign(
    code: int, maps: Sequence[ScannedLayer], others: Sequence[ScannedLayer], rest: set[int]
) -> str | None:
    counts = {layer: layer.codes[code] for layer in maps if layer.codes and code in layer.codes}
    base = min(counts, key=counts.__getitem__)
    cells, usual = base.thumbnail == code, code == 0 or is_filler(code)
    if is_filler(code) and max(rest) < 200:
        return "is a usual nodata value"
    for other in (layer for layer in maps if code not in (layer.codes or ())):
        if (usual or other.tag == code) and _mostly(np.isnan(seen_on(other, base)), cells, 0.5):
            return "lies where another date has no data"
    if not (usual or code > max(rest) or code < min(rest)):
        return None
    edge = edge_share(base, code)
    stays = _share_of_change(code, base, maps)
    if edge > 0.5 and usual and stays[0] <= 0.02 and stays[1] <= 0.25:
        return "fills the edge of the maps, and stays where it is"
    if edge > 0.9 and stays[0] == 0:
        return "surrounds the other codes, and never changes"
    land = ~np.isnan(base.thumbnail) & ~cells
    for other in others if usual and edge > 0.5 else ():
        empty = np.isnan(seen_on(other, base))
        if _mostly(empty, cells, 0.9) and _mostly(~empty, land, 0.9):
            return f"lies where {other.names[0]} has no data"
    return None


def _mostly(condition: Array, cells: Array, share: float) -> bool:
    return bool(cells.any() and condition[cells].mean() > share)


def edge_share(layer: ScannedLayer, code: int) -> float:
    """Return the code's share of the outermost known cells of each row and column."""
    ends = [
        line[~np.isnan(line)][[0, -1]]
        for line in (*layer.thumbnail, *layer.thumbnail.T)
        if not np.isnan(line).all()
    ]
    return float((np.concatenate(ends) == code).mean()) if ends else 0.0


def _share_of_change(
    code: int, base: ScannedLayer, maps: Sequence[ScannedLayer]
) -> tuple[float, float]:
    """Return the cells that the code gains or loses, as shares of its cells and of all change."""
    first, last = base.thumbnail, seen_on(maps[-1] if base is not maps[-1] else maps[0], base)
    changed = (first != last) & ~np.isnan(first + last)
    involved = (changed & ((first == code) | (last == code))).sum()
    return involved / max(1, (first == code).sum()), involved / max(1, changed.sum())
