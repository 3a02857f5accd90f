"""A task's function can see only what the task's key was made from."""

import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from landlang.diagnostics.codes.policy import PolicyCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.diagnostics.span import Span
from landlang.raster.tiled import TiledRaster
from landlang.study.expressions import Number, Raster
from landlang.study.study import LandClass
from landlang.tasks.context import Context
from landlang.tasks.inputs import HiddenName, call
from landlang.tasks.task import FUTURE_MAP, IfNeeded, Task, Template, in_order

FILE = Path("study.lus")


def show(context, *values):
    return repr(values)


def task(*values, **settings):
    return Task("read", "", call(show, *values), **settings)


@dataclass(frozen=True)
class Frozen:
    value: object


@dataclass
class Mutable:
    value: object


def forest(**changes):
    return LandClass(name="forest", codes=(1,), label="Forest", color="#000000").model_copy(
        update=changes
    )


def test_values_that_a_function_could_tell_apart_give_different_keys():
    values = [
        *(None, 0, 1, 1.0, True, "1", b"1", (), [], {}, (1,), [1], (1, 2), (2, 1), ((1,), 2)),
        *({1: 2}, {"1": 2}, {1: 2, 3: 4}, {3: 4, 1: 2}, Frozen(1), Frozen(2), Number(value=1)),
        *(forest(), forest(codes=(1, 2)), forest(label="Wood"), np.dtype("u1"), np.dtype("f4")),
        *(task(1), task(2), IfNeeded(task(1))),
        *(TiledRaster.of(np.array([row], np.uint8)) for row in ([0, 1], [1, 0])),
    ]
    assert len({task(value).key for value in values}) == len(values)


def test_a_function_that_could_see_more_than_its_arguments_is_refused():
    outside = 1

    def closure(context):
        return outside

    for function in (closure, lambda context: 1, functools.partial(show), Frozen(1).__repr__):
        with pytest.raises(TypeError, match="module-level function"):
            call(function)


@pytest.mark.parametrize("value", [Mutable(1), object(), {1, 2}, show, np.zeros(2), Path("a.tif")])
def test_an_input_whose_content_is_not_known_is_refused(value):
    with pytest.raises(TypeError):
        task([Frozen(value)])


def test_a_file_counts_by_its_suffix_and_content_and_not_by_its_path():
    def key(path, digest):
        return task(Raster(path=Path(path)), digests={Path(path): digest}).key

    assert key("here/a.tif", "1") == key("there/b.tif", "1")
    assert len({key("a.tif", "1"), key("a.tif", "2"), key("a.img", "1")}) == 3


def device_seen(context):
    return context.device


def test_a_task_sees_only_the_device_in_its_key(context):
    tasks = [Task("fit", "", call(device_seen), device=device) for device in ("cpu", "cuda")]
    assert [context.result(each) for each in tasks] == ["cpu", "cuda"]


def test_positions_and_hidden_names_are_neither_in_the_key_nor_seen():
    first = task(Number(value=1, span=Span(FILE, 3)), HiddenName("green"))
    moved = task(Number(value=1, span=Span(FILE, 40)), HiddenName("blue"))
    assert first.key == moved.key
    with Context(None) as one, Context(None) as other:
        assert one.result(first) == other.result(moved)
        assert "green" not in one.result(first) and "study" not in one.result(first)


def complain(context, name, nodes):
    related = ((nodes[1].span, f"and {name} here"),)
    raise StudyError(
        Diagnostic(PolicyCode.CONFLICT, f"{name} fails", nodes[0].span, "fix", related)
    )


def delegate(context, nodes, name):
    context.run(Task("read", "", call(complain, name, nodes[::-1])))


def test_an_error_gets_the_real_positions_and_names_back_even_from_an_inner_task(context):
    nodes = [Number(value=1, span=Span(FILE, line)) for line in (3, 7)]
    with pytest.raises(StudyError) as raised:
        context.run(Task("read", "", call(delegate, nodes, HiddenName("green"))))
    [found] = raised.value.diagnostics
    assert (found.message, found.span) == ("green fails", Span(FILE, 7))
    assert found.related == ((Span(FILE, 3), "and green here"),)


def test_the_tasks_among_the_inputs_are_needed_unless_they_are_optional():
    first, second, optional = task(1), task(2), task(3)
    last = task({"deep": [Frozen(first)]}, second, IfNeeded(optional))
    assert in_order([last]) == [first, second, last]
    assert in_order([last], optional=True) == [first, second, optional, last]


def test_a_template_needs_only_its_fixed_parts_and_fills_to_the_plain_task():
    roads, land = task("roads"), task("land")
    template = Template(task(task(FUTURE_MAP, "distance"), roads))
    assert task(template).needs == [roads]
    assert template.fill(land).key == task(task(land, "distance"), roads).key
