"""Telling maps from drivers, and classes from background, by names and by values."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from landlang.layers.read.nodata import is_usual
from landlang.tools.init.survey import Surveyed

LAND_USE = re.compile(
    r"land.?(use|cover)|lulc|lucc|clcd|nlcd|clc|cover|(?<![a-z])l[uc](?![a-z])|土地"
)
ELEVATION = re.compile(r"elev|altit|srtm|(?<![a-z])d[et]m(?![a-z])|高程")
QUANTITY = re.compile(rf"{ELEVATION.pattern}|slope|aspect|dist(?!ri)|pop|dens|rain|prec|temp|gdp")
CATEGORY = re.compile(r"soil|geol|zon|type|class|distri|town|county|admin")
# Values that stand for the background in a map with no nodata tag.
BACKGROUND = {255, -128}


def is_categorical(raster: Surveyed) -> bool:
    name = Path(raster.name).stem.lower()
    if raster.codes is None or QUANTITY.search(name):
        return False
    return len(raster.codes) <= 20 or bool(CATEGORY.search(name) or LAND_USE.search(name))


def choose_maps(rasters: Sequence[Surveyed]) -> dict[int, Surveyed]:
    """The longest series that could be land use, with any lone dates that hold the same codes."""
    series: dict[str, dict[int, Surveyed]] = defaultdict(dict)
    for raster in rasters:
        name = Path(raster.name).stem.lower()
        if raster.year and raster.codes and (LAND_USE.search(name) or not QUANTITY.search(name)):
            series[raster.series][raster.year] = raster

    def with_lone_dates(maps: dict[int, Surveyed]) -> dict[int, Surveyed]:
        codes = codes_of(list(maps.values()))
        lone = (r for other in series.values() if len(other) == 1 for r in other.values())
        alike = {r.year or 0: r for r in lone if _overlap(codes_of([r]), codes) >= 0.6}
        return dict(sorted((alike | maps).items()))

    def merit(maps: dict[int, Surveyed]) -> tuple[bool, bool, int, int]:
        named = any(LAND_USE.search(raster.name.lower()) for raster in maps.values())
        return len(maps) > 1, named, len(maps), -len(codes_of(list(maps.values())))

    return max(map(with_lone_dates, series.values()), key=merit, default={})


def codes_of(rasters: Sequence[Surveyed]) -> set[int]:
    return {code for raster in rasters for code in raster.codes or ()}


def _overlap(some: set[int], others: set[int]) -> float:
    either = {code for code in some | others if code not in BACKGROUND and not is_usual(code)}
    return len(some & others & either) / max(1, len(either))


def background(maps: Sequence[Surveyed]) -> set[int]:
    """Codes that lie where other dates have no data, or that untagged maps use for a margin."""
    codes = codes_of(maps)
    return {code for code in codes if _is_background(code, maps, len(codes))}


def _is_background(code: int, maps: Sequence[Surveyed], codes: int) -> bool:
    holders = [raster for raster in maps if code in (raster.codes or ())]
    if is_usual(code):
        return True
    if code in BACKGROUND and all(raster.tag is None for raster in holders):
        return True
    others = [raster for raster in maps if code not in (raster.codes or ())]
    for holder in holders:
        cells = holder.thumbnail == code
        for other in others:
            suspect = other.tag == code or code == 0 or code in BACKGROUND
            comparable = suspect and other.grid.shape == holder.grid.shape
            if comparable and cells.any() and np.isnan(other.thumbnail[cells]).mean() > 0.5:
                return True
    if code != 0 or codes <= 2 or any(raster.tag is not None for raster in holders):
        return False
    first, last = holders[0].thumbnail == 0, holders[-1].thumbnail == 0
    rim = np.concatenate([first[0], first[-1], first[:, 0], first[:, -1]])
    still = first.shape != last.shape or (first != last).sum() <= 0.02 * first.sum()
    return bool(rim.mean() > 0.5 and still)


def is_another_map(raster: Surveyed, maps: Sequence[Surveyed]) -> bool:
    """As a driver, such a raster could give a hindcast its answer."""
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
            # Cohen's kappa, with both sides times the square of the count.
            if agreed - chance > 0.6 * (len(ours) ** 2 - chance) > 0:
                return True
    return False
