"""Builds a learner's or an allocator's options from the arguments of a call.

The type of each field says how its argument is read. A mark is a string in an `Annotated` type,
such as "driver" or "class". It chooses a special reader for that field.
"""

from collections.abc import Mapping
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import ValidationError

from landlang.diagnostics.codes.language import LanguageCode
from landlang.diagnostics.diagnostic import StudyError
from landlang.study.options import allocators, deep, learners
from landlang.study.options.base import AllocatorOptions, LearnerOptions, Options
from landlang.study.resolve import read
from landlang.study.resolve.errors import (
    both,
    duplicate,
    each,
    listing,
    study_error,
    suggest,
    warning,
)
from landlang.study.resolve.scope import Scope
from landlang.study.resolve.settings import Settings
from landlang.study.resolve.values import wrong_kind
from landlang.syntax import tree
from landlang.syntax.printer import flat
from landlang.syntax.units import AREA, LENGTH

BUILT_IN = {options.name: options for options in (*learners.ALL, *deep.ALL, *allocators.ALL)}
_BOUNDS = {
    "greater_than": "above {gt:g}",
    "greater_than_equal": "at least {ge:g}",
    "less_than": "below {lt:g}",
    "less_than_equal": "at most {le:g}",
    "multiple_of": "a multiple of {multiple_of:g}",
    "too_short": "a list of at least {min_length}",
    "too_long": "a list of at most {max_length}",
}


@cache
def plugins(group: str) -> Mapping[str, Any]:
    """Return the entry points that other packages have registered in a group."""
    from importlib.metadata import entry_points  # This import is slow, and seldom needed.

    return {point.name: point for point in entry_points(group=group)}


def options_class(term: tree.Term, base: type[Options]) -> tuple[type[Options], tree.Call]:
    """Return the options class that a term names, and the term as a call.

    A bare name counts as a call with no arguments.
    """
    what = "learner" if base is LearnerOptions else "allocator"
    example = "ranked()" if base is AllocatorOptions else "logistic()"
    call = tree.Call(term.span, term, ()) if isinstance(term, tree.Name) else term
    if not isinstance(call, tree.Call):
        raise wrong_kind(term, None, f"a kind of {what}", f"write one, such as `{example}`")
    word = call.function.word
    found = BUILT_IN.get(word)
    if found is None and (plugin := plugins("landlang.learners").get(word)):
        found = plugin.load()
    if found is None or not issubclass(found, base):
        known = [name for name, options in BUILT_IN.items() if issubclass(options, base)]
        fix = suggest(word, known, f"use {listing(known)}")
        message = f"no kind of {what} is called `{word}`"
        raise study_error(LanguageCode.UNKNOWN_NAME, call.function.span, message, fix)
    return found, call


def fill(kind: type[Options], given: Settings, marked: Mapping[str, Any] = {}) -> Any:
    """Return the options of class `kind` that the arguments give.

    `marked` adds readers for the marks that only the caller can resolve, such as "driver".
    """
    values = {}
    _move_table(kind, given)
    for name, field in kind.model_fields.items():

        def reader(scope: Scope, term: tree.Term, hint: Any = field.rebuild_annotation()) -> Any:  # noqa: B008
            return (_convert(scope, term, hint, {**_MARKED, **marked}),)

        needed = field.is_required()
        if (
            found := given.require(name, reader, f"{name} = ...")
            if needed
            else given.get(name, reader)
        ):
            values[name] = found[0]
    try:
        options = kind(**values)
    except ValidationError as error:
        unread = given.failed
        for problem in error.errors():
            if problem["type"] != "missing" and (problem["loc"] or not unread):
                given.add(_invalid_option(given, problem))
    given.raise_any()
    for name, reason in options.idle().items():
        if name in values and values[name] != kind.model_fields[name].default:
            message = f"`{name}` has no effect here: {reason}"
            note = warning(LanguageCode.NO_EFFECT, given.place(name), message, "leave it out")
            given.scope.program.diagnostics.append(note)
    return options


def _move_table(kind: type[Options], given: Settings) -> None:
    """Move a table argument to the plural of the first field, if there is such a field.

    So `potential({ built: a })` fills `layers`, not `layer`.
    """
    for name in kind.positional[:1]:
        if name in given and f"{name}s" in kind.model_fields and f"{name}s" not in given:
            term = given.scope.follow(given.term(name))
            if isinstance(term, tree.TableLiteral) and any(
                any(tree.names(p.key)) for p in term.items
            ):
                given.lines[f"{name}s"] = given.lines.pop(name)


def _invalid_option(given: Settings, problem: Any) -> StudyError:
    """Turn one of pydantic's validation problems into an error for the user."""
    name = str(problem["loc"][0]) if problem["loc"] else ""
    subject = f"`{name}`" if name else given.owner
    context = problem.get("ctx", {})
    message, fix = f"{subject} cannot take this value", "change it, or leave it out for the default"
    if problem["type"] in _BOUNDS:
        message = f"{subject} must be {_BOUNDS[problem['type']].format(**context)}"
    elif "error" in context:
        message = f"in {subject}, {context['error']}"
        fix = fix if name else "change its arguments to fit"
    return study_error(LanguageCode.BAD_VALUE, given.place(name), message, fix)


def _convert(scope: Scope, term: tree.Term, hint: Any, marked: Mapping[str, Any]) -> Any:
    """Read a term as a value of the type `hint`."""
    origin, parts = get_origin(hint), get_args(hint)
    if origin is Annotated:
        marks = [mark for mark in parts[1:] if isinstance(mark, str) and mark in marked]
        return marked[marks[0]](scope, term) if marks else _convert(scope, term, parts[0], marked)
    if origin in (Union, UnionType):
        if NoneType in parts and read.word(scope, term, ("none",)):
            return None
        *others, last = [part for part in parts if part is not NoneType]
        for part in others:
            try:
                return _convert(scope, term, part, marked)
            except StudyError:
                continue
        return _convert(scope, term, last, marked)
    if origin is Literal:
        spellings = {str(part): part for part in parts}
        return spellings[read.choice(scope, term, spellings)]
    if origin is tuple and get_origin(parts[0]) is tuple and ... not in get_args(parts[0]):
        return _table(scope, term, get_args(parts[0]), marked)
    if origin is tuple:
        return each(lambda item: _convert(scope, item, parts[0], marked), read.items(scope, term))
    return _PLAIN[hint](scope, term)


def _table(
    scope: Scope, term: tree.Term, hints: tuple[Any, ...], marked: Mapping[str, Any]
) -> tuple[tuple[Any, Any], ...]:
    def row(pair: tree.Pair) -> tuple[Any, Any]:
        return both(
            lambda: _convert(scope, pair.key, hints[0], marked),
            lambda: _convert(scope, pair.value, hints[1], marked),
        )

    pairs = [
        pair._replace(key=key)
        for pair in read.pairs(scope, term, "{ forest: 0.5, built: 1 }")
        for key in read.items(scope, pair.key)
    ]
    rows = each(row, pairs)
    first: dict[Any, tree.Pair] = {}
    for pair, (key, _) in zip(pairs, rows, strict=True):
        if first.setdefault(key, pair) is not pair:
            raise duplicate(f"`{flat(pair.key)}` is given", first[key].key.span, pair.key.span)
    return tuple(sorted(rows))


_PLAIN: dict[type, Any] = {bool: read.flag, int: read.whole, float: read.number, str: read.text}
_MARKED = {
    "class": read.one_class,
    "length": lambda scope, term: read.number(scope, term, LENGTH),
    "area": lambda scope, term: read.number(scope, term, AREA),
}
