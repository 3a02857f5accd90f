"""Grouping the layers that could be land-use maps into series.

A *series* is a set of layers of class codes, by year, whose names differ only in the year.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from landlang.layers.read.class_maps import UNBROKEN
from landlang.tools.init import words as w
from landlang.tools.init.likeness import agreement, is_copy, shared_codes, touches
from landlang.tools.init.scan import ScannedLayer
from landlang.tools.init.years import full_years, short_years, this_year, without_years, years_in

# Two maps of the same land, with the same legend, agree at least this well.
RELATED = 0.3
# Thailand counts its years from 543 BC.
BUDDHIST_YEAR, BUDDHIST_ERA = re.compile(r"(?<!\d)25\d\d(?!\d)"), 543


@dataclass
class Series:
    maps: dict[int, ScannedLayer]
    guesses: list[str] = field(default_factory=list)  # about how it was put together
    sure: bool = True  # whether each year was written in full
    dropped: dict[ScannedLayer, str] = field(default_factory=dict)  # with the reasons
    future: list[int] = field(default_factory=list)  # the years of its maps that are yet to come


def holds_classes(layer: ScannedLayer) -> bool:
    """Return whether a layer's values could be classes, and are not a scale of whole numbers."""
    steps = np.diff(sorted(layer.codes or ()))
    return bool(layer.codes and np.count_nonzero(steps == 1) <= UNBROKEN)


def named_as_land_use(layer: ScannedLayer) -> bool:
    return bool(w.LAND_USE.search(layer.words)) and not w.DISTANCE.search(layer.words)


def is_forecast(layer: ScannedLayer) -> bool:
    """Return whether a layer's own name marks it as the result of a model."""
    return bool(w.FORECAST.search(layer.words) or w.RESULT.search(layer.words))


def in_results(layer: ScannedLayer) -> bool:
    return any(pattern.search(w.words(layer.folder)) for pattern in (w.FORECAST, w.RESULT))


def could_be_map(layer: ScannedLayer) -> bool:
    others = (w.QUANTITY, w.SOIL, w.NETWORK, w.RESTRICTION, w.IMAGERY)
    is_driver = any(pattern.search(layer.words) for pattern in others)
    # With one year, such a word may be part of a product's name, as in JRC_TMF_AnnualChange.
    is_change = w.DERIVED.search(layer.words) and len(years_in(layer.title)) > 1
    is_sample = not layer.raster and w.SAMPLES.search(w.words(layer.names[0]))
    if w.QUALITY.search(layer.words) or is_sample or (is_change and not layer.band_year):
        return False
    return holds_classes(layer) and (named_as_land_use(layer) or not is_driver)


def all_series(layers: Sequence[ScannedLayer]) -> list[Series]:
    """Return each series of two maps or more that the layers can form."""
    named = list(_by_name([layer for layer in layers if could_be_map(layer)]))
    dated = [item for each in named if len(each.maps) > 1 for item in each.maps.items()]
    singles = [
        (year, layer)
        for each in named
        if len(each.maps) == 1 and each.sure
        for year, layer in each.maps.items()
        if not (is_forecast(layer) or w.DERIVED.search(layer.words))
        and not any(year == when and is_copy(layer, other) for when, other in dated)
    ]
    seeds = [each for each in named if len(each.maps) > 1 or set(each.maps.items()) <= set(singles)]
    found = (_without_misfits(_with_singles(each, singles)) for each in seeds)
    return [each for each in found if len(each.maps) > 1]


def _by_name(layers: Sequence[ScannedLayer]) -> Iterator[Series]:
    groups: dict[tuple[str, ...], dict[int, ScannedLayer]] = defaultdict(dict)
    for layer in layers:
        for kind, pattern, year in _readings(layer):
            groups[kind, pattern, layer.paths[0].suffix.lower()][year] = layer
    for (kind, *_), maps in groups.items():
        if kind == "period":
            yield Series(maps, ["each name gives a period, and its map is dated at the end"], False)
        elif kind == "buddhist":
            yield Series(maps, ["the names give years of the Buddhist era"], False)
        elif kind == "band":
            yield Series(maps, ["the bands are dated by their names or the file's"])
        elif kind == "year":
            yield Series(maps)
        elif len(maps) > 2 or _same_cells(maps):  # In lu30 and lu90, the digits may be a cell size.
            full = full_years(maps)
            read = ", ".join(f"{n:02} is {full[n]}" for n in sorted(maps, key=full.__getitem__))
            guess = f"the names give years in two digits: {read}"
            yield Series({full[n]: layer for n, layer in maps.items()}, [guess], False)


