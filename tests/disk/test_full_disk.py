"""A full disk is called a full disk, and costs the user nothing that was there before."""

import errno
import hashlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
import rasterio.shutil
from affine import Affine

from landlang import api
from landlang.diagnostics.span import Span
from landlang.disk.faults import cannot_write
from landlang.layers.grid import Grid
from landlang.layers.write import write_raster
from landlang.raster.tiled import TiledRaster
from tests.command_line import landlang
from tests.disks import files, refusal
from tests.studies import sprawling, write_study

TREND = "param end = 2011\nscenario trend { until = end, model = random }"


def is_called_full(outcome, place):
    said = outcome.err
    return outcome.status == 1 and f"cannot write {place}" in said and "the disk is full" in said


@pytest.mark.parametrize("option", ["--out", "--cache"])
def test_a_run_fails_cleanly_wherever_the_disk_fills_up(option, small_disk, tmp_path):
    study, folder = write_study(tmp_path, sprawling(), TREND), small_disk.folder / "folder"
    out = folder if option == "--out" else tmp_path / "out/study"
    assert landlang("run", study, option, folder).status == 0
    before, failures = files(out), 0
    for free in (0, *(4096 * int(1.5**power) for power in range(1, 20))):
        small_disk.leave(free)
        outcome = landlang("run", study, option, folder, "--set", "end=2012")
        if outcome.status == 0:
            break
        assert is_called_full(outcome, folder.parent), outcome.err
        assert files(out) == before
        failures += 1
    fresh = api.run(study, {"end": 2012}, out=tmp_path / "fresh", cache=tmp_path / "cache")
    assert failures > 3 and files(out / "scenarios") == files(fresh.folder / "scenarios")


def test_a_geotiff_is_whole_or_absent(small_disk, tmp_path):
    values = np.random.default_rng(0).integers(0, 9, (1100, 1100), np.uint8)
    raster, grid = TiledRaster.of(values), Grid(values.shape, Affine.scale(30, -30))
    path, written = small_disk.folder / "map.tif", []
    write_raster(whole := tmp_path / "whole.tif", raster, grid, nodata=255, dtype="uint8")
    for free in range(0, 5_000_000, 150_000):
        small_disk.leave(free)
        try:
            write_raster(path, raster, grid, nodata=255, dtype="uint8")
        except OSError as error:
            assert (error.errno, error.filename) == (errno.ENOSPC, str(path))
        else:
            written.append(path.read_bytes() == whole.read_bytes())
            path.unlink()
        assert [each.name for each in small_disk.folder.iterdir()] == ["ballast"]
    assert 0 < len(written) < 20 and all(written)


def test_a_geotiff_loses_no_overview_if_the_disk_is_full_for_a_moment(small_disk, monkeypatch):
    """Another thread frees room whenever it finishes a file."""
    values, copy = np.ones((1100, 1100), np.uint8), rasterio.shutil.copy
    raster, grid = TiledRaster.of(values), Grid(values.shape, Affine.scale(30, -30))
    monkeypatch.setattr(
        rasterio.shutil, "copy", lambda *it, **more: (small_disk.leave(10**7), copy(*it, **more))
    )
    small_disk.leave(3_000_000)  # This is enough for the cells, but not for the overviews.
    with pytest.raises(OSError, match="No space"):
        write_raster(small_disk.folder / "map.tif", raster, grid, nodata=255, dtype="uint8")


def test_the_cache_can_be_cleared(small_disk):
    study = write_study(small_disk.folder, sprawling(), TREND)
    api.check(study)
    small_disk.leave(0)
    assert landlang("cache", study, "--clear").status == 0
    assert shutil.disk_usage(small_disk.folder).free > 0


def test_fmt_keeps_the_study(small_disk):
    file = small_disk.folder / "study.lus"
    file.write_text("seed=1")
    small_disk.leave(0)
    assert is_called_full(landlang("fmt", file), file)
    assert file.read_text() == "seed=1"


def test_fetch_leaves_no_part_of_a_file(small_disk, tmp_path):
    (tmp_path / "copies").mkdir()
    (tmp_path / "copies/a.tif").write_bytes(content := bytes(100_000))
    study, digest = small_disk.folder / "study.lus", hashlib.sha256(content).hexdigest()
    study.write_text(f"""class a {{ codes = [1] }}
    map 2000 = raster("a.tif")
    download "a.tif" {{ url = "http://127.0.0.1/a.tif", sha256 = "{digest}" }}""")
    small_disk.leave(50_000)
    outcome = landlang("fetch", study, "--from", tmp_path / "copies")
    assert is_called_full(outcome, small_disk.folder / "a.tif")
    assert files(small_disk.folder).keys() == {"study.lus", "ballast"}


def test_diff_leaves_no_part_of_a_map(small_disk, tmp_path):
    study = write_study(tmp_path, sprawling(), TREND)
    old = api.run(study, out=tmp_path / "old").folder
    study.write_text("seed = 5\n" + study.read_text())
    small_disk.leave(0)
    outcome = landlang("diff", old, api.run(study).folder, "--out", small_disk.folder)
    assert is_called_full(outcome, small_disk.folder / "trend_2011.tif")
    assert files(small_disk.folder).keys() == {"ballast"}


@pytest.mark.parametrize("free", [0, 50_000])
def test_the_demo_can_be_written_once_there_is_room(free, small_disk):
    folder = small_disk.folder / "study"
    small_disk.leave(free)
    assert is_called_full(landlang("init", "--demo", folder), folder)
    small_disk.leave(10_000_000)
    assert landlang("init", "--demo", folder).status == 0


def test_a_first_study_can_be_written_once_there_is_room(small_disk):
    write_study(small_disk.folder, sprawling(), "").unlink()
    small_disk.leave(0)
    assert is_called_full(landlang("init", small_disk.folder), small_disk.folder)
    assert files(small_disk.folder).keys() == {"2000.tif", "2010.tif", "ballast"}
    small_disk.leave(10_000_000)
    assert landlang("init", small_disk.folder).status == 0


def test_printing_into_a_file(small_disk, tmp_path):
    study = write_study(tmp_path, sprawling(), TREND)
    small_disk.leave(0)
    with (small_disk.folder / "log.txt").open("wb") as log:
        command = [sys.executable, "-m", "landlang", "explain", study]
        done = subprocess.run(command, stdout=log, stderr=subprocess.PIPE, text=True)
    assert done.returncode and "the disk is full" in done.stderr and "Traceback" not in done.stderr


def test_a_full_temporary_folder(small_disk, tmp_path, monkeypatch):
    study = write_study(tmp_path, sprawling(), TREND)
    small_disk.leave(0)
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.setattr(tempfile, "_candidate_tempdir_list", lambda: [str(small_disk.folder)])
    assert is_called_full(landlang("run", study), "the output")


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (OSError(errno.EDQUOT, "Quota exceeded", "a"), "cannot write a: the disk is full"),
        (OSError(errno.ENOSPC, "No space", "a", None, "b"), "cannot write b: the disk is full"),
        (refusal("a", 39), "cannot write a: the disk is full"),
        (refusal("a", 5), "cannot write a: Access is denied"),
        (OSError(errno.ENOENT, "Not found", "a"), "cannot write a: Not found"),
        (OSError(errno.ENOENT, "Not found", "a" * 260), "the path is too long for this system"),
    ],
)
def test_the_causes_that_windows_gives_are_told_apart(error, said, monkeypatch):
    monkeypatch.setattr("sys.platform", "win32")
    assert cannot_write(error, Span(Path())).diagnostics[0].message.endswith(said)
