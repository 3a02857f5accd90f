"""Drafting a study for a folder, and trying it before it is written."""

import contextlib
import tempfile
from pathlib import Path

from landlang.diagnostics.codes.tools import Tool
from landlang.diagnostics.diagnostic import Diagnostic, StudyError, raise_errors
from landlang.diagnostics.span import Span
from landlang.layers.extent import overlap
from landlang.layers.landscape import Landscape
from landlang.layers.read.grid_choice import place_of
from landlang.layers.read.vector_file import list_layers, read_header
from landlang.pipeline.validation.leaks import leaks
from landlang.study.expressions import Vector
from landlang.study.load import load
from landlang.study.study import Study
from landlang.syntax.formatter import format_text
from landlang.tasks.context import Context
from landlang.tools.init.draft import Draft, left_out
from landlang.tools.init.polygons import polygon_maps
from landlang.tools.init.roles import choose_maps
from landlang.tools.init.survey import Surveyed, files_in, is_raster, survey
from landlang.tools.init.writing import add_gitignore, create, refuse_existing

NAME = "study.lus"


def start_study(folder: Path) -> tuple[Path, list[str]]:
    """The file, and what its reader should know. Raises if it needs an edit before it can run."""
    home = folder.resolve()
    file = home / NAME
    refuse_existing([file])
    paths = list(files_in(home)) if home.is_dir() else []
    rasters, unreadable = [], []
    for path in paths:
        if is_raster(path):
            try:
                rasters.append(survey(path, home))
            except StudyError as error:
                unreadable.append(f"# Left out: {error.diagnostics[0].message}.")
    maps = choose_maps(rasters)
    if len(maps) < 2:
        maps = choose_maps(polygon_maps(paths, home))
    if len(maps) < 2:
        raise _no_maps(home, len(rasters), unreadable)
    lines = Draft(home, paths, rasters, maps, _likely_crs(maps, rasters, paths)).lines(unreadable)
    with tempfile.TemporaryDirectory() as cache, Context(Path(cache)) as context:
        text = format_text("\n".join(_without_faults(lines, home, context)), file)
        create(file, text.encode())
        add_gitignore(home)
        study, _ = load(file)
        _check(study, context)
    years = ", ".join(str(entry.year) for entry in study.maps)
    counts = {"classes": study.classes, "drivers": study.drivers, "zones": study.zones}
    remarks = [f"maps: {years}", ", ".join(f"{k}: {len(found)}" for k, found in counts.items())]
    if "# Left out" in text:
        remarks.append("some files are left out: the comments say why")
    return folder / NAME, remarks


def _likely_crs(
    maps: dict[int, Surveyed], rasters: list[Surveyed], paths: list[Path]
) -> str | None:
    """For raster maps that have none: that of a layer whose own coordinates overlap theirs."""
    if any(each.grid.crs or each.call for each in maps.values()):
        return None
    places = [(raster.grid.bounds, raster.grid.crs) for raster in rasters]
    for path in paths:
        with contextlib.suppress(StudyError):
            for layer in list_layers(Vector(path=path)):
                places.append(place_of(read_header(Vector(path=path, layer=layer))))
    own = maps[max(maps)].grid.bounds
    codes = (crs.to_authority() for bounds, crs in places if crs and overlap(bounds, own))
    return next((":".join(code) for code in codes if code), None)


def _without_faults(lines: list[str], home: Path, context: Context) -> list[str]:
    """Comment out each driver, zone or clip that `landlang check` would refuse."""
    while True:
        owners = [at for at, line in enumerate(lines) for _ in line.split("\n")]
        faults = {owners[d.span.line - 1]: d for d in _errors(lines, home, context)}
        spare = [at for at in faults if lines[at].startswith(("driver", "zone", "region"))]
        if not spare:
            return lines
        for at in spare:
            lines[at] = left_out(lines[at], f"{faults[at].message}; {faults[at].fix}".rstrip("?"))


def _errors(lines: list[str], home: Path, context: Context) -> list[Diagnostic]:
    # Paths start from the study's own file, so the trial must lie in the same folder.
    with tempfile.NamedTemporaryFile(dir=home, prefix=".", suffix=".lus", delete=False) as file:
        file.write("\n".join(lines).encode())
    trial = Path(file.name)
    try:
        _check(load(trial)[0], context)
    except StudyError as error:
        return [d for d in error.diagnostics if d.severity == "error" and d.span.file == trial]
    finally:
        trial.unlink()
    return []


def _check(study: Study, context: Context) -> None:
    land = Landscape(study)
    raise_errors(land.check(context))
    raise_errors(fault for each in study.validations for fault in leaks(land, each, context))


def _no_maps(home: Path, rasters: int, unreadable: list[str]) -> StudyError:
    if rasters:
        message = f"no two rasters in {home.name} hold class codes and have a year in their names"
        fix = "name the maps like landuse_2010.tif and landuse_2020.tif"
    else:
        message = f"{home.name} has no rasters" if home.is_dir() else f"{home.name} does not exist"
        fix = "name the folder that holds the maps, or try landlang init --demo"
    message += "".join(f"; {line.removeprefix('# Left out: ')[:-1]}" for line in unreadable[:3])
    return StudyError(Diagnostic(Tool.NO_MAPS, message, Span(home), fix))
