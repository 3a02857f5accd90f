"""Every file that a study reads: its header, its coordinate system and its hash."""

import dataclasses
import difflib
import hashlib
from pathlib import Path

from affine import Affine

from landlang.diagnostics.codes.data import Data
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.diagnostics.span import Span
from landlang.layers.extent import shift
from landlang.layers.faults import fault, noting
from landlang.layers.grid import Grid
from landlang.layers.read import raster_file, vector_file
from landlang.layers.read.raster_file import RasterFile
from landlang.layers.read.vector_file import VectorFile
from landlang.study.demand import Table
from landlang.study.expressions import Raster, Vector
from landlang.study.node import walk
from landlang.study.rules import Allow
from landlang.study.study import Study

File = RasterFile | VectorFile


class Sources:
    def __init__(self, study: Study, found: list[Diagnostic]) -> None:
        self._study = study
        self._headers: dict[tuple[object, ...], File] = {}
        self._digests: dict[Path, str] = {}
        self.refused: dict[Span, Diagnostic] = {}  # calls whose files cannot be used
        self.inputs: dict[Path, str] = {}
        self.nodes: list[Raster | Vector] = []  # those that open; maps first, latest first
        for node in dict.fromkeys(
            node
            for node in walk([study.maps[::-1], study])
            if isinstance(node, Raster | Vector | Table | Allow)
        ):
            with noting(found):
                if isinstance(node, Raster | Vector):
                    self._header(node)
                    self.nodes.append(node)
                else:
                    path = node.path if isinstance(node, Table) else node.table
                    self._require(path, node.span, folders=False)
                    self._hash(path, (path,), node.span)

    def raster(self, node: Raster) -> RasterFile:
        """What the header lacks, a place or a CRS, comes from a raster on the same grid."""
        file = self._header(node)
        assert isinstance(file, RasterFile)
        grid = file.grid
        others = [other.grid for other in self._headers.values() if isinstance(other, RasterFile)]
        others = [other for other in others if other.shape == grid.shape]
        if grid.transform == Affine.identity():
            placed = (other.transform for other in others if other.transform != grid.transform)
            grid = Grid(grid.shape, next(placed, Affine.scale(1, -1)), grid.crs)
        if grid.crs is None:
            twins = (o.crs for o in others if shift(Grid(o.shape, o.transform), grid) == (0, 0))
            grid = Grid(grid.shape, grid.transform, next(filter(None, twins), None))
        return dataclasses.replace(file, node=node, grid=grid)

    def vector(self, node: Vector) -> VectorFile:
        file = self._header(node)
        assert isinstance(file, VectorFile)
        return dataclasses.replace(file, node=node)

    def file(self, node: Raster | Vector) -> File:
        return self.raster(node) if isinstance(node, Raster) else self.vector(node)

    def digest(self, path: Path) -> str:
        """Stands for a file with its sidecars; for one that is not data, just its name."""
        return self._digests.get(path, path.name)

    def _header(self, node: Raster | Vector) -> File:
        if node.span in self.refused:
            raise StudyError(self.refused[node.span])
        choice = (node.band,) if isinstance(node, Raster) else (node.layer, node.field)
        key = (node.path, node.crs, *choice)
        if key not in self._headers:
            self._require(node.path, node.span, folders=True)
            file: File
            if isinstance(node, Raster):
                file = raster_file.read_header(node)
            else:
                file = vector_file.read_header(node)
            self._hash(node.path, file.files, node.span)
            self._headers[key] = file
        return self._headers[key]

    def _require(self, path: Path, span: Span, folders: bool) -> None:
        try:
            if path.is_file() or (folders and path.is_dir()):
                return
            beside = [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
        except (OSError, ValueError):
            beside = []
        raise fault(
            Data.MISSING_FILE, span, f"{self._shown(path)} does not exist", self._hint(path, beside)
        )

    def _hint(self, path: Path, beside: list[str]) -> str:
        if any(download.path == path for download in self._study.downloads):
            return f"download it with: landlang fetch {self._study.file.name}"
        if any(part.endswith(":") or part.startswith("vsi") for part in path.parts[1:]):
            return "name a local file, and pin its address with a `download` line"
        names = {name.lower(): name for name in sorted(beside)}
        if close := difflib.get_close_matches(path.name.lower(), names, 1, 0.8):
            return f"did you mean {names[close[0]]}?"
        return "correct the path, which starts from the folder of this file"

    def _shown(self, path: Path) -> str:
        home = self._study.file.parent
        return (path.relative_to(home) if path.is_relative_to(home) else path).as_posix()

    def _hash(self, path: Path, files: tuple[Path, ...], span: Span) -> None:
        for name in files:
            if name not in self.inputs:
                try:
                    with name.open("rb") as file:
                        self.inputs[name] = hashlib.file_digest(file, "sha256").hexdigest()
                except OSError as error:
                    message = f"{name.name} cannot be read: {error.strerror}"
                    raise fault(Data.UNREADABLE, span, message, "check its permissions") from None
        hashes = " ".join(self.inputs[name] for name in files)
        self._digests[path] = hashlib.sha256(hashes.encode()).hexdigest()
