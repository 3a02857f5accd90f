"""The maps of the report: interactive viewers for the page, and figures to save as files."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from landlang.assess import wording
from landlang.assess.schema.scenario import Comparison
from landlang.assess.summary import Summary
from landlang.layers.grid import Grid
from landlang.report import legends, pictures
from landlang.report.blocks import Figure, Folded, Frame, Viewer, addend
from landlang.report.charts.plots import MapPanel
from landlang.report.legends import LegendKey
from landlang.report.place import place
from landlang.study.study import BASELINES

MAPPED = "as mapped"
MOST_ZONES = 24  # Each takes as much room in the page as a map.
LONGEST_BORDER = 8  # that is drawn unasked, in multiples of the map's width plus its height


@dataclass(frozen=True)
class Pictures:
    """The paths of the pictures that the tasks wrote to the cache."""

    history: Path  # a folder with a picture for each mapped year
    zones: dict[str, tuple[Path, list[str]]]  # each with the labels of its parts
    scenarios: dict[str, Path]  # a folder for each scenario, from `pictures.save_changes`
    best_guesses: dict[str, Path]  # by scenario
    risks: dict[str, Path]  # by scenario
    priorities: dict[str, dict[str, Path]]  # by scenario and then measure
    winners: dict[str, Path]  # by search
    differences: dict[str, Path]  # by scenario
    agreements: dict[str, Path]  # by scenario
    errors: dict[str, dict[str, Path]]  # by validation and then model


class Atlas:
    """Builds the map viewers, and collects the pictures that they use.

    A method that returns a viewer also adds its main maps to `figures`. Call `packed` last, after
    every viewer is built.
    """

    def __init__(self, summary: Summary, paths: Pictures, grid: Grid) -> None:
        self.summary, self._paths, self._grid = summary, paths, grid
        self._shape = pictures.sampled_shape(grid.shape, pictures.stride(grid.shape))
        self._names: dict[Path, str] = {}
        self.figures: list[Figure] = []
        self._classes = [LegendKey(each.label, each.color) for each in summary.classes.values()]
        self._zones = [
            {"name": zone, "picture": self._name(path), "parts": parts}
            for zone, (path, parts) in list(paths.zones.items())[:MOST_ZONES]
        ]
        width, height = summary.grid.cell or (1.0, 1.0)
        self._span = (summary.grid.columns * width, summary.grid.rows * height)
        past = [self._frame(year, paths.history / str(year)) for year in summary.history]
        self._land = {MAPPED: past}
        for name, scenario in summary.scenarios.items():
            folder, years = paths.scenarios[name], list(scenario.areas)[1:]
            self._land[name] = [frame for frame in past if frame.year <= scenario.start]
            self._land[name] += [self._frame(year, folder / str(year), True) for year in years]

    def land_use(self) -> Viewer:
        """Return a viewer of the mapped years and of each scenario's simulated years."""
        summary, layers = self.summary, self._land
        for name, scenario in summary.scenarios.items():
            kind = ": one plausible future" if name in self._paths.best_guesses else ""
            title, path = f"{name}, {scenario.until}{kind}", self._paths.scenarios[name]
            self._add_figure(f"map-{name}", title, path / pictures.LAST, self._classes)
        if len(layers) == 1:
            layers = {"first map": layers[MAPPED][:1], **layers}
        names = list(layers)
        caption = "Simulated years show each scenario's first run." if summary.scenarios else ""
        if self._paths.best_guesses:
            caption += " It is one plausible future: read its pattern and totals, not single cells."
        pairs = [(each.reference, name) for name, each in summary.comparisons.items()]
        sides = pairs[0] if pairs else (names[len(names) > 2], names[-1])
        return Viewer("land-use", "Land use by year", layers, self._classes, sides, caption)

    def best_guesses(self) -> list[Folded]:
        """Return a viewer of each best guess beside its plausible map, if there is any."""
        layers = {}
        for name, path in self._paths.best_guesses.items():
            until = self.summary.scenarios[name].until
            plausible = self._paths.scenarios[name] / pictures.LAST
            layers[f"{name}, one plausible future"] = [self._frame(until, plausible)]
            layers[f"{name}, best guess"] = [self._frame(until, path)]
            title = f"{name}, {until}: the best guess for each cell"
            self._add_figure(f"best-guess-{name}", title, path, self._classes)
        if not layers:
            return []
        caption = (
            "The best guess puts the same amounts of change in the cells where it is likeliest. "
            "Use it to ask about one place. It gathers change more than real land does, so do not "
            "add it up by district."
        )
        left, right, *_ = layers
        title = "The best guess for each cell"
        viewer = Viewer("best-guess", title, layers, self._classes, (left, right), caption)
        return [Folded("To ask about one place: the best guess", [viewer])]

    def risks(self) -> list[Viewer]:
        """Return a viewer of each cell's chance of change in each scenario, if there is any."""
        layers, legend = {}, legends.RISK
        for name, path in self._paths.risks.items():
            until = self.summary.scenarios[name].until
            layers[name] = [self._frame(until, path)]
            self._add_figure(
                f"risk-{name}", f"{name}: the chance of change by {until}", path, legend
            )
        if not layers:
            return []
        caption = (
            "The chance that a cell ends in another class than it has at the start. The folder "
            "ensemble/probability of each scenario has a map for each class."
        )
        return [
            Viewer("risk", "The chance of change", layers, legend, _first_alone(layers), caption)
        ]

    def priorities(self) -> list[Viewer]:
        """Return a viewer of where each scenario may be expected to lose most of each measure."""
        layers, legend, sentences = {}, legends.PRIORITY, []
        for index, (name, paths) in enumerate(self._paths.priorities.items()):
            scenario = self.summary.scenarios[name]
            for measure, path in paths.items():
                if not (found := scenario.priorities[measure]).total:
                    continue
                layers[f"{measure} under {name}"] = [self._frame(scenario.until, path)]
                if not index:
                    title = f"Where {name} may lose most {measure} by {scenario.until}"
                    self._add_figure(f"priority-{name}-{measure}", title, path, legend)
                    sentences.append(
                        f"Under {name}, {wording.percent(found.land_with_half)} of the land holds "
                        f"half of the expected loss of {measure}."
                    )
        if not layers:
            return []
        opening = (
            "A cell's expected loss is what it would lose by converting, times its chance of "
            "converting. Each map ranks its own land. Each scenario's folder `priority` has the "
            "amounts for a hectare."
        )
        caption = " ".join([opening, *sentences])
        return [
            Viewer(
                "priority", "Where most is at risk", layers, legend, _first_alone(layers), caption
            )
        ]

    def winners(self) -> Iterator[Viewer]:
        """Yield a viewer of each search's winner, beside the latest map."""
        year = max(self.summary.history)
        for name, path in self._paths.winners.items():
            found = self.summary.searches[name]
            winner = found.winner_name
            layers = {
                MAPPED: [self._frame(year, self._paths.history / str(year))],
                winner: [self._frame(found.until, path)],
            }
            self._add_figure(f"map-{winner}", f"{winner}, {found.until}", path, self._classes)
            zone = next(
                (zone for zone in self._paths.zones if zone.endswith(f" of {winner}")), None
            )
            caption = "It is one plausible future. Run the saved scenario for all its results."
            title = f"The winner of {name}"
            yield Viewer(
                f"winner-{name}", title, layers, self._classes, (MAPPED, winner), caption, zone
            )

    def differences(self) -> Viewer:
        """Return a viewer of the three ways in which each scenario differs from its reference."""
        found = {}
        for name, compared in self.summary.comparisons.items():
            label, keys = f"{name} against {compared.reference}", legends.difference_keys(name)
            path, title = self._paths.differences[name], f"{label}, {compared.year}"
            self._add_figure(f"difference-{name}", title, path, keys)
            found[label] = {
                "scenario": name,
                "reference": compared.reference,
                "year": compared.year,
                "legends": list(self._difference_legends(name, compared)),
            }
        caption = (
            "Spared land stays as it was under this scenario, but changes under the other. Land "
            "that changed differently changes under both, to different classes. The map is of one "
            "run, so read its pattern and totals, not single cells."
        )
        name, first = next(iter(self.summary.comparisons.items()))
        best = max(first.effects, key=lambda each: each.saved_inside.mean, default=None)
        zone = best.zone if best else None
        zone = own if (own := f"{zone} of {name}") in self._paths.zones else zone
        zone = zone if zone and self._has_plain_border(zone) else None
        sides = (next(iter(found)), None)
        return Viewer("differences", "Where they differ", {}, (), sides, caption, zone, found)

    def agreement(self) -> Viewer:
        """Return a viewer of how far the runs of each scenario agree."""
        layers, legend, sentences = {}, legends.AGREEMENT, []
        for name, path in self._paths.agreements.items():
            scenario = self.summary.scenarios[name]
            layers[name] = [self._frame(scenario.until, path)]
            self._add_figure(f"agreement-{name}", f"Agreement of runs: {name}", path, legend)
            agreed = wording.percent(1 - (scenario.agreement or 0))
            sentences.append(
                f"The {scenario.runs} runs of {name} disagree on {agreed} of the cells."
            )
        caption = " ".join(["The share of runs that give a cell its commonest class.", *sentences])
        return Viewer(
            "agreement", "How far the runs agree", layers, legend, _first_alone(layers), caption
        )

    def errors(self, validation: str) -> Viewer:
        """Return a viewer of each model's hits, misses and false alarms in a validation."""
        hindcast, paths = self.summary.hindcasts[validation], self._paths.errors[validation]
        layers = {model: [self._frame(hindcast.period[1], path)] for model, path in paths.items()}
        scores = self.summary.validation[validation]
        guessed = [model for model in paths if scores[model].scored_map == "best_guess"]
        for model in paths:
            if model not in BASELINES:
                shown = f"{model}, best guess" if model in guessed else model
                title = f"{shown}, {wording.period(hindcast.period)} ({hindcast.terms})"
                self._add_figure(
                    f"errors-{validation}-{model}", title, paths[model], legends.ERRORS
                )
        title = "Hits, misses and false alarms"
        caption = f"For {wording.listed(guessed)}, this is the best guess." if guessed else ""
        return Viewer(
            f"errors-{validation}", title, layers, legends.ERRORS, _first_alone(layers), caption
        )

    def hindcast_maps(self, validation: str) -> list[Folded]:
        """Return a viewer of each learned model's simulated end map, beside the real one."""
        year, paths = self.summary.hindcasts[validation].period[1], self._paths.errors[validation]
        layers = {MAPPED: [self._frame(year, self._paths.history / str(year))]}
        for model in (model for model in paths if model not in BASELINES):
            layers[model] = [self._frame(year, paths[model].with_name(pictures.LAST))]
        if len(layers) == 1:
            return []
        caption = "Each is the map of the model's first run. Zoom in on a town to compare shapes."
        sides, title = (MAPPED, list(layers)[1]), f"Land use in {year}"
        viewer = Viewer(f"simulated-{validation}", title, layers, self._classes, sides, caption)
        return [Folded("The simulated maps beside the real one", [viewer])]

    def packed(self, budget: int) -> tuple[dict[str, bytes], int]:
        """Return each picture by its name, and the number of cells along a pixel's side.

        All pictures are halved in size until together they fit in `budget` bytes.
        """
        shape, stride = self._grid.shape, pictures.stride(self._grid.shape)
        found = {name: path.read_bytes() for path, name in self._names.items()}
        while sum(map(len, found.values())) > budget and stride < max(shape):
            before = pictures.sampled_shape(shape, stride)
            found = {
                n: pictures.pack(pictures.unpack(p, before)[::2, ::2]) for n, p in found.items()
            }
            stride *= 2
        return found, stride

    def data(self) -> dict[str, Any]:
        """Return what all the viewers share, for the page's script."""
        return {
            "cells": self._grid.shape,
            "span": self._span,
            "metric": self._grid.units_known,
            "place": place(self._grid),
            "classes": [{"label": key.label, "color": key.color} for key in self._classes],
            "land": self._land,
            "zones": self._zones,
            "note": self.summary.note,
        }

    def _difference_legends(self, name: str, compared: Comparison) -> Iterator[dict[str, Any]]:
        """Yield the legend for all classes, and then that for each class, with their areas."""

        def area(value: float) -> str:
            return f"{addend(value, compared.different).text} {self.summary.unit}"

        def legend(keys: Sequence[LegendKey], areas: Sequence[float], total: str) -> dict[str, Any]:
            texts = zip(keys, ["", *map(area, areas)], strict=True)
            shown = [{"label": key.label, "color": key.color, "area": text} for key, text in texts]
            return {"keys": shown, "total": total}

        total = f"In all, {area(compared.different)} differs."
        yield legend(legends.difference_keys(name), compared.by_zone[0].areas, total)
        for key, found in zip(self._classes, compared.by_class.values(), strict=True):
            areas = (found.spared, found.gained, found.changed_only, found.not_gained)
            net = f"{area(abs(found.net))} {'less' if found.net < 0 else 'more'}"
            total = f"In all, this map has {net if found.net else 'as much'} {key.label}."
            yield legend(legends.class_difference_keys(name, key.label), areas, total)

    def _has_plain_border(self, zone: str) -> bool:
        """Return whether a zone's border leaves the map readable. That of every shore does not."""
        if zone not in self._paths.zones:
            return False
        parts = pictures.unpack(self._paths.zones[zone][0].read_bytes(), self._shape)
        crossings = (parts[1:] != parts[:-1]).sum() + (parts[:, 1:] != parts[:, :-1]).sum()
        return bool(crossings < LONGEST_BORDER * sum(self._shape))

    def _frame(self, year: int, path: Path, overlay: bool = False) -> Frame:
        return Frame(year, self._name(path), overlay)

    def _name(self, path: Path) -> str:
        """Register a picture for the page, and return its short name there."""
        return self._names.setdefault(path, f"p{len(self._names)}")

    def _add_figure(self, name: str, title: str, path: Path, legend: Sequence[LegendKey]) -> None:
        colors, metric = [key.color for key in legend], self._grid.units_known
        panel = MapPanel(title, path.read_bytes(), self._shape, colors, self._span, metric)
        self.figures.append(Figure(name, title, [panel], legend))


def _first_alone(layers: Mapping[str, object]) -> tuple[str, None]:
    return next(iter(layers)), None
