import json
from pathlib import Path

import pytest

from landlang.diagnostics.diagnostic import StudyError
from landlang.diagnostics.span import Span
from landlang.pipeline.outputs.publish import Destination
from tests.disks import link

OLD = {"summary.json": "old", "s/2011.tif": "old", "s/2012.tif": "old", "gone/2011.tif": "old"}
NEW = {"summary.json": "new", "s/2011.tif": "new", "t/2011.tif": "new"}


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def publish(out, files, then=lambda: None):
    with Destination(out, Span(Path("study.lus"))).writing(
        {"versions": {"landlang": "0"}}
    ) as draft:
        put(draft, files)
        then()


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "run.json")
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


@pytest.fixture(params=[{}, {"notes.txt": "mine", "s/2012.qml": "mine"}], ids=["ours", "shared"])
def mine(request, tmp_path):
    publish(tmp_path / "out", OLD)
    put(tmp_path / "out", request.param)
    return request.param


def test_stale_results_go_and_other_files_stay(mine, tmp_path):
    publish(tmp_path / "out", NEW)
    assert contents(tmp_path / "out") == NEW | mine
    assert not (tmp_path / "out/gone").exists()
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


@pytest.mark.parametrize("error", [KeyboardInterrupt, OSError])
def test_a_failed_run_leaves_the_earlier_results(error, mine, tmp_path):
    def fail():
        raise error

    with pytest.raises(error):
        publish(tmp_path / "out", NEW, fail)
    assert contents(tmp_path) == {f"out/{name}": text for name, text in (OLD | mine).items()}


@pytest.mark.parametrize("survived", range(9))
def test_the_next_run_completes_one_killed_while_moving_in(survived, mine, tmp_path, monkeypatch):
    moves = iter(range(survived + 1))

    def dying(move):
        return lambda path, target: (path == target or next(moves), move(path, target))[1]

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", dying(Path.rename))
        patch.setattr(Path, "replace", dying(Path.replace))
        try:
            publish(tmp_path / "out", NEW)
        except (StopIteration, RuntimeError):
            assert (tmp_path / ".out.landlang-work/ready").exists()
    Destination(tmp_path / "out", Span(Path())).check()
    assert contents(tmp_path / "out") == NEW | mine


@pytest.mark.parametrize("name", ["t/2011.tif", "t"])
def test_a_file_of_the_users_is_never_overwritten(name, tmp_path):
    publish(tmp_path, OLD)
    put(tmp_path, {name: "mine"})
    with pytest.raises(StudyError, match="R001"):
        publish(tmp_path, NEW)
    assert contents(tmp_path) == OLD | {name: "mine"}


def test_an_edited_result_is_kept_under_another_name(mine, tmp_path):
    put(tmp_path / "out", {"s/2011.tif": "edited", "s/2012.tif": "edited"})
    publish(tmp_path / "out", NEW)
    kept = {"s/2011.edited-1.tif": "edited", "s/2012.edited-1.tif": "edited"}
    assert contents(tmp_path / "out") == NEW | mine | kept


def test_a_forged_record_reaches_nothing_outside_the_folder(tmp_path):
    put(tmp_path, {"secret": "mine", "elsewhere/secret": "mine"})
    publish(tmp_path / "out", OLD)
    link(tmp_path / "out/link", tmp_path / "elsewhere")
    record = json.loads((tmp_path / "out/run.json").read_text())
    record["files"] |= dict.fromkeys(["../secret", str(tmp_path / "secret"), "link/secret"], "0")
    (tmp_path / "out/run.json").write_text(json.dumps(record))
    publish(tmp_path / "out", NEW)
    assert (tmp_path / "secret").exists() and (tmp_path / "elsewhere/secret").exists()
