"""Choosing the land-use maps among the layers of a folder.

A *series* is a set of layers of class codes, by year, whose names differ only in the year.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from landlang.layers.read.class_maps import UNBROKEN
from landlang.tools.init import words as w
from landlang.tools.init.likeness import agreement, is_copy, shared_codes, touches
from landlang.tools.init.scan import ScannedLayer, codes_of
from landlang.tools.init.years import full_years, short_years, this_year, without_years, years_in

# Two maps of the same land, with the same legend, agree at least this well.
RELATED = 0.3


@dataclass
class Series:
    maps: dict[int, ScannedLayer]
    guesses: list[str] = field(default_factory=list)  # about how it was put together
    sure: bool = True  # whether each year was written in full
    dropped: dict[ScannedLayer, str] = field(default_factory=dict)  # with the reasons


def holds_classes(layer: ScannedLayer) -> bool:
    """Return whether a layer's values could be classes, and are not a scale of whole numbers."""
    steps = np.diff(sorted(layer.codes or ()))
    return bool(layer.codes and np.count_nonzero(steps == 1) <= UNBROKEN)


def named_as_land_use(layer: ScannedLayer) -> bool:
    return bool(w.LAND_USE.search(layer.words)) and not w.DISTANCE.search(layer.words)


def is_forecast(layer: ScannedLayer) -> bool:
    """Return whether a layer's own name marks it as the result of a model."""
    return bool(w.FORECAST.search(layer.words) or w.RESULT.search(layer.words))


def choose_series(layers: Sequence[ScannedLayer]) -> Series | None:
    """Return the series that is most likely to be the surveyed maps, or None."""
    candidates = [layer for layer in layers if could_be_map(layer)]
    named = list(_by_name(candidates))
    singles = [each for each in named if len(each.maps) == 1 and each.sure]
    found = [_without_misfits(_with_singles(each, singles)) for each in named]
    found = [each for each in found if len(each.maps) > 1]
    return max(found, key=lambda each: _rank(each, found), default=None)


def could_be_map(layer: ScannedLayer) -> bool:
    others = (w.QUANTITY, w.SOIL, w.NETWORK, w.RESTRICTION)
    is_driver = any(pattern.search(layer.words) for pattern in others)
    # A product's name may have such a word, as in JRC_TMF_AnnualChange.
    is_derived = w.DERIVED.search(layer.words) and len(years_in(layer.title)) > 1
    is_sample = not layer.raster and w.SAMPLES.search(w.words(layer.names[0]))
    plausible = named_as_land_use(layer) or not is_driver
    return (
        holds_classes(layer)
        and plausible
        and not is_sample
        and (bool(layer.band_year) or not is_derived)
    )


def _by_name(layers: Sequence[ScannedLayer]) -> Iterator[Series]:
    groups: dict[tuple[str, object], dict[int, ScannedLayer]] = defaultdict(dict)
    for layer in layers:
        name = f"{layer.folder}/{layer.title}".lower()
        suffix = layer.paths[0].suffix.lower()
        years = years_in(layer.title) or years_in(layer.folder)[-1:]
        if layer.band_year:
            groups["band", (without_years(name), suffix)][layer.band_year] = layer
        elif years:
            groups["year" if len(years) == 1 else "period", (without_years(name), suffix)][
                years[-1]
            ] = layer
        if not years_in(layer.title) and not layer.band_year:
            for pattern, digits in short_years(name).items():
                groups["short", (pattern, suffix)][digits] = layer
    for (kind, _), maps in groups.items():
        if kind == "period":
            yield Series(maps, ["each name gives a period, and its map is dated at the end"], False)
        elif kind == "short":
            full = full_years(maps)
            read = ", ".join(
                f"{digits:02} is {full[digits]}" for digits in sorted(maps, key=full.__getitem__)
            )
            # The digits in lu30 and lu90 may be the size of a cell.
            if (
                len({layer.grid.shape for layer in maps.values()}) == 1
                or len(maps) > 2
                or _same_cells(maps)
            ):
                guess = f"the names give years in two digits: {read}"
                yield Series(
                    {full[digits]: layer for digits, layer in maps.items()}, [guess], False
                )
        else:
            yield Series(
                maps, ["the bands are dated by their names or the file's"] * (kind == "band")
            )


def _same_cells(maps: dict[int, ScannedLayer]) -> bool:
    return bool(
        np.ptp(np.log([abs(each.grid.transform.determinant) for each in maps.values()])) < 0.1
    )


