"""Writing a virtual raster (VRT) of one band, which GDAL reads from other rasters."""

from collections.abc import Iterable
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from landlang.layers.grid import Grid
from landlang.raster.tiled import Tile


def virtual_band(grid: Grid, dtype: str, nodata: float | None, sources: Iterable[Element]) -> str:
    """Return the text of a VRT. A later source is drawn over an earlier one."""
    root = Element("VRTDataset", rasterXSize=str(grid.shape[1]), rasterYSize=str(grid.shape[0]))
    SubElement(root, "SRS").text = grid.wkt
    SubElement(root, "GeoTransform").text = ", ".join(map(repr, grid.transform.to_gdal()))
    kind = "Byte" if dtype == "uint8" else dtype.title()
    band = SubElement(root, "VRTRasterBand", dataType=kind, band="1")
    if nodata is not None:
        SubElement(band, "NoDataValue").text = repr(nodata)
    band.extend(sources)
    return ElementTree.tostring(root, encoding="unicode")


def band_source(
    address: str, band: int, window: Tile, nodata: float | None = None, masked: bool = False
) -> Element:
    """Return the source that draws a whole band in a window, except where it is unknown."""
    source = Element("ComplexSource")
    SubElement(source, "SourceFilename", relativeToVRT="0").text = address
    SubElement(source, "SourceBand").text = str(band)
    size = {"xSize": str(window.width), "ySize": str(window.height)}
    SubElement(source, "SrcRect", {"xOff": "0", "yOff": "0", **size})
    SubElement(source, "DstRect", {"xOff": str(window.col), "yOff": str(window.row), **size})
    if masked:
        SubElement(source, "UseMaskBand").text = "true"
    else:
        SubElement(source, "NODATA").text = "nan" if nodata is None else repr(nodata)
    return source
