"""What saves room on the disk for a huge map, with every size set so that a small one is huge."""

import numpy as np
import pytest

import landlang
from landlang.pipeline import geotiffs, job
from landlang.tasks import entry
from landlang.tasks.context import Context
from tests.studies import evolving, write_study

SHAPE = (90, 100)
STUDY = """
driver height = raster("height.tif")
scenario green { until = 2016, cap town <= area(town) }"""


@pytest.fixture
def study(tmp_path):
    before, after = evolving(0, SHAPE, change=0.1)
    height = np.random.default_rng(0).random(SHAPE, np.float32)
    return write_study(tmp_path, {2008: before, 2010: after}, STUDY, layers={"height": height})


def make_huge(monkeypatch):
    monkeypatch.setattr(entry, "LARGE_GRID", 0)
    monkeypatch.setattr(geotiffs, "HUGE_FILE", 0)
    monkeypatch.setattr(job, "HUGE_LAYER", 3 * SHAPE[0] * SHAPE[1])
    monkeypatch.setattr(job, "HUGE_ENTRY", 3 * SHAPE[0] * SHAPE[1])


def maps(results):
    return {p.relative_to(results.folder): p.read_bytes() for p in results.folder.rglob("*.tif")}


def cached_drivers(cache):
    return [path for path in cache.rglob("raster.json") if "<f4" in path.read_text()]


def test_the_maps_are_the_same_and_the_cache_is_far_smaller(study, tmp_path, monkeypatch):
    def run(name):
        found = maps(landlang.run(study, out=tmp_path / name, cache=tmp_path / f"{name}-cache"))
        files = (tmp_path / f"{name}-cache").rglob("*.ti*")
        return found, sum(path.stat().st_size for path in files if path.stat().st_nlink == 1)

    plain, large = run("plain")
    make_huge(monkeypatch)
    huge, small = run("huge")
    assert huge == plain
    assert small < 0.5 * large
    assert cached_drivers(tmp_path / "plain-cache")
    assert not cached_drivers(tmp_path / "huge-cache")


def test_a_layer_stays_while_another_run_could_read_it(study, tmp_path, monkeypatch):
    make_huge(monkeypatch)
    with Context(tmp_path / "cache"):
        landlang.run(study, cache=tmp_path / "cache")
    assert cached_drivers(tmp_path / "cache")


def test_editing_a_linked_map_changes_no_other_result(study, tmp_path, monkeypatch):
    make_huge(monkeypatch)
    first, second = (landlang.run(study, out=tmp_path / name) for name in "ab")
    expected, edited = maps(second), first.folder / "scenarios/green/2016.tif"
    assert edited.stat().st_nlink == 2
    with edited.open("r+b") as file:
        file.write(b"edited")
    assert maps(second) == expected == maps(landlang.run(study, out=tmp_path / "c"))
    assert edited.read_bytes().startswith(b"edited")
