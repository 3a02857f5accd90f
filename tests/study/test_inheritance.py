import pytest

from landlang.study import expressions as ex
from landlang.study.load import load
from landlang.study.node import describe, walk

GREEN = """
policy parks { protect park as national, hold forest for 5 years }
scenario green extends trend {
  apply parks
  forbid forest -> [built, farmland] from 2015 in steep
  cap built <= 5 km2 as boundary
  redline forest >= 20 % of region
}
"""


@pytest.fixture
def child(study):
    return lambda body, more="": study(
        f"{GREEN}{more}\nscenario z extends green {{\n{body}\n}}"
    ).scenarios[-1]


def texts(rules):
    return [rule.text for rule in rules]


def test_settings_replace_and_rules_accumulate_after_the_inherited(child):
    scenario = child("until = 2021, step = 5 years, cap farmland <= 1 km2")
    assert scenario.years == (2015, 2020, 2021)
    assert texts(scenario.rules) == [
        "hold forest for 5 years",
        "protect park as national",
        "cap built <= 5 km2 as boundary",
        "forbid forest -> [built, farmland] in steep from 2015",
        "redline forest >= 20 % of region",
        "cap farmland <= 1 km2",
    ]


@pytest.mark.parametrize(
    ("line", "gone"),
    [
        ("lift national", ["protect"]),
        ("lift protect  park", ["protect"]),
        ("lift parks", ["hold", "protect"]),
        ("lift forbid forest->[farmland,built] in steep from 2015", ["forbid"]),
        ("lift cap built <= 500 ha", ["cap"]),
    ],
)
def test_lift_takes_a_name_a_text_or_a_policy(child, line, gone):
    scenario = child(line)
    assert [text.split()[0] for text in texts(scenario.lifted)] == gone
    assert len(scenario.rules) == 5 - len(gone)


def test_a_policy_counts_once_and_brings_back_what_was_lifted(child, study):
    assert len(child("apply [parks, wider]", "policy wider extends parks {}").rules) == 5
    text = "scenario h extends green { lift national }\nscenario z extends h { apply parks }"
    again = study(GREEN + text).scenarios[-1]
    assert (len(again.rules), again.lifted) == (5, ())


@pytest.mark.parametrize("name", ["", " as boundary"])
def test_an_override_takes_the_place_and_the_name(child, name):
    rule = child(f"override cap built <= 9 km2{name}").rules[2]
    assert (rule.name, rule.limit.value) == ("boundary", 9e6)


@pytest.mark.parametrize(
    ("line", "redundant"),
    [
        ("cap built <= 600 ha", True),
        ("redline forest >= 0.1 * area(region) from 2020", True),
        ("hold forest for 2 years", True),
        ("cap built <= 4 km2", False),
        ("cap built <= 6 km2 in park", False),
        ("cap built <= 6 * area(built)", False),
        ("redline built >= 1 km2", False),
        ("lift boundary, cap built <= 6 km2", False),
    ],
)
def test_only_a_rule_that_is_surely_looser_is_refused(child, codes, line, redundant):
    if redundant:
        assert codes(f"{GREEN}scenario z extends green {{ {line} }}") == ["L043"]
    else:
        assert child(line).rules[-1].text == line.split(", ")[-1]


def test_two_policies_cannot_both_override_one_rule(codes):
    policies = "".join(
        f"policy p{n} {{ override cap built <= {n} km2 as boundary }}\n" for n in (6, 7)
    )
    assert codes(f"{GREEN}{policies}scenario z extends green {{ apply [p6, p7] }}") == ["L011"]


def test_inherited_rules_follow_an_overridden_zone(child):
    zone = child('override zone park = park or vector("more.shp")').rules[1].zone
    assert [node.path.name for node in walk(zone) if hasattr(node, "path")] == [
        "park.shp",
        "more.shp",
    ]


def test_an_overridden_driver_changes_what_derives_from_it_and_not_the_fit(child):
    scenario = child('override driver elevation = { 2010: elevation, 2020: raster("new.tif") }')
    assert describe(scenario.model) == describe(child("").model)
    elevation, steepness = scenario.overrides
    assert [(y, layer.path.name) for y, layer in elevation.expr.layers] == [
        (2010, "dem.tif"),
        (2020, "new.tif"),
    ]
    assert describe(steepness.expr.of) == describe(elevation.expr)


def test_a_zone_in_a_driver_stays_where_it_started(study):
    text = "zone town = built\ndriver to_zone = distance(town)\nscenario s { until = 2020 }"
    [override] = study(text).scenarios[0].overrides
    assert (override.name, override.expr.to.year) == ("to_zone", 2010)


def test_any_means_every_other_class(child):
    first, second = child("forbid any -> water\nforbid built -> any").rules[-2:]
    assert (first.sources, first.targets) == ((0, 1, 2), (3,))
    assert (second.sources, second.targets) == ((2,), (0, 1, 3))


def test_a_stock_and_a_class_demand_can_be_replaced(study):
    text = """
    scenario a extends trend { stock n { start = 1, change = n }, demand built = n * 1 ha }
    scenario b extends a { override stock n { start = 2, change = 0 }, demand built = n * 2 ha }
    """
    last = study(text).scenarios[-1]
    assert [stock.start.value for stock in last.stocks] == [2]
    [demand] = last.class_demands
    assert (type(demand.area.left), demand.area.right.value) == (ex.StockValue, 2e4)


def test_a_models_learners_are_private_and_can_be_overridden(study, codes):
    text = """
    learner one = uniform()
    model a { learner one = logistic(), learner two = mlp(), fuse = (3 * one + two) / 4 }
    model b extends a { override learner two = boosted_trees(drivers = to_road) }
    scenario s { until = 2020, model = b }
    """
    model = study(text).scenarios[0].model
    assert model.fusion.weights == (("one", 0.75), ("two", 0.25))
    assert [(lr.options.name, len(lr.drivers)) for lr in model.learners] == [
        ("logistic", 4),
        ("boosted_trees", 1),
    ]
    assert codes(text + "model c { fuse = two }") == ["L010"]


def test_a_scenarios_own_names_do_not_reach_into_its_model(child):
    assert child("model = nearest_edge, zone edges = park").model.learners[0].name == "edges"


def test_overriding_a_driver_that_the_model_was_not_fitted_with_gives_a_warning(study, tmp_path):
    study('driver a = raster("a.tif")\nscenario s extends trend { override driver a = 2 * a }')
    assert [found.code.id for found in load(tmp_path / "study.lus")[1]] == ["L046"]


def test_a_policy_may_use_a_zone_of_the_scenario_that_applies_it(child, codes):
    policy = "policy local { protect site }"
    assert child("zone site = steep, apply local", policy).rules[-1].zone.name == "site"
    assert codes(policy) == ["L010"]
