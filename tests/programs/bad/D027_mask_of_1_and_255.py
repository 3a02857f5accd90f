from tests import gis


def prepare(folder):
    gis.write_raster(folder / "map.tif", [[1, 2], [1, 1], [1, 2], [2, 2]])
    gis.write_raster(folder / "reserve.tif", [[1, 255]] * 4)
