import pytest

from landlang.study import expressions as ex
from landlang.study.node import walk

LATER = """
driver people = { 2000: raster("p0.tif"), 2005: raster("p5.tif"), 2006: raster("p6.tif") }
driver answer = distance(built at 2010)
zone town = built
driver both = distance(town) * people
zone crowded = people > 5
model m { fuse = agents(resident = [people, answer]), fit_in = crowded }
"""


@pytest.mark.parametrize("protocol", ["held_out", "in_sample", "blocks(5 km)", "rolling"])
def test_layers_dated_after_the_start_are_dropped(study, protocol):
    text = f"validate v {{ models = [m, auto], protocol = {protocol}, protect crowded }}"
    hindcast = study(LATER + text).validations[0].hindcast
    nodes = list(walk(hindcast))
    assert {n.path.name for n in nodes if isinstance(n, ex.Raster)} == {
        "dem.tif",
        "p0.tif",
        "p5.tif",
    }
    assert {n.year for n in nodes if isinstance(n, ex.ClassMask)} == {None, 2005}
    assert hindcast.models[0].learners[0].options.resident == ("people",)
    assert [m.name for m in hindcast.models] == [
        "m",
        "auto",
        "persistence",
        "random",
        "nearest_edge",
    ]


@pytest.mark.parametrize(
    "line",
    [
        "protect built at 2010",
        "target built = area(built, 2010)",
        "demand = markov(per = partition(built at 2010))",
        "demand = linear(2000 -> 2010)",
        "demand built = area(built, 2010)",
        "stock s { start = area(built, 2010), change = 0 }",
        "override driver to_road = distance(built at 2010)",
        "models = [late]",
        "models = [given]",
    ],
)
def test_reading_the_end_map_is_an_error(codes, line):
    models = "model late extends auto { fit = 2005 -> 2010 }\n"
    models += "model given { fuse = potential(built at 2010) }\n"
    assert codes(f"{models}validate v {{ {line} }}") == ["L050"]


@pytest.mark.parametrize(
    ("settings", "periods"),
    [
        ("", ((2000, 2005),)),
        ("protocol = in_sample", ((2005, 2010),)),
        ("period = 2000 -> 2010, protocol = blocks(9 km)", ((2000, 2010),)),
        ("period = 2000 -> 2005, demand = observed, models = [nearest_edge]", ()),
    ],
)
def test_demand_follows_the_last_known_interval(study, settings, periods):
    assert study(f"validate v {{ {settings} }}").validations[0].hindcast.demand.periods == periods


def test_rolling_scores_each_interval_that_has_one_before_it(study):
    text = (
        'map 1990 = raster("a.tif")\nmap 1980 = raster("b.tif")\nvalidate v { protocol = rolling }'
    )
    earlier = study(text).validations[0].earlier
    assert [(h.start, h.years[-1], h.demand.periods) for h in earlier] == [
        (1990, 2000, ((1980, 1990),)),
        (2000, 2005, ((1990, 2000),)),
    ]


def test_a_sweep_resolves_the_hindcast_again_for_each_value(study):
    text = """
    param seeds = 0.5
    param twice = 2 * seeds
    model m extends auto { allocate = cars(seeds = twice) }
    validate v { models = m, sweep seeds = [0.1, 20 %] }
    """
    validation = study(text).validations[0]
    points = [(value, h.models[0].allocator.seeds) for value, h in validation.sweeps[0].points]
    assert points == [(0.1, 0.2), (0.2, 0.4)]
    assert validation.hindcast.models[0].allocator.seeds == 1


def test_an_expectation_names_only_scored_models(codes):
    assert codes("model m extends auto {}\nvalidate v { expect fom(m) > 0 }") == ["L010"]
