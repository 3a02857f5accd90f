"""A GeoTIFF is written aside, and then moved into place with all that belongs to it."""

import numpy as np
import pytest
import rasterio
from affine import Affine

from landlang.layers.grid import Grid
from landlang.layers.write import write_raster
from landlang.raster.tiled import TiledRaster


@pytest.mark.parametrize("value", [1, 255])
def test_a_coordinate_system_in_a_second_file_moves_too(value, tmp_path):
    crs = rasterio.CRS.from_string(
        "+proj=ob_tran +o_proj=longlat +o_lat_p=40 +lon_0=10 +datum=WGS84"
    )
    raster = TiledRaster.of(np.full((2, 600), value, np.uint8))
    grid = Grid(raster.shape, Affine.scale(30, -30), crs)
    write_raster(tmp_path / "a.tif", raster, grid, nodata=255, dtype="uint8")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.tif", "a.tif.aux.xml"]
    with rasterio.open(tmp_path / "a.tif") as file:
        assert file.crs == crs
