"""Comparing two rasters at the same points on the ground."""

import dataclasses
import functools

import numpy as np
from affine import Affine

from landlang.diagnostics.diagnostic import StudyError
from landlang.layers.extent import bounds_in, overlap
from landlang.layers.geodesy import apply_affine
from landlang.layers.grid import Grid
from landlang.layers.read.align import read_batch
from landlang.layers.read.nodata import is_common_nodata, nodata_values
from landlang.raster.tiled import Array, tiles
from landlang.tools.init.scan import ScannedLayer

# These values usually mean background in a map that has no nodata tag.
BACKGROUND = {255, -128}
# Fewer cells than this could all change by luck.
MIN_CELLS = 12


@functools.lru_cache(maxsize=256)
def seen_on(layer: ScannedLayer, base: ScannedLayer) -> Array:
    """Return a layer's values at the cells of another's thumbnail, with NaN where it has none."""
    ours, theirs = layer.grid, base.grid
    unplaced = ours.transform.is_identity or theirs.transform.is_identity
    if ours.shape == theirs.shape and (unplaced or ours.transform == theirs.transform):
        return layer.thumbnail
    values = np.full(base.thumbnail.shape, np.nan)
    crs = ours.crs or theirs.crs
    if unplaced or not layer.raster or not base.raster or not touches(layer, base):
        return values
    # The centres of this grid's cells are those of the cells that the thumbnail took.
    a, b, _, d, e, _ = (base.stride * part for part in theirs.transform[:6])
    x, y = apply_affine(theirs.transform, *np.full(2, (1 - base.stride) / 2))
    grid = Grid(base.thumbnail.shape[:2], Affine(a, b, float(x), d, e, float(y)), theirs.crs or crs)
    file = dataclasses.replace(layer.raster, grid=dataclasses.replace(ours, crs=crs))
    try:
        for tile, found, valid in read_batch(file, grid, tiles(grid.shape), nodata_values(file)):
            values[tile.slices] = np.where(valid, found, np.nan)
    except StudyError:  # GDAL cannot convert between their coordinate systems.
        values[:] = np.nan
    return values


def touches(layer: ScannedLayer, base: ScannedLayer) -> bool:
    return overlap(bounds_in(layer.grid.bounds, layer.grid.crs, base.grid.crs), base.grid.bounds)


def is_filler(code: float) -> bool:
    """Return whether a value is far more often background than a class."""
    return code in BACKGROUND or is_common_nodata(code)


def agreement(one: ScannedLayer, other: ScannedLayer) -> float:
    """Return Cohen's kappa of two maps: 1 if they are the same, and 0 if they are unrelated.

    Polygons are not compared, and give 1.
    """
    if not (one.raster and other.raster):
        return 1.0
    ours, theirs = one.thumbnail, seen_on(other, one)
    both = ~np.isnan(ours + theirs)
    # A shared margin would make any two maps look alike.
    for code in (0, *filter(is_filler, one.codes or ())):
        rest = both & (ours != code) & (theirs != code)
        both = rest if len(np.unique(ours[rest])) > 1 and len(one.codes or ()) > 2 else both
    ours, theirs = ours[both], theirs[both]
    if not ours.size:
        return 0.0
    codes, counts = np.unique(ours, return_counts=True)
    chance = sum((theirs == c).mean() * n / ours.size for c, n in zip(codes, counts, strict=True))
    return float(((ours == theirs).mean() - chance) / (1 - chance)) if chance < 1 - 1e-9 else 1.0


def shared_codes(one: ScannedLayer, other: ScannedLayer) -> float:
    """Return the share of two maps' codes that both have, apart from background."""
    ours, theirs = ({c for c in each.codes or () if not is_filler(c)} for each in (one, other))
    return len(ours & theirs) / max(1, len(ours | theirs))


def shows_change(layer: ScannedLayer, before: ScannedLayer, after: ScannedLayer) -> bool:
    """Return whether some codes of a layer lie on nearly all changed cells, and on few others."""
    if not layer.codes:
        return False
    was, now = seen_on(before, after), after.thumbnail
    both = ~np.isnan(was + now)
    changed = (was != now)[both]
    _, code = np.unique(seen_on(layer, after)[both], return_inverse=True)
    cells, changes = np.bincount(code), np.bincount(code, changed)
    marking = (changes > 0.9 * cells) & (cells >= MIN_CELLS)
    return bool(changes[marking].sum() > 0.8 * changed.sum() and changed.mean() < 0.5)


def is_copy(one: ScannedLayer, other: ScannedLayer) -> bool:
    return (
        bool(one.raster and other.raster)
        and one.codes == other.codes
        and np.allclose(one.grid.bounds, other.grid.bounds, rtol=1e-9)
        and np.array_equal(one.thumbnail, other.thumbnail, equal_nan=True)
    )
