"""The base of every part of a Study, and its canonical form."""

import operator
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, GetPydanticSchema

from landlang.diagnostics.span import Span

NOWHERE = Span(Path("<python>"))


class Node(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Located(Node):
    # Left unvalidated, which spares each subclass the time of building a schema for it.
    span: Annotated[Span, GetPydanticSchema(lambda *_: {"type": "any"})] = NOWHERE


def describe(value: Any, file: Callable[[Path], str] = str) -> Any:
    """Plain JSON data for a node, without positions, so that moving a line changes nothing.

    `file` says what stands for each path, such as the hash of its bytes.
    """
    if _is_node(value):
        fields = {
            name: describe(item, file) for name, item in vars(value).items() if name != "span"
        }
        return {"is": type(value).__name__, **fields}
    if isinstance(value, tuple | list):
        return [describe(item, file) for item in value]
    if isinstance(value, dict):
        return {str(key): describe(item, file) for key, item in value.items()}
    return file(value) if isinstance(value, Path) else value


def walk(value: Any) -> Iterator[Node]:
    """Every node in `value`, parents first."""
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if type(item) in (tuple, list):
            waiting += item[::-1]
        elif _is_node(item):
            yield item
            waiting += reversed(vars(item).values())


def rewrite(value: Any, change: Callable[[Node], Node]) -> Any:
    """`value` with `change` applied to every node, parents first. Unchanged parts are shared."""
    if type(value) is tuple:
        items = tuple([rewrite(item, change) for item in value])
        return value if all(map(operator.is_, items, value)) else items
    if not _is_node(value):
        return value
    node = change(value)
    fields = vars(node).items()
    changed = {name: new for name, old in fields if (new := rewrite(old, change)) is not old}
    return node.model_copy(update=changed) if changed else node


def _is_node(value: object) -> bool:
    """Many times faster than `isinstance`, which goes through pydantic's metaclass."""
    return Node in type(value).__mro__