def _readings(layer: ScannedLayer) -> Iterator[tuple[str, str, int]]:
    """Yield each way to date a layer: its kind, the name without the year, and the year."""
    name, own = f"{layer.folder}/{layer.title}".lower(), years_in(layer.title)
    if layer.band_year:
        yield "band", without_years(name), layer.band_year
        return
    if years := own or years_in(layer.folder)[-1:]:
        yield "year" if len(years) == 1 else "period", without_years(name), years[-1]
    if not own:
        yield from (("short", pattern, digits) for pattern, digits in short_years(name).items())
        if thai := BUDDHIST_YEAR.search(layer.title):
            yield "buddhist", BUDDHIST_YEAR.sub("#", name), int(thai[0]) - BUDDHIST_ERA


def _same_cells(maps: dict[int, ScannedLayer]) -> bool:
    sizes = [abs(each.grid.transform.determinant) for each in maps.values()]
    return max(sizes) < 1.1 * min(sizes)


def _with_singles(series: Series, singles: Sequence[tuple[int, ScannedLayer]]) -> Series:
    """Add each map that is alone in its series, if its values show that it belongs to this one."""
    maps, dropped, added = dict(series.maps), {}, []
    own = {word for layer in maps.values() for word in _path_words(layer)}
    offers = defaultdict(list)
    for year, layer in singles if series.sure else ():
        nearest = maps[min(maps, key=lambda other: abs(other - year))]
        akin = layer.folder == nearest.folder or named_as_land_use(layer) or len(maps) == 1
        if year in maps or not akin or in_results(layer) > in_results(nearest):
            continue
        if shared_codes(nearest, layer) >= 0.6 and agreement(nearest, layer) >= RELATED:
            extra = " ".join(word for word in _path_words(layer) if word not in own)
            # A forecast of a past year is often named like the maps, with a word added.
            is_later = len(maps) > 1 and year > max(maps) and w.HARMLESS.sub("", extra).strip()
            if is_later or w.MODEL.search(extra):
                dropped[layer] = "it is named otherwise than the maps, so it may be a forecast"
            else:
                offers[year].append(layer)
    for year, offered in offers.items():
        # Several different maps of one year are most likely the scenarios of a model.
        best = min(offered, key=lambda layer: (not named_as_land_use(layer), len(layer.names[0])))
        if len(series.maps) == 1 or all(is_copy(best, other) for other in offered):
            maps[year] = best
            added.append(best.names[0])
    guess = f"these are surveys of the same series, though named otherwise: {', '.join(added)}"
    guesses = series.guesses + [guess] * bool(added)
    return Series(dict(sorted(maps.items())), guesses, series.sure, dropped)


def _path_words(layer: ScannedLayer) -> list[str]:
    return w.words(f"{layer.folder} {layer.title}").split()


def _without_misfits(series: Series) -> Series:
    """Drop the maps of the future, and those that do not show the land of the others."""
    future = [year for year in series.maps if year > this_year()]
    dropped = {
        series.maps[year]: "its year is in the future, so it is a forecast" for year in future
    }
    past = [layer for layer in series.maps.values() if layer not in dropped]
    unlike = [
        each for at, each in enumerate(past) if not _fits(each, past[max(0, at - 2) : at + 3])
    ]
    if len(past) - len(unlike) > 1:
        reason = "it is named like the maps, but its codes or its place do not match theirs"
        dropped |= dict.fromkeys(unlike, reason)
    elif not all(touches(layer, past[-1]) or layer.grid.transform.is_identity for layer in past):
        return Series({})
    maps = {year: layer for year, layer in series.maps.items() if layer not in dropped}
    return Series(maps, series.guesses, series.sure, series.dropped | dropped, future)


def _fits(layer: ScannedLayer, others: Sequence[ScannedLayer]) -> bool:
    return any(agreement(layer, other) >= RELATED for other in others if other is not layer)
