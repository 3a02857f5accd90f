"""Opening a vector layer safely, and reading its features in batches.

A sidecar is a file that belongs with the main file, such as the .dbf of a Shapefile. An address is
the text that GDAL opens: a path, sometimes with a prefix such as /vsizip/.
"""

import contextlib
import dataclasses
import json
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any

from rasterio.crs import CRS

from landlang.diagnostics.codes.data import DataCode
from landlang.diagnostics.diagnostic import StudyError
from landlang.layers.errors import damaged, data_error, listing, not_local
from landlang.layers.grid import Bounds
from landlang.layers.read.offline import OFFLINE, parse_crs
from landlang.raster.tiled import Array
from landlang.study.expressions import Vector
from landlang.tasks.inputs import LOCATION

# GDAL chooses a driver from a file's content, and pyogrio cannot limit the choice. So a file must
# begin with the bytes that belong to its suffix. Otherwise it could describe a web service.
SIGNATURES = {".shp": b"\0\0\x27\x0a", ".gpkg": b"SQLite format 3\0"}
JSON_SUFFIXES = (".geojson", ".json")
SUFFIXES = (*SIGNATURES, *JSON_SUFFIXES, ".zip", ".gdb")
SHAPEFILE_PARTS = (".shx", ".dbf", ".prj", ".cpg")
BATCH = 100_000  # features
# While a GeoJSON file is checked, this stands for a JSON object that is a link.
LINK = object()


@dataclasses.dataclass(frozen=True)
class VectorFile:
    """The header of one layer in a vector file, and the means to read its features."""

    node: Vector
    address: str = dataclasses.field(metadata=LOCATION)
    layer: str = dataclasses.field(metadata=LOCATION)
    files: tuple[Path, ...]  # the main file and its sidecars
    crs: CRS | None
    bounds: Bounds
    fields: tuple[str, ...]
    field: str | None  # the chosen field, spelled as in the file
    geometry: str  # the type of its shapes, such as "Polygon"

    def batches(self, geometry: bool = True) -> Iterator[tuple[Array, Array | None]]:
        """Yield the features that pass the `where` filter, in batches.

        A batch has the shapes as WKB (well-known binary), and the values of the chosen field or
        None. With `geometry=False`, the shapes are not read.
        """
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

    def _bad_filter(self, problem: str) -> StudyError:
        """Return the error for a `where` filter, with the fields or values that it could use."""
        node = self.node
        fix = f"put text in single quotes, and use one of the fields {listing(self.fields)}"
        named = [name for name in self.fields if name.lower() in (node.where or "").lower()]
        if named and problem.startswith("matches"):
            field = max(named, key=len)
            with _reading(node) as pyogrio:
                *_, [values] = pyogrio.raw.read(
                    self.address, self.layer, columns=[field], read_geometry=False
                )
            seen = sorted({value for value in values.tolist() if value and value == value})
            fix = f"use a value that {field} has: {listing(map(repr, seen))}"
        return data_error(
            DataCode.FILTER, node.span, f'"{node.where}" {problem} {node.path.name}', fix
        )


@contextlib.contextmanager
def _reading(node: Vector) -> Iterator[Any]:
    """Yield pyogrio with the network turned off, and report its errors as a damaged file."""
    import pyogrio
    import pyogrio.raw

    before = {name: pyogrio.get_gdal_config_option(name) for name in OFFLINE}
    pyogrio.set_gdal_config_options(OFFLINE)
    try:
        # GDAL warns about things that it has repaired, such as rings in the wrong direction.
        with warnings.catch_warnings(action="ignore"):
            yield pyogrio
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, ValueError):
        raise damaged(node.path, node.span) from None
    finally:
        pyogrio.set_gdal_config_options(before)


def read_header(node: Vector) -> VectorFile:
    """Find the layer that `node` names, and read its CRS, bounds and fields."""
    layers = list_layers(node)
    wanted = [name for name in layers if node.layer is None or name == node.layer]
    wanted = wanted or [name for name in layers if name.lower() == (node.layer or "").lower()]
    if len(wanted) != 1:
        problem = f'no layer "{node.layer}"' if node.layer else f"{len(layers)} layers"
        fix = f'choose with layer = "..." from {listing(layers)}' if layers else "name another file"
        raise data_error(DataCode.LAYER, node.span, f"{node.path.name} has {problem}", fix)
    address, layer = layers[wanted[0]]
    with _reading(node) as pyogrio:
        info = pyogrio.read_info(address, layer, force_feature_count=True, force_total_bounds=True)
    if not info["features"] or info["total_bounds"] is None:
        raise data_error(
            DataCode.LAYER, node.span, f"{node.path.name} has no features", "name another file"
        )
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
        _with_sidecars(node.path),
        crs,
        info["total_bounds"],
        fields,
        _find_field(node, fields),
        info["geometry_type"],
    )