def _with_singles(series: Series, singles: Sequence[Series]) -> Series:
    """Add each map that is alone in its series, if its values show that it belongs to this one."""
    maps, added = dict(series.maps), []
    offers = defaultdict(list)
    for year, layer in (item for single in singles for item in single.maps.items()):
        nearest = maps[min(maps, key=lambda other: abs(other - year))]
        akin = layer.folder == nearest.folder or named_as_land_use(layer) or len(maps) == 1
        unmarked = not (is_forecast(layer) or w.DERIVED.search(layer.words))
        unmarked &= _in_results(layer) <= _in_results(nearest)
        if year not in maps and series.sure and akin and unmarked and _related(nearest, layer):
            offers[year].append(layer)
    for year, offered in offers.items():
        # Several different maps of one year are most likely the scenarios of a model.
        best = min(offered, key=lambda layer: (not named_as_land_use(layer), len(layer.names[0])))
        if len(series.maps) == 1 or all(is_copy(best, other) for other in offered):
            maps[year] = best
            added.append(best.names[0])
    guess = f"{', '.join(added)} has another name, but the codes and the pattern of the other maps"
    return Series(dict(sorted(maps.items())), series.guesses + [guess] * bool(added), series.sure)


def _related(one: ScannedLayer, other: ScannedLayer) -> bool:
    return shared_codes(one, other) >= 0.6 and agreement(one, other) >= RELATED


def _without_misfits(series: Series) -> Series:
    """Drop the maps of the future, and those that do not show the land of the others."""
    dropped = {
        layer: f"{year} is in the future, so it is a forecast"
        for year, layer in series.maps.items()
        if year > this_year()
    }
    past = [layer for layer in series.maps.values() if layer not in dropped]
    unlike = [
        layer for at, layer in enumerate(past) if not _fits(layer, past[max(0, at - 2) : at + 3])
    ]
    if len(past) - len(unlike) > 1:
        reason = "it is named like the maps, but its codes or its place do not match theirs"
        dropped |= dict.fromkeys(unlike, reason)
    elif len(past) > 1 and not all(
        touches(layer, past[-1]) or layer.grid.transform.is_identity for layer in past
    ):
        return Series({})
    maps = {year: layer for year, layer in series.maps.items() if layer not in dropped}
    return Series(maps, series.guesses, series.sure, dropped)


def _fits(layer: ScannedLayer, others: Sequence[ScannedLayer]) -> bool:
    return any(agreement(layer, other) >= RELATED for other in others if other is not layer)


def _in_results(layer: ScannedLayer) -> bool:
    return any(pattern.search(w.words(layer.folder)) for pattern in (w.FORECAST, w.RESULT))


def forecast_signs(series: Series, rivals: Sequence[Series] = ()) -> list[str]:
    """Return each sign that a series was simulated, and not surveyed."""
    layers = list(series.maps.values())
    signs = {
        "their names suggest a model's results": all(map(is_forecast, layers)),
        "their folder suggests a model's results": all(map(_in_results, layers)),
        "the series goes on into the future": any(
            "future" in why for why in series.dropped.values()
        ),
        "the first is a copy of another map": any(_grew_from(series, other) for other in rivals),
    }
    return [sign for sign, shown in signs.items() if shown]


def _grew_from(series: Series, other: Series) -> bool:
    """A simulation starts from a survey, has more dates, and departs from the later surveys."""
    first, *later = (year for year in series.maps)
    if first not in other.maps or len(series.maps) <= len(other.maps):
        return False
    differs = (not is_copy(series.maps[y], other.maps[y]) for y in later if y in other.maps)
    return is_copy(series.maps[first], other.maps[first]) and (
        any(differs) or first == max(other.maps)
    )


def _rank(series: Series, rivals: Sequence[Series]) -> tuple[object, ...]:
    layers = list(series.maps.values())
    paths = [w.words(layer.names[0]) for layer in layers]
    return (
        -len(forecast_signs(series, rivals)),
        not all(w.DERIVED.search(layer.words) for layer in layers),
        not all(is_copy(layers[0], layer) for layer in layers[1:]),
        any(map(named_as_land_use, layers)),
        any(w.LAND_USE.search(path) for path in paths),
        not any(w.DISCARDED.search(path) for path in paths),
        series.sure,
        len(layers),
        len({(layer.grid.shape, layer.grid.transform) for layer in layers}) == 1,
        -len(codes_of(layers)),
        all(layer.grid.crs for layer in layers),
        -len(series.guesses),
        layers[-1].grid.cells,
        -len(layers[-1].names[0]),
    )
