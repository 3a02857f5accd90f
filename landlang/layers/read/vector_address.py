"""Finding the layers of a vector file, and a safe address for each.

A sidecar is a file that belongs with the main file, such as the .dbf of a Shapefile. An address is
the text that GDAL opens: a path, sometimes with a prefix such as /vsizip/.
"""

import contextlib
import json
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from landlang.diagnostics.codes.data import DataCode
from landlang.layers.errors import damaged, data_error, not_local
from landlang.layers.read import archive
from landlang.layers.read.offline import OFFLINE
from landlang.study.expressions import Vector

# GDAL chooses a driver from a file's content, and pyogrio cannot limit the choice. So a file must
# begin with the bytes that belong to its suffix. Otherwise it could describe a web service.
SIGNATURES = {".shp": b"\0\0\x27\x0a", ".gpkg": b"SQLite format 3\0", ".fgb": b"fgb\x03fgb"}
# In an archive, a .json file is seldom a layer.
ZIPPED_SUFFIXES = (*SIGNATURES, ".geojson", ".kml", ".gdb")
SUFFIXES = (*ZIPPED_SUFFIXES, ".json", *archive.SUFFIXES)
SHAPEFILE_PARTS = (".shx", ".dbf", ".prj", ".cpg")
# While a GeoJSON file is checked, this stands for a JSON object that is a link.
LINK = object()


@contextlib.contextmanager
def reading(node: Vector) -> Iterator[Any]:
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
        raise damaged(node.name, node.span) from None
    finally:
        pyogrio.set_gdal_config_options(before)


def list_layers(node: Vector) -> dict[str, tuple[str, str]]:
    """Return the layers that have shapes, by the name that a study uses for each.

    Each value is the address and the layer name that GDAL needs to open the layer.
    """
    path, suffix = node.path, node.path.suffix.lower()
    zipped = archive.archive_of(path)
    if suffix not in SUFFIXES or (not zipped and path.is_dir() != (suffix == ".gdb")):
        message = f"{path.name} is not a vector file in a format that landlang reads"
        fix = "save it as a GeoPackage, a Shapefile or GeoJSON"
        raise data_error(DataCode.UNREADABLE, node.span, message, fix)
    beside = [file.suffix.lower() for file in with_sidecars(path)]
    if suffix == ".shp" and not zipped and ".shx" not in beside:
        fix = "copy the .shx, .dbf and .prj files along with the .shp"
        raise data_error(DataCode.MISSING_FILE, node.span, f"{path.stem}.shx does not exist", fix)
    try:
        paths = vectors_among(archive.members(path)) if archive.is_archive(path) else [path]
        addresses = {each: _safe_address(node, each) for each in paths}
    except (*archive.ZIP_ERRORS, ElementTree.ParseError, LookupError, RecursionError):
        raise damaged(node.name, node.span) from None
    found: dict[str, tuple[str, str]] = {}
    with reading(node) as pyogrio:
        for each, address in addresses.items():
            for name, geometry in pyogrio.list_layers(address):
                if geometry is not None:
                    known_as = each.relative_to(path).as_posix() if name in found else name
                    found[known_as] = address, name
    return found


def vectors_among(paths: dict[Path, int]) -> list[Path]:
    """Return the vector files among the members of an archive. A geodatabase is a folder."""
    whole = (path.parent if path.parent.suffix.lower() == ".gdb" else path for path in paths)
    return [path for path in dict.fromkeys(whole) if path.suffix.lower() in ZIPPED_SUFFIXES]


def _safe_address(node: Vector, path: Path) -> str:
    """Raise an error if the file is not what its suffix says, or if it links to its CRS."""
    suffix, address = path.suffix.lower(), literal_address(path)
    if suffix == ".gdb":
        if (holder := archive.archive_of(path)) and path in archive.members(holder):
            raise damaged(node.name, node.span)  # It is a file, and not a folder.
        return address
    with archive.open_bytes(path) as file:
        if suffix in SIGNATURES:
            genuine = file.read(len(SIGNATURES[suffix])) == SIGNATURES[suffix]
        elif suffix == ".kml":
            content = file.read()
            root = ElementTree.fromstring(content).tag.rpartition("}")[2]
            # GDAL would take a file with GML's namespace for GML, which can fetch its schema.
            genuine = root.lower() == "kml" and b"opengis.net/gml" not in content
        else:
            _refuse_linked_crs(node, file.read().decode("utf-8-sig", "replace"))
            return f"GeoJSON:{address}"
    if not genuine:
        raise damaged(node.name, node.span)
    return address


def _refuse_linked_crs(node: Vector, text: str) -> None:
    def reduced(pairs: list[tuple[str, Any]]) -> object:
        """Reduce a JSON object to `LINK` or None, so that the file is not kept as objects."""
        if any(key.lower().startswith("crs") and value is LINK for key, value in pairs):
            raise not_local(node.path, node.span, "links to its coordinate system")
        types = [str(value).lower() for key, value in pairs if key.lower().startswith("type")]
        return LINK if any(name.startswith(("link", "url")) for name in types) else None

    json.loads(text, object_pairs_hook=reduced, strict=False)


def literal_address(path: Path) -> str:
    """Return an address that pyogrio will not take for a URL.

    pyogrio reads characters such as ! and ? as parts of a URL, unless the path starts with /vsi.
    """
    address = archive.gdal_path(path)
    plain = address.startswith("/vsi") or not set(address) & set("!;?\t\r\n")
    return address if plain else f"/vsisubfile/0,{address}"


def with_sidecars(path: Path) -> tuple[Path, ...]:
    """Return every file that GDAL reads for this path."""
    if holder := archive.archive_of(path):
        return (holder,)
    if path.is_dir():
        return tuple(sorted(f for f in path.iterdir() if f.is_file() and f.suffix != ".lock"))
    if path.suffix.lower() == ".shp":
        names = {f"{path.stem}{part}".lower() for part in SHAPEFILE_PARTS}
        sidecars = sorted(file for file in path.parent.iterdir() if file.name.lower() in names)
    else:  # A GeoPackage that is open in a GIS keeps its latest edits in a -wal file.
        sidecars = [path.with_name(f"{path.name}-wal")]
    return path, *(file for file in sidecars if file.is_file() and file.stat().st_size)
