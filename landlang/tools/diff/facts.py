"""A study as plain statements, each under a label that stays the same when its value changes."""

from landlang.study.demand import Demand, Matrix
from landlang.study.models import Model, Weighted
from landlang.study.study import BASELINES, Hindcast, Scenario, SimulationSpec, Validation
from landlang.tools.diff.spelling import Speller

Facts = dict[str, str]


def study_facts(spell: Speller) -> Facts:
    study = spell.study
    facts = {"seed": str(study.seed)}
    title = study.title if study.title != study.file.stem.replace("_", " ") else None
    optional = {"title": title, "note": study.note, "ignore": study.ignore, "grid": study.grid}
    facts |= {name: spell.value(value) for name, value in optional.items() if value}
    facts |= {"region": spell.value(study.region)} if study.region else {}
    facts |= {f"param {name}": value for name, value in study.params}
    for land in study.classes:
        facts[f"class {land.name}"] = f"codes {spell.value(land.codes)}"
        facts[f"class {land.name}: look"] = f'"{land.label}" in {land.color}'
    facts |= {f"map {entry.year}": spell.definition(entry.source) for entry in study.maps}
    facts |= {f"driver {driver.name}": spell.definition(driver.expr) for driver in study.drivers}
    facts |= {f"zone {zone.name}": spell.definition(zone.expr) for zone in study.zones}
    for measure in study.measures:
        rates = zip(study.classes, measure.per_square_metre, strict=True)
        amounts = sorted(f"{land.name} {rate * 1e4:.12g}" for land, rate in rates if rate)
        facts[f"measure {measure.name}"] = f"{', '.join(amounts)} {measure.unit} per ha"
    for file in study.downloads:
        facts[f"download {spell.value(file.path)}"] = f"{file.url} ({file.sha256})"
    return facts


def course_facts(spell: Speller, spec: SimulationSpec) -> Facts:
    """All but its rules."""
    step = spec.years[0] - spec.start
    facts = {
        "start": str(spec.start),
        "until": str(spec.years[-1]),
        "step": "1 year" if step == 1 else f"{step} years",
        "demand": _demand(spell, spec.demand),
        "displace": f"{spec.displace * 100:g} %",
        "runs": str(spec.runs),
    }
    for stock in spec.stocks:
        start, change = spell.value(stock.start), spell.value(stock.change)
        facts[f"stock {stock.name}"] = f"{{ start = {start}, change = {change} }}"
    for wish in spec.class_demands:
        facts[f"demand for {spell.classes((wish.land_class,))}"] = (
            f"{spell.value(wish.area)} (in m2)"
        )
    study = spell.study
    usual = {item.name: spell.definition(item.expr) for item in study.drivers}
    usual |= {item.name: spell.definition(item.expr) for item in study.zones}
    for driver in spec.overrides:
        if usual.get(driver.name) != (text := spell.definition(driver.expr)):
            facts[f"override of driver {driver.name}"] = text
    if isinstance(spec, Scenario):
        own = {zone.name: spell.definition(zone.expr) for zone in spec.zones}
        facts |= {f"own zone {name}": text for name, text in own.items() if usual.get(name) != text}
        facts |= _model(spell, spec.model, "model")
    for model in spec.models if isinstance(spec, Hindcast) else ():
        if model.name not in BASELINES:
            facts |= _model(spell, model, f"model {model.name}")
    return facts


def validation_facts(spell: Speller, validation: Validation) -> Facts:
    block = f"({validation.block:g} m)" if validation.block else ""
    facts = course_facts(spell, validation.hindcast)
    facts |= {"protocol": validation.protocol + block, "refit": spell.value(validation.refit)}
    for sweep in validation.sweeps:
        facts[f"sweep {sweep.param}"] = spell.value(tuple(value for value, _ in sweep.points))
    return facts | {f"expect {expected.text}": "" for expected in validation.expectations}


def _demand(spell: Speller, demand: Demand) -> str:
    if isinstance(demand, Matrix):
        rates = sorted(
            f"{spell.classes((source,))} -> {spell.classes((target,))} {rate * 100:g} %"
            for source, row in enumerate(demand.rows)
            for target, rate in enumerate(row)
            if rate and source != target
        )
        return f"matrix({', '.join(rates)}, years = {demand.years})"
    periods = ", ".join(f"{first} -> {last}" for first, last in demand.periods)
    return spell.value(demand.model_copy(update={"periods": ()})) + f" over {periods}" * bool(
        periods
    )


def _model(spell: Speller, model: Model, label: str) -> Facts:
    """A label with a colon belongs to the one before the colon."""
    fusion = spell.value(model.fusion)
    if isinstance(model.fusion, Weighted):
        fusion = " + ".join(f"{weight:g} * {name}" for name, weight in model.fusion.weights)
    parts = {"fuse": fusion, "allocate": spell.value(model.allocator)}
    fit = {"fit": model.fit, "fit zone": model.fit_zone, "follows_demand": model.follows_demand}
    parts |= {name: spell.value(value) for name, value in fit.items()}
    declared = {driver.name for driver in spell.study.drivers}
    for learner in model.learners:
        parts[f"learner {learner.name}"] = spell.value(learner.options)
        drivers = [d.name if d.name in declared else spell.value(d.expr) for d in learner.drivers]
        if set(drivers) != declared:
            parts[f"driver list of {learner.name}"] = f"[{', '.join(drivers)}]"
    return {label: model.name} | {f"{label}: {key}": text for key, text in parts.items()}
