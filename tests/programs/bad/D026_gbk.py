from tests import gis


def prepare(folder):
    gis.write_raster(folder / "map.tif", [[1, 2], [1, 1], [1, 2], [2, 2]])
    gis.write_vector(folder / "counties.shp", [gis.block(0, 0, 4, 2)], NAME=["XXXX"])
    table = folder / "counties.dbf"
    table.write_bytes(table.read_bytes().replace(b"XXXX", "东区".encode("gbk")))
    (folder / "counties.cpg").unlink()
