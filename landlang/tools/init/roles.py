"""Guessing the role of each raster from its name and its values.

A raster may be a land-use map or a driver. A code in a map may be a class or background. Background
is a code that marks the cells outside the study area.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from landlang.layers.read.nodata import is_common_nodata
from landlang.tools.init.scan import ScannedLayer

LAND_USE = re.compile(
    r"land.?(use|cover)|lulc|lucc|clcd|nlcd|clc|cover|(?<![a-z])l[uc](?![a-z])|土地"
)
ELEVATION = re.compile(r"elev|altit|srtm|(?<![a-z])d[et]m(?![a-z])|高程")
QUANTITY = re.compile(rf"{ELEVATION.pattern}|slope|aspect|dist(?!ri)|pop|dens|rain|prec|temp|gdp")
CATEGORY = re.compile(r"soil|geol|zon|type|class|distri|town|county|admin")
# These values usually mean background in a map that has no nodata tag.
BACKGROUND = {255, -128}


def is_categorical(raster: ScannedLayer) -> bool:
    """Guess whether a raster holds categories, such as soil types, and not quantities."""
    name = Path(raster.name).stem.lower()
    if raster.codes is None or QUANTITY.search(name):
        return False
    return len(raster.codes) <= 20 or bool(CATEGORY.search(name) or LAND_USE.search(name))


def choose_maps(rasters: Sequence[ScannedLayer]) -> dict[int, ScannedLayer]:
    """Return the series of rasters that is most likely to be the land-use maps, by year.

    A raster that is alone in its series joins another series if it has mostly the same codes. A
    series is preferred if it has several dates, then if its name suggests land use, then if it is
    longer, and last if it has fewer codes.
    """
    series: dict[str, dict[int, ScannedLayer]] = defaultdict(dict)
    for raster in rasters:
        name = Path(raster.name).stem.lower()
        if raster.year and raster.codes and (LAND_USE.search(name) or not QUANTITY.search(name)):
            series[raster.series][raster.year] = raster

    def with_single_dates(maps: dict[int, ScannedLayer]) -> dict[int, ScannedLayer]:
        codes = codes_of(list(maps.values()))
        single = (r for other in series.values() if len(other) == 1 for r in other.values())
        alike = {r.year or 0: r for r in single if _overlap(codes_of([r]), codes) >= 0.6}
        return dict(sorted((alike | maps).items()))

    def rank(maps: dict[int, ScannedLayer]) -> tuple[bool, bool, int, int]:
        named = any(LAND_USE.search(raster.name.lower()) for raster in maps.values())
        return len(maps) > 1, named, len(maps), -len(codes_of(list(maps.values())))

    return max(map(with_single_dates, series.values()), key=rank, default={})


def codes_of(rasters: Sequence[ScannedLayer]) -> set[int]:
    return {code for raster in rasters for code in raster.codes or ()}


def _overlap(some: set[int], others: set[int]) -> float:
    """Return the share of the codes that are in both sets, leaving out background and nodata."""
    either = {
        code for code in some | others if code not in BACKGROUND and not is_common_nodata(code)
    }
    return len(some & others & either) / max(1, len(either))


def background(maps: Sequence[ScannedLayer]) -> set[int]:
    """Return the codes of the maps that seem to be background."""
    codes = codes_of(maps)
    return {code for code in codes if _is_background(code, maps, len(codes))}


def _is_background(code: int, maps: Sequence[ScannedLayer], code_count: int) -> bool:
    """Guess whether a code is background, from its value and from where it lies."""
    with_code = [raster for raster in maps if code in (raster.codes or ())]
    if is_common_nodata(code):
        return True
    if code in BACKGROUND and all(raster.tag is None for raster in with_code):
        return True
    # A likely code is background if most of its cells have no data at another date.
    without_code = [raster for raster in maps if code not in (raster.codes or ())]
    for one in with_code:
        cells = one.thumbnail == code
        for other in without_code:
            suspect = other.tag == code or code == 0 or code in BACKGROUND
            comparable = suspect and other.grid.shape == one.grid.shape
            if comparable and cells.any() and np.isnan(other.thumbnail[cells]).mean() > 0.5:
                return True
    # In untagged maps, 0 is background if it fills most of the edge and hardly changes with time.
    if code != 0 or code_count <= 2 or any(raster.tag is not None for raster in with_code):
        return False
    first, last = with_code[0].thumbnail == 0, with_code[-1].thumbnail == 0
    edge = np.concatenate([first[0], first[-1], first[:, 0], first[:, -1]])
    unchanged = first.shape != last.shape or (first != last).sum() <= 0.02 * first.sum()
    return bool(edge.mean() > 0.5 and unchanged)


def is_another_map(raster: ScannedLayer, maps: Sequence[ScannedLayer]) -> bool:
    """Guess whether a raster is one more land-use map, from its name or its likeness to a map.

    Such a raster must not become a driver, because it could show a hindcast the answer.
    """
    if not is_categorical(raster):
        return False
    if LAND_USE.search(Path(raster.name).stem.lower()):
        return True
    for known in maps:
        if known.grid.shape == raster.grid.shape:
            both = ~np.isnan(known.thumbnail + raster.thumbnail)
            ours, theirs = known.thumbnail[both], raster.thumbnail[both]
            codes, counts = np.unique(ours, return_counts=True)
            chance = sum((theirs == c).sum() * n for c, n in zip(codes, counts, strict=True))
            agreed = (ours == theirs).sum() * len(ours)
            # This tests whether Cohen's kappa is above 0.6. The shares are multiplied by the square
            # of the number of cells, so no division is needed.
            if agreed - chance > 0.6 * (len(ours) ** 2 - chance) > 0:
                return True
    return False
