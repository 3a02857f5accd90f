"""The kinds of things that a user can edit, and the kinds that an edit touches.

A kind is a short text, such as "keyword cap", "setting grid.cell", "argument raster.band" or
"file Allow.table". The kinds come from the product's own tables. What an edit touches is found by
comparing the study before and after it, so an edit cannot claim a kind by mistake.
"""

import importlib
import pkgutil
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import get_args

import landlang
import landlang.study
from landlang.study.expressions import Raster, Vector
from landlang.study.node import Node, walk
from landlang.study.options import allocators, deep, learners
from landlang.study.resolve.vocabulary import ALLOWED_IN, FUNCTIONS, SETTINGS
from landlang.syntax import tree
from landlang.syntax.parser import parse
from landlang.syntax.tokens import grammar
from tests.cache.option_edits import option_names

BUILT_IN = {each.name: each for each in (*learners.ALL, *deep.ALL, *allocators.ALL)}
# The fields of a study in which a raster or a vector file can stand.
ROLES = ("maps", "drivers", "zones", "region")
# Files that a study reads without naming them.
COMPANIONS = (".dbf", ".prj", ".xml")


def language_kinds():
    words = {terminal.pattern.value for terminal in grammar().terminals}
    kinds = {f"keyword {word}" for word in {*filter(str.isalpha, words), *ALLOWED_IN}}
    kinds |= {f"setting {block}.{name}" for block, names in SETTINGS.items() for name in names}
    arguments = {name: (*each.positional, *each.named) for name, each in FUNCTIONS.items()}
    arguments |= {name: option_names(each) for name, each in BUILT_IN.items()}
    kinds |= {f"function {name}" for name in arguments}
    return kinds | {f"argument {call}.{name}" for call in arguments for name in arguments[call]}


def file_kinds():
    for module in pkgutil.walk_packages(landlang.study.__path__, "landlang.study."):
        importlib.import_module(module.name)
    kinds = {
        f"file {node.__name__}.{name}"
        for node in _subclasses(Node)
        for name, field in node.model_fields.items()
        if node.__module__.startswith("landlang.") and _holds_a_path(field.annotation)
    }
    kinds |= {f"file {node.__name__} in {role}" for node in (Raster, Vector) for role in ROLES}
    return kinds | {f"file {suffix}" for suffix in COMPANIONS}


def language_kinds_of(edit):
    """An argument counts only if its function is called both before and after the edit."""
    before, after = _texts_by_kind(edit.before), _texts_by_kind(edit.after)
    touched = {kind for kind in before.keys() | after.keys() if before.get(kind) != after.get(kind)}
    come_or_go = {kind.split()[1] for kind in before.keys() ^ after.keys() if "function " in kind}
    return {
        kind
        for kind in touched
        if not kind.startswith("argument ") or kind.split()[1].split(".")[0] not in come_or_go
    }


def file_kinds_of(edit, path):
    """`path` is where the study before the edit has been written."""
    edited = {*edit.replace, *edit.swap, *[path.name] * (edit.before != edit.after)}
    study = landlang.load(path)
    kinds = set()
    for node in walk(study):
        for name, value in vars(node).items():
            for file in value if isinstance(value, tuple) else [value]:
                if not isinstance(file, Path):
                    continue
                # The study's own file is among its sources too, but it is not an import.
                if file.name in edited and (name == "file" or file.name != path.name):
                    kinds.add(f"file {type(node).__name__}.{name}")
                companions = (each for each in edited if each.startswith(f"{file.stem}."))
                kinds |= {f"file {Path(each).suffix}" for each in companions}
    for role in ROLES:
        layers = (node for node in walk(getattr(study, role)) if isinstance(node, Raster | Vector))
        kinds |= {f"file {type(n).__name__} in {role}" for n in layers if n.path.name in edited}
    return kinds


def _subclasses(base):
    for each in base.__subclasses__():
        yield each
        yield from _subclasses(each)


def _holds_a_path(annotation):
    return annotation is Path or any(map(_holds_a_path, get_args(annotation)))


@cache
def _texts_by_kind(text):
    document, problems = parse(text, Path("study.lus"))
    assert not problems, problems
    found = defaultdict(list)
    for kind, node in _kinds_in(document.statements, "study"):
        found[kind].append(_without_positions(node))
    return dict(found)


def _without_positions(node):
    if hasattr(node, "_fields"):
        parts = (part for name, part in node._asdict().items() if name not in ("span", "end"))
        return tuple(map(_without_positions, parts))
    return tuple(map(_without_positions, node)) if isinstance(node, tuple) else node


def _kinds_in(node, block):
    """Yield each kind in a part of the syntax tree, with the node that has it."""
    if isinstance(node, tree.Setting):
        yield f"setting {block}.{node.name.word}", node
    elif isinstance(node, tree.Call):
        yield from _kinds_of_call(node)
    elif isinstance(node, tree.Clause):
        yield from ((f"keyword {word}", node) for word in node.word.split())
    elif isinstance(node, tree.Prefix | tree.Infix):
        yield f"keyword {node.op}", node
    elif hasattr(node, "keyword"):
        yield f"keyword {node.keyword}", node
    if getattr(node, "override", False):
        yield "keyword override", node
    if isinstance(node, tree.Block):
        block = node.keyword
        if node.parent:
            yield "keyword extends", node.parent
    if isinstance(node, tuple):
        for part in node:
            yield from _kinds_in(part, block)


def _kinds_of_call(call):
    function = call.function.word
    yield f"function {function}", call
    positional = (FUNCTIONS.get(function) or BUILT_IN[function]).positional
    for index, argument in enumerate(call.items):
        # The last positional argument takes all that remain, as in `min(a, b)`.
        name = argument.name.word if argument.name else positional[: index + 1][-1]
        yield f"argument {function}.{name}", argument.value
