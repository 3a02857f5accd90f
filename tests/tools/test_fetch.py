"""`landlang fetch`, tested against a server on this machine."""

import hashlib
from pathlib import Path
from types import SimpleNamespace

import pooch.core
import pytest

from landlang.diagnostics.diagnostic import StudyError
from landlang.study.load import load
from landlang.tools import fetch as tool
from landlang.tools.fetch import fetch
from tests import loopback
from tests.disks import link

running_server, server = loopback.running_server, loopback.server

CONTENT = b"the pinned bytes"
SCENARIOS = Path(__file__).parents[2] / "scenarios"


@pytest.fixture
def study(tmp_path, server):
    """Return a function that loads a study with a download for each path=name on the server."""
    (server.root / "a.tif").write_bytes(CONTENT)
    (server.root / "changed.tif").write_bytes(b"other bytes")
    (tmp_path / "study").mkdir()

    def write(**files):
        sha256 = hashlib.sha256(CONTENT).hexdigest()
        lines = ['class a { codes = [1] }\nmap 2000 = raster("data/a.tif")']
        for path, name in files.items():
            lines.append(
                f'download "{path}" {{ url = "{server.url}/{name}", sha256 = "{sha256}" }}'
            )
        (tmp_path / "study/s.lus").write_text("\n".join(lines))
        return load(tmp_path / "study/s.lus")[0]

    return write


def written_files(folder):
    return sorted(p.name for p in folder.rglob("*") if p.is_file() and p.suffix != ".lus")


def error_codes(*arguments):
    """Call `fetch`, which must fail, and return the codes of its errors."""
    with pytest.raises(StudyError) as raised:
        fetch(*arguments)
    return [error.code.id for error in raised.value.diagnostics]


def test_a_file_is_downloaded_once(study, server, tmp_path):
    pinned = study(**{"data/a.tif": "a.tif"})
    assert (fetch(pinned), fetch(pinned), server.connections()) == (1, 0, 1)
    assert (tmp_path / "study/data/a.tif").read_bytes() == CONTENT


def test_a_failed_download_leaves_no_file_and_the_others_go_on(study, tmp_path):
    assert error_codes(study(x="changed.tif", y="gone.tif", z="a.tif")) == ["T005", "T004"]
    assert written_files(tmp_path) == ["z"]


@pytest.fixture
def no_waiting(monkeypatch):
    monkeypatch.setattr(pooch.core, "time", SimpleNamespace(sleep=lambda seconds: None))


@pytest.mark.parametrize("fault", ["503", "429", "drop", "half", "stall"])
def test_a_passing_fault_is_tried_again(fault, study, server, no_waiting, tmp_path, monkeypatch):
    monkeypatch.setattr(tool, "TIMEOUT", 1)
    assert fetch(study(x=f"a.tif?{fault}=2")) == 1
    assert ((tmp_path / "study/x").read_bytes(), server.connections()) == (CONTENT, 3)
    assert len({path.stat().st_mode for path in (tmp_path / "study").iterdir()}) == 1


@pytest.mark.parametrize(
    ("name", "said", "attempts"),
    [
        ("a.tif?500=9", "the server answers 500", 4),
        ("a.tif?half=9", "the download broke off", 4),
        ("a.tif?drop=9", "it cannot be reached", 4),
        ("gone.tif", "the server answers 404", 1),
        ("changed.tif", "not the pinned one", 1),
    ],
)
def test_a_lasting_fault_is_given_up(name, said, attempts, study, server, no_waiting, tmp_path):
    with pytest.raises(StudyError, match=said):
        fetch(study(x=name))
    assert (written_files(tmp_path), server.connections()) == ([], attempts)


def test_an_edited_file_is_kept(study, tmp_path):
    (tmp_path / "study/x").write_text("my edits")
    assert error_codes(study(x="a.tif")) == ["T002"]
    assert (tmp_path / "study/x").read_text() == "my edits"


@pytest.mark.parametrize(
    "path", ["../x", "data/../../x", "link/x", ".git/hooks/pre-commit", "{}/x"]
)
def test_a_hidden_path_or_one_outside_the_folder_is_refused(study, server, tmp_path, path):
    if path.startswith("link"):
        link(tmp_path / "study/link", tmp_path)
    assert error_codes(study(**{"fine": "a.tif", path.format(tmp_path): "a.tif"})) == ["T003"]
    assert (written_files(tmp_path), server.connections()) == ([], 0)


def test_an_offline_copy_is_checked_too(study, server, tmp_path):
    copies = tmp_path / "copies"
    for name, content in (("a/x", b"older"), ("b/x", CONTENT), ("y", b"older")):
        (copies / name).parent.mkdir(parents=True, exist_ok=True)
        (copies / name).write_bytes(content)
    assert error_codes(study(x="a.tif", y="a.tif", z="a.tif"), copies) == ["T005", "T004"]
    assert (written_files(tmp_path / "study"), server.connections()) == (["x"], 0)


@pytest.mark.parametrize("name", ["bungo", "kathmandu", "guadeloupe"])
def test_the_case_studies_pin_all_that_they_read(name, data, tmp_path):
    from landlang.layers.opening import open_landscape

    for file in (SCENARIOS / name).glob("*.lus"):
        (tmp_path / file.name).write_bytes(file.read_bytes())
    study, _ = load(tmp_path / f"{name}.lus")
    assert fetch(study, data / name) == len(study.downloads)
    assert set(open_landscape(study).sources.inputs) <= {
        download.path for download in study.downloads
    }
