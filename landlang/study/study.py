"""A whole study, with its names, units and inheritance resolved. `check` and `run` work on it."""

import math
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Literal

from landlang.diagnostics.diagnostic import Diagnostic
from landlang.study.demand import ClassDemand, Demand, Stock
from landlang.study.expressions import Expr, Raster, Vector
from landlang.study.models import Driver, Model
from landlang.study.node import Located, Node, walk
from landlang.study.rules import Prefer, Rule, Scale, Zone

BASELINES = ("persistence", "random", "nearest_edge")
# The ends of a range, as shares of the futures that lie below them.
LOW, HIGH = 0.1, 0.9
# A scenario's default number of runs, on a grid of up to so many cells.
DEFAULT_RUNS = ((20, 10_000_000), (10, 100_000_000), (5, math.inf))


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


class Measure(Located):
    name: str
    per_square_metre: tuple[float, ...]  # by class
    unit: str


class Download(Located):
    path: Path
    url: str
    sha256: str


class SimulationSpec(Located):
    """What a scenario and a hindcast share: the years, the demand and the rules of a simulation."""

    name: str
    start: int
    years: tuple[int, ...]  # of the simulated maps
    demand: Demand
    rules: tuple[Rule, ...] = ()  # inherited ones first
    displace: float = 1.0  # the share of barred or forced change that is made up elsewhere
    stocks: tuple[Stock, ...] = ()
    class_demands: tuple[ClassDemand, ...] = ()
    overrides: tuple[Driver, ...] = ()  # drivers that replace the fitted ones in simulated years

    @property
    def hard_rules(self) -> dict[int, Rule]:
        """The rules that a map could break, by their index."""
        return {
            i: rule for i, rule in enumerate(self.rules) if not isinstance(rule, Scale | Prefer)
        }


class Scenario(SimulationSpec):
    """Its fields are those of its first run."""

    model: Model
    runs: int | None = None  # None takes the default for the size of the grid
    parent: str | None = None
    lifted: tuple[Rule, ...] = ()
    zones: tuple[Zone, ...] = ()  # every named zone, as this scenario defines it
    measures: tuple[Measure, ...] = ()  # with this scenario's params
    values: tuple[tuple[str, str], ...] = ()  # each param that it sets, and the value as text
    variants: tuple["Scenario", ...] = ()  # for each later run, if a param varies
    varies: tuple["Vary", ...] = ()
    sweeps: tuple["ScenarioSweep", ...] = ()

    def run_count(self, cells: int) -> int:
        """Return the number of runs on a grid of so many cells."""
        return self.runs or next(runs for runs, most in DEFAULT_RUNS if cells <= most)

    def of_run(self, run: int) -> "Scenario":
        """Return the scenario with the values that a run draws. Runs are counted from 0."""
        return self.variants[run - 1] if run and self.variants else self

    def with_displacement(self, share: float) -> "Scenario":
        """Return the scenario as it would be with another value of `displace` in every run."""
        if not self.hard_rules or all(each.displace == share for each in (self, *self.variants)):
            return self
        variants = tuple(each.with_displacement(share) for each in self.variants)
        name = f"{self.name} at {100 * share:g} % displacement"
        return self.model_copy(update={"name": name, "displace": share, "variants": variants})

    def with_other_values(self) -> Iterator["Scenario"]:
        """Yield the scenario with each other set of values that `vary` and `sweep` give it."""
        yield from self.variants
        yield from (point for vary in self.varies for _, point in vary.points)
        for sweep in self.sweeps:
            for _, point in sweep.points:
                yield from (point, *point.variants)


class Vary(Located):
    """A param that has another value in each run. A *position* says where a value lies."""

    param: str
    text: str  # the range or the list, as written
    positions: tuple[float, ...]  # by run
    points: tuple[tuple[float, Scenario], ...]  # by position, with only this param changed


class ScenarioSweep(Located):
    param: str
    points: tuple[tuple[str, Scenario], ...]  # by the value as written


class Hindcast(SimulationSpec):
    """A simulation of the past. It ends in a mapped year, and sees no layer after its start."""

    models: tuple[Model, ...]  # the baselines come last
    runs: int = 1


class Expectation(Located):
    text: str
    test: Expr


class Sweep(Located):
    param: str
    points: tuple[tuple[float | str, Hindcast], ...]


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
    downloads: tuple[Download, ...] = ()
    validations: tuple[Validation, ...] = ()
    scenarios: tuple[Scenario, ...] = ()  # the file's own and their ancestors, parents first

    # These come from reading the study. They are not part of what it says, so they are not fields.
    _warnings: tuple[Diagnostic, ...] = ()
    _source_digests: dict[Path, str] = {}

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        """The warnings about its language."""
        return self._warnings

    @property
    def source_digests(self) -> dict[Path, str]:
        """The SHA-256 of each .lus file, as it was when the study was loaded."""
        return dict(self._source_digests)

    def with_origin(self, warnings: Sequence[Diagnostic], digests: dict[Path, str]) -> "Study":
        study = self.model_copy()
        study._warnings, study._source_digests = tuple(warnings), digests
        return study

    def chosen(self, only: Collection[str]) -> list[Scenario]:
        """Return the scenarios that `only` names and their ancestors, or all if it is empty."""
        wanted: set[str | None] = set(only)
        for each in reversed(self.scenarios):
            if each.name in wanted:
                wanted.add(each.parent)
        return [each for each in self.scenarios if not only or each.name in wanted]
