"""Opening a vector layer safely, and reading its features in batches."""

import contextlib
import json
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from rasterio.crs import CRS

from landlang.diagnostics.codes.data import Data
from landlang.diagnostics.diagnostic import StudyError
from landlang.layers.faults import damaged, fault, listing, not_local
from landlang.layers.grid import Bounds
from landlang.layers.read.offline import OFFLINE, parse_crs
from landlang.raster.tiled import Array
from landlang.study.expressions import Vector

# pyogrio cannot be held to a list of drivers, and GDAL goes by content. So a file must begin as
# its suffix promises: otherwise it could be a description of a web service.
SIGNATURES = {".shp": b"\0\0\x27\x0a", ".gpkg": b"SQLite format 3\0"}
JSON_SUFFIXES = (".geojson", ".json")
SUFFIXES = (*SIGNATURES, *JSON_SUFFIXES, ".zip", ".gdb")
SHAPEFILE_PARTS = (".shx", ".dbf", ".prj", ".cpg")
BATCH = 100_000
LINK = object()


@dataclass(frozen=True)
class VectorFile:
    node: Vector
    address: str
    layer: str
    files: tuple[Path, ...]  # sidecars included
    crs: CRS | None
    bounds: Bounds
    fields: tuple[str, ...]
    field: str | None  # as the file spells it
    geometry: str

    def batches(self, geometry: bool = True) -> Iterator[tuple[Array, Array | None]]:
        """The features that pass the filter, as WKB, with their values if a field is chosen."""
        for done in range(0, 1 << 62, BATCH):
            with _reading(self.node) as pyogrio:
                try:
                    meta, ids, shapes, columns = pyogrio.raw.read(
                        self.address,
                        layer=self.layer,
                        # Some drivers cannot filter on a column that is not read.
                        columns=None if self.node.where else [self.field] if self.field else [],
                        where=self.node.where,
                        read_geometry=geometry,
                        force_2d=True,
                        skip_features=done,
                        max_features=BATCH,
                        return_fids=True,
                    )
                except (ValueError, pyogrio.errors.DataLayerError):
                    if not self.node.where:
                        raise
                    raise self._bad_filter("is not understood by") from None
            if not done and not len(ids):
                raise self._bad_filter("matches no feature of")
            yield shapes, columns[list(meta["fields"]).index(self.field)] if self.field else None
            if len(ids) < BATCH:
                return

    def _bad_filter(self, verdict: str) -> StudyError:
        node = self.node
        fix = f"put text in single quotes, and use one of the fields {listing(self.fields)}"
        named = [name for name in self.fields if name.lower() in (node.where or "").lower()]
        if named and verdict.startswith("matches"):
            field = max(named, key=len)
            with _reading(node) as pyogrio:
                *_, [values] = pyogrio.raw.read(
                    self.address, self.layer, columns=[field], read_geometry=False
                )
            seen = sorted({value for value in values.tolist() if value and value == value})
            fix = f"use a value that {field} has: {listing(map(repr, seen))}"
        return fault(Data.FILTER, node.span, f'"{node.where}" {verdict} {node.path.name}', fix)


@contextlib.contextmanager
def _reading(node: Vector) -> Iterator[Any]:
    import pyogrio
    import pyogrio.raw

    before = {name: pyogrio.get_gdal_config_option(name) for name in OFFLINE}
    pyogrio.set_gdal_config_options(OFFLINE)
    try:
        # GDAL warns of what it has repaired, such as rings that wind the wrong way.
        with warnings.catch_warnings(action="ignore"):
            yield pyogrio
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, ValueError):
        raise damaged(node.path, node.span) from None
    finally:
        pyogrio.set_gdal_config_options(before)


def read_header(node: Vector) -> VectorFile:
    layers = list_layers(node)
    wanted = [name for name in layers if node.layer is None or name == node.layer]
    wanted = wanted or [name for name in layers if name.lower() == (node.layer or "").lower()]
    if len(wanted) != 1:
        lack = f'no layer "{node.layer}"' if node.layer else f"{len(layers)} layers"
        fix = f'choose with layer = "..." from {listing(layers)}' if layers else "name another file"
        raise fault(Data.LAYER, node.span, f"{node.path.name} has {lack}", fix)
    address, layer = layers[wanted[0]]
    with _reading(node) as pyogrio:
        info = pyogrio.read_info(address, layer, force_feature_count=True, force_total_bounds=True)
    if not info["features"] or info["total_bounds"] is None:
        raise fault(Data.LAYER, node.span, f"{node.path.name} has no features", "name another file")
    crs = None
    if node.crs:
        crs = parse_crs(node.crs, node.span)
    elif info["crs"] and "Undefined" not in info["crs"]:
        with contextlib.suppress(StudyError):
            crs = parse_crs(info["crs"], node.span)
    fields = tuple(info["fields"].tolist())
    return VectorFile(
        node,
        address,
        layer,
        _files(node.path),
        crs,
        info["total_bounds"],
        fields,
        _field(node, fields),
        info["geometry_type"],
    )


