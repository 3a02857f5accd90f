import re
import shutil
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

from landlang.cli.main import app

PROGRAMS = Path(__file__).parents[1] / "programs"
GREEN = """import "base.lus"
param factor = 1.3
scenario green extends trend {
  protect park
  cap built <= factor * area(built, 2010)
  redline forest >= 20 % of region
  forbid forest -> any in steep
}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copy(PROGRAMS / "support/base.lus", tmp_path)
    (tmp_path / "old.lus").write_text(GREEN)
    monkeypatch.chdir(tmp_path)
    for name in re.findall(r'\("(.+?)"', Path("base.lus").read_text()):
        Path(name).write_text(name)


def diff(*words, status=0):
    result = CliRunner().invoke(app, ["diff", *words])
    assert result.exit_code == status, result.output
    return result.output


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("  protect park\n", "", "park no longer protected"),
        (
            "protect park",
            "protect park, protect water until 2020",
            "water now protected until 2020",
        ),
        ("factor *", "1.5 *", "cap on built loosened from 1.3 x to 1.5 x area(built, 2010)"),
        ("20 %", "0.25", "redline on forest tightened from 20 % to 25 % of region"),
        ("20 % of region", "300 ha", "redline on forest changed from 20 % of region to 3 km2"),
        (
            "in steep",
            "in steep from 2020",
            "ban on forest -> any in steep now applies from 2020, not in every year",
        ),
        ("protect park", "protect park, until = 2040", "until changed from 2030 to 2040"),
        ("protect park", "protect park, model = random", "model changed from auto to random"),
        (
            "protect park",
            "protect park, override zone park = park or steep",
            "own zone park added: park or steep",
        ),
        (
            "protect park",
            "protect park, override driver elevation = elevation - 1 m",
            "override of driver elevation added: elevation - 1 m",
        ),
    ],
)
def test_a_change_is_told_in_words(old, new, said):
    Path("new.lus").write_text(GREEN.replace(old, new))
    assert diff("old.lus", "new.lus") == f"scenario green\n  {said}\n"


@pytest.mark.parametrize(
    ("text", "old", "new", "said"),
    [
        ("zone z = to_road < X", "1 km", "2 * 750 m", "to_road < 1000 m to to_road < 1500 m"),
        ("zone z = to_road < X", "2 cells", "3 cells", "(2 cells) to to_road < (3 cells)"),
        ("grid { cell = X }", "100 m", "1 km", "grid cell changed from 100 m to 1000 m"),
        (
            "model m extends auto { allocate = patches(size = X) }\n"
            "scenario s extends trend { model = m }",
            "5 ha",
            "200 ha",
            "patches(size = 5 ha) to patches(size = 2 km2)",
        ),
        (
            "scenario s extends trend {\n stock jobs { start = 9, change = 1 }\n"
            "demand built = jobs * X }",
            "600 m2",
            "900 m2",
            "demand for built changed from jobs * 600 m2 to jobs * 900 m2",
        ),
        (
            'measure carbon { forest = X, farmland = 5, unit = "tC", per = 1 ha }',
            "120",
            "100",
            "study\n  measure carbon for forest changed from 120 tC per ha to 100 tC per ha",
        ),
        (
            'param d = 1\nmeasure carbon { forest = d, unit = "tC", per = 1 ha }\n'
            "scenario s extends trend { override param d = X }",
            "2",
            "3",
            "to 3\n  measure carbon for forest changed from 2 tC per ha to 3 tC per ha",
        ),
    ],
)
def test_a_figure_has_its_unit(text, old, new, said):
    for name, value in (("a", old), ("b", new)):
        Path(f"{name}.lus").write_text(GREEN + text.replace("X", value))
    assert diff("a.lus", "b.lus").endswith(f"{said}\n")


def test_spelling_and_place_are_no_difference(tmp_path):
    shutil.copytree(tmp_path, "copy")
    respelled = GREEN.replace("20 % of region", "0.2 * area(region)  # the law")
    Path("copy/new.lus").write_text(respelled.replace("any", "[water, built, farmland]"))
    assert diff("old.lus", "copy/new.lus") == "no differences\n"


def test_a_change_inside_a_list_of_codes_is_seen():
    for name, codes in (("a", "[1, 2]"), ("b", "[1, 3]")):
        Path(f"{name}.lus").write_text(f"{GREEN}zone z = elevation == {codes}")
    assert diff("a.lus", "b.lus") == (
        "study\n  zone z changed from (elevation == 1) or (elevation == 2) "
        "to (elevation == 1) or (elevation == 3)\n"
    )


def test_a_new_class_moves_no_rule():
    Path("new.lus").write_text(GREEN + "class fog { codes = [0] }")
    assert diff("old.lus", "new.lus") == "study\n  class fog added: codes [0]\n"


def test_two_scenarios():
    told = diff("old.lus", "green", "trend")
    assert told == diff("old.lus:green", "base.lus:trend").replace(
        "study\n  param factor removed\n\n", ""
    )
    assert "  cap on built removed: it was 1.3 x area(built, 2010)\n" in told
    assert "has no scenario gren" in diff("old.lus", "trend", "gren", status=2)


def commit():
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "x", "--no-gpg-sign"]):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        subprocess.run(["git", *identity, *words], check=True)


def test_a_missing_git_is_named(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "git is not installed" in diff("old.lus", status=2)


def test_a_new_file_is_compared_with_what_it_builds_on():
    commit()
    Path("base.lus").write_text(Path("base.lus").read_text().replace("25 deg", "30 deg"))
    Path("new.lus").write_text(
        'import "old.lus"\nscenario open extends green { lift protect park }'
    )
    assert diff("new.lus") == (
        "study\n  zone steep changed from steepness > 25 deg to steepness > 30 deg\n\n"
        "scenario open\n  added, as green but for:\n  park no longer protected\n"
    )


def test_revisions_bring_their_own_imports():
    commit()
    Path("base.lus").write_text(Path("base.lus").read_text().replace("25 deg", "30 deg"))
    expected = "study\n  zone steep changed from steepness > 25 deg to steepness > 30 deg\n"
    assert diff("old.lus") == diff("HEAD:old.lus", "old.lus") == expected
    commit()
    Path("base.lus").write_text("not a study")
    assert diff("old.lus", "HEAD~1", "HEAD") == diff("HEAD~1..HEAD", "old.lus") == expected
    assert "no revision v9" in diff("old.lus", "v9", status=2)
