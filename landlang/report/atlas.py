"""The report's maps: viewers for the page, and still figures for files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from landlang.assess import wording
from landlang.assess.summary import Summary
from landlang.report import pictures
from landlang.report.blocks import Figure, Frame, Inset, Viewer
from landlang.report.charts import svg
from landlang.report.charts.plots import Key, ticks
from landlang.report.charts.svg import INK, Panel
from landlang.study.study import BASELINES

STILL_SIDES = (400, 700)
MAPPED = "as mapped"


@dataclass(frozen=True)
class Pictures:
    """Where the steps left their images."""

    history: Path
    outlines: dict[str, Path]
    scenarios: dict[str, Path]
    differences: dict[str, Path]
    agreements: dict[str, Path]
    errors: dict[str, dict[str, Path]]


class Atlas:
    """Collects, as viewers are asked for, the images that the page needs and the stills."""

    def __init__(self, summary: Summary, found: Pictures) -> None:
        self.summary, self._found = summary, found
        self._names: dict[Path, str] = {}
        self.stills: list[Figure] = []
        self._classes = [Key(each.label, each.color) for each in summary.classes.values()]
        self.outlines = {zone: self._name(path) for zone, path in found.outlines.items()}
        width, height = summary.grid.cell or (1.0, 1.0)
        self.span = (summary.grid.columns * width, summary.grid.rows * height)

    def land_use(self) -> Viewer:
        summary = self.summary
        past = [self._frame(year, self._found.history / f"{year}.png") for year in summary.history]
        layers = {MAPPED: past}
        for name, outcome in summary.scenarios.items():
            folder, years = self._found.scenarios[name], list(outcome.areas)[1:]
            layers[name] = [frame for frame in past if frame.year <= outcome.start]
            layers[name] += [self._frame(year, folder / f"{year}.png", True) for year in years]
            self._still(
                f"map-{name}", f"{name}, {outcome.until}", folder / "end.png", self._classes
            )
        if len(layers) == 1:
            layers = {"first map": past[:1], **layers}
        names = list(layers)
        caption = "Simulated years show each scenario's first run." if summary.scenarios else ""
        pairs = [(each.reference, name) for name, each in summary.comparisons.items()]
        sides = pairs[-1] if pairs else (names[len(names) > 2], names[-1])
        return Viewer("land-use", "Land use by year", layers, self._classes, sides, caption)

    def differences(self) -> Viewer:
        layers, legend = {}, [*self._classes, pictures.SAME]
        for name, compared in self.summary.comparisons.items():
            label, path = f"{name} vs {compared.reference}", self._found.differences[name]
            layers[label] = [self._frame(compared.year, path)]
            self._still(f"difference-{name}", f"{label}, {compared.year}", path, legend)
        caption = "Cells that end in another class than in the reference, coloured by that class."
        effects = [each for found in self.summary.comparisons.values() for each in found.effects]
        zone = max(effects, key=lambda each: each.saved_inside.mean).zone if effects else None
        title = "Where they differ"
        return Viewer("differences", title, layers, legend, _ends(layers), caption, zone)

    def agreement(self) -> Viewer:
        layers, legend, facts = {}, pictures.AGREEMENT, []
        for name, path in self._found.agreements.items():
            outcome = self.summary.scenarios[name]
            layers[name] = [self._frame(outcome.until, path)]
            self._still(f"agreement-{name}", f"Agreement of runs: {name}", path, legend)
            agreed = wording.percent(1 - (outcome.agreement or 0))
            facts.append(f"The {outcome.runs} runs of {name} disagree on {agreed} of the cells.")
        caption = " ".join(["The share of runs that give a cell its commonest class.", *facts])
        return Viewer("agreement", "How far the runs agree", layers, legend, _ends(layers), caption)

    def errors(self, validation: str) -> Viewer:
        trial, found = self.summary.hindcasts[validation], self._found.errors[validation]
        layers = {model: [self._frame(trial.period[1], path)] for model, path in found.items()}
        for model in found:
            if model not in BASELINES:
                title = f"{model}, {wording.period(trial.period)} ({trial.terms})"
                self._still(f"errors-{validation}-{model}", title, found[model], pictures.ERRORS)
        title = "Hits, misses and false alarms"
        return Viewer(f"errors-{validation}", title, layers, pictures.ERRORS, _ends(layers))

    def images(self, budget: int) -> tuple[dict[str, str], int]:
        """Data addresses by name, thinned until they fit `budget` bytes; and cells to a pixel."""
        grid = self.summary.grid
        step = pictures.stride((grid.rows, grid.columns))
        images = {name: path.read_bytes() for path, name in self._names.items()}
        while sum(map(len, images.values())) * 4 / 3 > budget and step < max(
            grid.rows, grid.columns
        ):
            images, step = {name: pictures.halved(png) for name, png in images.items()}, 2 * step
        return {name: pictures.address(png) for name, png in images.items()}, step

    def _frame(self, year: int, path: Path, overlay: bool = False) -> Frame:
        return Frame(year, self._name(path), overlay)

    def _name(self, path: Path) -> str:
        return self._names.setdefault(path, f"p{len(self._names)}")

    def _still(self, name: str, title: str, path: Path, legend: Sequence[Key]) -> None:
        cells = max(self.summary.grid.rows, self.summary.grid.columns)
        longest = STILL_SIDES[cells > 200]
        scale = longest / max(self.span)
        width, height = (max(1, side * scale) for side in self.span)
        length = ticks(0, longest / scale, whole=True, count=8)[1]
        words = f"{length / 1000:g} km" if length >= 1000 else f"{length:g} m"
        words = words if self.summary.grid.cell else f"{length:g} cells"
        bar = svg.rect(0, height + 12, length * scale, 4, INK)
        body = svg.joined([bar, svg.text(length * scale + 6, height + 18, words)])
        panel = Panel(title, longest, round(height) + 24, body)
        inset = Inset(path.read_bytes(), width, height)
        self.stills.append(Figure(name, title, [panel], legend, inset=inset))


def _ends(layers: dict[str, list[Frame]]) -> tuple[str, str]:
    return next(iter(layers)), next(reversed(layers))
