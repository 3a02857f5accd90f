"""Lists the properties of a study as text, so that two studies can be compared.

Each property has a label, such as "driver slope", that stays the same when its value changes.
"""

from landlang.printing.measures import measure_properties
from landlang.printing.printer import StudyPrinter, with_unit
from landlang.study.demand import Demand, Matrix
from landlang.study.models import Model, Weighted
from landlang.study.search import Search
from landlang.study.specs import Hindcast, Scenario, SimulationSpec
from landlang.study.study import BASELINES, Validation
from landlang.syntax.units import RATE

Properties = dict[str, str]


def study_properties(printer: StudyPrinter) -> Properties:
    study = printer.study
    properties = {"seed": str(study.seed)}
    title = study.title if study.title != study.file.stem.replace("_", " ") else None
    optional = {"title": title, "note": study.note, "ignore": study.ignore}
    properties |= {name: printer.value(value) for name, value in optional.items() if value}
    if grid := study.grid:
        lengths = {"grid cell": grid.cell, "grid unit": grid.unit}
        properties |= {name: f"{metres:.12g} m" for name, metres in lengths.items() if metres}
        properties |= {"grid crs": printer.value(grid.crs)} if grid.crs else {}
    properties |= {"region": printer.value(study.region)} if study.region else {}
    properties |= {f"param {name}": value for name, value in study.params}
    for land in study.classes:
        properties[f"class {land.name}"] = f"codes {printer.value(land.codes)}"
        properties[f"class {land.name}: look"] = f'"{land.label}" in {land.color}'
    properties |= {
        f"map {dated_map.year}": printer.definition(dated_map.source) for dated_map in study.maps
    }
    properties |= {
        f"driver {driver.name}": printer.definition(driver.expr) for driver in study.drivers
    }
    properties |= {f"zone {zone.name}": printer.definition(zone.expr) for zone in study.zones}
    properties |= measure_properties(printer, study.measures)
    if curve := study.cost_curve:
        sides = map(printer.value, (curve.money, curve.emissions))
        properties["cost_curve"] = " per ".join(sides)
    for file in study.downloads:
        properties[f"download {printer.value(file.path)}"] = f"{file.url} ({file.sha256})"
    return properties


def spec_properties(printer: StudyPrinter, spec: SimulationSpec) -> Properties:
    """Return the properties of a scenario or a hindcast, without its rules."""
    step = spec.years[0] - spec.start
    properties = {
        "start": str(spec.start),
        "until": str(spec.years[-1]),
        "step": "1 year" if step == 1 else f"{step} years",
        "demand": _demand(printer, spec.demand),
        "displace": f"{spec.displace * 100:g} %",
    }
    for stock in spec.stocks:
        start, change = printer.value(stock.start), printer.value(stock.change)
        properties[f"stock {stock.name}"] = f"{{ start = {start}, change = {change} }}"
    for demand in spec.class_demands:
        properties[f"demand for {printer.classes((demand.land_class,))}"] = printer.value(
            demand.area
        )
    study = printer.study
    usual = {item.name: printer.definition(item.expr) for item in study.drivers}
    usual |= {item.name: printer.definition(item.expr) for item in study.zones}
    for driver in spec.overrides:
        if usual.get(driver.name) != (text := printer.definition(driver.expr)):
            properties[f"override of driver {driver.name}"] = text
    if isinstance(spec, Scenario):
        own = {zone.name: printer.definition(zone.expr) for zone in spec.zones}
        properties |= {
            f"own zone {name}": text for name, text in own.items() if usual.get(name) != text
        }
        properties |= model_properties(printer, spec.model, "model")
        properties["runs"] = str(spec.runs or "the default")
        properties |= {f"own param {name}": value for name, value in spec.values}
        properties |= measure_properties(printer, spec.measures)
        properties |= {f"vary {each.param}": each.text for each in spec.varies}
        for sweep in spec.sweeps:
            properties[f"sweep {sweep.param}"] = f"[{', '.join(dict(sweep.points))}]"
    for model in spec.models if isinstance(spec, Hindcast) else ():
        if model.name not in BASELINES:
            properties |= model_properties(printer, model, f"model {model.name}")
    return properties


def validation_properties(printer: StudyPrinter, validation: Validation) -> Properties:
    block = f"({validation.block:g} m)" if validation.block else ""
    properties = spec_properties(printer, validation.hindcast)
    properties |= {
        "runs": str(validation.hindcast.runs),
        "protocol": validation.protocol + block,
        "refit": printer.value(validation.refit),
    }
    if test := validation.loss_test:
        side = f"{test.side:.12g} {'cells' if test.side_in_cells else 'm'}"
        properties |= {"benchmark": test.benchmark, "squares": side}
        if test.future_loss:
            properties["future_loss"] = with_unit(test.future_loss, RATE)
    for sweep in validation.sweeps:
        properties[f"sweep {sweep.param}"] = printer.value(
            tuple(value for value, _ in sweep.points)
        )
    return properties | {f"expect {expected.text}": "" for expected in validation.expectations}


def search_properties(printer: StudyPrinter, search: Search) -> Properties:
    """Return the properties of a search, without its requirements."""
    goals = (f"{'maximise' if g.maximise else 'minimise'} {g.text}" for g in search.goals)
    return {
        "scenario": search.scenario.name,
        "goal": " and ".join(goals),
        "trials": str(search.trials or "the default"),
        "runs": str(search.runs),
        **{f"vary {param.name}": param.text for param in search.params},
        **{f"choice of {z.name}": f"parts of {printer.value(z.partition)}" for z in search.zones},
    }


def _demand(printer: StudyPrinter, demand: Demand) -> str:
    if isinstance(demand, Matrix):
        rates = sorted(
            f"{printer.classes((source,))} -> {printer.classes((target,))} {rate * 100:g} %"
            for source, row in enumerate(demand.rows)
            for target, rate in enumerate(row)
            if rate and source != target
        )
        return f"matrix({', '.join(rates)}, years = {demand.years})"
    periods = ", ".join(f"{first} -> {last}" for first, last in demand.periods)
    return printer.value(demand.model_copy(update={"periods": ()})) + f" over {periods}" * bool(
        periods
    )


def model_properties(printer: StudyPrinter, model: Model, label: str) -> Properties:
    """Return a model's properties. A label such as "model: fuse" is a part of "model"."""
    fusion = printer.value(model.fusion)
    if isinstance(model.fusion, Weighted):
        fusion = " + ".join(f"{weight:g} * {name}" for name, weight in model.fusion.weights)
    parts = {"fuse": fusion, "allocate": printer.value(model.allocator)}
    fit = {"fit": model.fit, "fit zone": model.fit_zone, "follows_demand": model.follows_demand}
    parts |= {name: printer.value(value) for name, value in fit.items()}
    declared = {driver.name for driver in printer.study.drivers}
    for learner in model.learners:
        parts[f"learner {learner.name}"] = printer.value(learner.options)
        drivers = [d.name if d.name in declared else printer.value(d.expr) for d in learner.drivers]
        if set(drivers) != declared:
            parts[f"driver list of {learner.name}"] = f"[{', '.join(drivers)}]"
    return {label: model.name} | {f"{label}: {key}": text for key, text in parts.items()}
