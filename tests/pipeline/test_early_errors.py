"""`check` reports what a run would meet later, and fits nothing to find it."""

import numpy as np
import pytest

import landlang
from landlang import api
from landlang.learn.members import Member
from landlang.tasks.progress import ProgressListener
from tests.gis import block, write_vector
from tests.studies import CROP, sprawling, write_study

COLUMNS = np.broadcast_to(np.arange(40), (40, 40))
# Land changes in columns 18, 19 and 29 until 2010, and then in columns 16 and 17.
MAPS = sprawling() | {2020: np.where(np.isin(COLUMNS, (16, 17)), CROP, sprawling()[2010])}
LOCAL = """
param edge = 40
layer column = raster("column.tif")
zone west = column < edge
model local extends auto { fit_in = west }
"""
TREND = "scenario trend { until = 2030 }"


@pytest.fixture(autouse=True)
def no_fit(monkeypatch):
    monkeypatch.setattr(Member, "fit", lambda *_: pytest.fail("a learner was fitted"))


@pytest.fixture
def study(tmp_path):
    return lambda text: write_study(tmp_path, MAPS, text, layers={"column": COLUMNS})


def codes(found):
    return [each.code.id for each in found if each.severity == "error"]


@pytest.mark.parametrize(
    "text",
    [
        "scenario a { model = local, until = 2030, override param edge = 5 }",
        "scenario a { model = local, until = 2030, sweep edge = [4, 5, 40] }",
        "scenario a { model = local, until = 2030, runs = 5, vary edge = between(2, 40) }",
        "validate past { models = [local], sweep edge = [4, 5, 40] }",
    ],
)
def test_a_zone_without_change_is_reported_once(study, text):
    assert codes(api.check(study(LOCAL + text))) == ["M001"]
    assert codes(api.check(study(LOCAL + "scenario a { model = local, until = 2030 }"))) == []


def test_an_earlier_interval_of_a_rolling_validation_is_checked(tmp_path):
    maps = MAPS | {2030: np.where(COLUMNS == 15, CROP, MAPS[2020])}
    for protocol, expected in (("held_out", []), ("rolling", ["M001"])):
        text = f"{LOCAL}validate past {{ models = [local], protocol = {protocol} }}"
        path = write_study(tmp_path, maps, text, layers={"column": COLUMNS})
        assert codes(api.check(path, {"edge": 18})) == expected


def test_each_model_is_reported_beside_the_errors_of_rules(study):
    text = """
    model twin extends local {}
    scenario a { model = local, until = 2030 }
    scenario b extends a { redline forest >= 2000 km2 }
    scenario c { model = twin, until = 2030 }
    """
    found = api.check(study(LOCAL + text), {"edge": 5})
    assert codes(found) == ["M001", "M001", "P001"]
    assert [each.message.split()[1] for each in found[:2]] == ["local", "twin"]


def test_blocks_are_blamed_on_their_own_validation(study):
    path = study("""
    validate a { period = 2000 -> 2010, models = [auto], protocol = blocks(50 km) }
    validate b { period = 2000 -> 2010, models = [auto], protocol = blocks(5 km) }
    validate c { period = 2010 -> 2020, models = [auto], protocol = blocks(50 km) }
    validate d { period = 2000 -> 2010, models = [auto], protocol = blocks(60 km) }
    """)
    found, lines = api.check(path), path.read_text().splitlines()
    assert codes(found) == ["M003"] * 3
    assert [lines[each.span.line - 1].split()[1] for each in found] == ["a", "c", "d"]


@pytest.mark.parametrize(
    ("layer", "code"),
    [
        ("distance(column == 99)", "D019"),
        ('distance(town and vector("parts.gpkg", field = "name") == "Nord")', "D020"),
        ('distance(raster("cut.tif") == 3)', "D002"),
    ],
)
@pytest.mark.parametrize(
    "text",
    [
        "driver near = { 2000: LAYER, 2020: distance(column == 3) }\n" + TREND,
        "driver near = distance(column == 3)\nscenario a { until = 2040, override driver near = "
        "{ 2020: near, 2030: LAYER } }",
    ],
)
def test_every_version_of_a_dated_driver_is_read(study, tmp_path, text, layer, code):
    path = study(LOCAL + text.replace("LAYER", layer))
    write_vector(tmp_path / "parts.gpkg", [block(0, 0, 40, 40, cell=1000)], name=["North"])
    (tmp_path / "cut.tif").write_bytes((tmp_path / "column.tif").read_bytes()[:-500])
    assert codes(api.check(path)) == [code]


def test_a_distance_to_a_class_is_not_computed_for_every_fit(study):
    labels = []

    class Listener(ProgressListener):
        def task(self, task):
            labels.append(task.label)
            return super().task(task)

    text = "driver near = distance(town)\nscenario a { model = local, until = 2030 }"
    assert api.check(study(LOCAL + text), listener=Listener()) == []
    assert sum(label.startswith("distance") for label in labels) == 1


def test_a_run_checks_only_its_own_fits(study):
    path = study(LOCAL + "scenario a { model = local, until = 2030 }\n" + TREND)
    with pytest.raises(landlang.StudyError, match="M001"):
        api.run(path, {"edge": 5}, only=["a"])
    with pytest.raises(pytest.fail.Exception, match="a learner was fitted"):
        api.run(path, {"edge": 5}, only=["trend"])


def test_simulate_reports_all_errors_before_it_fits(study):
    path = study(LOCAL + "scenario a { model = local, until = 2030, redline forest >= 2000 km2 }")
    arrays = {f"{year}.tif": cells + 1 for year, cells in MAPS.items()} | {"column.tif": COLUMNS}
    with pytest.raises(landlang.StudyError) as raised:
        landlang.simulate(path.read_text(), arrays, cell=1000, params={"edge": 5})
    assert codes(raised.value.diagnostics) == ["P001", "M001"]
