"""The base class of every part of a Study, and functions that work on trees of such parts."""

import operator
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, GetPydanticSchema

from landlang.diagnostics.span import Span

NOWHERE = Span(Path("<python>"))


class Node(BaseModel):
    """An immutable part of a Study."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Located(Node):
    # The span is not validated, because building its schema for each subclass slows start-up.
    """A node that knows where it was written."""

    span: Annotated[Span, GetPydanticSchema(lambda *_: {"type": "any"})] = NOWHERE


def describe(value: Any, file: Callable[[Path], str] = str) -> Any:
    """Return a node as plain JSON data.

    Positions are left out, so moving a line does not change the result. `file` returns the text
    that stands for a path, such as the hash of the file's bytes.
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
    """Yield every node in `value`, parents first."""
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if type(item) in (tuple, list):
            waiting += item[::-1]
        elif _is_node(item):
            yield item
            waiting += reversed(vars(item).values())


def rewrite(value: Any, change: Callable[[Node], Node]) -> Any:
    """Return `value` with `change` applied to every node, parents first.

    Parts that do not change are shared with the original.
    """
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
    """Return whether a value is a Node.

    This is many times faster than `isinstance`, which goes through pydantic's metaclass.
    """
    return Node in type(value).__mro__
