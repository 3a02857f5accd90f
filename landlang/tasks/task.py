"""A task is a piece of work whose result is cached under a hash of its inputs.

    def count_cells(context, land: Task, classes: int) -> list[int]: ...

    task = Task("read", "count the cells", call(count_cells, land, 3))
    context.result(task)

The function gets a context and its arguments, and nothing else. What it returns is stored as JSON.
It can also write rasters and files to `context.output`. Tasks among its arguments are the tasks
that it needs. See `inputs.py` for what an argument can be.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from landlang.tasks.inputs import FunctionCall, Keyed, SealedCall, call, leaves, replace_leaves
from landlang.tasks.versions import code_version

Phase = Literal["read", "fit", "predict", "allocate", "report"]


class RunSize(NamedTuple):
    seconds: float  # a rough estimate, on one core
    small: bool  # whether each core has the memory for such a run, in a process of its own


@dataclass(eq=False, repr=False)
class Task(Keyed):
    """The key is made from the call, the device and the version of the code."""

    phase: Phase
    label: str  # shown to people; the function cannot see it
    call: FunctionCall
    _: KW_ONLY
    digests: Mapping[Path, str] = field(default_factory=dict)  # of the files that the call names
    device: str = "cpu"  # where the function may run a neural network
    disk: int = 0  # an estimate, in bytes
    memory: int = 0  # an estimate, in bytes
    # True if all the work goes through `Context.map` and into rasters on disk. A cluster can then
    # share the tiles among its workers.
    tiled: bool = False
    run: RunSize | None = None  # set if the task is one run of a simulation

    def __post_init__(self) -> None:
        self.compute = SealedCall(self.call, self.digests)
        content = [code_version(), self.compute.digest, self.device]
        self.key = hashlib.sha256(json.dumps(content).encode()).hexdigest()[:32]
        self.needs: list[Task] = []
        self.may_need: list[Task] = []
        for leaf in leaves((self.call.args, self.call.kwargs)):
            if isinstance(leaf, Task):
                self.needs.append(leaf)
            elif isinstance(leaf, Template):
                self.needs += leaf.needs
            elif isinstance(leaf, IfNeeded):
                self.may_need.append(leaf.task)

    def __repr__(self) -> str:
        return f"Task({self.label!r}, {self.key[:8]})"


class IfNeeded(Keyed):
    """An input task that is computed only if the function asks for it."""

    def __init__(self, task: Task) -> None:
        self.task, self.key = task, task.key


def _missing_map(context: Any) -> None:
    raise RuntimeError("a template must be filled before its task can run")


# Stands in a template for a map that has not been simulated yet.
FUTURE_MAP = Task("predict", "the simulated map", call(_missing_map))


class Template(Keyed):
    """A task that is built on `FUTURE_MAP`, such as the distance to the simulated forest.

    `needs` holds the parts that do not depend on that map, which can be computed in advance.
    """

    def __init__(self, task: Task) -> None:
        self._task, self.key = task, task.key
        self._open = {FUTURE_MAP.key}
        self.needs: list[Task] = []
        for each in in_order([task]):
            if each.key in self._open or any(need.key in self._open for need in each.needs):
                self._open.add(each.key)
            else:
                self.needs.append(each)

    def fill(self, land: Task) -> Task:
        """Return the task, with the map `land` in the place of `FUTURE_MAP`."""
        return self._filled(self._task, land)

    def _filled(self, value: Any, land: Task) -> Any:
        if not isinstance(value, Task) or value.key not in self._open:
            return value
        if value.key == FUTURE_MAP.key:
            return land
        filled = replace_leaves(value.call, lambda leaf: self._filled(leaf, land))
        return replace(value, call=filled)


def in_order(
    tasks: Iterable[Task], done: Callable[[Task], bool] = lambda _: False, *, optional: bool = False
) -> list[Task]:
    """Return each task once, after the tasks that it needs.

    What only `done` tasks need is left out. With `optional`, `IfNeeded` inputs are included.
    """
    seen: set[str] = set()

    def visit(task: Task) -> Iterator[Task]:
        if task.key not in seen:
            seen.add(task.key)
            if not done(task):
                for need in task.needs + (task.may_need if optional else []):
                    yield from visit(need)
            yield task

    return [found for task in tasks for found in visit(task)]
