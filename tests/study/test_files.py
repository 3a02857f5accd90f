import random
from pathlib import Path

import pytest

from landlang.study.load import diagnose, load
from landlang.study.node import describe
from landlang.study.resolve.program import Program
from landlang.syntax import limits, tree
from landlang.syntax.parser import parse
from landlang.syntax.printer import flat

PROGRAMS = Path(__file__).parents[1] / "programs"
TOUR = (PROGRAMS / "good/tour.lus").read_text().replace('import "../support/base.lus"', "")


def shuffled(statements, rng):
    lines = [
        f"{flat(s)} {{\n{shuffled(s.items, rng)}\n}}" if isinstance(s, tree.Block) else flat(s)
        for s in statements
    ]
    return "\n".join(rng.sample(lines, len(lines)))


@pytest.mark.parametrize("seed", range(4))
def test_the_order_of_statements_has_no_effect(study, seed):
    text = TOUR + (PROGRAMS / "support/base.lus").read_text()
    other = shuffled(parse(text, Path("x.lus"))[0].statements, random.Random(seed))
    assert describe(study(other, base=False)) == describe(study(text, base=False))


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("  ", "\t").replace("\n", " \t\n"),
        lambda text: text.replace(" = ", "\u00a0=\u3000").rstrip(),
        lambda text: text.replace(" {\n", "\n{\n"),
        lambda text: text.replace('"/', '"\\').replace("std/models/", "std\\models\\"),
    ],
)
def test_a_file_means_the_same_however_it_was_saved(study, save):
    files = {"clean.lus": 'import "base.lus"\n' + TOUR}
    clean = study(files["clean.lus"], base=False)
    assert describe(study(save(files["clean.lus"]), base=False)) == describe(clean)


def test_composed_and_decomposed_accents_are_one_name(study):
    found = study("class for\u00eat { codes = [9] }\ndriver d = distance(fore\u0302t)")
    assert found.drivers[0].expr.to.classes == (4,)


def test_backslashes_are_separators_and_not_escapes(study, tmp_path):
    text = r"""
    param folder = "new\tables\"
    layer a = raster(folder + "a.tif")
    driver a1 = a
    driver a2 = vector("x.shp", where = "\"NAME\" = 'b'")
    """
    first, second, *_ = study(text).drivers
    assert first.expr.path == tmp_path / "new/tables/a.tif"
    assert second.expr.where == "\"NAME\" = 'b'"


def test_a_path_starts_at_the_file_that_wrote_it(study, tmp_path):
    files = {"sub/data.lus": 'param folder = "maps"\ndriver a = raster("a.tif")'}
    drivers = study('import "sub/data.lus"\ndriver b = raster(folder + "/b.tif")', files).drivers
    assert [d.expr.path for d in drivers[:2]] == [
        tmp_path / "sub/a.tif",
        tmp_path / "sub/maps/b.tif",
    ]


def test_a_path_from_the_command_line_starts_at_the_working_folder(study, tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "beside").mkdir()
    (tmp_path / "beside/a.tif").touch()
    monkeypatch.chdir(tmp_path / "elsewhere")
    text = 'param folder = "x"\ndriver a = raster(folder + "/a.tif")'
    for typed, meant in (("my maps", "elsewhere/my maps"), ("beside", "beside")):
        assert study(text, params={"folder": typed}).drivers[0].expr.path.parent == tmp_path / meant


def test_a_param_may_hold_an_amount_a_year_or_a_model(study):
    text = """
    param most = 5 ha, param end = 2020, param chosen = auto
    scenario s { until = end, model = chosen, cap built <= most }
    """
    found = study(text, params={"most": "2km2", "end": "2012", "chosen": "random"})
    [scenario] = found.scenarios
    assert (scenario.rules[0].limit.value, scenario.years) == (2e6, (2011, 2012))
    assert scenario.model.name == "random"
    assert found.params == (("chosen", "random"), ("end", "2012"), ("most", "2 km2"))


def test_a_file_is_loaded_once_and_an_alias_keeps_names_apart(study):
    files = {
        "a.lus": 'import "base.lus"\nzone site = vector("a.shp")\npolicy keep { protect site }',
        "b.lus": 'import "./base.lus"\nzone site = vector("b.shp")\npolicy keep { protect site }',
    }
    text = 'import "a.lus" as a\nimport "b.lus" as b\n'
    text += "scenario s extends trend { apply [b.keep, a.keep] }"
    rules = study(text, files).scenarios[-1].rules
    assert [rule.zone.expr.path.name for rule in rules] == ["a.shp", "b.shp"]


