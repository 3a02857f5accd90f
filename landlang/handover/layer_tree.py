"""The layers of the QGIS project: their groups, their names and their colours."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from landlang.assess import wording
from landlang.assess.summary import Summary
from landlang.disk.paths import named_apart
from landlang.handover.zones import ZoneLayer
from landlang.report import legends
from landlang.report.legends import INK, LegendKey


class Palette(NamedTuple):
    """A colour for each code."""

    keys: Sequence[tuple[int, LegendKey]]


class ColorSteps(NamedTuple):
    """A colour for the values up to each limit."""

    keys: Sequence[tuple[float, LegendKey]]

    @classmethod
    def of(cls, starts: Sequence[float], keys: Sequence[LegendKey]) -> "ColorSteps":
        """`starts` has the lowest value of each key after the first.

        In QGIS a value on a limit has the colour below, so each limit is set a little lower.
        """
        limits = [*(each * (1 - 1e-7) for each in starts), math.inf]
        return cls(list(zip(limits, keys, strict=False)))


class Outline(NamedTuple):
    layer: str
    color: str
    labelled: bool


class GisLayer(NamedTuple):
    name: str
    file: str  # from the run folder
    style: Palette | ColorSteps | Outline
    shown: bool = False


class LayerGroup(NamedTuple):
    name: str
    children: Sequence["GisLayer | LayerGroup"]
    one_at_a_time: bool = True  # whether ticking a layer unticks the others


CHANCE = ColorSteps.of(legends.RISK_STEPS, legends.RISK)
AGREEMENT = ColorSteps.of(legends.AGREEMENT_STEPS, legends.AGREEMENT[::-1])


def layer_tree(folder: Path, summary: Summary, zones: Sequence[ZoneLayer]) -> list[LayerGroup]:
    """Return the groups from the top down. Those that are ticked at first lie under the others."""
    classes = Palette([(c.code, LegendKey(c.label, c.color)) for c in summary.classes.values()])

    def group(
        name: str, children: Iterable[GisLayer | LayerGroup], one_at_a_time: bool = False
    ) -> LayerGroup:
        """Leave out the files that this run has no reason to write, and the empty groups."""
        kept = [
            each._replace(children=inner) if isinstance(each, LayerGroup) else each
            for each in children
            if (
                (inner := group("", each.children).children)
                if isinstance(each, LayerGroup)
                else (folder / each.file).exists()
            )
        ]
        return LayerGroup(name, kept, one_at_a_time)

    starts = (GisLayer(f"{y}, as mapped", f"maps/{y}.tif", classes, True) for y in summary.history)
    top = [
        group("Zones", _zones(zones)),
        group("Differences", _differences(summary, classes), True),
        group("Chances", _chances(summary)),
        group("Where most is at risk", _priorities(summary), True),
        group("Expected loss", _expected_losses(summary), True),
        group("Validation", _hindcasts(summary, classes), True),
        group("Scenarios", _scenarios(summary, classes), True),
        group("Start map", starts),
    ]
    return [each for each in top if each.children]


def _zones(zones: Sequence[ZoneLayer]) -> Iterator[GisLayer]:
    colors = legends.series_keys([each.zone for each in zones[1:]])
    for zone, layer, partition in zones:
        color = INK if partition or zone not in colors else colors[zone].color
        yield GisLayer(zone, "zones.gpkg", Outline(layer, color, partition), zone not in colors)


def _differences(summary: Summary, classes: Palette) -> Iterator[GisLayer]:
    for name, compared in summary.comparisons.items():
        title = f"{name} against {compared.reference}, {compared.year}"
        kinds = Palette(list(enumerate(legends.difference_keys(name))))
        yield GisLayer(title, f"differences/{name}-kinds.tif", kinds)
        yield GisLayer(f"{title}: its class where they differ", f"differences/{name}.tif", classes)


def _chances(summary: Summary) -> Iterator[LayerGroup]:
    for name, scenario in summary.scenarios.items():
        folder, title = f"scenarios/{name}/ensemble", f"{name}, {scenario.until}"
        layers = [
            GisLayer(f"{title}: chance of {key.label}", f"{folder}/probability/{each}.tif", CHANCE)
            for each, key in summary.classes.items()
        ]
        runs = GisLayer(f"{title}: agreement of the runs", f"{folder}/agreement.tif", AGREEMENT)
        yield LayerGroup(name, [*layers, runs])


def _priorities(summary: Summary) -> Iterator[GisLayer]:
    for name, scenario in summary.scenarios.items():
        files = named_apart(scenario.priorities)
        for file, (measure, loss) in zip(files, scenario.priorities.items(), strict=True):
            steps = ColorSteps.of(loss.steps[::-1], legends.PRIORITY[::-1])
            title = f"{name}: expected loss of {measure} for a hectare"
            yield GisLayer(title, f"scenarios/{name}/priority/loss-{file}.tif", steps)


def _expected_losses(summary: Summary) -> Iterator[GisLayer]:
    for name, hindcast in summary.hindcasts.items():
        if test := hindcast.loss_test:
            hectares = test.square_area / math.prod(test.square)
            starts = [hectares * share for share in legends.YEARLY_LOSS_STEPS]
            labels = [f"under {starts[0]:.2g} ha", *(f"{each:.2g} ha or more" for each in starts)]
            keys = [k._replace(label=text) for k, text in zip(legends.RISK, labels, strict=True)]
            for model, found in test.models.items():
                for each in filter(None, (found.forecast, found.later_map)):
                    title = f"{name}, from {each.start}: {model}, ha a cell a year"
                    file = f"validation/{name}/{each.file}"
                    yield GisLayer(title, file, ColorSteps.of(starts, keys))


def _hindcasts(summary: Summary, classes: Palette) -> Iterator[GisLayer]:
    for name, models in summary.validation.items():
        for model, scores in models.items():
            title = f"{name}, {wording.period(summary.hindcasts[name].period)}: {model}"
            guessed, file = (
                ", best guess" * (scores.scored_map != "run"),
                f"validation/{name}/{model}",
            )
            yield GisLayer(title + guessed, f"{file}.tif", classes)
            yield GisLayer(f"{title}, plausible map", f"{file}-plausible.tif", classes)


def _scenarios(summary: Summary, classes: Palette) -> Iterator[GisLayer | LayerGroup]:
    for name, scenario in summary.scenarios.items():
        last, *earlier = (
            GisLayer(f"{name}, {year}", f"scenarios/{name}/{year}.tif", classes)
            for year in reversed(scenario.areas)
        )
        file = f"scenarios/{name}/ensemble/likeliest.tif"
        guess = GisLayer(f"{last.name}: best guess", file, classes)
        yield LayerGroup(name, [last._replace(shown=True), guess, *earlier])
    for name, found in summary.searches.items():
        file = f"searches/{name}/{found.until}.tif"
        yield GisLayer(f"{found.winner_name}, {found.until}", file, classes, shown=True)
