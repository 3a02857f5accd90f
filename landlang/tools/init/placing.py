"""Giving a coordinate system to the layers that have none, if their coordinates fit another's."""

import contextlib
from collections.abc import Iterator, Sequence

from rasterio.crs import CRS

from landlang.diagnostics.diagnostic import StudyError
from landlang.layers.extent import overlap
from landlang.layers.grid import Bounds, Grid
from landlang.layers.read.vector_address import list_layers
from landlang.layers.read.vector_file import read_header
from landlang.study.expressions import Vector
from landlang.tools.init.folder import Folder
from landlang.tools.init.names import quoted
from landlang.tools.init.scan import ScannedLayer


class Placing:
    """`crs` is that of the maps. If they have none, it is `borrowed_from` another layer."""

    def __init__(
        self, maps: Sequence[ScannedLayer], rasters: Sequence[ScannedLayer], folder: Folder
    ) -> None:
        base = next((each for each in maps[::-1] if each.grid.crs), maps[-1])
        self.crs, self._bounds, self.borrowed_from = base.grid.crs, base.grid.bounds, ""
        if not self.crs and not base.grid.transform.is_identity:
            for name, bounds, crs in _extents(rasters, folder):
                if crs and overlap(bounds, self._bounds):
                    self.crs, self.borrowed_from = crs, name
                    break
        code = self.crs.to_authority() if self.crs else None
        self._text = ":".join(code) if code else self.crs.to_proj4() if self.crs else ""

    def crs_of(self, grid: Grid) -> str:
        return "" if grid.transform.is_identity else self.crs_argument(grid.bounds, grid.crs)

    def crs_argument(self, bounds: Bounds, crs: CRS | None) -> str:
        """Return the `crs = ...` that a layer needs, or an empty text."""
        fits = self._text and not crs and overlap(bounds, self._bounds)
        return f"crs = {quoted(self._text)}" if fits else ""


def _extents(
    rasters: Sequence[ScannedLayer], folder: Folder
) -> Iterator[tuple[str, Bounds, CRS | None]]:
    yield from ((each.names[0], each.grid.bounds, each.grid.crs) for each in rasters)
    for path in folder.vectors:
        with contextlib.suppress(StudyError):
            for layer in list_layers(Vector(path=path)):
                file = read_header(Vector(path=path, layer=layer))
                yield folder.name(path), file.bounds, file.crs
