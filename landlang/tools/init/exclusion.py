"""Deciding which rasters must not become drivers, above all those that show a later map."""

import itertools
import re
from collections.abc import Collection

import numpy as np

from landlang.raster.tiled import Array
from landlang.tools.init import words as w
from landlang.tools.init.likeness import agreement, is_copy, seen_on, shows_change
from landlang.tools.init.scan import ScannedLayer
from landlang.tools.init.series import holds_classes, is_forecast, named_as_land_use
from landlang.tools.init.years import this_year, years_in

FEW_CODES = 20
# A raster of classes that agrees this well with a map is a map too.
SAME_LAND = 0.6
# In such a name, "pred" is a predictor and not a prediction.
PREDICTOR = re.compile(r"pred(ictor)?.?\d{1,3}$", re.IGNORECASE)


def reason_against(layer: ScannedLayer, maps: Collection[ScannedLayer], land: Array) -> str | None:
    """Return why a raster is left out, or None. `land` marks the last map's thumbnail."""
    reason = None if is_ground(layer) else _by_name(layer, maps)
    return reason or _by_values(layer, maps, land)


def _by_name(layer: ScannedLayer, maps: Collection[ScannedLayer]) -> str | None:
    inputs = (w.QUANTITY, w.SOIL, w.NETWORK, w.RESTRICTION)
    is_input, folder = any(each.search(layer.words) for each in inputs), w.words(layer.folder)
    if max(years_in(layer.title), default=0) > this_year():
        return "its year is in the future, so it is a forecast"
    among_results = w.RESULT.search(folder) or (w.FORECAST.search(folder) and not is_input)
    if among_results and not any(layer.folder == each.folder for each in maps):
        return "its folder suggests that it is another program's result"
    if is_forecast(layer) and not (PREDICTOR.search(layer.title) and not layer.codes):
        return "its name suggests that it is another program's result"
    if named_as_land_use(layer) and not is_input and not any(is_copy(layer, m) for m in maps):
        if holds_classes(layer):
            return "it is named like a land-use map, but is of another series or has no year"
        return "it is named like a land-use map, but holds fractions or too many values for one"
    if w.QUALITY.search(layer.words) or (w.IMAGERY.search(layer.words) and not is_input):
        return "its name suggests a satellite's image, or a layer of its quality"
    if w.DERIVED.search(layer.words) and not w.NATURAL.search(f"{folder} {layer.words}"):
        return "its name suggests that it was computed from the maps' change"
    return None


def _by_values(layer: ScannedLayer, maps: Collection[ScannedLayer], land: Array) -> str | None:
    *_, latest = maps
    if any(is_copy(layer, each) for each in maps):
        return "it is a copy of one of the maps"
    if is_categorical(layer):
        if any(agreement(each, layer) > SAME_LAND for each in maps):
            return "its values are those of a land-use map, of another series or with no year"
        if any(shows_change(layer, *pair) for pair in itertools.combinations(maps, 2)):
            return "its values mark the cells that changed between two of the maps"
    unplaced = latest.grid.transform.is_identity or layer.grid.transform.is_identity
    if unplaced and layer.grid.shape != latest.grid.shape:
        return "it cannot be placed on the maps, because one of them has no coordinates"
    if (
        len(layer.codes or ()) == 1
        and land.any()
        and not np.isnan(seen_on(layer, latest)[land]).any()
    ):
        return "it has the same value on all the land"
    return None


def is_ground(layer: ScannedLayer) -> bool:
    """Return whether a layer is of terrain or soil, which do not change with the land use."""
    named = w.TERRAIN.search(layer.words) or w.SOIL.search(layer.words)
    others = (w.DISTANCE, w.LAND_USE, w.QUALITY)
    return bool(named) and not any(pattern.search(layer.words) for pattern in others)


def is_categorical(layer: ScannedLayer) -> bool:
    if not holds_classes(layer) or w.QUANTITY.search(layer.words):
        return False
    return len(layer.codes or ()) <= FEW_CODES or bool(w.CATEGORY.search(layer.words))
