"""The real windows: every start and horizon that the maps of seven regions allow."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import rasterio

from landlang import api
from landlang.layers.landscape import Landscape
from landlang.layers.opening import open_landscape
from landlang.outcomes.areas import AreaCounter
from landlang.outcomes.class_areas import losses_and_gains
from landlang.outcomes.zone_parts import zone_parts
from landlang.pipeline.scenarios.ensemble import Ensemble
from landlang.raster.squares import district_side
from landlang.raster.tiled import Array
from landlang.tasks.context import Context

STUDIES = Path(__file__).parent / "studies"
# Each region's study, and what is added to it.
REGIONS = {
    "pie": ("pie", ""),
    "topsfield": ("topsfield", 'map 2005 = raster(data + "/topsfield/landuse3_2005.tif")'),
    "bungo": ("bungo7", 'map 1990 = raster(data + "/bungo/bungo_landcover_1990r.tif")'),
    "kathmandu": ("kathmandu", ""),
    "guadeloupe": ("guadeloupe", 'region = vector(data + "/guadeloupe/ctry_PROJ.shp")'),
    "martinique": ("martinique", ""),
    "wuhan": ("wuhan", ""),
}


def open_region(name: str, data: Path, folder: Path, context: Context, seed: int = 0) -> Landscape:
    """Return a region with districts, which are squares of 1 % of its land.

    From each map but the first and the last, `markov_YEAR` and `responsive_YEAR` run to the last.
    """
    study, extra = REGIONS[name]
    file, squares = folder / f"{name}.lus", folder / f"{name}.tif"

    def opened(*lines: str) -> Landscape:
        source = json.dumps(str((STUDIES / f"{study}.lus").absolute()))
        file.write_text("\n".join([f"import {source}", extra, *lines]), "utf-8")
        return open_landscape(api.load(file, {"data": data.absolute()}))

    land = opened()
    years = [each.year for each in land.study.maps]
    side = district_side(sum(context.result(land.map(years[-1]))["cells"]))
    rows, cols = np.indices(land.grid.shape, np.int16) // side
    numbers, grid = (rows * (cols.max() + 1) + cols).astype(np.int16), land.grid
    with rasterio.open(
        squares, "w", "GTiff", *grid.shape[::-1], 1, grid.crs, grid.transform, "int16"
    ) as out:
        out.write(numbers, 1)
    scenarios = (
        f"scenario {kind}_{start} {{ start = {start}, until = {years[-1]}, demand = {kind}() }}"
        for start in years[1:-1]
        for kind in ("markov", "responsive")
    )
    return opened(
        f"seed = {seed}", f'zone district = partition(raster("{squares.name}"))', *scenarios
    )


def real_and_simulated(
    ensemble: Ensemble, context: Context
) -> Iterator[tuple[int, Array, Array, Array]]:
    """Yield, for each later map: its year, the start areas, the real change and each run's change.

    All are in cells by [place, class]. The runs are a first axis of the last.
    """
    land, start = ensemble.land, ensemble.scenario.start
    counter, classes = AreaCounter(land.grid), len(land.study.classes)
    parts = [zone_parts(zone, context) for zone in ensemble.zone_tasks]
    areas = ensemble.areas(context) / counter.to_unit(1)
    for year in (each.year for each in land.study.maps if each.year > start):
        maps = context.raster(land.map(start)), context.raster(land.map(year))
        lost, gained = losses_and_gains(*maps, classes, parts, counter, context)
        simulated = areas[:, :, ensemble.years.index(year)] - areas[:, :, 0]
        yield year, areas[0, :, 0], gained - lost, simulated
