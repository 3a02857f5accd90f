"""Listing the files of a folder, and scanning its rasters to see what they hold."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from landlang.layers.grid import Grid
from landlang.layers.read.align import read_batch, tile_batches
from landlang.layers.read.nodata import COMMON_NODATA, NodataScan, nodata_values
from landlang.layers.read.raster_file import RasterFile, read_header
from landlang.raster.tiled import Array, tiles
from landlang.study.expressions import Raster
from landlang.syntax.limits import CLASSES

RASTER_SUFFIXES = (".tif", ".tiff", ".img", ".rst", ".asc", ".vrt", ".bil", ".flt", ".sdat", ".jp2")
# A year may stand alone, or at the start of a date such as 20200101.
YEAR = re.compile(r"(?<!\d)(1[89]\d\d|20\d\d)(?:[01]\d[0-3]\d)?(?!\d)")
# These years say when a product was released, and not what it shows. Examples are U2018 and V2020
# in U2018_CLC2012_V2020, and the date in NLCD_2019_Land_Cover_20210604.
RELEASE = re.compile(r"(?<![a-z])[uv]20\d\d|20\d{6}", re.IGNORECASE)
MAX_DEPTH = 3  # levels of subfolders
THUMBNAIL_SIDE = 256  # cells, at most


def files_in(folder: Path, depth: int = MAX_DEPTH) -> Iterator[Path]:
    """Yield the files in a folder and its subfolders, except hidden ones and landlang's results."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "__")) or "\n" in path.name:
            continue
        if path.is_file() or path.suffix.lower() == ".gdb" or is_raster(path):
            yield path
        elif path.is_dir() and depth and path.name != "out" and not (path / "run.json").exists():
            yield from files_in(path, depth - 1)


def is_raster(path: Path) -> bool:
    """Return whether a path has a raster's suffix, or is the folder of an Arc/Info grid."""
    return (path / "hdr.adf").is_file() if path.is_dir() else path.suffix.lower() in RASTER_SUFFIXES


@dataclass(frozen=True, eq=False)
class ScannedLayer:
    """What a scan found in a raster, or in a layer of polygons that could be a map."""

    path: Path
    name: str  # the path, relative to the study's folder
    grid: Grid
    codes: Counter[int] | None  # cells by code; None unless the values are a few whole numbers
    raster: RasterFile | None = None
    untagged: Sequence[float] = ()  # values that look like nodata, but are not tagged
    # A small copy of the raster, made of every nth row and column. Nodata is NaN.
    thumbnail: Array = field(default_factory=lambda: np.full((1, 1), np.nan))
    vector_call: str | None = None  # for polygons: the `vector(...)` text that reads them
    labels: dict[int, str] = field(default_factory=dict)

    @property
    def tag(self) -> float | None:
        """The raster's own nodata value, if it has one."""
        return self.raster.tag if self.raster else None

    @property
    def year(self) -> int | None:
        """The year in the file's name or, if that has none, in the names of its folders.

        A name with two different years, such as 2000_2010, gives None.
        """
        name = Path(self.name).name
        found = (YEAR.findall(text) for text in (RELEASE.sub("", name), name, self.name))
        years = set(next(filter(None, found), ()))
        return int(years.pop()) if len(years) == 1 else None

    @property
    def series(self) -> str:
        """The name without its year. The dates of one series all have the same such name."""
        return YEAR.sub("", self.name.lower())


def scan_raster(path: Path, folder: Path) -> ScannedLayer:
    """Read a whole raster to count its codes, find untagged nodata and make its thumbnail."""
    file = read_header(Raster(path=path, categorical=True))
    grid, nodata_scan = file.grid, NodataScan()
    stride = -(-max(grid.shape) // THUMBNAIL_SIDE)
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
    name = path.relative_to(folder).as_posix()
    return ScannedLayer(path, name, grid, codes or None, file, nodata_scan.untagged(), thumbnail)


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
