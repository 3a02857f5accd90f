"""Lists the properties of measures, so that each changed amount gets a line of its own."""

from collections.abc import Iterable, Iterator

from landlang.printing.printer import StudyPrinter, per_land
from landlang.study import measures as m
from landlang.study.expressions import Expr, Number


def measure_properties(printer: StudyPrinter, measures: Iterable[m.Measure]) -> dict[str, str]:
    return {
        f"measure {measure.name}{part}": text
        for measure in measures
        for part, text in _parts(printer, measure)
    }


def _parts(printer: StudyPrinter, measure: m.Measure) -> Iterator[tuple[str, str]]:
    node, unit = measure.indicator, measure.unit
    match node:
        case m.ClassValues():
            for index, value in enumerate(node.values):
                if text := _amount(printer, value, unit, node.square_metres, node.years):
                    yield f" for {printer.classes((index,))}", text
        case m.ConversionValues():
            for source, target, value in node.values:
                if text := _amount(printer, value, unit, node.square_metres, None):
                    yield f" for {printer.classes((source,))} -> {printer.classes((target,))}", text
        case m.HabitatQuality():
            yield "", "habitat_quality(...)"
            yield from ((f": {key}", text) for key, text in printer.habitat(node).items())
        case _:
            yield "", printer.indicator(node) + f" in {unit}" * bool(unit)


def _amount(
    printer: StudyPrinter, value: Expr, unit: str, square_metres: float, years: float | None
) -> str | None:
    """Return an amount with its unit, or None for 0. A number is for one hectare and one year."""
    if not isinstance(value, Number):
        words = (printer.value(value), unit, per_land(square_metres, years))
    elif value.value:
        rate = value.value * m.HECTARE / square_metres / (years or 1)
        words = (f"{rate:.12g}", unit, per_land(m.HECTARE, 1 if years else None))
    else:
        return None
    return " ".join(filter(None, words))
