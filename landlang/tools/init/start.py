"""Writing a first study for a folder, and telling the user what to look at."""

import functools
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from landlang.diagnostics.codes.tools import ToolCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.diagnostics.span import Span
from landlang.layers.errors import listing
from landlang.study.load import load
from landlang.study.study import Study
from landlang.syntax.formatter import format_text
from landlang.tasks.context import Context
from landlang.tools.init.draft import draft, unused_lines
from landlang.tools.init.folder import Folder
from landlang.tools.init.lines import StudyLine
from landlang.tools.init.mosaics import join_tiles
from landlang.tools.init.names import quoted
from landlang.tools.init.polygons import polygon_maps
from landlang.tools.init.scan import ScannedLayer, scan_file
from landlang.tools.init.series import Series, could_be_map
from landlang.tools.init.surveys import choose_series
from landlang.tools.init.trial import check, leave_out_failures
from landlang.tools.init.vector_lines import vector_layers
from landlang.tools.init.writing import add_gitignore, create, refuse_existing

STUDY_FILE = "study.lus"


def start_study(path: Path, maps: Mapping[int, Path] = {}) -> tuple[Path, list[str]]:
    """Write study.lus in a folder of maps. Return its path, and remarks to show to the user.

    `maps` names the map of each year, if the user has said which they are.

    Raise `StudyError` if the file exists or there are fewer than two maps. Also raise it if the
    study needs an edit before it can run; in that case the file has been written.
    """
    file = path.resolve() / STUDY_FILE
    refuse_existing([file])
    folder = Folder(file.parent)
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache,
        Context(Path(cache)) as context,
    ):
        scans = context.map(functools.partial(scan_file, folder), folder.rasters)
        rasters = join_tiles([layer for layers in scans for layer in layers], folder)
        vectors = vector_layers(folder)
        series = _find_series(maps, rasters, folder) or _find_series(
            maps, polygon_maps(vectors, folder, bool(maps)), folder
        )
        if series is None:
            raise _no_maps_error(folder, rasters, bool(maps))
        lines = draft(folder, series, rasters, vectors)
        leave_out_failures(lines, folder.root, context)
        text = "\n".join(line.text for line in lines)
        named = {each for each in (*folder.files, *folder.rasters) if _names(lines, folder, each)}
        unused = folder.unused(named)
        add_gitignore(folder.root)
        create({file: format_text("\n".join([text, *unused_lines(unused)]), file).encode()})
        study = check(load(file)[0], context).study
    return path / STUDY_FILE, list(_remarks(study, series, lines, sum(map(len, unused.values()))))


def _remarks(
    study: Study, series: Series, lines: Sequence[StudyLine], unused: int
) -> Iterator[str]:
    for entry in study.maps:
        first, *tiles = series.maps[entry.year].shown
        yield f"map {entry.year}: {first}" + f" and {len(tiles)} more" * bool(tiles)
    counts = {"classes": study.classes, "drivers": study.drivers, "zones": study.zones}
    yield ", ".join(f"{kind}: {len(found)}" for kind, found in counts.items())
    yield from (f"guess: {line.guess}" for line in lines if line.guess and not line.left_out)
    unused += len(series.maps) - len(study.maps)
    unused += sum(bool(line.left_out) and not line.code.startswith("map") for line in lines)
    if unused:
        yield f"left out: {unused}; the study gives the reason for each"


def _names(lines: Sequence[StudyLine], folder: Folder, path: Path) -> bool:
    name = quoted(folder.name(path))
    return any(name in line.code or name in line.guess for line in lines)


def _find_series(
    maps: Mapping[int, Path], layers: Sequence[ScannedLayer], folder: Folder
) -> Series | None:
    """Return the maps that the user named, or else the likeliest among these layers."""
    if not maps:
        return choose_series(layers)
    found = {}
    for year, typed in sorted(maps.items()):
        # A path may start from the folder of maps, or from the working folder.
        paths = {(folder.root / typed).resolve(), typed.resolve()}
        own = [each for each in layers if each.codes and paths & {*map(Path.resolve, each.paths)}]
        own = [each for each in own if each.band_year == year] or own
        if len(own) == 1:
            found[year] = own[0]
    if missing := [typed for year, typed in maps.items() if found and year not in found]:
        message = f"{missing[0]} is not one layer of class codes in {folder.root.name}"
        raise StudyError(
            Diagnostic(ToolCode.NO_MAPS, message, Span(folder.root), "name a map there")
        )
    return Series(found) if len(found) > 1 else None


def _no_maps_error(folder: Folder, rasters: Sequence[ScannedLayer], named: bool) -> StudyError:
    name = folder.root.name
    likely = list(dict.fromkeys(layer.names[0] for layer in rasters if could_be_map(layer)))
    fix = "name two maps with their years, as in --map 2010=before.tif --map 2020=after.tif"
    if any(re.search("lossyear|fcc", layer.words) for layer in rasters):
        fix = 'write each map as an expression, as in map 2010 = raster("loss.tif") > 10'
    if named:
        message = f"--map does not name two maps of class codes in {name}"
        fix = "give each a raster of whole numbers, or polygons with a field of classes"
    elif folder.rasters or folder.vectors:
        message = f"no two layers in {name} hold class codes and have a year in their names"
    else:
        message = f"{name} has no maps" if folder.root.is_dir() else f"{name} does not exist"
        fix = "name the folder that holds the maps, or try landlang init --demo"
    message += f"; these hold class codes: {listing(likely, 8)}" * bool(likely)
    reasons = sorted(folder.reasons.items())[:3]
    message += "".join(f"; {file} is left out, because {reason}" for file, reason in reasons)
    return StudyError(Diagnostic(ToolCode.NO_MAPS, message, Span(folder.root), fix))
