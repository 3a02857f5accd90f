"""Opening a study's data: reading the headers of its files, and choosing its grid."""

import contextlib
import functools
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from landlang.diagnostics.codes.data import DataCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.layers.checks.data import check_data
from landlang.layers.checks.units import first_use_of_unit
from landlang.layers.errors import collect_errors
from landlang.layers.landscape import Landscape
from landlang.layers.read.grid_choice import check_placement, choose_grid
from landlang.layers.read.sources import Sources
from landlang.study.study import Map, Study
from landlang.tasks.context import Context

# If a header has an error and the grid has at most this many cells, the other files are still read
# to the end. The user then sees all the errors at once.
QUICKLY_READ = 50_000_000


def open_landscape(study: Study, in_memory: Mapping[Path, str] = {}) -> Landscape:
    """Return the study's landscape, or raise a `StudyError` with every error in the headers.

    `in_memory` gives the GDAL address of each raster that is not a file on disk.
    """
    found: list[Diagnostic] = []
    sources = Sources(study, found, in_memory)
    if maps := [entry for entry in study.maps if set(entry.files) <= set(sources.nodes)]:
        with collect_errors(found):
            land = Landscape(study, sources, choose_grid(maps, study.grid, sources))
            _check_headers(land, maps, found)
            if not found:
                return land
            if land.grid.cells <= QUICKLY_READ:
                sources.refused = {error.span: error for error in found}
                with _throwaway_context(on_disk=not in_memory) as context:
                    found += check_data(land, context)
    raise StudyError(*dict.fromkeys(found))


@contextlib.contextmanager
def _throwaway_context(on_disk: bool) -> Iterator[Context]:
    with contextlib.ExitStack() as opened:
        temporary = functools.partial(tempfile.TemporaryDirectory, ignore_cleanup_errors=True)
        cache = Path(opened.enter_context(temporary())) if on_disk else None
        yield opened.enter_context(Context(cache))


def _check_headers(land: Landscape, maps: list[Map], found: list[Diagnostic]) -> None:
    for node in land.sources.nodes:
        with collect_errors(found):
            check_placement(land.sources.file(node), land.grid)
    for entry in maps:
        with collect_errors(found):
            land.files.check_map(entry)
    if not land.grid.units_known and (need := first_use_of_unit(land.study)):
        message = "this needs lengths on the ground, but the maps have no coordinate system"
        fix = 'add crs = "EPSG:..." to a map, or give their unit with grid { unit = 1 m }'
        found.append(Diagnostic(DataCode.NO_UNIT, message, need.span, fix))
