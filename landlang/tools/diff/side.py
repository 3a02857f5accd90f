"""A side is one of the two studies that are compared."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from landlang.study.expressions import Number
from landlang.study.load import resolve
from landlang.study.resolve.program import Program
from landlang.study.study import Study
from landlang.syntax.units import Dimension
from landlang.tools.diff.contents import Disk, Store


@dataclass(frozen=True)
class Side:
    study: Study
    dimensions: Mapping[Number, Dimension]
    store: Store  # has its data files
    folder: Path  # printed paths start here
    moved: Mapping[str, str] = field(default_factory=dict)  # paths to print in place of others


def resolve_side(program: Program) -> Side:
    """Return a program's study, with its data files as they are now."""
    study = resolve(program)[0]
    return Side(study, program.dimensions, Disk(), study.maps[0].span.file.parent)
