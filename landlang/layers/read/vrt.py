"""Making a virtual raster (VRT) safe to open.

A VRT is an XML file that builds a raster from other files. It can also name web addresses or run
code. This module accepts only mosaics and warps of local files. GDAL is given the checked copy of
the XML and never the file, so it cannot parse the file in another way than the check did.
"""

from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from landlang.diagnostics.span import Span
from landlang.layers.errors import not_local
from landlang.layers.read.offline import parse_crs

MAX_BYTES = 50_000_000
PATH_TAGS = {"SourceFilename", "SourceDataset"}
CRS_TAGS = {"SRS", "SourceSRS", "TargetSRS"}
DROPPED_TAGS = {
    "Metadata", "Histograms", "Overview", "OverviewList", "OpenOptions", "Options",
    "GDALRasterAttributeTable",
}  # fmt: skip
ALLOWED_TAGS = {
    "VRTDataset", "GeoTransform", "VRTRasterBand", "MaskBand", "NoDataValue", "HideNoDataValue",
    "ColorInterp", "ColorTable", "Entry", "CategoryNames", "Category", "Description", "UnitType",
    "Offset", "Scale", "SimpleSource", "ComplexSource", "AveragedSource", "SourceBand",
    "SourceProperties", "SrcRect", "DstRect", "NODATA", "UseMaskBand", "ScaleOffset", "ScaleRatio",
    "LUT", "BlockXSize", "BlockYSize", "GDALWarpOptions", "WarpMemoryLimit", "ResampleAlg",
    "WorkingDataType", "Option", "Transformer", "ApproxTransformer", "MaxError", "BaseTransformer",
    "GenImgProjTransformer", "SrcGeoTransform", "SrcInvGeoTransform", "DstGeoTransform",
    "DstInvGeoTransform", "ReprojectTransformer", "ReprojectionTransformer", "BandList",
    "BandMapping", "SrcNoDataReal", "SrcNoDataImag", "DstNoDataReal", "DstNoDataImag",
    "SrcAlphaBand", "DstAlphaBand", "Cutline",
}  # fmt: skip
# GDAL accepts an attribute in place of an element of the same name, so attributes are limited too.
ALLOWED_ATTRIBUTES = {
    "rasterxsize", "rasterysize", "subclass", "datatype", "band", "blockxsize", "blockysize",
    "xoff", "yoff", "xsize", "ysize", "resampling", "c1", "c2", "c3", "c4", "name", "src", "dst",
    "dataaxistosrsaxismapping",
}  # fmt: skip
ALLOWED_SUBCLASSES = {"VRTSourcedRasterBand", "VRTWarpedDataset", "VRTWarpedRasterBand"}


def parse_vrt(path: Path) -> Element | None:
    """Return the root of the file's XML, or None if the file is not a VRT or is too large."""
    try:
        root = ElementTree.parse(path).getroot() if path.stat().st_size < MAX_BYTES else None
    except (ElementTree.ParseError, OSError, ValueError, LookupError):
        return None
    return root if root is not None and root.tag == "VRTDataset" else None


def checked_xml(root: Element, path: Path, span: Span, check_source: Callable[[Path], str]) -> str:
    """Return XML that is safe to open, or raise an error. This changes `root`.

    `check_source` checks one source file, and returns the address to put in place of its path.
    """
    pending = [(root, 0)]
    while pending:
        element, depth = pending.pop()
        text = (element.text or "").strip()
        if element.tag in PATH_TAGS:
            source = path.parent / text.replace("\\", "/")
            if "?" in str(source) or not source.is_file():
                raise not_local(path, span, f'reads "{text[:80]}", which is not a local file')
            element.text = check_source(source)
        elif element.tag in CRS_TAGS and text and not text.startswith("LOCAL_CS"):
            element.text = parse_crs(text, span).to_wkt()
        elif element.tag not in ALLOWED_TAGS | CRS_TAGS or depth > 12:
            raise not_local(path, span, f"uses <{element.tag}>, which landlang does not run")
        element.attrib = {
            k: v for k, v in element.attrib.items() if k.lower() in ALLOWED_ATTRIBUTES
        }
        for key, value in element.attrib.items():
            if key.lower() == "subclass" and value not in ALLOWED_SUBCLASSES:
                raise not_local(path, span, f"uses {value}, which landlang does not run")
        element[:] = [child for child in element if child.tag not in DROPPED_TAGS]
        pending.extend((child, depth + 1) for child in element)
    return ElementTree.tostring(root, encoding="unicode")
