import numpy as np
import pytest

from landlang.raster.tiled import TiledRaster, tiles
from landlang.tasks.context import RASTER, Context
from landlang.tasks.task import Task


def counting(calls, recipe="a", size=1000):
    def build(folder, context):
        calls.append(recipe)
        (folder / "value").write_bytes(b"x" * size)

    return Task("read", "a label", recipe, [], build)


def test_a_step_is_computed_once_for_its_content(tmp_path):
    calls = []
    for recipe in "aab":
        with Context(tmp_path) as context:
            context.run(counting(calls, recipe))
    assert calls == ["a", "b"]


@pytest.mark.parametrize("damage", [b"y" * 1000, b"", None])
def test_a_damaged_entry_is_recomputed(damage, tmp_path):
    calls = []
    with Context(tmp_path) as context:
        file = context.run(counting(calls)) / "value"
    file.unlink() if damage is None else file.write_bytes(damage)
    with Context(tmp_path) as context:
        assert (context.run(counting(calls)) / "value").read_bytes() == b"x" * 1000
    assert len(calls) == 2


def test_an_interrupted_step_leaves_nothing(tmp_path):
    def build(folder, context):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), Context(tmp_path) as context:
        context.run(Task("read", "", "", [], build))
    assert not list(tmp_path.rglob("half"))


def test_two_runs_may_finish_the_same_step(tmp_path):
    with Context(tmp_path) as one, Context(tmp_path) as other:

        def build(folder, context):
            (folder / "value").write_text("same")
            if context is one:
                other.run(step)

        step = Task("read", "", "", [], build)
        assert (one.run(step) / "value").read_text() == "same"


def test_trimming_drops_what_was_used_longest_ago_but_never_under_a_live_run(tmp_path):
    steps = [counting([], recipe) for recipe in "abc"]
    (tmp_path / "notes.txt").write_text("mine")
    with Context(tmp_path) as context:
        for step in steps:
            context.run(step)
    with Context(tmp_path) as context:
        context.run(steps[0])
        with Context(tmp_path):
            assert context.cache.trim(0) is None
        assert context.cache.trim(1500) == 2000
        assert [context.cache.holds(step.key) for step in steps] == [True, False, False]
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_passing_results_are_not_kept(context):
    step = Task(
        "read", "", "", [], lambda f, _: TiledRaster.create(f / RASTER, (1, 1), np.uint8, 7)
    )
    with context.passing() as passing:
        assert passing.raster(step).to_array().tolist() == [[7]]
    assert not context.cache.holds(step.key)


@pytest.mark.parametrize("most", [1, 254, 255, 32_766, 32_767, 1e9])
@pytest.mark.parametrize(("dtype", "shift"), [("u4", 0), ("f4", 0), ("f4", -3), ("f4", 0.5)])
def test_a_plane_on_disk_gives_back_any_window_exactly(most, dtype, shift, tmp_path):
    rng = np.random.default_rng(0)
    values = (np.minimum(rng.integers(0, 2 * most, (600, 530)), most) + shift).astype(dtype)
    fill = np.nan if dtype == "f4" else 0
    values[512:, 512:] = values[::7, ::5] = fill
    plane = TiledRaster.create(tmp_path, values.shape, dtype, fill)
    for tile in tiles(values.shape):
        plane.put(tile, values[tile.slices])
    padded = np.pad(values, 20, constant_values=fill)
    opened = TiledRaster.open(tmp_path)
    np.testing.assert_array_equal(opened.window(-20, -20, 640, 570), padded)
    np.testing.assert_array_equal(opened.window(500, 3, 30, 520), values[500:530, 3:523])
    assert len(opened.tiles()) == 3
