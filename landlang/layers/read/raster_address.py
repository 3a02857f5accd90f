"""Finding a safe address for a raster. An address is the text that GDAL opens."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from rasterio.io import DatasetReader

from landlang.diagnostics.codes.data import DataCode
from landlang.diagnostics.span import Span
from landlang.layers.errors import data_error, listing, not_local
from landlang.layers.read import archive
from landlang.layers.read.offline import GDAL_ERRORS
from landlang.layers.read.vrt import checked_xml, parse_vrt

# These formats hold their own cells, so they cannot send GDAL to another file or address.
DRIVERS = [
    "GTiff", "HFA", "RST", "AAIGrid", "GRASSASCIIGrid", "AIG", "EHdr", "ENVI", "SAGA", "GPKG",
    "PNG", "JP2OpenJPEG", "GIF", "BIGGIF", "PCRaster", "RRASTER",
]  # fmt: skip
NETCDF_SUFFIXES = (".nc", ".nc4")
# A raster is read whatever its suffix. These are for finding the rasters among other files.
SUFFIXES = (
    ".tif", ".tiff", ".img", ".rst", ".asc", ".vrt", ".bil", ".flt", ".sdat", ".jp2", ".gif",
    ".ers", ".map", ".grd", *NETCDF_SUFFIXES,
)  # fmt: skip
# With these, an ER Mapper header hands its cells to any driver, or looks in another folder.
ERS_LINK = re.compile(rb"translated|datafile[^\n]*(\.\.|/|\\)", re.IGNORECASE)
MAX_VRT_DEPTH = 4


class RasterAddress(NamedTuple):
    address: str
    driver: str
    files: tuple[Path, ...]  # every file that GDAL will read
    size: int = 0  # of the largest of the raster's own files, unpacked


def safe_address(path: Path, span: Span, depth: int = 0) -> RasterAddress:
    """Return how to open a raster, or raise an error if that would not be safe."""
    if archive.is_archive(path):
        path = _only_raster(path, span)
    try:
        with DatasetReader(archive.gdal_path(path), driver=_drivers(path, span)) as dataset:
            return _checked(path, dataset, span)
    except GDAL_ERRORS:
        tree = parse_vrt(path)
    if tree is None:
        message = f"{path.name} is damaged, or is not a raster in a format that landlang reads"
        fix = "copy the file again with its sidecars, or save it as a GeoTIFF"
        for header in (path.with_suffix(".grd"), path.with_name(f"{path.name}.ers")):
            fix = f"name its header, {header.name}" if header != path and header.is_file() else fix
        if sys.platform == "win32" and path.suffix.lower() == ".map" and not str(path).isascii():
            message = f"on Windows, the PCRaster file {path.name} cannot be read from this path"
            fix = "move it to a path that has only English letters, or save it as a GeoTIFF"
        raise data_error(DataCode.UNREADABLE, span, message, fix)
    if depth == MAX_VRT_DEPTH:
        raise not_local(path, span, f"nests virtual rasters more than {MAX_VRT_DEPTH} deep")
    files = [path]

    def source(inner: Path) -> str:
        found = safe_address(inner, span, depth + 1)
        files.extend(found.files)
        return as_source(found.address, found.driver)

    return RasterAddress(checked_xml(tree, path, span, source), "VRT", tuple(dict.fromkeys(files)))


def as_source(address: str, driver: str) -> str:
    """Return an address for use inside a VRT, where it must carry its driver with it."""
    return address if driver == "VRT" else f"vrt://{address}?if={driver}"


def rasters_among(paths: Iterable[Path]) -> list[Path]:
    """Return the files that have a raster's suffix, and the folders of Arc/Info grids."""
    return [
        path.parent if path.name.lower() == "hdr.adf" else path
        for path in paths
        if path.suffix.lower() in SUFFIXES or path.name.lower() == "hdr.adf"
    ]


def _only_raster(path: Path, span: Span) -> Path:
    found = rasters_among(archive.members(path))
    if len(found) == 1:
        return found[0]
    names = [each.relative_to(path.parent).as_posix() for each in found]
    message = f"{path.name} holds {len(found) or 'no'} rasters"
    fix = f"go on with the path into the zip file: {listing(names)}" if found else "name another"
    raise data_error(DataCode.LAYER, span, message, fix)


def _drivers(path: Path, span: Span) -> list[str]:
    if path.suffix.lower() in NETCDF_SUFFIXES:
        if holder := archive.archive_of(path):  # The netCDF library can do this on Linux alone.
            message = f"{path.name} is a netCDF file, which cannot be read inside {holder.name}"
            raise data_error(DataCode.UNREADABLE, span, message, f"unzip {holder.name}")
        return ["netCDF", *DRIVERS]
    if path.suffix.lower() == ".ers":
        with archive.open_bytes(path) as file:
            if ERS_LINK.search(file.read()):
                raise not_local(path, span, "takes its cells from a file elsewhere")
        return ["ERS"]
    return DRIVERS


def _checked(path: Path, dataset: DatasetReader, span: Span) -> RasterAddress:
    address = archive.gdal_path(path)
    if holder := archive.archive_of(path):
        sizes = archive.members(holder)
        _check_sidecars(path, dataset, span, sizes)
        own = {Path(name).name for name in dataset.files}
        size = max(sizes.get(path.with_name(name), 0) for name in own)
        return RasterAddress(address, dataset.driver, (holder,), size)
    _check_sidecars(path, dataset, span, [*path.parent.glob("*"), *path.glob("*")])
    files = [file for file in (path, *map(Path, dataset.files)) if _affects_cells(file)]
    size = max(file.stat().st_size for file in files if file.suffix != ".xml" or file == path)
    return RasterAddress(address, dataset.driver, tuple(dict.fromkeys(files)), size)


def _check_sidecars(path: Path, dataset: DatasetReader, span: Span, nearby: Iterable[Path]) -> None:
    """Refuse overview and mask files that are not TIFFs. GDAL would open them with any driver."""
    if dataset.tags(ns="OVERVIEWS"):
        raise not_local(path, span, "takes its overviews from another address")
    nearby = list(nearby)
    if path.suffix == ".adf":  # One file of an Arc/Info grid stands for its folder.
        nearby += path.parent.parent.glob("*")
    homes = {path.name.lower(), *([path.parent.name.lower()] if path.suffix == ".adf" else [])}
    for sidecar in (each for each in nearby if each.suffix.lower() in (".ovr", ".msk")):
        home = sidecar.stem.lower()
        if home not in homes and not (home.endswith(".adf") and dataset.driver == "AIG"):
            continue
        try:
            with DatasetReader(archive.gdal_path(sidecar), driver=["GTiff"]) as inner:
                _check_sidecars(sidecar, inner, span, nearby)
        except GDAL_ERRORS:
            message = f"{sidecar.name} is not a TIFF, so it could point anywhere"
            raise data_error(DataCode.NOT_LOCAL, span, message, f"delete {sidecar.name}") from None


def _affects_cells(file: Path) -> bool:
    return file.is_file() and file.suffix.lower() not in (".ovr", ".rrd")
