"""Finding the rasters that are tiles of one layer: alike in name, and lying side by side."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from landlang.diagnostics.diagnostic import StudyError
from landlang.layers.extent import bounds_in
from landlang.layers.read.mosaic import mosaic
from landlang.tools.init.folder import Folder
from landlang.tools.init.likeness import seen_on
from landlang.tools.init.scan import ScannedLayer, scan
from landlang.tools.init.years import short_years, years_in

PLACE = re.compile(
    r"[a-z]|(north|south|east|west)+|[ns][ew]|tile|part|left|right|top|bottom|upper|lower|id"
)
# Tiles may overlap by this share of the smaller one.
OVERLAP = 0.3
MAX_WORDS = 12

Key = Callable[[ScannedLayer], Hashable]


def join_tiles(layers: Sequence[ScannedLayer], folder: Folder) -> list[ScannedLayer]:
    """Return the layers, with each set of tiles replaced by its mosaic."""
    keys: list[Key] = [
        _named_words,
        lambda layer: (_named_words(layer), layer.folder),
        lambda layer: (_named_words(layer), *list(short_years(layer.title).values())[:1]),
        # The tiles of a dated map may be named after provinces.
        *(_all_words_but(at) for at in range(MAX_WORDS)),
    ]
    found = list(layers)
    for key in keys:
        groups = defaultdict(list)
        for layer in found:
            if len(layer.paths) == 1 and (name := key(layer)) is not None:
                groups[name, _years(layer), layer.options, layer.band_year].append(layer)
        for group in groups.values():
            if len(group) > 1 and _are_tiles(group) and (joined := _joined(group, folder)):
                found = [
                    joined if each is group[0] else each for each in found if each not in group[1:]
                ]
    return found


def _years(layer: ScannedLayer) -> tuple[int, ...]:
    return tuple(years_in(layer.title) or years_in(layer.folder))


def _named_words(layer: ScannedLayer) -> tuple[str, ...]:
    return tuple(word for word in layer.words.split() if not PLACE.fullmatch(word))


def _all_words_but(at: int) -> Key:
    def key(layer: ScannedLayer) -> Hashable:
        words = layer.words.split()
        is_map = layer.codes and (_years(layer) or layer.band_year)
        return (*words[:at], *words[at + 1 :]) if is_map and at < len(words) else None

    return key


def _are_tiles(group: Sequence[ScannedLayer]) -> bool:
    """Return whether no two layers cover the same land, and each lies beside another."""
    if any(layer.grid.transform.is_identity for layer in group):
        return False
    boxes = np.array([bounds_in(g.grid.bounds, g.grid.crs, group[0].grid.crs) for g in group])
    if not np.isfinite(boxes).all():
        return False
    sides, beside = boxes[:, 2:] - boxes[:, :2], set()
    for i, j in itertools.combinations(range(len(group)), 2):
        common = np.minimum(boxes[i, 2:], boxes[j, 2:]) - np.maximum(boxes[i, :2], boxes[j, :2])
        share = common.clip(0).prod() / min(sides[i].prod(), sides[j].prod())
        if share > OVERLAP and (np.allclose(boxes[i], boxes[j]) or _share_land(group[i], group[j])):
            return False
        if (common > -0.1 * np.minimum(sides[i], sides[j])).all():
            beside |= {i, j}
    return len(beside) == len(group)


def _share_land(one: ScannedLayer, other: ScannedLayer) -> bool:
    """The boxes of two provinces overlap, though their cells do not."""
    for base, layer in ((one, other), (other, one)):
        known = ~np.isnan(base.thumbnail)
        if (known & ~np.isnan(seen_on(layer, base))).sum() > OVERLAP * known.sum():
            return True
    return False


def _joined(group: Sequence[ScannedLayer], folder: Folder) -> ScannedLayer | None:
    first, pieces = group[0], [layer.raster for layer in group if layer.raster]
    others = tuple(layer.paths[0] for layer in group[1:])
    parts = [re.findall(r"[^\W\d_]+|\d+", layer.title) for layer in group]
    common = [part for part in parts[0] if all(part in each for each in parts) and part.strip("0")]
    title = "_".join(part for part in common if not PLACE.fullmatch(part.lower())) or "mosaic"
    try:
        file = mosaic(pieces[0].node.model_copy(update={"other_paths": others}), pieces)
        return scan(file, folder, title, first.options, first.band_year)
    except StudyError:
        return None
