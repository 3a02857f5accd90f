"""Opening a raster file safely, and reading its header."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.io import DatasetReader

from landlang.diagnostics.codes.data import DataCode
from landlang.diagnostics.span import Span
from landlang.layers.errors import damaged, data_error, not_local
from landlang.layers.grid import Grid
from landlang.layers.read.offline import GDAL_ERRORS, offline, on_earth, parse_crs
from landlang.layers.read.vrt import checked_xml, parse_vrt
from landlang.study.expressions import Raster
from landlang.tasks.inputs import LOCATION

# These formats hold their own cells, so they cannot send GDAL to another file or address.
DRIVERS = [
    "GTiff", "HFA", "RST", "AAIGrid", "GRASSASCIIGrid", "AIG", "EHdr", "ENVI", "SAGA", "GPKG",
    "PNG", "JP2OpenJPEG",
]  # fmt: skip
# In these formats, GDAL may read the missing end of a short file as zeros.
RAW_FORMATS = {"RST", "EHdr", "ENVI", "SAGA"}
MAX_VRT_DEPTH = 4
MAX_SOURCE_SIDE = 5_000_000
MAX_BLOCK_BYTES = 1 << 30


@dataclass(frozen=True)
class RasterFile:
    node: Raster
    # What GDAL opens: the path, or the checked text of a VRT.
    address: str = field(metadata=LOCATION)
    driver: str
    files: tuple[Path, ...]  # sidecars included
    grid: Grid
    band: int
    dtype: str
    tag: float | None  # the file's own nodata value
    masked: bool  # whether it has a mask band, a mask file or an alpha band
    scale: float
    offset: float

    @contextlib.contextmanager
    def open(self) -> Iterator[DatasetReader]:
        try:
            with offline(), DatasetReader(self.address, driver=[self.driver]) as dataset:
                yield dataset
        except GDAL_ERRORS:
            raise damaged(self.node.path, self.node.span) from None


def read_header(node: Raster) -> RasterFile:
    with offline():
        return _header(node, *_safe_address(node.path, node.span, 0))


def read_memory_header(node: Raster, address: str) -> RasterFile:
    """Read the header of a GeoTIFF that landlang has put in GDAL's memory."""
    with offline():
        return _header(node, address, "GTiff", [])


def _header(node: Raster, address: str, driver: str, files: list[Path]) -> RasterFile:
    try:
        with DatasetReader(address, driver=[driver]) as dataset:
            band = _band(node, dataset)
            _check_size(node, dataset, band)
            crs = parse_crs(node.crs, node.span) if node.crs else on_earth(dataset.crs)
            return RasterFile(
                node,
                address,
                driver,
                tuple(dict.fromkeys(files)),
                Grid(dataset.shape, dataset.transform, crs),
                band,
                dataset.dtypes[band - 1],
                dataset.nodatavals[band - 1],
                MaskFlags.per_dataset in dataset.mask_flag_enums[band - 1],
                dataset.scales[band - 1],
                dataset.offsets[band - 1],
            )
    except GDAL_ERRORS:
        raise damaged(node.path, node.span) from None


def _safe_address(path: Path, span: Span, depth: int) -> tuple[str, str, list[Path]]:
    """Return the address to open, its driver, and every file that GDAL will then read."""
    try:
        with DatasetReader(str(path), driver=DRIVERS) as dataset:
            _check_sidecars(path, dataset, span)
            files = [path, *map(Path, dataset.files)]
            return str(path), dataset.driver, [file for file in files if _affects_cells(file)]
    except GDAL_ERRORS:
        tree = parse_vrt(path)
    if tree is None:
        message = f"{path.name} is damaged, or is not a raster in a format that landlang reads"
        fix = "copy the file again with its sidecars, or save it as a GeoTIFF"
        raise data_error(DataCode.UNREADABLE, span, message, fix)
    if depth == MAX_VRT_DEPTH:
        raise not_local(path, span, f"nests virtual rasters more than {MAX_VRT_DEPTH} deep")
    files = [path]

    def source(inner: Path) -> str:
        address, driver, used = _safe_address(inner, span, depth + 1)
        files.extend(used)
        return address if driver == "VRT" else f"vrt://{address}?if={driver}"

    return checked_xml(tree, path, span, source), "VRT", files


def _check_sidecars(path: Path, dataset: DatasetReader, span: Span) -> None:
    """Refuse overview and mask files that are not TIFFs. GDAL would open them with any driver."""
    if dataset.tags(ns="OVERVIEWS"):
        raise not_local(path, span, "takes its overviews from another address")
    for home in {path, *path.glob("*.adf"), *([path.parent] if path.suffix == ".adf" else [])}:
        for sidecar in home.parent.glob("*.[oOmM][vVsS][rRkK]"):
            if sidecar.name.lower() not in (f"{home.name}.ovr".lower(), f"{home.name}.msk".lower()):
                continue
            try:
                with DatasetReader(str(sidecar), driver=["GTiff"]) as inner:
                    _check_sidecars(sidecar, inner, span)
            except GDAL_ERRORS:
                message = f"{sidecar.name} is not a TIFF, so it could point anywhere"
                raise data_error(
                    DataCode.NOT_LOCAL, span, message, f"delete {sidecar.name}"
                ) from None


def _affects_cells(file: Path) -> bool:
    return file.is_file() and file.suffix.lower() not in (".ovr", ".rrd")


def _band(node: Raster, dataset: DatasetReader) -> int:
    name, count = node.path.name, dataset.count
    bands = [i + 1 for i, use in enumerate(dataset.colorinterp) if use != ColorInterp.alpha]
    if not count:
        message = f"{name} holds several rasters"
        raise data_error(
            DataCode.BAND, node.span, message, "save the one that you need as a GeoTIFF"
        )
    if node.band is None and len(bands) != 1:
        picture = ColorInterp.green in dataset.colorinterp
        message = f"{name} has {count} bands" + (", and looks like a picture" if picture else "")
        raise data_error(
            DataCode.BAND, node.span, message, "choose one, as in raster(..., band = 1)"
        )
    if node.band is not None and not 1 <= node.band <= count:
        fix = f"choose a band from 1 to {count}"
        raise data_error(DataCode.BAND, node.span, f"{name} has no band {node.band}", fix)
    return node.band or bands[0]


def _check_size(node: Raster, dataset: DatasetReader, band: int) -> None:
    kind, (rows, cols) = dataset.dtypes[band - 1], dataset.shape
    if "complex" in kind or dataset.transform.is_degenerate:
        raise damaged(node.path, node.span)
    size = np.dtype(kind).itemsize * dataset.count
    if dataset.driver in RAW_FORMATS and node.path.stat().st_size < rows * cols * size:
        raise damaged(node.path, node.span)
    high, wide = dataset.block_shapes[band - 1]
    if max(rows, cols) > MAX_SOURCE_SIDE or high * wide * size > MAX_BLOCK_BYTES:
        message = f"{node.path.name} has {rows:,} x {cols:,} cells in blocks of {high:,} x {wide:,}"
        fix = "cut out the study area and save it as a tiled GeoTIFF"
        raise data_error(DataCode.TOO_LARGE, node.span, f"{message}, which is past the limit", fix)
