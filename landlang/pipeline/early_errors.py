"""Finding the errors that a run would meet later, although they need no fitted model.

The checks are the run's own tasks. So every sweep, rolling interval and varied param is covered,
and nothing is computed that the run would not compute.
"""

from collections.abc import Iterable

from landlang.diagnostics.diagnostic import Diagnostic
from landlang.diagnostics.span import Span
from landlang.layers.errors import collect_errors
from landlang.layers.layer import Layer
from landlang.pipeline.training.fit_regions import may_lack_change
from landlang.tasks.context import Context
from landlang.tasks.inputs import leaves
from landlang.tasks.task import Task


def early_errors(tasks: Iterable[Task], context: Context) -> list[Diagnostic]:
    """Return the errors in the layers and the regions that `tasks` need, one for each place."""
    found: list[Diagnostic] = []
    for task in _with_needs(tasks):
        if may_lack_change(task) or _may_refuse_data(task):
            with collect_errors(found):
                context.run(task)
    first: dict[object, Diagnostic] = {}
    for each in found:
        first.setdefault((each.code, each.span, each.related), each)
    return list(first.values())


def _with_needs(tasks: Iterable[Task]) -> list[Task]:
    """Return the tasks and all that they need.

    Two models can share a task's key, and each needs its own message. So the label counts too.
    """
    seen: set[Task] = set()
    distinct: dict[tuple[str, str], Task] = {}
    waiting = list(tasks)[::-1]
    while waiting:
        if (task := waiting.pop()) not in seen:
            seen.add(task)
            distinct.setdefault((task.key, task.label), task)
            waiting += task.needs[::-1]
    return list(distinct.values())


def _may_refuse_data(task: Task) -> bool:
    """Return whether a task makes a layer or reads a table, and can fail.

    Only a task that is given a place in the study can report an error. A distance to a class is
    given one too, but it never fails and is slow to compute.
    """
    to_class = any(isinstance(given, Layer) and given.land for given in task.call.args)
    if task.phase != "read" or to_class:
        return False
    return any(isinstance(leaf, Span) for leaf in leaves(task.call.args))
