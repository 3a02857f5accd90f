"""A dataset is a file that a study names, with the other files that are read along with it."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from landlang.layers.read import archive
from landlang.layers.read.vector_address import SHAPEFILE_PARTS
from landlang.layers.read.vrt import PATH_TAGS
from landlang.tools.diff.contents import Content, Store

# Sidecars are found by name, because GDAL cannot open a git revision or the record of a run.
# These endings replace the file's suffix.
_SIDECARS = {
    ".shp": SHAPEFILE_PARTS,
    **dict.fromkeys((".tif", ".tiff"), (".tfw", ".tifw", ".tiffw", ".wld")),
    **dict.fromkeys((".png", ".jp2", ".gif"), (".pgw", ".j2w", ".gfw", ".wld")),
    **dict.fromkeys((".nc", ".nc4", ".map", ".kml", ".kmz", ".fgb", ".xlsx", ".xlsm"), ()),
    ".grd": (".gri",),
    ".ers": ("",),  # Its cells are in a file with no suffix.
    **dict.fromkeys((".gpkg", ".geojson", ".json", ".zip", ".csv", ".vrt"), ()),
}
_RAW_SIDECARS = (".hdr", ".prj", ".blw", ".ige", ".rdc", ".ref", ".sgrd")
# These endings follow the file's whole name.
_APPENDED = (".aux.xml", ".msk", ".hdr", "-wal")
_NO_CELLS = (".lock", ".ovr", ".rrd")
# A GIS writes these into an .aux.xml file when it only shows a raster.
_STATISTICS = ("Metadata", "Histograms")
_EMPTY = hashlib.sha256().hexdigest()


class DatasetFile(NamedTuple):
    path: Path
    content: Content


# By a key that stays the same when the dataset is renamed. The named file has the key "".
Dataset = dict[str, DatasetFile]


def read_dataset(path: Path, store: Store, within: tuple[Path, ...] = ()) -> Dataset:
    """Return the members of a dataset. `within` holds the virtual rasters that it is a part of."""
    for holder in path.parents:
        if holder.suffix.lower() in archive.SUFFIXES and holder in store.listing(holder.parent):
            return {path.relative_to(holder).as_posix(): DatasetFile(holder, store.content(holder))}
    inside = store.listing(path.parent if path.suffix.lower() == ".adf" else path)
    found = {} if inside else {"": DatasetFile(path, store.content(path))}
    others = {file.name: file for file in inside if file.suffix not in _NO_CELLS}
    for key, file in (others or _sidecars(path, store)).items():
        content = _without_statistics(file, store.content(file))
        if content.digest != _EMPTY:
            found[key] = DatasetFile(file, content)
    if not inside and path.suffix.lower() == ".vrt" and path not in within:
        for name in _sources(found[""].content):
            source = Path(os.path.normpath(path.parent / name))
            members = read_dataset(source, store, (*within, path))
            found |= {f"{name}/{key}": member for key, member in members.items()}
    return found


def _sidecars(path: Path, store: Store) -> dict[str, Path]:
    endings = _SIDECARS.get(path.suffix.lower(), _RAW_SIDECARS)
    names = {f"{path.stem}{ending}".lower(): ending or "cells" for ending in endings}
    names |= {f"{path.name}{ending}".lower(): ending for ending in _APPENDED}
    return {
        names[file.name.lower()]: file
        for file in store.listing(path.parent)
        if file.name.lower() in names and file != path
    }


def _sources(content: Content) -> list[str]:
    """Return the paths that a virtual raster names."""
    texts = (element.text for element in _elements(content) if element.tag in PATH_TAGS)
    return list(dict.fromkeys(text.strip().replace("\\", "/") for text in texts if text))


def _without_statistics(path: Path, content: Content) -> Content:
    """Reduce an .aux.xml file to its settings, such as nodata. Return other files as they are."""
    elements = _elements(content) if path.name.lower().endswith(".aux.xml") else []
    if not elements:
        return content
    dropped = {inner for each in elements if each.tag in _STATISTICS for inner in each.iter()}
    settings = (
        f"{each.tag} {text}\n"
        for each in elements
        if each not in dropped and (text := (each.text or "").strip())
    )
    return Content(hashlib.sha256("".join(settings).encode()).hexdigest())


def _elements(content: Content) -> list[ElementTree.Element]:
    try:
        return list(ElementTree.fromstring(content.data or b"").iter())
    except (ElementTree.ParseError, ValueError, LookupError):
        return []
