"""Reading the header of a raster file."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from rasterio.enums import MaskFlags
from rasterio.io import DatasetReader

from landlang.diagnostics.codes.data import DataCode
from landlang.layers.errors import damaged, data_error
from landlang.layers.grid import Grid
from landlang.layers.read.archive import ZIP_ERRORS
from landlang.layers.read.bands import (
    band_names,
    choose_band,
    has_false_alpha,
    layer_address,
    layer_addresses,
)
from landlang.layers.read.netcdf import implied_crs
from landlang.layers.read.offline import GDAL_ERRORS, offline, on_earth, parse_crs
from landlang.layers.read.raster_address import RasterAddress, as_source, safe_address
from landlang.layers.read.virtual import band_source, virtual_band
from landlang.raster.tiled import Tile
from landlang.study.expressions import Raster
from landlang.tasks.inputs import LOCATION

# In these formats, GDAL may read the missing end of a short file as zeros.
RAW_FORMATS = {"RST", "EHdr", "ENVI", "SAGA", "ERS", "RRASTER", "PCRaster"}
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
    pieces: tuple["RasterFile", ...] = ()  # of a mosaic

    @contextlib.contextmanager
    def open(self) -> Iterator[DatasetReader]:
        with _reading(self.node), DatasetReader(self.address, driver=[self.driver]) as dataset:
            yield dataset


@contextlib.contextmanager
def _reading(node: Raster) -> Iterator[None]:
    try:
        with offline():
            yield
    except GDAL_ERRORS:
        raise damaged(node.name, node.span) from None


def read_header(node: Raster) -> RasterFile:
    """Return the header of one file. `mosaic` joins several."""
    return _header(node, _address(node))


def read_memory_header(node: Raster, address: str) -> RasterFile:
    """Read the header of a GeoTIFF that landlang has put in GDAL's memory."""
    return _header(node, RasterAddress(address, "GTiff", ()))


def list_bands(node: Raster) -> dict[str, dict[int, str]]:
    """Return the names of the bands in each layer of a file, by the layer's name."""
    found, bands = _address(node), {}
    with _reading(node), DatasetReader(found.address, driver=[found.driver]) as whole:
        for layer, address in layer_addresses(whole).items():
            with DatasetReader(address, driver=[found.driver]) as dataset:
                bands[layer] = band_names(dataset)
    return bands


def _address(node: Raster) -> RasterAddress:
    try:
        with offline():
            return safe_address(node.path, node.span)
    except ZIP_ERRORS:
        raise damaged(node.name, node.span) from None


def _header(node: Raster, found: RasterAddress) -> RasterFile:
    with _reading(node):
        with DatasetReader(found.address, driver=[found.driver]) as whole:
            address = layer_address(node, whole)
        with DatasetReader(address, driver=[found.driver]) as dataset:
            band = choose_band(node, dataset)
            _check_size(node, dataset, band, found.size)
            if dataset.driver.endswith("GIF") and (options := _as_grey_levels(dataset)):
                grey = f"{as_source(address, found.driver)}&{options}"
                return _header(node, found._replace(address=grey, driver="VRT"))
            file = _described(node, found._replace(address=address), dataset, band)
            return _without_alpha(file) if has_false_alpha(dataset) else file


def _described(node: Raster, found: RasterAddress, dataset: DatasetReader, band: int) -> RasterFile:
    implied = implied_crs(node, dataset) if found.driver == "netCDF" else None
    crs = parse_crs(node.crs, node.span) if node.crs else on_earth(dataset.crs) or implied
    return RasterFile(
        node,
        found.address,
        found.driver,
        found.files,
        Grid(dataset.shape, dataset.transform, crs),
        band,
        dataset.dtypes[band - 1],
        dataset.nodatavals[band - 1],
        MaskFlags.per_dataset in dataset.mask_flag_enums[band - 1],
        dataset.scales[band - 1],
        dataset.offsets[band - 1],
    )


def _without_alpha(file: RasterFile) -> RasterFile:
    """Return the chosen band alone, so that GDAL cannot mask it with another."""
    source = band_source(
        as_source(file.address, file.driver), file.band, Tile(0, 0, *file.grid.shape)
    )
    address = virtual_band(file.grid, file.dtype, file.tag, [source])
    return replace(file, address=address, driver="VRT", band=1, masked=False)


def _as_grey_levels(dataset: DatasetReader) -> str | None:
    """Return the VRT options that read a grey GIF by its shades, or None if none are needed.

    SLEUTH's values are the shades. A paint program may put them anywhere in the palette.
    """
    palette = dataset.colormap(1)
    grey = all(red == green == blue for red, green, blue, _ in palette.values())
    if not grey or all(index == colour[0] for index, colour in palette.items()):
        return None
    tag = "none" if dataset.nodata is None else palette[int(dataset.nodata)][0]
    return f"expand=gray&a_nodata={tag}"


def _check_size(node: Raster, dataset: DatasetReader, band: int, file_size: int) -> None:
    kind, (rows, cols) = dataset.dtypes[band - 1], dataset.shape
    if "complex" in kind or dataset.transform.is_degenerate:
        raise damaged(node.name, node.span)
    size = np.dtype(kind).itemsize * dataset.count
    if _is_raw(node, dataset) and file_size < rows * cols * size:
        raise damaged(node.name, node.span)
    high, wide = dataset.block_shapes[band - 1]
    if max(rows, cols) > MAX_SOURCE_SIDE or high * wide * size > MAX_BLOCK_BYTES:
        message = f"{node.name} has {rows:,} x {cols:,} cells in blocks of {high:,} x {wide:,}"
        fix = "cut out the study area and save it as a tiled GeoTIFF"
        raise data_error(DataCode.TOO_LARGE, node.span, f"{message}, which is past the limit", fix)


def _is_raw(node: Raster, dataset: DatasetReader) -> bool:
    if dataset.driver != "netCDF":
        return dataset.driver in RAW_FORMATS
    with node.path.open("rb") as file:
        return file.read(3) == b"CDF"  # Only the newer kind, which is HDF5, can be compressed.
