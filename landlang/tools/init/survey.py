"""What the files of a folder are, and what its rasters hold."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from landlang.layers.grid import Grid
from landlang.layers.read.align import read_run, runs
from landlang.layers.read.nodata import USUAL, Extremes, voids
from landlang.layers.read.raster_file import RasterFile, read_header
from landlang.raster.tiled import Array, tiles
from landlang.study.expressions import Raster
from landlang.syntax.limits import CLASSES

RASTERS = (".tif", ".tiff", ".img", ".rst", ".asc", ".vrt", ".bil", ".flt", ".sdat", ".jp2")
# Alone, or as the start of a date such as 20200101.
YEAR = re.compile(r"(?<!\d)(1[89]\d\d|20\d\d)(?:[01]\d[0-3]\d)?(?!\d)")
# Years that tell of a release, as in U2018_CLC2012_V2020 and NLCD_2019_Land_Cover_20210604.
RELEASE = re.compile(r"(?<![a-z])[uv]20\d\d|20\d{6}", re.IGNORECASE)
DEPTH = 3
THUMBNAIL = 256


def files_in(folder: Path, depth: int = DEPTH) -> Iterator[Path]:
    """Leaves out what is hidden, and landlang's own results."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "__")) or "\n" in path.name:
            continue
        if path.is_file() or path.suffix.lower() == ".gdb" or is_raster(path):
            yield path
        elif path.is_dir() and depth and path.name != "out" and not (path / "run.json").exists():
            yield from files_in(path, depth - 1)


def is_raster(path: Path) -> bool:
    """An Arc/Info grid is a folder."""
    return (path / "hdr.adf").is_file() if path.is_dir() else path.suffix.lower() in RASTERS


@dataclass(frozen=True, eq=False)
class Surveyed:
    """A raster, or a layer of polygons that could be a map."""

    path: Path
    name: str  # the path from the folder
    grid: Grid
    codes: Counter[int] | None  # None unless it holds few values, all whole
    raster: RasterFile | None = None
    untagged: Sequence[float] = ()  # values that look like nodata
    # Every so many cells, NaN where unknown.
    thumbnail: Array = field(default_factory=lambda: np.full((1, 1), np.nan))
    call: str | None = None  # how a study names the polygons
    labels: dict[int, str] = field(default_factory=dict)

    @property
    def tag(self) -> float | None:
        return self.raster.tag if self.raster else None

    @property
    def year(self) -> int | None:
        """From the file's name, or failing that its folder's. A range such as 2000_2010 is none."""
        name = Path(self.name).name
        found = (YEAR.findall(text) for text in (RELEASE.sub("", name), name, self.name))
        years = set(next(filter(None, found), ()))
        return int(years.pop()) if len(years) == 1 else None

    @property
    def series(self) -> str:
        return YEAR.sub("", self.name.lower())


def survey(path: Path, folder: Path) -> Surveyed:
    file = read_header(Raster(path=path, categorical=True))
    grid, extremes = file.grid, Extremes()
    stride = -(-max(grid.shape) // THUMBNAIL)
    thumbnail = np.full([-(-side // stride) for side in grid.shape], np.nan)
    codes: Counter[int] | None = Counter()
    for run in runs(file, tiles(grid.shape)):
        for tile, values, valid in read_run(file, grid, run, voids(file)):
            extremes.see(values, valid)
            picked = np.s_[-tile.row % stride :: stride, -tile.col % stride :: stride]
            part = np.where(valid[picked], values[picked], np.nan)
            row, col = -(-tile.row // stride), -(-tile.col // stride)
            thumbnail[row : row + part.shape[0], col : col + part.shape[1]] = part
            if codes is not None:
                codes = _count(values[valid], codes)
    name = path.relative_to(folder).as_posix()
    return Surveyed(path, name, grid, codes or None, file, extremes.apart(), thumbnail)


def _count(values: Array, codes: Counter[int]) -> Counter[int] | None:
    if values.dtype == np.uint8:
        counts = np.bincount(values)
        found, counts = np.flatnonzero(counts), counts[counts > 0]
    else:
        found, counts = np.unique(values, return_counts=True)
    kept = ~np.isin(found, [void for void in USUAL if void % 1])
    found, counts = found[kept], counts[kept]
    if len(found) > CLASSES or (found != np.rint(found)).any():
        return None
    codes.update(dict(zip(map(int, found.tolist()), counts.tolist(), strict=True)))
    return codes if len(codes) <= CLASSES else None
