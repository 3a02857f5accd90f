"""A whole study, with its names, units and inheritance resolved. `check` and `run` work on it."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Literal

from landlang.diagnostics.diagnostic import Diagnostic
from landlang.study.demand import Period
from landlang.study.expressions import Expr, Number, Raster, Vector
from landlang.study.measures import CostCurve, Measure
from landlang.study.models import Driver, Model
from landlang.study.node import Located, Node, walk
from landlang.study.rules import Zone
from landlang.study.search import CandidateSource, Search
from landlang.study.specs import Hindcast, Scenario
from landlang.syntax.units import Dimension

BASELINES = ("persistence", "random", "nearest_edge")
# The ends of a range, as shares of the futures that lie below them.
LOW, HIGH = 0.1, 0.9


class LandClass(Located):
    name: str
    codes: tuple[int, ...]
    label: str
    color: str  # "#rrggbb"


class Map(Located):
    year: int
    source: Expr  # a file, or an expression of files

    @property
    def files(self) -> list[Raster | Vector]:
        return [node for node in walk(self.source) if isinstance(node, Raster | Vector)]


class GridSettings(Located):
    cell: float | None = None  # metres
    crs: str | None = None
    unit: float | None = None  # metres in one map unit, for maps with no CRS


class Download(Located):
    path: Path
    url: str
    sha256: str


class Expectation(Located):
    text: str
    test: Expr


class Sweep(Located):
    param: str
    points: tuple[tuple[float | str, Hindcast], ...]


class LossTest(Located):
    """A test of each model's expected loss of one class, in squares, against a benchmark's."""

    benchmark: str  # one of the hindcast's models
    land_class: int
    side: float  # of a square
    side_in_cells: bool  # if false, it is in metres
    fitted: Period  # the hindcast's own period is the later one
    zones: tuple[Zone, ...]  # as they are at the hindcast's start
    forecast_models: tuple[Model, ...]  # fitted on both periods as one
    forecast_zones: tuple[Zone, ...]  # as they are at the hindcast's end
    future_loss: float | None = None  # m2 in a year


class Validation(Located):
    name: str
    hindcast: Hindcast
    protocol: Literal["held_out", "in_sample", "blocks", "rolling"] = "held_out"
    block: float | None = None  # metres
    earlier: tuple[Hindcast, ...] = ()  # rolling: the intervals before `hindcast`
    refit: bool = False
    sweeps: tuple[Sweep, ...] = ()
    expectations: tuple[Expectation, ...] = ()
    partitions: tuple[Zone, ...] = ()  # scored part by part, as they are at the hindcast's start
    loss_test: LossTest | None = None


class Study(Node):
    file: Path
    title: str
    note: str | None = None  # shown under the title: credit, terms, or that the data is synthetic
    sources: tuple[Path, ...] = ()  # every .lus file read
    params: tuple[tuple[str, str], ...] = ()  # name, and the value as written
    seed: int = 0
    classes: tuple[LandClass, ...]  # by first code
    ignore: tuple[int, ...] = ()
    maps: tuple[Map, ...]  # by year
    region: Expr | None = None
    grid: GridSettings | None = None
    drivers: tuple[Driver, ...] = ()
    zones: tuple[Zone, ...] = ()
    measures: tuple[Measure, ...] = ()
    cost_curve: CostCurve | None = None
    downloads: tuple[Download, ...] = ()
    validations: tuple[Validation, ...] = ()
    scenarios: tuple[Scenario, ...] = ()  # the file's own and their ancestors, parents first
    searches: tuple[Search, ...] = ()

    # These come from reading the study. They are not part of what it says, so they are not fields.
    _warnings: tuple[Diagnostic, ...] = ()
    _source_digests: dict[Path, str] = {}
    _dimensions: dict[Number, Dimension] = {}
    _candidates: dict[str, CandidateSource] = {}

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        """The warnings about its language."""
        return self._warnings

    @property
    def source_digests(self) -> dict[Path, str]:
        """The SHA-256 of each .lus file, as it was when the study was loaded."""
        return dict(self._source_digests)

    @property
    def dimensions(self) -> dict[Number, Dimension]:
        """The dimension of each number, so that it can be printed with its unit."""
        return self._dimensions

    def with_origin(
        self,
        warnings: Sequence[Diagnostic],
        digests: dict[Path, str],
        dimensions: dict[Number, Dimension],
    ) -> "Study":
        study = self.model_copy()
        study._dimensions = dimensions
        study._warnings, study._source_digests = tuple(warnings), digests
        return study

    def with_candidates(self, by_search: dict[str, CandidateSource]) -> "Study":
        study = self.model_copy()
        study._candidates = by_search
        return study

    def candidates(self, search: Search) -> CandidateSource:
        return self._candidates[search.name]

    def chosen(self, only: Collection[str]) -> list[Scenario]:
        """Return the scenarios that `only` names and their ancestors, or all if it is empty."""
        wanted: set[str | None] = set(only)
        for each in reversed(self.scenarios):
            if each.name in wanted:
                wanted.add(each.parent)
        return [each for each in self.scenarios if not only or each.name in wanted]
