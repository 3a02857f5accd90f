"""Choosing the series that was surveyed, among copies and other programs' forecasts."""

from collections.abc import Sequence

from landlang.layers.extent import bounds_in
from landlang.tools.init import words as w
from landlang.tools.init.likeness import is_copy
from landlang.tools.init.scan import ScannedLayer, codes_of
from landlang.tools.init.series import (
    Series,
    all_series,
    in_results,
    is_forecast,
    named_as_land_use,
)

# A driver suits a series if it spans this share of the maps' extent.
SPANNED = 0.9


def choose_series(layers: Sequence[ScannedLayer]) -> Series | None:
    """Return the series that is most likely to be the surveyed maps, or None."""
    found = all_series(layers)
    mapped = {layer for each in found for layer in each.maps.values()}
    drivers = [layer for layer in layers if layer not in mapped]
    ranked = sorted(found, key=lambda each: _rank(each, found, drivers), reverse=True)
    if not ranked:
        return None
    best, own = ranked[0], list(ranked[0].maps.values())
    best.guesses += [f"these maps are surveys, though {sign}" for sign in _signs(best, found)[:1]]
    if best.future:
        best.guesses.append(
            f"the maps up to {max(best.maps)} are surveys, though {best.future[0]} is not"
        )
    for other in ranked[1:]:
        latest = other.maps[max(other.maps)]
        if not _signs(other, found) and not any(is_copy(latest, each) for each in own):
            best.guesses.append(f"these are the maps, and not the series of {latest.shown[0]}")
            break
    return best


def _signs(series: Series, rivals: Sequence[Series]) -> list[str]:
    """Return each sign that a series was simulated, and not surveyed."""
    layers, years = list(series.maps.values()), [*series.maps, *series.future]
    # People also give their own forecast the name of their surveys, with a later year.
    yearly = years[-1] - years[0] < 2 * len(years)
    follows = any(min(other.maps) < years[0] for other in rivals)
    signs = {
        "their names suggest a model's results": any(map(is_forecast, layers)),
        "their folder suggests a model's results": all(map(in_results, layers)),
        "the series goes on into the future": series.future and (yearly or follows),
        "the first is a copy of another map": any(_grew_from(series, other) for other in rivals),
    }
    return [sign for sign, shown in signs.items() if shown]


def _grew_from(series: Series, other: Series) -> bool:
    """A simulation starts from a survey, has more dates, and departs from the later surveys."""
    first, *later = series.maps
    if first not in other.maps or len(series.maps) <= len(other.maps):
        return False
    differs = any(not is_copy(series.maps[y], other.maps[y]) for y in later if y in other.maps)
    return is_copy(series.maps[first], other.maps[first]) and (differs or first == max(other.maps))


def _rank(
    series: Series, rivals: Sequence[Series], drivers: Sequence[ScannedLayer]
) -> tuple[object, ...]:
    layers = list(series.maps.values())
    paths = [w.words(layer.names[0]) for layer in layers]
    return (
        -len(_signs(series, rivals)),
        not any(w.MODEL.search(layer.words) for layer in layers),
        not all(w.DERIVED.search(layer.words) for layer in layers),
        not all(is_copy(layers[0], layer) for layer in layers[1:]),
        any(map(named_as_land_use, layers)),
        any(w.LAND_USE.search(path) for path in paths),
        not any(w.DISCARDED.search(path) for path in paths),
        series.sure,
        2 * sum(_spans(driver, layers[-1]) for driver in drivers) >= len(drivers),
        len(layers),
        len({(layer.grid.shape, layer.grid.transform) for layer in layers}) == 1,
        -len(codes_of(layers)),
        all(layer.grid.crs for layer in layers),
        -len(series.guesses),
        layers[-1].grid.cells,
        -len(layers[-1].names[0]),
    )


def _spans(driver: ScannedLayer, layer: ScannedLayer) -> bool:
    west, south, east, north = layer.grid.bounds
    left, bottom, right, top = bounds_in(driver.grid.bounds, driver.grid.crs, layer.grid.crs)
    width, height = min(east, right) - max(west, left), min(north, top) - max(south, bottom)
    return max(width, 0) * max(height, 0) >= SPANNED * (east - west) * (north - south)
