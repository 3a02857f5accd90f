"""Writing zones.gpkg, which has a layer for the region and for each zone."""

import contextlib
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from landlang.disk.paths import named_apart
from landlang.layers.grid import Grid
from landlang.layers.write import explained
from landlang.report.blocks import WHOLE

# By zone: the labels of its parts, and a collection of their multipolygons as WKB.
ZoneShapes = Mapping[str, tuple[Sequence[str], bytes]]
RESERVED = ("gpkg", "sqlite_", "rtree_")  # A GeoPackage keeps these beginnings for its own tables.


class ZoneLayer(NamedTuple):
    zone: str
    layer: str  # its name in the file
    partition: bool


def write_zones(path: Path, shapes: ZoneShapes, grid: Grid) -> list[ZoneLayer]:
    found, room = [], sum(len(polygons) for _, polygons in shapes.values()) + (1 << 20)
    layers = named_apart(map(_layer_name, shapes))
    with explained(path, room, (DataSourceError, DataLayerError)), _repeatable():
        for layer, (zone, (parts, polygons)) in zip(layers, shapes.items(), strict=True):
            fields = [[zone] * len(parts), [part or WHOLE for part in parts]]
            pyogrio.raw.write(
                str(path),
                shapely.to_wkb(shapely.get_parts(shapely.from_wkb(polygons))),
                [np.array(each, object) for each in fields],
                ["zone", "part"],
                layer=layer,
                driver="GPKG",
                geometry_type="MultiPolygon",
                crs=grid.wkt or None,
                # QGIS and ArcGIS of a few years ago warn about any later version.
                dataset_options={"VERSION": "1.2"},
            )
            found.append(ZoneLayer(zone, layer, any(parts)))
    return found


def _layer_name(zone: str) -> str:
    """A zone with no name goes by its expression, whose signs would confuse a GIS."""
    name = re.sub(r"\W+", "_", zone).strip("_")[:60]
    return f"zone_{name}" if not name or name.lower().startswith(RESERVED) else name


@contextlib.contextmanager
def _repeatable() -> Iterator[None]:
    """Fix the date that GDAL puts into the file, so that the same study gives the same bytes."""
    option = "OGR_CURRENT_DATE"
    before = pyogrio.get_gdal_config_option(option)
    pyogrio.set_gdal_config_options({option: "2000-01-01T00:00:00.000Z"})
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "'crs' was not provided")
            yield
    finally:
        pyogrio.set_gdal_config_options({option: before})