def list_layers(node: Vector) -> dict[str, tuple[str, str]]:
    """Each layer that has shapes, with the address and the name that GDAL opens it by."""
    path, suffix = node.path, node.path.suffix.lower()
    if suffix not in SUFFIXES or path.is_dir() != (suffix == ".gdb"):
        message = f"{path.name} is not a vector file in a format that landlang reads"
        fix = "save it as a GeoPackage, a Shapefile or GeoJSON"
        raise fault(Data.UNREADABLE, node.span, message, fix)
    if suffix == ".shp" and not any(file.suffix.lower() == ".shx" for file in _files(path)):
        fix = "copy the .shx, .dbf and .prj files along with the .shp"
        raise fault(Data.MISSING_FILE, node.span, f"{path.stem}.shx does not exist", fix)
    try:
        if suffix == ".zip":
            addresses = list(_members(node))
        elif suffix == ".gdb":
            addresses = [_literal(path)]
        else:
            with path.open("rb") as file:
                addresses = [_vet(node, file, suffix) + _literal(path)]
    except (zipfile.BadZipFile, OSError, ValueError, RuntimeError):
        raise damaged(path, node.span) from None
    found: dict[str, tuple[str, str]] = {}
    with _reading(node) as pyogrio:
        for address in addresses:
            for name, geometry in pyogrio.list_layers(address):
                if geometry is not None:
                    found[address.split(".zip/")[-1] if name in found else name] = address, name
    return found


def _literal(path: Path) -> str:
    """pyogrio reads these signs as those of a URL, except in one of GDAL's own kinds of path."""
    return f"/vsisubfile/0,{path}" if set(str(path)) & set("!;?\t\r\n") else str(path)


def _members(node: Vector) -> Iterator[str]:
    with zipfile.ZipFile(node.path) as archive:
        for member in archive.infolist():
            inner = PurePosixPath(member.filename)
            if inner.suffix.lower() in SIGNATURES and not inner.name.startswith("._"):
                with archive.open(member) as file:
                    _vet(node, file, inner.suffix.lower())
                yield f"/vsizip/{node.path}/{member.filename}"


def _vet(node: Vector, file: IO[bytes], suffix: str) -> str:
    """What to put before the path, so that only the right driver opens it."""
    if suffix in SIGNATURES:
        if file.read(len(SIGNATURES[suffix])) != SIGNATURES[suffix]:
            raise damaged(node.path, node.span)
        return ""

    def refuse_links(pairs: list[tuple[str, Any]]) -> object:
        """Keeps nothing of an object but whether it is a link."""
        if any(key.lower().startswith("crs") and value is LINK for key, value in pairs):
            raise not_local(node.path, node.span, "links to its coordinate system")
        kinds = [str(value).lower() for key, value in pairs if key.lower().startswith("type")]
        return LINK if any(kind.startswith(("link", "url")) for kind in kinds) else None

    json.load(file, object_pairs_hook=refuse_links, strict=False)
    return "GeoJSON:"


def _files(path: Path) -> tuple[Path, ...]:
    if path.is_dir():
        return tuple(sorted(f for f in path.iterdir() if f.is_file() and f.suffix != ".lock"))
    if path.suffix.lower() == ".shp":
        beside = [path.with_suffix(s) for part in SHAPEFILE_PARTS for s in (part, part.upper())]
    else:  # A GeoPackage that is open in a GIS keeps its latest edits beside it.
        beside = [path.with_name(f"{path.name}-wal")]
    return path, *(file for file in beside if file.is_file() and file.stat().st_size)


def _field(node: Vector, fields: tuple[str, ...]) -> str | None:
    if node.field is None or node.field in fields:
        return node.field
    for name in fields:
        if name.lower() == node.field.lower():
            return name
    fix = f"use one of {listing(fields)}" if fields else "copy the file again with its attributes"
    raise fault(Data.FIELD, node.span, f'{node.path.name} has no field "{node.field}"', fix)


def read_attributes(path: Path) -> list[list[str]]:
    """A dBASE table as text, headings first; nothing if there is none."""
    with contextlib.suppress(OSError, StudyError), path.open("rb") as file:
        # Its header's reserved zeros rule out every format that is text.
        if file.read(14)[12:] == b"\0\0":
            with _reading(Vector(path=path)) as pyogrio:
                meta, _, _, columns = pyogrio.raw.read(_literal(path), max_features=BATCH)
            rows = zip(*(column.tolist() for column in columns), strict=True)
            texts = [["" if value is None else str(value) for value in row] for row in rows]
            return [meta["fields"].tolist(), *texts]
    return []
