"""A side is one of the two studies that are compared."""

from dataclasses import dataclass

from landlang.printing.printer import PrintedStudy
from landlang.study.load import resolve
from landlang.study.resolve.program import Program
from landlang.tools.diff.contents import Disk, Store


@dataclass(frozen=True, kw_only=True)
class Side(PrintedStudy):
    store: Store  # has its data files


def resolve_side(program: Program) -> Side:
    """Return a program's study, with its data files as they are now."""
    study = resolve(program)[0]
    return Side(study, program.dimensions, study.maps[0].span.file.parent, store=Disk())
