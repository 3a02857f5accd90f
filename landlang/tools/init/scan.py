"""Scanning each raster of a folder, band by band, to see what it holds."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import numpy as np

from landlang.diagnostics.diagnostic import StudyError
from landlang.layers.grid import Grid
from landlang.layers.read.align import read_batch, tile_batches
from landlang.layers.read.nodata import COMMON_NODATA, NodataScan, format_nodata, nodata_values
from landlang.layers.read.raster_file import RasterFile, list_bands, read_header
from landlang.raster.tiled import Array, tiles
from landlang.study.expressions import Raster
from landlang.syntax.limits import CLASSES
from landlang.tools.init import words as w
from landlang.tools.init.folder import Folder
from landlang.tools.init.names import quoted
from landlang.tools.init.years import band_years

THUMBNAIL_SIDE = 256  # cells, at most
MAX_UNDATED_BANDS = 40
# Names such as these say nothing of what a band holds.
NUMBERED = re.compile(r"((sr.)?b|band|layer|lyr)?[\W_]*\d*", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class ScannedLayer:
    """What a scan found in a band or a mosaic, or in a layer of polygons that could be a map."""

    paths: tuple[Path, ...]
    names: tuple[str, ...]  # the paths, from the study's folder
    title: str  # the file's name without its suffix, and the name of the layer or the band
    grid: Grid
    codes: Counter[int] | None  # cells by code; None unless the values are a few whole numbers
    options: tuple[str, ...] = ()  # the arguments that choose it in its file, such as "band = 2"
    band_year: int | None = None
    raster: RasterFile | None = None  # None for polygons
    untagged: Sequence[float] = ()  # values that look like nodata, but are not tagged
    # A small copy of the raster, made of every nth row and column. Nodata is NaN.
    thumbnail: Array = field(default_factory=lambda: np.full((1, 1), np.nan))
    labels: dict[int, str] = field(default_factory=dict)
    guess: str = ""  # about how it is read

    @property
    def tag(self) -> float | None:
        """The raster's own nodata value, if it has one."""
        return (self.raster.pieces or [self.raster])[0].tag if self.raster else None

    @property
    def words(self) -> str:
        return w.words(self.title)

    @property
    def folder(self) -> str:
        return str(PurePosixPath(self.names[0]).parent).removeprefix(".")

    @property
    def stride(self) -> int:
        return thumbnail_stride(self.grid)

    @property
    def shown(self) -> list[str]:
        """The names under which it is listed if it is left out."""
        return [name + f" ({', '.join(self.options)})" * bool(self.options) for name in self.names]

    def call(self, nodata: Sequence[float] = (), *more: str) -> str:
        """Return the text that reads it. Only the first `nodata` value is used."""
        paths = ", ".join(map(quoted, self.names))
        arguments = [f"[{paths}]" if len(self.names) > 1 else paths, *self.options]
        arguments += [*(f"nodata = {format_nodata(value)}" for value in nodata[:1]), *more]
        return f"{'raster' if self.raster else 'vector'}({', '.join(filter(None, arguments))})"


def thumbnail_stride(grid: Grid) -> int:
    return -(-max(grid.shape) // THUMBNAIL_SIDE)


def scan_file(folder: Folder, path: Path) -> list[ScannedLayer]:
    """Return the bands of a file that could be maps or drivers, and give the others a reason."""
    name, found = folder.name(path), list[ScannedLayer]()
    try:
        layers = list_bands(Raster(path=path))
        for layer, bands in layers.items():
            node = Raster(path=path, layer=layer if len(layers) > 1 else None, categorical=True)
            found += _scan_layer(folder, node, bands)
    except StudyError as error:
        folder.leave_out(name, error.diagnostics[0].message.replace(path.name, "it", 1))
    return found


def _scan_layer(folder: Folder, node: Raster, bands: dict[int, str]) -> Iterator[ScannedLayer]:
    path, name = node.path, folder.name(node.path)
    # An ASCII grid may be called cov1.0, and an Arc/Info grid has no suffix.
    stem = path.name if path.is_dir() or path.suffix[1:].isdigit() else path.stem
    title = " ".join(filter(None, (stem, node.layer)))
    options = (f"layer = {quoted(node.layer)}",) if node.layer else ()
    years = band_years(stem, bands)
    named = len({name for name in bands.values() if not NUMBERED.fullmatch(name)}) == len(bands)
    if len(bands) > 1 and not years and not (named and len(bands) <= MAX_UNDATED_BANDS):
        reason = f"it has {len(bands)} bands with no names or years, as a picture does"
        folder.leave_out(name, f"{reason}; name one with raster(..., band = 1)")
        return
    for band, band_name in bands.items():
        several = len(bands) > 1
        file = read_header(node.model_copy(update={"band": band if several else None}))
        own = band_name if several and band not in years else ""
        yield scan(
            file,
            folder,
            own or title,
            (*options, f"band = {band}") if several else options,
            years.get(band),
        )


def scan(
    file: RasterFile, folder: Folder, title: str, options: tuple[str, ...], band_year: int | None
) -> ScannedLayer:
    """Read a whole raster to count its codes, find untagged nodata and make its thumbnail."""
    grid, nodata_scan = file.grid, NodataScan()
    stride = thumbnail_stride(grid)
    thumbnail = np.full([-(-side // stride) for side in grid.shape], np.nan)
    codes: Counter[int] | None = Counter()
    for batch in tile_batches(file, tiles(grid.shape)):
        for tile, values, valid in read_batch(file, grid, batch, nodata_values(file)):
            nodata_scan.add_values(values, valid)
            picked = np.s_[-tile.row % stride :: stride, -tile.col % stride :: stride]
            part = np.where(valid[picked], values[picked], np.nan)
            row, col = -(-tile.row // stride), -(-tile.col // stride)
            thumbnail[row : row + part.shape[0], col : col + part.shape[1]] = part
            if codes is not None:
                codes = _count_codes(values[valid], codes)
    paths, untagged = file.node.paths, nodata_scan.untagged()
    names = tuple(map(folder.name, paths))
    return ScannedLayer(
        paths, names, title, grid, codes or None, options, band_year, file, untagged, thumbnail
    )


def _count_codes(values: Array, codes: Counter[int]) -> Counter[int] | None:
    """Add the values to the counts. Return None if there are fractions, or too many codes."""
    if values.dtype == np.uint8:
        counts = np.bincount(values)
        found, counts = np.flatnonzero(counts), counts[counts > 0]
    else:
        found, counts = np.unique(values, return_counts=True)
    kept = ~np.isin(found, [value for value in COMMON_NODATA if value % 1])
    found, counts = found[kept], counts[kept]
    if len(found) > CLASSES or (found != np.rint(found)).any():
        return None
    codes.update(dict(zip(map(int, found.tolist()), counts.tolist(), strict=True)))
    return codes if len(codes) <= CLASSES else None


def codes_of(layers: Sequence[ScannedLayer]) -> set[int]:
    return {code for layer in layers for code in layer.codes or ()}


def leave_out(folder: Folder, layer: ScannedLayer, reason: str) -> None:
    for name in layer.shown:
        folder.leave_out(name, reason)
