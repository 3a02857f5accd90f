"""A spelling that is not in the manual either means the same or gets the right fix."""

import pytest

from landlang.diagnostics.diagnostic import StudyError
from landlang.study.strictness import meaning

PARENT = """scenario parent extends trend {
  protect park
  cap built <= 1.2 * area(built)
}
"""


def child(lines):
    return f"{PARENT}scenario child extends parent {{\n{lines}\n}}"


def test_a_slash_before_a_unit_is_per(study):
    slash, per = (
        study(child(f"cap forest -> any <= 5 ha {word} year")).scenarios[-1].rules[-1]
        for word in ("/", "per")
    )
    assert meaning(slash) == meaning(per)
    assert slash.limit.value == 50_000


def test_a_bare_kind_of_learner_can_be_fused(study):
    text = "model m { fuse = logistic }\nscenario s extends trend { model = m }"
    assert [each.options.name for each in study(text).scenarios[-1].model.learners] == ["logistic"]


def test_a_policy_sets_displace_unless_its_scenario_or_another_policy_does(study, codes):
    policies = "policy a { displace = 40 % }\npolicy b { displace = 0 % }\n"
    for lines, share in (("apply a", 0.4), ("displace = 10 %, apply a", 0.1)):
        assert study(policies + child(lines)).scenarios[-1].displace == share
    assert codes(policies + child("apply [a, b]")) == ["L011"]


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("class shrub { codes = [10-19] }", "list each value"),
        ('zone clay = raster("soil.tif") == [1-3, 5]', "list each value"),
        ('zone clay = raster("soil.tif") in [1, 3]', "`== [1, 2]`"),
        ("zone mid = 1 m < elevation < 9 m", "two comparisons"),
        ("zone north = district == North", 'in quotes: "North"'),
        ('layer rain = {\n2000: raster("a.tif")\n2010: raster("b.tif")\n}', "with a comma"),
        ("layer rain = { 2000: 1, 2010: 2 }", "`param rain = ...`"),
        ("// a note", "`#`"),
        (child("redline forest in park >= 9 km2"), "`redline forest >= 9 km2 in park`"),
        (child("lift park"), "`lift protect park`"),
        (child("lift cap built"), "`lift cap built <= 1.2 * area(built)`"),
        (child("cap built <= 1.5 * area(built, 2010)"), "`override cap built"),
        (child("cap water <= { 2010: 1 km2, 2020: 2 km2 }"), "use it in a stock"),
        (child("demand built = { 2012: 1 km2 }"), "add a value for 2011"),
        (child("stock parent { start = 1, change = 1 }"), "rename this one"),
        (child('model = "auto"'), "remove the quotes"),
        (child("protect steep in each district"), "`protect steep`"),
    ],
)
def test_a_mistake_gets_one_error_with_its_fix(study, text, fix):
    with pytest.raises(StudyError) as raised:
        study(text)
    [found] = raised.value.diagnostics
    assert fix in found.fix
    assert "override scenario" not in found.fix
