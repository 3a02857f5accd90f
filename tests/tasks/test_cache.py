import numpy as np
import pytest

from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task


def write_value(context, name):
    context.output.write("value", b"x" * 1000)


def writing(name="a"):
    return Task("read", "a label", call(write_value, name))


def computed(task, folder):
    with Context(folder) as context:
        assert context.run(task).read("value") == b"x" * 1000
        return context.computed.total()


def test_a_task_is_computed_once_for_its_inputs(tmp_path):
    assert [computed(writing(name), tmp_path) for name in "aab"] == [1, 0, 1]


@pytest.mark.parametrize("damage", [b"y" * 1000, b"", None])
def test_a_damaged_entry_is_computed_again(damage, tmp_path):
    with Context(tmp_path) as context:
        file = context.run(writing()).path("value")
    file.unlink() if damage is None else file.write_bytes(damage)
    assert computed(writing(), tmp_path) == 1


def interrupted(context):
    context.output.write("half", b"")
    raise KeyboardInterrupt


def test_an_interrupted_task_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), Context(tmp_path) as context:
        context.run(Task("read", "", call(interrupted)))
    assert not list(tmp_path.rglob("half"))


def test_two_runs_may_finish_the_same_task(tmp_path):
    task = writing()
    with Context(tmp_path) as slow, Context(tmp_path) as quick:
        with slow.cache.writing(task.key) as entry:
            entry.write("value", b"x" * 1000)
            quick.run(task)
        assert slow.run(task).read("value") == b"x" * 1000


def test_trimming_drops_what_was_used_longest_ago_but_never_under_a_live_run(tmp_path):
    tasks = [writing(name) for name in "abc"]
    (tmp_path / "notes.txt").write_text("mine")
    with Context(tmp_path) as context:
        for task in tasks:
            context.run(task)
    with Context(tmp_path) as context:
        context.run(tasks[0])
        with Context(tmp_path):
            assert context.cache.trim(0) is None
        assert context.cache.trim(1500) == 2 * (1000 + len("null"))
        assert [context.cache.holds(task.key) for task in tasks] == [True, False, False]
    assert (tmp_path / "notes.txt").read_text() == "mine"


def write_raster(context):
    context.output.create_raster((1, 1), np.uint8, 7)


@pytest.mark.parametrize("on_disk", [True, False])
def test_temporary_results_are_not_kept(on_disk, tmp_path):
    task = Task("read", "", call(write_raster))
    with Context(tmp_path if on_disk else None) as context:
        with context.temporary() as temporary:
            assert temporary.raster(task).to_array().tolist() == [[7]]
        assert not context.cache.holds(task.key)
        assert not list(tmp_path.rglob("raster.json"))
