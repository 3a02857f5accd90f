"""Finding the mosaics whose files give different values for the same cells."""

from collections.abc import Iterator

import numpy as np

from landlang.diagnostics.codes.data import DataCode
from landlang.diagnostics.diagnostic import Diagnostic
from landlang.layers.extent import thumbnail_shape
from landlang.layers.landscape import Landscape
from landlang.layers.read.mosaic import mosaic, overlapping
from landlang.layers.read.raster_file import RasterFile
from landlang.study.expressions import Raster
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task

NOTICEABLE = 0.01  # of the known cells


def contradictions(land: Landscape, node: Raster, context: Context) -> Iterator[Diagnostic]:
    """Warn if the order of a mosaic's files matters, as with two dates or an untagged margin."""
    file = land.sources.raster(node)
    if not any(overlapping(file)):
        return
    is_map = any(entry.source == node for entry in land.study.maps)
    compare = call(_share_hidden, file, land.study.ignore if is_map else ())
    share = context.result(
        Task("read", f"overlaps in {node.name}", compare, digests=land.sources.digests)
    )
    if share > NOTICEABLE:
        message = (
            f"the files of {node.name} overlap and disagree in {100 * share:.0f} % of its cells, "
            "where the later file is used"
        )
        fix = "list the files of one date only; if one has a margin, give its value as nodata = 0"
        yield Diagnostic(DataCode.MOSAIC, message, node.span, fix, severity="warning")


def _share_hidden(context: Context, file: RasterFile, ignore: tuple[int, ...]) -> float:
    shape, drawn = thumbnail_shape(file.grid.shape), []
    for reverse in (False, True):
        with mosaic(file.node, file.pieces, ignore, reverse).open() as dataset:
            drawn.append(dataset.read(1, out_shape=shape))
    known = ~np.isnan(drawn[0])
    return float((~np.isclose(drawn[0], drawn[1], rtol=0.01))[known].mean()) if known.any() else 0.0
