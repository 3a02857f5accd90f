from tests import gis


def prepare(folder):
    gis.write_raster(folder / "map.tif", [[1, 2], [1, 1], [1, 2], [2, 2]])
    gis.write_vector(folder / "province.gpkg", [gis.block(0, 0, 4, 5)])
