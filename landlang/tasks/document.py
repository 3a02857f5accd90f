"""Steps whose whole result is one JSON document."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from landlang.tasks.context import RESULT, Context
from landlang.tasks.task import Phase, Task


def document(
    label: str,
    recipe: Any,
    needs: Iterable[Task],
    compute: Callable[[Context], Any],
    phase: Phase = "report",
    memory: int = 0,
) -> Task:
    def build(folder: Path, context: Context) -> None:
        (folder / RESULT).write_bytes(to_json(compute(context)))

    return Task(phase, label, recipe, needs, build, memory=memory)
