"""Prints the parts of a resolved study as text, for a person to read or compare."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from landlang.disk.paths import shown_path
from landlang.study import expressions as ex
from landlang.study import measures as m
from landlang.study import rules
from landlang.study.node import Node
from landlang.study.options.base import Options
from landlang.study.resolve.measure_functions import CO2_PER_CARBON
from landlang.study.resolve.values import as_codes
from landlang.study.specs import SimulationSpec
from landlang.study.strictness import split_factor
from landlang.study.study import Study
from landlang.syntax.units import AREA, LENGTH, PLAIN, TIME, Dimension

_FUNCTIONS = ("min", "max", "abs", "sqrt", "log", "exp")
_CLAUSES = {"first_year": "from", "last_year": "until", "by": "by"}
_OPTION_DIMENSIONS = {"length": LENGTH, "area": AREA}


@dataclass(frozen=True)
class PrintedStudy:
    """A study, with what is needed to print its numbers and its paths."""

    study: Study
    dimensions: Mapping[ex.Number, Dimension]
    folder: Path  # printed paths start here
    moved: Mapping[str, str] = field(default_factory=dict)  # paths to print in place of others


def with_unit(number: float, dimension: Dimension) -> str:
    """Return a number that is in metres, degrees and years as text, as in "1.5 km2 per year"."""
    powers = list(zip(("m", "deg", "year"), dimension, strict=True))
    if dimension.length == 2 and abs(number) >= 1e4:
        unit, size = ("km2", 1e6) if abs(number) >= 1e6 else ("ha", 1e4)
        number, powers[0] = number / size, (unit, 1)
    words = [f"{number:.12g}"]
    for unit, power in sorted(powers, key=lambda pair: pair[1] < 0):
        name = "years" if unit == "year" and power > 0 and number != 1 else unit
        raised = name if abs(power) == 1 else f"{name}{abs(power):g}"
        words += [f"per {raised}" if power < 0 else raised] if power else []
    return " ".join(words)


def with_words(number: float, unit: str) -> str:
    """Return a number with a unit, which may be empty. Large numbers have commas."""
    return f"{number:{',' * (abs(number) >= 1e5)}.12g} {unit}".rstrip()


def per_land(square_metres: float, years: float | None) -> str:
    """Return what a measure's amounts are for, as in "per ha per 25 years"."""
    time = f" per {with_unit(years, TIME)}" if years else ""
    return f"per {with_unit(square_metres, AREA)}{time}".replace("per 1 ", "per ")


def _dimension(hint: Any) -> Dimension:
    """Return the dimension that an option's type gives it."""
    if isinstance(hint, str):
        return _OPTION_DIMENSIONS.get(hint, PLAIN)
    return next((found for found in map(_dimension, get_args(hint)) if found != PLAIN), PLAIN)