def test_only_own_scenarios_and_their_ancestors_run(study):
    files = {"more.lus": "scenario other extends trend {}\nvalidate theirs {}"}
    found = study('import "more.lus"\nscenario b extends a {}\nscenario a extends trend {}', files)
    assert [(s.name, s.parent) for s in found.scenarios] == [
        ("trend", None),
        ("a", "trend"),
        ("b", "a"),
    ]
    assert found.validations == ()


def test_a_policy_file_changes_nothing_that_it_extends(study, tmp_path):
    text = """
    driver rain = raster("rain.tif")
    zone wet = rain > 2000
    scenario green extends trend { protect wet }
    scenario refitted extends trend { model = auto }
    """
    trend, green, refitted = study(text).scenarios
    assert describe(trend) == describe(load(tmp_path / "base.lus")[0].scenarios[0])
    assert describe(green.model) == describe(trend.model)
    assert "rain" in [driver.name for driver in refitted.model.learners[0].drivers]


def test_classes_of_a_legend_merge(study):
    legend = "\n".join(f"class {n} {{ codes = [{i}] }}" for i, n in enumerate("abcde", 1))
    text = """
    import "legend.lus" as old
    class a { codes = [old.c, old.a, 9] }
    ignore = [0, old.e]
    map 2000 = raster("a.tif")
    """
    found = study(text, {"legend.lus": legend + "\nignore = [255]"}, base=False)
    assert [(c.name, c.codes) for c in found.classes] == [
        ("b", (2,)),
        ("a", (3, 1, 9)),
        ("d", (4,)),
    ]
    assert found.ignore == (0, 5, 255)


def test_every_class_gets_a_colour_of_its_own(study):
    text = "\n".join(f"class forest_{n} {{ codes = [{n}] }}" for n in range(5, limits.CLASSES + 1))
    assert len({each.color for each in study(text).classes}) == limits.CLASSES


def chain(first, link, count):
    return "\n".join([first, *(link.format(n + 1, n) for n in range(count))])


@pytest.mark.parametrize(
    "text",
    [
        "#" * limits.FILE_BYTES,
        "param a = " + "(" * 5000 + "1" + ")" * 5000,
        "param a = " + " + ".join(["1"] * 5000),
        "param a = " + "-" * 5000 + "1",
        chain("layer a0 = to_road", "layer a{0} = a{1} + a{1}", 60),
        chain("layer a0 = to_road", "layer a{0} = abs(a{1})", 400),
        chain("layer a400 = to_road", "layer a{1} = slope(a{0}) * 1 m / 1 deg", 400),
        chain('param a0 = "x"', "param a{0} = a{1} + a{1}", 60) + "\ntitle = a60",
        chain("scenario a0 extends trend {}", "scenario a{0} extends a{1} {{}}", 60),
        chain("policy a0 {}", "policy a{0} {{ apply a{1} }}", 60),
        chain("", "class c{0} {{ codes = [10{0}] }}", limits.CLASSES),
        f"zone {'z' * 300} = park",
        chain("zone a9 = park", "zone a{1} = " + "[" * 40 + "a{0}" + "]" * 40, 9),
        chain("layer a9 = to_road", "layer a{1} = " + "min(" * 20 + "a{0}" + ")" * 20, 9),
        chain("", "policy p{0} {{}}", limits.BLOCKS + 1),
        "scenario s extends trend {" + "protect park," * (limits.RULES + 1) + "}",
        "model m { fuse = learned(" + "uniform()," * (limits.LEARNERS + 1) + ") }",
    ],
    ids=lambda text: text[:30],
)
def test_a_study_that_exceeds_a_limit_is_refused(codes, text):
    assert set(codes(text)) == {"L006"}


def test_the_depth_of_imports_is_limited(codes):
    files = {f"{n}.lus": f'import "{n + 1}.lus"' for n in range(limits.IMPORT_DEPTH + 1)}
    assert codes('import "0.lus"', files) == ["L006"]


@pytest.mark.parametrize("name", ["../up", "a/b", "a\\b", '"../up"', "a.b", "..", "NUL", "TREND"])
def test_a_name_cannot_redirect_an_output_path(codes, name):
    assert set(codes(f"scenario {name} extends trend {{}}")) <= {"L003", "L004", "L013"}


def test_a_model_cannot_take_a_baselines_place(codes):
    assert codes("model random extends auto {}\nmodel Auto extends auto {}") == ["L011", "L013"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("model mine extends auto {}", []),
        ("model mine extends outo {}", ["L010"]),
        ("scenario s { until = 2020 }", ["L016", "L016"]),
        ("# nothing yet", ["L016", "L016"]),
    ],
)
def test_only_a_library_may_lack_maps_and_classes(tmp_path, text, expected):
    (tmp_path / "file.lus").write_text(text)
    assert [found.code.id for found in diagnose(Program(tmp_path / "file.lus"))] == expected
