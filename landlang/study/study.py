"""A whole study, resolved: what `check` proves and `run` executes."""

from collections.abc import Collection
from pathlib import Path
from typing import Literal

from landlang.study.demand import ClassDemand, Demand, Stock
from landlang.study.expressions import Expr, Raster, Vector
from landlang.study.models import Driver, Model
from landlang.study.node import Located, Node
from landlang.study.rules import Rule, Zone

BASELINES = ("persistence", "random", "nearest_edge")


class LandClass(Located):
    name: str
    codes: tuple[int, ...]
    label: str
    color: str  # "#rrggbb"


class Map(Located):
    year: int
    source: Raster | Vector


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
    """What one simulation follows, be it a scenario or a hindcast."""

    name: str
    start: int
    years: tuple[int, ...]  # of the simulated maps
    demand: Demand
    rules: tuple[Rule, ...] = ()  # inherited ones first
    displace: float = 1.0
    stocks: tuple[Stock, ...] = ()
    class_demands: tuple[ClassDemand, ...] = ()
    overrides: tuple[Driver, ...] = ()  # drivers that differ from the fit in simulated years
    runs: int = 1


class Scenario(SimulationSpec):
    model: Model
    parent: str | None = None
    lifted: tuple[Rule, ...] = ()
    zones: tuple[Zone, ...] = ()  # every named zone, as this scenario defines it


class Hindcast(SimulationSpec):
    """Ends on a mapped year. Its models hold no layer dated after its start."""

    models: tuple[Model, ...]  # the baselines come last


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

    def chosen(self, only: Collection[str]) -> list[Scenario]:
        """The scenarios that `only` names, with their ancestors; all of them if it is empty."""
        wanted: set[str | None] = set(only)
        for each in reversed(self.scenarios):
            if each.name in wanted:
                wanted.add(each.parent)
        return [each for each in self.scenarios if not only or each.name in wanted]
