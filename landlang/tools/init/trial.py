"""Trying the lines of a new study on its data, and leaving out those that fail."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from landlang.diagnostics.diagnostic import Diagnostic, StudyError, raise_errors
from landlang.disk.patience import patiently
from landlang.disk.scratch import unique_name
from landlang.layers.checks.data import check_data
from landlang.layers.landscape import Landscape
from landlang.layers.opening import open_landscape
from landlang.pipeline.validation.leaks import leak_in
from landlang.study.load import load
from landlang.study.study import Study
from landlang.tasks.context import Context
from landlang.tools.init.lines import StudyLine
from landlang.tools.init.writing import create

OPTIONAL = ("driver", "zone", "region")


def leave_out_failures(lines: list[StudyLine], root: Path, context: Context) -> None:
    """Mark each driver, zone or region that `check` would refuse, or that shows a later map."""
    while True:
        owners = [line for line in lines for _ in line.text.split("\n")]
        found = [(owners[number - 1], reason) for number, reason in _failures(lines, root, context)]
        optional = [(line, why) for line, why in found if line.code.startswith(OPTIONAL)]
        if not optional:
            return
        for line, reason in optional:
            line.left_out = line.left_out or reason


def check(study: Study, context: Context) -> Landscape:
    """Return the study's landscape. Raise an error if its data is unusable."""
    land = open_landscape(study)
    raise_errors(check_data(land, context))
    return land


def _failures(lines: list[StudyLine], root: Path, context: Context) -> list[tuple[int, str]]:
    """Return the number of each line of the text that fails, with the reason."""
    # A study's paths are relative to its file, so the temporary file must be in the same folder.
    temporary = root / f".{unique_name()}.lus"
    create({temporary: "\n".join(line.text for line in lines).encode()})
    try:
        return list(_leaks(check(load(temporary)[0], context), context))
    except StudyError as error:
        own = (d for d in error.diagnostics if d.severity == "error" and d.span.file == temporary)
        return [(each.span.line, _reason(each)) for each in own]
    finally:
        patiently(temporary.unlink)


def _reason(error: Diagnostic) -> str:
    return f"{error.message}; {error.fix}".rstrip("?")


def _leaks(land: Landscape, context: Context) -> Iterator[tuple[int, str]]:
    """Find the drivers that were made from a later map. A model would learn nothing from them."""
    years = [entry.year for entry in land.study.maps]
    for driver, (start, end) in itertools.product(land.study.drivers, itertools.pairwise(years)):
        leak = leak_in(land, driver, start, end, context)
        # An honest distance can rank the changes almost perfectly. A set of categories cannot.
        if leak and (leak.values or driver.categorical):
            yield driver.span.line, f"the driver {driver.name} leaks the {end} map"
