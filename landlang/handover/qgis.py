"""Writing project.qgs, and a .qml beside each of its rasters for those who open one alone."""

import functools
import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from jinja2 import Environment

from landlang.handover.layer_tree import GisLayer, LayerGroup, Outline
from landlang.layers.grid import Grid
from landlang.report.markup import templates_of


def write_project(folder: Path, title: str, grid: Grid, tree: Sequence[LayerGroup]) -> None:
    layers, style = list(_layers(tree)), _templates().get_template("style.qml")
    for layer in layers:
        if not isinstance(layer.style, Outline):
            (folder / layer.file).with_suffix(".qml").write_bytes(
                style.render(layer=layer).encode()
            )
    code = grid.crs and grid.crs.to_authority(confidence_threshold=100)
    project = _templates().get_template("project.qgs")
    text = project.render(
        title=title, grid=grid, code=":".join(code or ()), tree=tree, layers=layers
    )
    (folder / "project.qgs").write_bytes(text.encode())


def _layers(tree: Sequence[GisLayer | LayerGroup]) -> Iterator[GisLayer]:
    for each in tree:
        yield from _layers(each.children) if isinstance(each, LayerGroup) else [each]


def _source(layer: GisLayer) -> str:
    """Return a path from the project, so that the folder can be moved."""
    inside = f"|layername={layer.style.layer}" if isinstance(layer.style, Outline) else ""
    return f"./{layer.file}{inside}"


def _identity(layer: GisLayer) -> str:
    return f"layer_{hashlib.sha256(_source(layer).encode()).hexdigest()[:16]}"


def _is_shown(node: GisLayer | LayerGroup) -> bool:
    return any(each.shown for each in _layers([node]))


@functools.cache
def _templates() -> Environment:
    templates = templates_of("landlang.handover")
    templates.filters |= {"source": _source, "identity": _identity}
    templates.filters["rgb"] = lambda color: ",".join(map(str, bytes.fromhex(color[1:7])))
    templates.tests["shown"] = _is_shown
    return templates
