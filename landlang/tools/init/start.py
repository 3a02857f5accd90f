"""Drafting a study for a folder, and checking the draft before it is written."""

import contextlib
import tempfile
from pathlib import Path

from landlang.diagnostics.codes.tools import ToolCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError, raise_errors
from landlang.diagnostics.span import Span
from landlang.layers.checks.data import check_data
from landlang.layers.extent import overlap
from landlang.layers.opening import open_landscape
from landlang.layers.read.grid_choice import bounds_and_crs
from landlang.layers.read.vector_address import list_layers
from landlang.layers.read.vector_file import read_header
from landlang.pipeline.validation.leaks import leaks
from landlang.study.expressions import Vector
from landlang.study.load import load
from landlang.study.study import Study
from landlang.syntax.formatter import format_text
from landlang.tasks.context import Context
from landlang.tools.init.draft import StudyDraft, left_out
from landlang.tools.init.polygons import polygon_maps
from landlang.tools.init.roles import choose_maps
from landlang.tools.init.scan import ScannedLayer, files_in, is_raster, scan_raster
from landlang.tools.init.writing import add_gitignore, create, refuse_existing

STUDY_FILE = "study.lus"


def start_study(folder: Path) -> tuple[Path, list[str]]:
    """Write study.lus in a folder of maps. Return its path, and remarks to show to the user.

    Raise `StudyError` if the file exists or there are fewer than two maps. Also raise it if the
    study needs an edit before it can run; in that case the file has been written.
    """
    root = folder.resolve()
    file = root / STUDY_FILE
    refuse_existing([file])
    paths = list(files_in(root)) if root.is_dir() else []
    rasters, unreadable = [], []
    for path in paths:
        if is_raster(path):
            try:
                rasters.append(scan_raster(path, root))
            except StudyError as error:
                unreadable.append(f"# Left out: {error.diagnostics[0].message}.")
    maps = choose_maps(rasters)
    if len(maps) < 2:
        maps = choose_maps(polygon_maps(paths, root))
    if len(maps) < 2:
        raise _no_maps_error(root, len(rasters), unreadable)
    lines = StudyDraft(root, paths, rasters, maps, _likely_crs(maps, rasters, paths)).lines(
        unreadable
    )
    with tempfile.TemporaryDirectory() as cache, Context(Path(cache)) as context:
        text = format_text("\n".join(_comment_out_errors(lines, root, context)), file)
        create(file, text.encode())
        add_gitignore(root)
        study, _ = load(file)
        _check(study, context)
    years = ", ".join(str(entry.year) for entry in study.maps)
    counts = {"classes": study.classes, "drivers": study.drivers, "zones": study.zones}
    remarks = [f"maps: {years}", ", ".join(f"{k}: {len(found)}" for k, found in counts.items())]
    if "# Left out" in text:
        remarks.append("some files are left out: the comments say why")
    return folder / STUDY_FILE, remarks


def _likely_crs(
    maps: dict[int, ScannedLayer], rasters: list[ScannedLayer], paths: list[Path]
) -> str | None:
    """Guess the CRS of raster maps that have none, from a layer whose bounds overlap theirs."""
    if any(each.grid.crs or each.vector_call for each in maps.values()):
        return None
    extents = [(raster.grid.bounds, raster.grid.crs) for raster in rasters]
    for path in paths:
        with contextlib.suppress(StudyError):
            for layer in list_layers(Vector(path=path)):
                extents.append(bounds_and_crs(read_header(Vector(path=path, layer=layer))))
    own = maps[max(maps)].grid.bounds
    codes = (crs.to_authority() for bounds, crs in extents if crs and overlap(bounds, own))
    return next((":".join(code) for code in codes if code), None)


def _comment_out_errors(lines: list[str], root: Path, context: Context) -> list[str]:
    """Comment out each driver, zone or region that `landlang check` would refuse."""
    while True:
        item_of_line = [at for at, line in enumerate(lines) for _ in line.split("\n")]
        errors = {item_of_line[d.span.line - 1]: d for d in _errors(lines, root, context)}
        optional = [at for at in errors if lines[at].startswith(("driver", "zone", "region"))]
        if not optional:
            return lines
        for at in optional:
            lines[at] = left_out(lines[at], f"{errors[at].message}; {errors[at].fix}".rstrip("?"))


def _errors(lines: list[str], root: Path, context: Context) -> list[Diagnostic]:
    """Return the errors that the checks find in these lines."""
    # A study's paths are relative to its file, so the temporary file must be in the same folder.
    with tempfile.NamedTemporaryFile(dir=root, prefix=".", suffix=".lus", delete=False) as file:
        file.write("\n".join(lines).encode())
    temporary = Path(file.name)
    try:
        _check(load(temporary)[0], context)
    except StudyError as error:
        return [d for d in error.diagnostics if d.severity == "error" and d.span.file == temporary]
    finally:
        temporary.unlink()
    return []


def _check(study: Study, context: Context) -> None:
    """Raise an error if the data is unusable, or if a driver gives a hindcast its answer."""
    land = open_landscape(study)
    raise_errors(check_data(land, context))
    raise_errors(error for each in study.validations for error in leaks(land, each, context))


def _no_maps_error(root: Path, rasters: int, unreadable: list[str]) -> StudyError:
    if rasters:
        message = f"no two rasters in {root.name} hold class codes and have a year in their names"
        fix = "name the maps like landuse_2010.tif and landuse_2020.tif"
    else:
        message = f"{root.name} has no rasters" if root.is_dir() else f"{root.name} does not exist"
        fix = "name the folder that holds the maps, or try landlang init --demo"
    message += "".join(f"; {line.removeprefix('# Left out: ')[:-1]}" for line in unreadable[:3])
    return StudyError(Diagnostic(ToolCode.NO_MAPS, message, Span(root), fix))
