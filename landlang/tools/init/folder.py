"""Listing the files of a folder by kind, and keeping the reason for each one that is left out."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from landlang.layers.read import archive, raster_address, vector_address

MAX_DEPTH = 6  # levels of subfolders
# Files with these endings belong to the file or the folder that has the same name without them.
SIDECAR = re.compile(
    r"(\.(aux|xml|ovr|msk|rrd|vat|dbf|cpg|shx|prj|qpj|qix|qmd|sbn|sbx|fix|lock|hdr|stx|rdc|ref|smp|"
    r"sgrd|mgrd|gri|ige|wld|[a-z]{2,4}w|qml|sld|clr|lyrx?|gpkg-wal|gpkg-shm))+$"
)
ASCII_GRID = re.compile(rb"\s*(ncols|north:)\s", re.IGNORECASE)
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods")


class Folder:
    """The files under `root`, and those in its zip files. Hidden files are not listed."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.reasons: dict[str, str] = {}  # why a file or a layer is left out, by its name
        found = list(self._walk(root, MAX_DEPTH)) if root.is_dir() else []
        self.files = [each for path in found for each in self._unzipped(path, found)]
        rasters = {*raster_address.rasters_among(self.files), *filter(_is_raster, self.files)}
        self.rasters = sorted(rasters)
        self.vectors = [f for f in self.files if f.suffix.lower() in vector_address.SUFFIXES]

    def name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def leave_out(self, name: str, reason: str) -> None:
        self.reasons.setdefault(name, reason)

    def unused(self, used: set[Path]) -> dict[str, list[str]]:
        """Return the names of the files and layers that a study does not name, by the reason."""
        data = {*self.rasters, *self.vectors}
        owners = {str(each).lower() for path in data for each in (path, path.with_suffix(""))}
        reasons = {name: why for name, why in self.reasons.items() if self.root / name not in used}
        for path in (*self.rasters, *self.files):
            part = SIDECAR.sub("", str(path).lower()) in owners or path.parent in data
            if path not in used and (path in data or not part):
                reasons.setdefault(self.name(path), _usual_reason(path, path in data))
        by_reason = defaultdict(list)
        for name, reason in sorted(reasons.items()):
            by_reason[reason].append(name)
        return by_reason

    def _walk(self, folder: Path, depth: int) -> Iterator[Path]:
        try:
            paths = sorted(folder.iterdir())
        except OSError as error:
            self.leave_out(f"{self.name(folder)}/", f"it cannot be read ({error.strerror})")
            return
        for path in paths:
            if path.name.startswith((".", "__")):
                continue
            if not path.name.isprintable() or "\\" in path.name:
                self.leave_out(ascii(self.name(path))[1:-1], "a study cannot spell its name")
            elif not path.is_dir() or path.suffix.lower() == ".gdb":
                yield path
            elif (path / "run.json").exists() or any(path.glob("*/run.json")):
                self.leave_out(f"{self.name(path)}/", "it holds landlang's results")
            elif not depth:
                self.leave_out(f"{self.name(path)}/", f"it is over {MAX_DEPTH} folders deep")
            else:
                yield from self._walk(path, depth - 1)

    def _unzipped(self, path: Path, others: list[Path]) -> list[Path]:
        """Return the layers in a zip file, or the file itself if it is not one."""
        if path.suffix.lower() != ".zip":
            return [path]
        try:
            sizes = archive.members(path)
        except archive.ZIP_ERRORS:
            self.leave_out(self.name(path), "it is cut short or damaged")
            return []
        layers = [*raster_address.rasters_among(sizes), *vector_address.vectors_among(sizes)]
        unpacked = {each.name for each in others} | {each.parent.name for each in others}
        if not layers or all(each.name in unpacked for each in layers):
            reason = "it has been unzipped already" if layers else "it holds no map and no layer"
            self.leave_out(self.name(path), reason)
            return []
        files = (each for each in sizes if each.parent.suffix.lower() != ".gdb")
        return sorted({*files, *vector_address.vectors_among(sizes)})


def _is_raster(path: Path) -> bool:
    """Find the rasters that no suffix marks: ASCII grids, and ENVI files beside their headers."""
    if path.suffix.lower() in ("", ".dat", ".bsq", ".bip", ".raw"):
        return any(each.is_file() for each in (path.with_suffix(".hdr"), Path(f"{path}.hdr")))
    try:
        with path.open("rb") as file:
            return bool(ASCII_GRID.match(file.read(40))) and path.suffix.lower() != ".hdr"
    except OSError:
        return False


def _usual_reason(path: Path, is_data: bool) -> str:
    if is_data:
        return "it has no layer that a study can use"
    if path.suffix.lower() in TABLE_SUFFIXES:
        return "it is a table, and no legend of the maps; a scenario can read one with table(...)"
    if SIDECAR.search(path.name.lower()):
        return "it belongs to a layer that is missing, or is a style that does not fit the maps"
    return "it is not a raster or a vector layer in a format that landlang reads"
