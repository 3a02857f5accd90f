"""The files that a study reads, each with its header and the hash of its content."""

import dataclasses
import difflib
import hashlib
import zipfile
from collections.abc import Mapping
from pathlib import Path

from affine import Affine

from landlang.diagnostics.codes.data import DataCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.diagnostics.span import Span
from landlang.layers.errors import collect_errors, damaged, data_error
from landlang.layers.extent import grid_offset
from landlang.layers.grid import Grid
from landlang.layers.read import archive, raster_file, vector_file
from landlang.layers.read.mosaic import mosaic
from landlang.layers.read.raster_file import RasterFile
from landlang.layers.read.vector_file import VectorFile
from landlang.study.demand import Table
from landlang.study.expressions import Raster, Vector
from landlang.study.measures import TableValues
from landlang.study.node import walk
from landlang.study.rules import Allow
from landlang.study.study import Study

SourceFile = RasterFile | VectorFile


class Sources:
    """Opens and hashes every file when it is made, and adds any errors to `found`."""

    def __init__(
        self, study: Study, found: list[Diagnostic], in_memory: Mapping[Path, str] = {}
    ) -> None:
        self._study, self._in_memory = study, in_memory
        self._headers: dict[tuple[object, ...], SourceFile] = {}
        # For the keys of tasks: the hash of each file, or of all the files in a folder.
        self.digests: dict[Path, str] = dict(in_memory)
        self.refused: dict[Span, Diagnostic] = {}  # files that cannot be used, by their call
        self.inputs: dict[Path, str] = {}  # for run.json: the SHA-256 of each file
        self.nodes: list[Raster | Vector] = []  # that open; the latest map comes first
        for node in dict.fromkeys(
            node
            for node in walk([study.maps[::-1], study])
            if isinstance(node, Raster | Vector | Table | TableValues | Allow)
        ):
            with collect_errors(found):
                if isinstance(node, Raster | Vector):
                    self._header(node)
                    self.nodes.append(node)
                else:
                    self.open_table(node)

    def open_table(self, node: Table | TableValues | Allow) -> None:
        """Hash a table's file, or raise the error that says why it cannot be read."""
        path = node.table if isinstance(node, Allow) else node.path
        if path not in self.digests:
            self._require(path, node.span, folders=False)
            self._hash(path, (path,), node.span)

    def raster(self, node: Raster) -> RasterFile:
        """Return a raster's header. A missing position or CRS is taken from a matching raster."""
        file = self._header(node)
        assert isinstance(file, RasterFile)
        grid = file.grid
        others = [other.grid for other in self._headers.values() if isinstance(other, RasterFile)]
        others = [other for other in others if other.shape == grid.shape]
        if grid.transform == Affine.identity():
            placed = (other.transform for other in others if other.transform != grid.transform)
            grid = Grid(grid.shape, next(placed, Affine.scale(1, -1)), grid.crs)
        if grid.crs is None:
            twins = (
                o.crs for o in others if grid_offset(Grid(o.shape, o.transform), grid) == (0, 0)
            )
            grid = Grid(grid.shape, grid.transform, next(filter(None, twins), None))
        # The header may have been read for another line of the study.
        pieces = tuple(
            dataclasses.replace(each, node=each.node.model_copy(update={"span": node.span}))
            for each in file.pieces
        )
        return dataclasses.replace(file, node=node, grid=grid, pieces=pieces)

    def vector(self, node: Vector) -> VectorFile:
        file = self._header(node)
        assert isinstance(file, VectorFile)
        return dataclasses.replace(file, node=node)

    def file(self, node: Raster | Vector) -> SourceFile:
        return self.raster(node) if isinstance(node, Raster) else self.vector(node)

    def _header(self, node: Raster | Vector) -> SourceFile:
        if node.span in self.refused:
            raise StudyError(self.refused[node.span])
        if isinstance(node, Vector):
            choice: tuple[object, ...] = (node.field, node.encoding)
        else:
            choice = (node.band, node.other_paths, node.nodata if node.other_paths else None)
        key = (type(node), node.path, node.crs, node.layer, *choice)
        if key not in self._headers:
            self._headers[key] = self._read_header(node)
        return self._headers[key]

    def _read_header(self, node: Raster | Vector) -> SourceFile:
        if isinstance(node, Vector):
            self._require(node.path, node.span, folders=True)
            layer = vector_file.read_header(node)
            self._hash(node.path, layer.files, node.span)
            return layer
        pieces = [
            self._raster_header(node.model_copy(update={"path": path, "other_paths": ()}))
            for path in node.paths
        ]
        return mosaic(node, pieces) if node.other_paths else pieces[0]

    def _raster_header(self, node: Raster) -> RasterFile:
        if node.path in self._in_memory:
            return raster_file.read_memory_header(node, self._in_memory[node.path])
        self._require(node.path, node.span, folders=True)
        file = raster_file.read_header(node)
        self._hash(node.path, file.files, node.span)
        return file

    def _require(self, path: Path, span: Span, folders: bool) -> None:
        try:
            if path.is_file() or (folders and path.is_dir()):
                return
            beside = [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
            if folders and (holder := archive.archive_of(path)):
                inside = archive.members(holder)
                if any(path == each or path in each.parents for each in inside):
                    return
                beside = [each.relative_to(holder).as_posix() for each in inside]
        except zipfile.BadZipFile:
            raise damaged(self._shown(archive.archive_of(path) or path), span) from None
        except (OSError, ValueError):
            beside = []
        raise data_error(
            DataCode.MISSING_FILE,
            span,
            f"{self._shown(path)} does not exist",
            self._hint(path, beside),
        )

    def _hint(self, path: Path, beside: list[str]) -> str:
        if any(download.path in (path, *path.parents) for download in self._study.downloads):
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
                    raise data_error(
                        DataCode.UNREADABLE, span, message, "check its permissions"
                    ) from None
            self.digests[name] = self.inputs[name]
        if path not in files:
            hashes = " ".join(self.inputs[name] for name in files)
            if holder := archive.archive_of(path):
                hashes += f" {path.relative_to(holder).as_posix()}"
            self.digests[path] = hashlib.sha256(hashes.encode()).hexdigest()
