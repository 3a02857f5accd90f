"""Reading the header of a vector layer, and its features in batches."""

import contextlib
import dataclasses
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.crs import CRS

from landlang.diagnostics.codes.data import DataCode
from landlang.diagnostics.diagnostic import StudyError
from landlang.layers.errors import data_error, listing
from landlang.layers.grid import Bounds
from landlang.layers.read.offline import parse_crs
from landlang.layers.read.vector_address import list_layers, literal_address, reading, with_sidecars
from landlang.layers.read.vector_text import BYTES, decoded, encoding_error
from landlang.raster.tiled import Array
from landlang.study.expressions import Vector
from landlang.tasks.inputs import LOCATION

BATCH = 100_000  # features
WORDS = re.compile(r"""'[^']*'|"[^"]*"|\w+""")  # of a filter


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
    encoding: str | None  # None if GDAL decodes the text, as a Shapefile's .cpg file tells it to
    stored_fields: tuple[str, ...]  # the names before they are decoded
    shapefile: bool

    def batches(self, geometry: bool = True) -> Iterator[tuple[Array, Array | None]]:
        """Yield the features that pass the `where` filter, in batches.

        A batch has the shapes as WKB (well-known binary), and the values of the chosen field or
        None. With `geometry=False`, the shapes are not read.
        """
        where = self._filter()
        # Some drivers cannot filter on a column that is not read.
        wanted = [*([self.field] if self.field else []), *self._filtered_fields()]
        for done in range(0, 1 << 62, BATCH):
            count, shapes, columns = self._read(
                wanted, where=where, read_geometry=geometry, skip_features=done, max_features=BATCH
            )
            if not done and not count:
                raise self._bad_filter("matches no feature of")
            yield shapes, self._decoded(self.field, columns[self.field]) if self.field else None
            if count < BATCH:
                return

    def _read(self, fields: list[str], **options: Any) -> tuple[int, Array, dict[str, Array]]:
        """Return the number of features, their shapes, and the fields' values as stored."""
        with reading(self.node) as pyogrio:
            names = dict(zip(self.stored_fields, self.fields, strict=True))
            try:
                meta, ids, shapes, columns = pyogrio.raw.read(
                    self.address,
                    layer=self.layer,
                    encoding=BYTES if self.encoding else None,
                    columns=[name for name in names if names[name] in fields],
                    force_2d=True,
                    return_fids=True,
                    **options,
                )
            except UnicodeDecodeError:
                raise encoding_error(self.node, f"the field {listing(fields)}") from None
            except (ValueError, pyogrio.errors.DataLayerError):
                if not options.get("where"):
                    raise
                raise self._bad_filter("is not understood by") from None
        return (
            len(ids),
            shapes,
            dict(zip(map(names.__getitem__, meta["fields"]), columns, strict=True)),
        )

    def _decoded(self, field: str, values: Array, errors: str = "strict") -> Array:
        if values.dtype != object or not self.encoding:
            return values
        try:
            texts = [decoded(v, self.encoding, errors) if isinstance(v, str) else v for v in values]
        except UnicodeError:
            raise encoding_error(self.node, f"the field {field}") from None
        return np.fromiter(texts, object, len(texts))

    def _filtered_fields(self) -> list[str]:
        return [name for name in self.fields if name.lower() in (self.node.where or "").lower()]

    def _filter(self) -> str | None:
        """Return the `where` filter in the form in which GDAL sees the file's text."""
        where, fields = self.node.where, self._filtered_fields()
        if not where or where.isascii():
            return where
        # GDAL needs quotes around the name of a field, unless it is in ASCII.
        where = WORDS.sub(lambda word: f'"{word[0]}"' if word[0] in fields else word[0], where)
        # A filter such as `NAME <> '东区'` would pass every feature of a file in another encoding.
        for field, values in self._read(fields, read_geometry=False)[2].items():
            self._decoded(field, values)
        if self.encoding and self.shapefile:
            return where.encode(self.encoding, "replace").decode(BYTES)
        if self.encoding and where.encode(self.encoding, "replace") != where.encode():
            message = f"{self.node.name} is in {self.encoding}, so a filter on it must be in ASCII"
            raise data_error(DataCode.FILTER, self.node.span, message, "save it as UTF-8")
        return where

    def _bad_filter(self, problem: str) -> StudyError:
        """Return the error for a `where` filter, with the fields or values that it could use."""
        node, named = self.node, self._filtered_fields()
        fix = f"put text in single quotes, and use one of the fields {listing(self.fields)}"
        if named and problem.startswith("matches"):
            field = max(named, key=len)
            values = self._decoded(
                field, self._read([field], read_geometry=False)[2][field], "replace"
            )
            seen = sorted({value for value in values.tolist() if value and value == value})
            fix = f"use a value that {field} has: {listing(map(repr, seen))}"
        elif _is_garbled(self.fields) and not (node.where or "").isascii():
            return encoding_error(node, "the name of a field")
        return data_error(DataCode.FILTER, node.span, f'"{node.where}" {problem} {node.name}', fix)