class StudyPrinter:
    """Prints the values and rules of one study.

    Classes are printed by name, because their indices differ between studies.
    """

    def __init__(self, source: PrintedStudy, spec: SimulationSpec | None = None) -> None:
        self.source = source
        self.study = study = source.study
        own = (*getattr(spec, "zones", ()), *getattr(spec, "overrides", ()))
        named: tuple[Any, ...] = (*own, *study.drivers, *study.zones)
        self.names = {
            expr: item.name for item in named for expr in (item.expr, as_codes(item.expr))
        }
        measures = (*getattr(spec, "measures", ()), *study.measures)
        self._measures = {each.indicator: each.name for each in measures}

    def classes(self, indices: ex.Classes) -> str:
        names = sorted(self.study.classes[index].name for index in indices)
        return names[0] if len(names) == 1 else f"[{', '.join(names)}]"

    def value(self, value: Any) -> str:
        """Return any value as text. A declared driver or zone is printed as its name."""
        if isinstance(value, ex.Expr):
            return self.names.get(value) or self.definition(value)
        if isinstance(value, rules.Zone):
            return self.value(value.expr)
        if isinstance(value, m.Measure):
            declared = value.name in self._measures.values()
            return value.name if declared else self.value(value.indicator)
        if isinstance(value, m.Indicator):
            return self._measures.get(value) or self.indicator(value)
        if isinstance(value, Node):
            return self._call(getattr(type(value), "name", type(value).__name__.lower()), value)
        if isinstance(value, tuple):
            return f"[{', '.join(map(self.value, value))}]"
        if isinstance(value, Path):
            name = shown_path(value, self.source.folder)
            return f'"{self.source.moved.get(name, name)}"'
        if isinstance(value, bool) or value is None:
            return str(value).lower()
        return f'"{value}"' if isinstance(value, str) else f"{value:.12g}"

    def definition(self, expr: ex.Expr) -> str:
        """Return an expression written out, with the unit of each number."""
        match expr:
            case ex.Number():
                return with_unit(expr.value, self.source.dimensions.get(expr, PLAIN))
            case ex.CellSize():
                return "cells"
            case ex.Binary(op="*", left=ex.Number(), right=ex.CellSize()):
                return f"{self.value(expr.left)} cells"
            case ex.Unary() if expr.op not in _FUNCTIONS:
                return f"{expr.op} {self._operand(expr.operand)}"
            case ex.Unary():
                return f"{expr.op}({self.value(expr.operand)})"
            case ex.Binary() if expr.op not in _FUNCTIONS:
                return f"{self._operand(expr.left)} {expr.op} {self._operand(expr.right)}"
            case ex.Binary():
                return f"{expr.op}({self.value(expr.left)}, {self.value(expr.right)})"
            case ex.ClassMask(classes=()):
                return "nowhere"
            case ex.ClassMask():
                return self.classes(expr.classes) + (f" at {expr.year}" if expr.year else "")
            case ex.EdgeDistance(to=to):
                inside = tuple(i for i in range(len(self.study.classes)) if i not in to.classes)
                of = to.model_copy(update={"classes": inside})
                return f"edge_distance({self.definition(of)})"
            case ex.Dated(layers=dated) | ex.Schedule(values=dated):
                return f"{{ {', '.join(f'{y}: {self.value(e)}' for y, e in dated)} }}"
            case ex.Part():
                return f'{self.value(expr.partition)} == "{expr.label}"'
            case ex.Area():
                where = expr.where if isinstance(expr.where, str) else self.value(expr.where)
                parts = (expr.classes and self.classes(expr.classes), expr.year, where)
                return f"area({', '.join(str(p) for p in parts if p and p != 'scope') or 'zone'})"
            case ex.StockValue():
                return expr.name
            case ex.Year():
                return "year"
            case m.MeasureValue():
                return self.value(expr.measure) + f"({expr.scenario or expr.year})" * (
                    not expr.is_own
                )
            case m.ByAge():
                points = ", ".join(f"{age:.12g}: {amount:.12g}" for age, amount in expr.points)
                start = f", start = {self.value(expr.start)}" if expr.start else ""
                return f"by_age({{ {points} }}{start})"
            case ex.Raster(other_paths=(_, *_)):
                first = self._call("raster", expr.model_copy(update={"other_paths": ()}))
                return first.replace(self.value(expr.path), self.value(expr.paths), 1)
        return self._call(type(expr).__name__.lower(), expr)

    def indicator(self, node: m.Indicator) -> str:
        """Return how a measure is computed. A declared measure inside it is printed as its name."""
        match node:
            case m.TableValues():
                given = {key: getattr(node, key) for key in ("column", "key", "sheet", "encoding")}
                named = "".join(f", {k} = {self.value(v)}" for k, v in given.items() if v)
                per = per_land(node.square_metres, node.years)
                return f"table({self.value(node.path)}{named}) {per}"
            case m.StockChange():
                return f"{node.side}({self.value(node.of)})"
            case m.WeightedSum():
                return " + ".join(self._term(*term) for term in node.terms).replace("+ -", "- ")
            case m.Discounted():
                return f"npv({self.value(node.of)}, {100 * node.rate:.12g} %)"
            case m.CoreArea():
                return f"core_area({self.classes(node.classes)}, edge = {node.edge:.12g} m)"
            case m.PatternMetric():
                return f"{node.metric}({self.classes(node.classes)})"
            case m.HabitatQuality():
                parts = ", ".join(f"{key}: {text}" for key, text in self.habitat(node).items())
                return f"habitat_quality({parts})"
            case m.PluginValues():
                return self.value(node.options)
        return self._call(type(node).__name__.lower(), node)

    def habitat(self, node: m.HabitatQuality) -> dict[str, str]:
        """Return each setting of `habitat_quality`, by words that say what it is."""
        names = [each.name for each in self.study.classes]
        worth = {name: share for name, share in zip(names, node.worth, strict=True) if share}
        parts = {f"worth of {name}": f"{share:.12g}" for name, share in worth.items()}
        sources: list[str] = []
        for threat in node.threats:
            sources.append(source := self.value(getattr(threat.distance, "to", threat.distance)))
            count = sources.count(source)
            about = f"the threat from {source}" + f" (number {count})" * (count > 1)
            shares = dict(zip(names, threat.sensitivity, strict=True))
            parts[f"reach of {about}"] = f"{threat.reach:.12g} m"
            parts[f"weight of {about}"] = f"{threat.weight:.12g}"
            parts[f"decay of {about}"] = threat.decay
            parts |= {f"sensitivity of {n} to {about}": f"{shares[n]:.12g}" for n in worth}
        others = {"access": node.access, "half_saturation": node.half_saturation}
        return parts | {key: self.value(held) for key, held in others.items()}

    def amount(self, expr: ex.Expr) -> tuple[float, str, str]:
        """Split an area into a number, a unit and what it multiplies: 1.3, "x", " area(built)"."""
        factor, base = split_factor(expr)
        if base is None:
            return factor / 1e6, "km2", ""
        if isinstance(base, ex.CellSize):
            return factor, "cells", ""
        if isinstance(base, ex.Area) and base.classes is None:
            return factor * 100, "%", f" of {self.value(base)[5:-1]}"
        return factor, "x", f" {self._operand(base)}"

    def topic(self, rule: rules.Rule) -> str:
        """Return what a rule is about and where, as in "cap on built in park"."""
        kind = getattr(rule, "kind", type(rule).__name__.lower().replace("flow", ""))
        place = f" in {'each ' * rule.zone.partition}{self.value(rule.zone)}" if rule.zone else ""
        if isinstance(rule, rules.Optimise):
            return "objective"
        if isinstance(rule, rules.MeasureBound):
            return f"{kind} on {self.value(rule.measure)}{place}"
        if isinstance(rule, rules.Allow):
            return f"table of allowed conversions{place}"
        if isinstance(rule, rules.Protect):
            return self.classes(rule.classes) + place if rule.classes else place[4:]
        if isinstance(rule, rules.Forbid | rules.FlowCap | rules.FlowTarget | rules.Scale):
            about = self._conversion(rule.sources, rule.targets) + place
        else:
            about = self.classes(getattr(rule, "classes", ())) + place
        if isinstance(rule, rules.Forbid):
            return about
        return f"{'preference' if kind == 'prefer' else kind} on {about}"

    def strength(self, rule: rules.Rule) -> tuple[float | None, str, str]:
        """Return how much a rule allows or asks, as `amount` does. The number may be None."""
        match rule:
            case rules.AreaBound():
                return self.amount(rule.limit)
            case rules.FlowCap():
                number, unit, base = self.amount(rule.limit)
                return number, unit, f"{base} per year"
            case rules.Target() | rules.FlowTarget():
                return self.amount(rule.area)
            case rules.MeasureBound():
                number, unit, base = self._measure_limit(rule)
                return number, unit, base + " per year" * rule.yearly + " in total" * rule.on_total
            case rules.Optimise():
                verb = "maximise" if rule.maximise else "minimise"
                return None, "", f"{verb} {self.value(rule.measure)}"
            case rules.Hold():
                return rule.years, "years", ""
            case rules.Prefer(layer=rules.Weighting() as layer):
                return None, "", f"times {self.value(layer.expr)}"
            case rules.Scale() | rules.Prefer():
                return rule.factor, "x", ""
            case rules.Allow():
                options = {"sheet": rule.sheet, "encoding": rule.encoding}
                given = [f"{name} = {self.value(text)}" for name, text in options.items() if text]
                return None, "", ", ".join([self.value(rule.table), *given])
        return None, "", ""

    def years(self, rule: rules.Rule) -> str:
        given = ((word, getattr(rule, name, None)) for name, word in _CLAUSES.items())
        return " ".join(f"{word} {year}" for word, year in given if year is not None)

    def option(self, value: Any, hint: Any) -> str:
        """Return a learner's or an allocator's option as text, with classes by name."""
        parts = get_args(hint)
        if "class" in parts and isinstance(value, int):
            return self.classes((value,))
        if isinstance(value, float):
            return with_unit(value, _dimension(hint))
        if not isinstance(value, tuple) or not parts:
            return self.value(value)
        hints = parts[:1] * len(value) if ... in parts else parts
        return f"[{', '.join(map(self.option, value, hints))}]"

    def every_option(self, options: Options) -> str:
        """Return a learner or an allocator as a call, with its defaults written out too."""
        fields = type(options).model_fields
        given = (
            f"{key} = {self.option(held, fields[key].rebuild_annotation())}"
            for key, held in options
            if held is not None
        )
        return f"{options.name}({', '.join(given)})"

    def _measure_limit(self, rule: rules.MeasureBound) -> tuple[float, str, str]:
        factor, base = split_factor(rule.limit)
        if base is None:
            return factor, rule.measure.unit, ""
        if isinstance(base, m.MeasureValue):
            return factor * 100, "%", f" of the starting {self.value(base)}"
        return factor, "x", f" {self._operand(base)}"

    def _term(self, factor: float, indicator: m.Indicator) -> str:
        text = self.value(indicator)
        if math.isclose(factor, CO2_PER_CARBON):
            return f"co2({text})"
        is_sum = isinstance(indicator, m.WeightedSum) and len(indicator.terms) > 1
        text = f"({text})" if is_sum and indicator not in self._measures else text
        return "-" * (factor < 0) + f"{abs(factor):.12g} * " * (abs(factor) != 1) + text

    def _conversion(self, sources: ex.Classes, targets: ex.Classes) -> str:
        if len({*sources, *targets}) < len(self.study.classes) or len(sources + targets) == 2:
            return f"{self.classes(sources)} -> {self.classes(targets)}"
        count = len(self.study.classes)
        if len(targets) >= count - (len(sources) == 1):
            return f"{self.classes(sources)} -> any"
        first = "any" if len(sources) >= count - (len(targets) == 1) else self.classes(sources)
        return f"{first} -> {self.classes(targets)}"

    def _operand(self, expr: ex.Expr) -> str:
        text = self.value(expr)
        loose = isinstance(expr, ex.Part) or getattr(expr, "op", "min") not in _FUNCTIONS
        return f"({text})" if loose and " " in text else text

    def _call(self, name: str, node: Node) -> str:
        arguments: list[str] = []
        for key, declared in type(node).model_fields.items():
            held = getattr(node, key)
            if key != "span" and held != declared.default:
                label = "" if declared.is_required() and not arguments else f"{key} = "
                arguments.append(label + self.option(held, declared.rebuild_annotation()))
        return f"{name}({', '.join(arguments)})"