def list_layers(node: Vector) -> dict[str, tuple[str, str]]:
    """Return the layers that have shapes, by the name that a study uses for each.

    Each value is the address and the layer name that GDAL needs to open the layer.
    """
    path, suffix = node.path, node.path.suffix.lower()
    if suffix not in SUFFIXES or path.is_dir() != (suffix == ".gdb"):
        message = f"{path.name} is not a vector file in a format that landlang reads"
        fix = "save it as a GeoPackage, a Shapefile or GeoJSON"
        raise data_error(DataCode.UNREADABLE, node.span, message, fix)
    if suffix == ".shp" and not any(file.suffix.lower() == ".shx" for file in _with_sidecars(path)):
        fix = "copy the .shx, .dbf and .prj files along with the .shp"
        raise data_error(DataCode.MISSING_FILE, node.span, f"{path.stem}.shx does not exist", fix)
    try:
        if suffix == ".zip":
            addresses = list(_zip_addresses(node))
        elif suffix == ".gdb":
            addresses = [_literal_address(path)]
        else:
            with path.open("rb") as file:
                addresses = [_check_content(node, file, suffix) + _literal_address(path)]
    except (zipfile.BadZipFile, OSError, ValueError, RuntimeError):
        raise damaged(path, node.span) from None
    found: dict[str, tuple[str, str]] = {}
    with _reading(node) as pyogrio:
        for address in addresses:
            for name, geometry in pyogrio.list_layers(address):
                if geometry is not None:
                    found[address.split(".zip/")[-1] if name in found else name] = address, name
    return found


def _literal_address(path: Path) -> str:
    """Return an address that pyogrio will not take for a URL.

    pyogrio reads characters such as ! and ? as parts of a URL, unless the path starts with /vsi.
    """
    return f"/vsisubfile/0,{path}" if set(str(path)) & set("!;?\t\r\n") else str(path)


def _zip_addresses(node: Vector) -> Iterator[str]:
    """Check each Shapefile and GeoPackage in a zip file, and yield its address."""
    with zipfile.ZipFile(node.path) as archive:
        for member in archive.infolist():
            inner = PurePosixPath(member.filename)
            if inner.suffix.lower() in SIGNATURES and not inner.name.startswith("._"):
                with archive.open(member) as file:
                    _check_content(node, file, inner.suffix.lower())
                yield f"/vsizip/{node.path}/{member.filename}"


def _check_content(node: Vector, file: IO[bytes], suffix: str) -> str:
    """Raise an error if the file is not what its suffix says, or if it links to its CRS.

    Return the prefix to put before the path, so that only the right driver opens the file.
    """
    if suffix in SIGNATURES:
        if file.read(len(SIGNATURES[suffix])) != SIGNATURES[suffix]:
            raise damaged(node.path, node.span)
        return ""

    def refuse_links(pairs: list[tuple[str, Any]]) -> object:
        """Reduce a JSON object to `LINK` or None, so that the file is not kept as objects."""
        if any(key.lower().startswith("crs") and value is LINK for key, value in pairs):
            raise not_local(node.path, node.span, "links to its coordinate system")
        types = [str(value).lower() for key, value in pairs if key.lower().startswith("type")]
        return LINK if any(name.startswith(("link", "url")) for name in types) else None

    json.load(file, object_pairs_hook=refuse_links, strict=False)
    return "GeoJSON:"


def _with_sidecars(path: Path) -> tuple[Path, ...]:
    """Return every file that GDAL reads for this path."""
    if path.is_dir():
        return tuple(sorted(f for f in path.iterdir() if f.is_file() and f.suffix != ".lock"))
    if path.suffix.lower() == ".shp":
        sidecars = [path.with_suffix(s) for part in SHAPEFILE_PARTS for s in (part, part.upper())]
    else:  # A GeoPackage that is open in a GIS keeps its latest edits in a -wal file.
        sidecars = [path.with_name(f"{path.name}-wal")]
    return path, *(file for file in sidecars if file.is_file() and file.stat().st_size)


def _find_field(node: Vector, fields: tuple[str, ...]) -> str | None:
    """Return the file's spelling of the field that `node` names. Letter case may differ."""
    if node.field is None or node.field in fields:
        return node.field
    for name in fields:
        if name.lower() == node.field.lower():
            return name
    fix = f"use one of {listing(fields)}" if fields else "copy the file again with its attributes"
    raise data_error(
        DataCode.FIELD, node.span, f'{node.path.name} has no field "{node.field}"', fix
    )


def read_attributes(path: Path) -> list[list[str]]:
    """Return a dBASE table as rows of text, headings first. Return [] if it cannot be read."""
    with contextlib.suppress(OSError, StudyError), path.open("rb") as file:
        # Bytes 12 and 13 of a dBASE header are zero, which is not true of any text format.
        if file.read(14)[12:] == b"\0\0":
            with _reading(Vector(path=path)) as pyogrio:
                meta, _, _, columns = pyogrio.raw.read(_literal_address(path), max_features=BATCH)
            rows = zip(*(column.tolist() for column in columns), strict=True)
            texts = [["" if value is None else str(value) for value in row] for row in rows]
            return [meta["fields"].tolist(), *texts]
    return []
