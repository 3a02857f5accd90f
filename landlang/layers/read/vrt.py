"""Virtual rasters, rewritten so that GDAL sees only local files and plain mosaics or warps.

GDAL is given our copy of the XML, never the file, so the two cannot parse it differently.
"""

from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from landlang.diagnostics.span import Span
from landlang.layers.faults import not_local
from landlang.layers.read.offline import parse_crs

MAX_BYTES = 50_000_000
PATHS = {"SourceFilename", "SourceDataset"}
SYSTEMS = {"SRS", "SourceSRS", "TargetSRS"}
DROPPED = {
    "Metadata", "Histograms", "Overview", "OverviewList", "OpenOptions", "Options",
    "GDALRasterAttributeTable",
}  # fmt: skip
PLAIN = {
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
# GDAL takes an attribute in place of an element of the same name, so these too are listed.
ATTRIBUTES = {
    "rasterxsize", "rasterysize", "subclass", "datatype", "band", "blockxsize", "blockysize",
    "xoff", "yoff", "xsize", "ysize", "resampling", "c1", "c2", "c3", "c4", "name", "src", "dst",
    "dataaxistosrsaxismapping",
}  # fmt: skip
SUBCLASSES = {"VRTSourcedRasterBand", "VRTWarpedDataset", "VRTWarpedRasterBand"}


def parse_vrt(path: Path) -> Element | None:
    try:
        root = ElementTree.parse(path).getroot() if path.stat().st_size < MAX_BYTES else None
    except (ElementTree.ParseError, OSError, ValueError, LookupError):
        return None
    return root if root is not None and root.tag == "VRTDataset" else None


def localise(root: Element, path: Path, span: Span, vet: Callable[[Path], str]) -> str:
    """The XML to open. `vet` checks a source file and gives the address to put in its place."""
    pending = [(root, 0)]
    while pending:
        element, depth = pending.pop()
        text = (element.text or "").strip()
        if element.tag in PATHS:
            source = path.parent / text.replace("\\", "/")
            if "?" in str(source) or not source.is_file():
                raise not_local(path, span, f'reads "{text[:80]}", which is not a local file')
            element.text = vet(source)
        elif element.tag in SYSTEMS and text and not text.startswith("LOCAL_CS"):
            element.text = parse_crs(text, span).to_wkt()
        elif element.tag not in PLAIN | SYSTEMS or depth > 12:
            raise not_local(path, span, f"uses <{element.tag}>, which landlang does not run")
        element.attrib = {k: v for k, v in element.attrib.items() if k.lower() in ATTRIBUTES}
        for key, value in element.attrib.items():
            if key.lower() == "subclass" and value not in SUBCLASSES:
                raise not_local(path, span, f"uses {value}, which landlang does not run")
        element[:] = [child for child in element if child.tag not in DROPPED]
        pending.extend((child, depth + 1) for child in element)
    return ElementTree.tostring(root, encoding="unicode")
