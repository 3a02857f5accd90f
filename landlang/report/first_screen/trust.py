"""Whether the model earned trust: each validation's verdict, without the names of its scores."""

from collections.abc import Iterator

from landlang.assess.summary import Summary
from landlang.assess.wording import OBSERVED, counted, listed
from landlang.report.blocks import Rating, Statement
from landlang.report.sections.verdict import judged_model, tuned_models, verdict
from landlang.study.study import BASELINES, Study

LEADS: dict[Rating, str] = {"good": "Yes", "doubt": "Only in part", "bad": "No"}
FORECAST = "It saw the maps up to {start}, and had to predict {end}."
TESTS = {
    "in_sample": "It simulated {start} to {end}, but it had learned from those years. That "
    "flatters it.",
    "blocks": "It simulated {start} to {end}, after learning from the same years in other places. "
    "That is no test of a forecast.",
}
RECIPE = (
    "The model's recipe was chosen on six reference regions, which are named beside its scores. "
    "If this is one of them, the test flatters it."
)


def statements(study: Study, summary: Summary) -> Iterator[Statement]:
    yield from (_statement(summary, name) for name in summary.validation)
    if any(judged_model(summary, n) in tuned_models(study, n) for n in summary.validation):
        yield Statement("", RECIPE)
    tested = {model for models in summary.validation.values() for model in models}
    if untested := sorted({each.model for each in summary.scenarios.values()} - tested):
        text = (
            "Nothing here shows that it places change better than chance would. "
            "A `validate` block would test that on the mapped past."
        )
        models = listed(f"`{name}`" for name in untested)
        yield Statement(f"The model {models} was not tested.", text, "doubt")


def _statement(summary: Summary, name: str) -> Statement:
    found, hindcast = verdict(summary, name), summary.hindcasts[name]
    if not found.aspects:
        return Statement(f"{found.headline}.", found.detail, found.rating)
    start, end = hindcast.period
    several = len({*summary.validation[name]} - set(BASELINES)) > 1
    model = f" of `{judged_model(summary, name)}`" * several
    test = f"a test{model} over {counted(end - start, 'year')}"
    if len(summary.validation) > 1:
        test = f"the test {name}{model}"
    text = TESTS.get(hindcast.protocol, FORECAST).format(start=start, end=end)
    if hindcast.demand == OBSERVED:
        text += " It was told how much would change, so only the places were tested."
    points = [each.plain or each.detail for each in found.aspects]
    points += [
        f"It missed the study's own bar, `{e.expect}`." for e in hindcast.expectations if not e.met
    ]
    for model, loss in hindcast.loss_test.models.items() if hindcast.loss_test else ():
        if model not in BASELINES and loss.beats_benchmark is not None:
            verb = "beats" if loss.beats_benchmark else "does not beat"
            points.append(f"`{model}` {verb} the benchmark model of the carbon standard VT0007.")
    return Statement(f"{LEADS[found.rating]}, in {test}.", text, found.rating, points)
