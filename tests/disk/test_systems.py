"""What differs between systems: line endings, code pages, drives, and the names of files."""

import io
import json
import ntpath
import os
import sys
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest

from landlang import api
from landlang.cli.arguments import shell_word
from landlang.disk import paths
from landlang.disk.scratch import scratch_in
from tests.command_line import landlang
from tests.disks import files
from tests.gis import NORTH, WEST, block, write_vector
from tests.studies import sprawling, write_study

TREND = "scenario trend { until = 2011, model = random }\n"
CHINESE = "scenario 趋势 { until = 2011, model = random, runs = 2, cap 城镇 <= 450 km2 }\n"


def chinese_study(folder):
    folder.mkdir()
    study = write_study(folder, sprawling(), CHINESE)
    study.write_bytes(study.read_bytes().replace(b"town", "城镇".encode()))
    return study


def test_results_have_the_same_bytes_under_the_text_files_of_windows(tmp_path, monkeypatch):
    def windows_open(file, mode="r", buffering=-1, encoding=None, errors=None, newline=None, **it):
        if "b" not in mode:
            encoding = "cp1252" if encoding in (None, "locale") else encoding
            newline = "\r\n" if newline is None and "r" not in mode else newline
        return plain_open(file, mode, buffering, encoding, errors, newline, **it)

    study, plain_open = chinese_study(tmp_path / "研究 é"), io.open
    plain = files(api.run(study, cache=tmp_path / "cache").folder)
    monkeypatch.setattr(io, "open", windows_open)
    found = files(api.run(study).folder)
    assert b"\r" not in found.pop("summary.json") and plain.pop("summary.json")  # It has timings.
    assert found == plain
    texts = [name for name in found if name.endswith((".json", ".html", ".svg"))]
    assert len(texts) > 2 and [name for name in texts if b"\r" in found[name]] == []


@pytest.mark.parametrize("encoding", ["cp1252", "cp437", "cp936"])
def test_every_command_prints_chinese_under_a_code_page(encoding, tmp_path):
    study = chinese_study(tmp_path / "研究 é")
    edited, wrong = study.with_name("edited.lus"), study.with_name("wrong.lus")
    edited.write_bytes(study.read_bytes().replace(b"450", b"445"))
    wrong.write_bytes(study.read_bytes().replace(b"cap ", "cap 大".encode()))
    for words, status, shown in [
        (["check", study], 0, "研究 é"),
        (["check", wrong], 1, "大城镇"),
        (["plan", study], 0, "趋势"),
        (["run", study], 0, "km²"),
        (["explain", study, "--at", f"{WEST + 500},{NORTH - 500}"], 0, "趋势"),
        (["diff", study, edited], 0, "城镇"),
        (["fmt", "--check", study], 1, "研究 é"),
        (["cache", study], 0, "研究 é"),
        (["explain", study, "没有"], 2, "没有"),
    ]:
        outcome = landlang(*words, encoding=encoding)
        assert outcome.status == status and shown in outcome.out + outcome.err, outcome
    printed = landlang("check", "--json", wrong, encoding=encoding).out
    assert printed.isascii() and "大城镇" in json.loads(printed)[0]["message"]


@pytest.mark.parametrize(
    ("path", "shown"),
    [
        (r"C:\study\data\a.tif", "data/a.tif"),
        (r"c:\Maps\a.tif", "../Maps/a.tif"),
        (r"D:\maps\a.tif", "D:/maps/a.tif"),
        (r"\\server\share\a.tif", "//server/share/a.tif"),
    ],
)
def test_a_path_on_another_drive_is_shown_in_full(path, shown, monkeypatch):
    monkeypatch.setattr(paths, "os", SimpleNamespace(path=ntpath))
    assert paths.shown_path(PureWindowsPath(path), PureWindowsPath(r"C:\study")) == shown


@pytest.fixture
def other_drive(tmp_path):
    if sys.platform != "win32" or "LANDLANG_OTHER_DRIVE" not in os.environ:
        pytest.skip("this needs Windows, and a folder in LANDLANG_OTHER_DRIVE")
    with scratch_in(Path(os.environ["LANDLANG_OTHER_DRIVE"])) as folder:
        assert folder.resolve().drive != tmp_path.drive
        yield folder