def read_header(node: Vector) -> VectorFile:
    """Find the layer that `node` names, and read its CRS, bounds and fields."""
    layers = list_layers(node)
    wanted = [name for name in layers if node.layer is None or name == node.layer]
    wanted = wanted or [name for name in layers if name.lower() == (node.layer or "").lower()]
    if len(wanted) != 1:
        problem = f'no layer "{node.layer}"' if node.layer else f"{len(layers)} layers"
        fix = f'choose with layer = "..." from {listing(layers)}' if layers else "name another file"
        raise data_error(DataCode.LAYER, node.span, f"{node.name} has {problem}", fix)
    address, layer = layers[wanted[0]]
    with reading(node) as pyogrio:
        info, encoding = _describe(pyogrio, address, layer, node.encoding)
    if not info["features"] or info["total_bounds"] is None:
        raise data_error(
            DataCode.LAYER, node.span, f"{node.name} has no features", "name another file"
        )
    crs = None
    if node.crs:
        crs = parse_crs(node.crs, node.span)
    elif info["crs"] and "Undefined" not in info["crs"]:
        with contextlib.suppress(StudyError):
            crs = parse_crs(info["crs"], node.span)
    fields = tuple(decoded(name, encoding, "replace") for name in info["fields"].tolist())
    return VectorFile(
        node,
        address,
        layer,
        with_sidecars(node.path),
        crs,
        info["total_bounds"],
        fields,
        _find_field(node, fields),
        info["geometry_type"],
        encoding,
        tuple(info["fields"].tolist()),
        info["driver"] == "ESRI Shapefile",
    )


def _describe(
    pyogrio: Any, address: str, layer: str | None, stated: str | None
) -> tuple[Any, str | None]:
    """Return pyogrio's account of a layer, and its encoding, or None if GDAL can decode it."""
    counts = {"force_feature_count": True, "force_total_bounds": True}
    if not stated:
        with contextlib.suppress(UnicodeDecodeError):
            info = pyogrio.read_info(address, layer, **counts)
            return info, "utf-8" if info["encoding"] == BYTES else None
    return pyogrio.read_info(address, layer, BYTES, **counts), stated or "utf-8"


def _is_garbled(fields: tuple[str, ...]) -> bool:
    return any("\ufffd" in name for name in fields)


def _find_field(node: Vector, fields: tuple[str, ...]) -> str | None:
    """Return the file's spelling of the field that `node` names. Letter case may differ."""
    if node.field is None or node.field in fields:
        return node.field
    for name in fields:
        if name.lower() == node.field.lower():
            return name
    if _is_garbled(fields) and not node.field.isascii():
        raise encoding_error(node, "the name of a field")
    fix = f"use one of {listing(fields)}" if fields else "copy the file again with its attributes"
    raise data_error(DataCode.FIELD, node.span, f'{node.name} has no field "{node.field}"', fix)


def read_attributes(path: Path) -> list[list[str]]:
    """Return a dBASE table as rows of text, headings first. Return [] if it cannot be read.

    A byte that does not decode becomes the replacement character.
    """
    with contextlib.suppress(OSError, StudyError), path.open("rb") as file:
        # Bytes 12 and 13 of a dBASE header are zero, which is not true of any text format.
        if file.read(14)[12:] == b"\0\0":
            with reading(Vector(path=path)) as pyogrio:
                _, encoding = _describe(pyogrio, address := literal_address(path), None, None)
                meta, _, _, columns = pyogrio.raw.read(
                    address, encoding=BYTES if encoding else None, max_features=BATCH
                )
            rows = [meta["fields"].tolist(), *zip(*(c.tolist() for c in columns), strict=True)]
            texts = (["" if value is None else str(value) for value in row] for row in rows)
            return [[decoded(text, encoding, "replace") for text in row] for row in texts]
    return []
