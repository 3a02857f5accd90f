"""The inputs of a task: what its function may see, and the fingerprint of exactly that.

A task is a call of a module-level function. The function can see nothing but its arguments, and
the key of the task is a hash of all of them. So no input can be left out of a key.

Moving a line or renaming a scenario should not compute anything again, but error messages need
positions and names. So these are hidden: the function gets a placeholder for each, and the real
value is put back into any error that the function raises.

The path of a file is the one exception. The function needs it to open the file, but the key has the
file's content instead. So a result must never hold a path.
"""

import dataclasses
import functools
import hashlib
import inspect
import json
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Concatenate, NamedTuple, ParamSpec

import numpy as np

from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.diagnostics.span import Span
from landlang.raster.tiled import TiledRaster
from landlang.study.node import Node

Arguments = ParamSpec("Arguments")

# The metadata of a dataclass field that only says where a file lies. A key leaves such a field
# out, so that a file can be moved or renamed. The file's suffix and content are in the key.
LOCATION = {"location": True}

_HIDDEN_FILE = Path("<hidden>")
_HIDDEN_NAME = re.compile(r"<hidden name (\d+)>")


class HiddenName(str):
    """A name that a task needs only for its error messages."""


class Keyed:
    """An input that has a key of its own, such as another task."""

    key: str


class FunctionCall(NamedTuple):
    """A function with its arguments, apart from the first, which is the context."""

    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


def call(
    function: Callable[Concatenate[Any, Arguments], Any],
    *args: Arguments.args,
    **kwargs: Arguments.kwargs,
) -> FunctionCall:
    """Return the call `function(context, *args, **kwargs)`, for a task to make later."""
    plain = inspect.isfunction(function) and function.__qualname__.isidentifier()
    if not plain or function.__closure__:
        # A closure or a method could read values that are not in the key.
        raise TypeError(f"a task needs a module-level function, not {function!r}")
    return FunctionCall(function, args, kwargs)


class SealedCall:
    """A call whose positions and hidden names are replaced by placeholders.

    `digests` gives the hash of the content of every file that the arguments name.
    """

    def __init__(self, given: FunctionCall, digests: Mapping[Path, str]) -> None:
        self._function = given.function
        self._hidden: list[Any] = []
        self._args, self._kwargs = replace_leaves((given.args, given.kwargs), self._hide)
        name = f"{given.function.__module__}.{given.function.__qualname__}"
        content = [name, _fingerprint((self._args, self._kwargs), digests)]
        self.digest = hashlib.sha256(json.dumps(content).encode()).hexdigest()

    def __call__(self, context: Any) -> Any:
        try:
            return self._function(context, *self._args, **self._kwargs)
        except StudyError as error:
            raise StudyError(*map(self._reveal, error.diagnostics)) from None

    def _hide(self, value: Any) -> Any:
        if not isinstance(value, Span | HiddenName):
            return value
        self._hidden.append(value)
        index = len(self._hidden) - 1
        if isinstance(value, Span):
            return Span(_HIDDEN_FILE, index)
        return HiddenName(f"<hidden name {index}>")

    def _reveal(self, diagnostic: Diagnostic) -> Diagnostic:
        def real(value: Any) -> Any:
            if isinstance(value, Span) and value.file == _HIDDEN_FILE:
                return self._hidden[value.line]
            if isinstance(value, str):
                return _HIDDEN_NAME.sub(lambda found: self._hidden[int(found[1])], value)
            return value

        return replace_leaves(diagnostic, real)


def leaves(value: Any) -> Iterator[Any]:
    """Yield every value inside `value` that has no parts of its own."""
    parts = _parts(value)
    if parts is None:
        yield value
    else:
        for part in parts.values():
            yield from leaves(part)


def replace_leaves(value: Any, change: Callable[[Any], Any]) -> Any:
    """Return `value` with `change` applied to each leaf. Parts that do not change are shared."""
    parts = _parts(value)
    if parts is None:
        return change(value)
    changed = {
        name: new for name, old in parts.items() if (new := replace_leaves(old, change)) is not old
    }
    if not changed:
        return value
    if isinstance(value, dict):
        return value | changed
    if isinstance(value, tuple | list):
        return getattr(value, "_make", type(value))((parts | changed).values())
    if isinstance(value, Node):
        return value.model_copy(update=changed)
    return dataclasses.replace(value, **changed)


def _parts(value: Any) -> dict[Any, Any] | None:
    """Return the items or fields of a container, or None if `value` is a leaf."""
    if value is None or isinstance(value, str | int | float | Span | Keyed):
        return None
    if isinstance(value, dict):
        return value
    if isinstance(value, tuple | list):
        return dict(enumerate(value))
    if isinstance(value, Node):
        return vars(value)
    if dataclasses.is_dataclass(value) and vars(type(value))["__dataclass_params__"].frozen:
        fields = (field for field in dataclasses.fields(value) if field.metadata != LOCATION)
        return {field.name: getattr(value, field.name) for field in fields}
    return None


def _fingerprint(value: Any, digests: Mapping[Path, str]) -> Any:
    """Return JSON data that differs for any two values that a function could tell apart."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Path):
        if value not in digests:
            raise TypeError(f"a task was given {value}, but not the digest of its content")
        return ["file", value.suffix, digests[value]]
    parts = _parts(value)
    if parts is None:
        return [type(value).__name__, leaf_fingerprint(value)]
    items = [[_fingerprint(each, digests) for each in item] for item in parts.items()]
    return [type(value).__module__, type(value).__qualname__, items]


@functools.singledispatch
def leaf_fingerprint(value: Any) -> Any:
    """Return JSON data for the whole content of a value. Other modules may register more types.

    An unknown type is refused, because it could carry state that the key does not show.
    """
    raise TypeError(f"a {type(value).__name__} cannot be an input of a task")


leaf_fingerprint.register(Keyed, lambda keyed: keyed.key)
leaf_fingerprint.register(Span, lambda placeholder: placeholder.line)
leaf_fingerprint.register(bytes, lambda data: hashlib.sha256(data).hexdigest())
leaf_fingerprint.register(np.dtype, lambda dtype: dtype.str)
leaf_fingerprint.register(TiledRaster, TiledRaster.digest)