def test_the_data_and_the_results_may_lie_on_another_drive(other_drive, tmp_path):
    text = write_study(other_drive, sprawling(), TREND).read_text()
    old, new, local = tmp_path / "old.lus", tmp_path / "new.lus", other_drive / "study.lus"
    old.write_text(text.replace('raster("', f'raster("{other_drive}\\'))
    new.write_text("seed = 5\n" + old.read_text().replace("2000.tif", "copy.tif"))
    (other_drive / "copy.tif").write_bytes((other_drive / "2000.tif").read_bytes())
    there, here = api.run(old, out=other_drive / "out").folder, api.run(new).folder
    recorded = json.loads((there / "run.json").read_bytes())["inputs"]
    assert {"old.lus", f"{other_drive.as_posix()}/2000.tif"} <= recorded.keys()
    moved = f"{other_drive.as_posix()}/copy.tif has the same content as "
    for sides in ((old, new), (there, here), (local, new)):
        assert moved in landlang("diff", *sides).out
    assert landlang("diff", f"{old}:trend", f"{local}:trend").status == 0
    point = f"{WEST + 500},{NORTH - 500}"
    assert "forest" in landlang("explain", old, "--at", point, "--out", there).out
    assert "until = 2011" in landlang("explain", local).out


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_fmt_keeps_the_line_endings(ending, tmp_path):
    file = tmp_path / "study.lus"
    file.write_bytes(b"seed=1 # why" + ending + b"title='x'\r\nignore=[1]\n")
    (tmp_path / "._study.lus").write_bytes(b"\x00\x05\x16\x07\xff")
    assert [landlang("fmt", *more, tmp_path).status for more in (["--check"], [])] == [1, 0]
    assert file.read_bytes() == ending.join(
        [b"seed = 1  # why", b'title = "x"', b"ignore = [1]", b""]
    )
    assert landlang("fmt", "--check", tmp_path) == (0, "", "")


def test_diff_sees_no_difference_in_line_endings(tmp_path):
    studies = []
    for name, ending in (("unix", b"\n"), ("windows", b"\r\n")):
        (tmp_path / name).mkdir()
        text = 'scenario s {\n until = 2011 # why\n model = random\n demand = table("d.csv")\n}'
        study = write_study(tmp_path / name, sprawling(), text)
        study.write_bytes(study.read_text().encode().replace(b"\n", ending))
        table = b"year,forest (km2),crop (km2),town (km2)\n2011,710,440,450\n"
        study.with_name("d.csv").write_bytes(table.replace(b"\n", ending))
        studies.append(study)
    assert landlang("diff", *studies).out == "no differences\n"
    runs = landlang("diff", *(api.run(study).folder for study in studies)).out
    assert "no cell differs" in runs and "input files" not in runs


def test_tables_whose_names_differ_only_in_case_are_both_written(tmp_path):
    for name, count in (("a", 2), ("b", 4)):
        parts = [block(i * 40 // count, 0, 40 // count, 40, 1000) for i in range(count)]
        write_vector(tmp_path / f"{name}.gpkg", parts, ID=list("wxyz"[:count]))
    text = """zone Ward = partition(vector("a.gpkg", field = "ID"))
    zone ward = partition(vector("b.gpkg", field = "ID"))
    scenario trend { until = 2011, model = random, runs = 3 }"""
    out = api.run(write_study(tmp_path, sprawling(), text)).folder
    names = [name.casefold() for name in files(out)]
    assert len(names) == len(set(names))
    assert {"tables/risk-trend-ward-forest.csv", "tables/risk-trend-ward-forest-2.csv"} <= {*names}


def test_a_scenario_may_be_renamed_to_another_case(tmp_path):
    study = write_study(tmp_path, sprawling(), TREND.replace("trend", "Trend"))
    out = api.run(study).folder
    # Hard links give each file both names, as a disk that ignores case does.
    for name in files(out):
        if not (alias := out / name.replace("Trend", "trend")).exists():
            alias.parent.mkdir(parents=True, exist_ok=True)
            alias.hardlink_to(out / name)
    study.write_text(study.read_text().replace("Trend", "trend"))
    assert api.run(study).map("trend", 2011).shape == (40, 40)
    assert [name for name in files(out) if "Trend" in name] == []


def test_the_cache_and_the_results_add_little_to_a_path(tmp_path, monkeypatch):
    """Windows allows 259 characters, and a folder in OneDrive easily takes 150 of them."""
    lengths, mkdir = [], os.mkdir

    def measured(path, *mode):
        lengths.append(len(str(path)) - len(str(tmp_path)))
        mkdir(path, *mode)

    study = write_study(tmp_path, sprawling(), TREND.replace("}", ", runs = 2 }"))
    monkeypatch.setattr(os, "mkdir", measured)
    api.run(study)
    assert 50 < max(lengths) < 80


@pytest.mark.parametrize(
    ("system", "path", "typed"),
    [
        ("win32", r"C:\maps\study.lus", r"C:\maps\study.lus"),
        ("win32", r"R&D\study.lus", r'"R&D\study.lus"'),
        ("win32", r"my maps\study.lus", r'"my maps\study.lus"'),
        ("darwin", "my maps", "'my maps'"),
    ],
)
def test_a_printed_command_suits_the_shell(system, path, typed, monkeypatch):
    monkeypatch.setattr(sys, "platform", system)
    assert shell_word(Path(path)) == typed
