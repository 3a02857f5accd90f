"""A class name has one meaning in the whole project."""

import ast
from collections import defaultdict
from pathlib import Path

import landlang

SOURCE = Path(landlang.__file__).parent


def defined_names(module):
    """Yield the names of a module's classes and of its type aliases, which are in CamelCase."""
    for node in ast.walk(module):
        if isinstance(node, ast.ClassDef):
            yield node.name
    for node in module.body:
        if isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Name):
            name = target.id.lstrip("_")
            if name[:1].isupper() and not name.isupper():
                yield name


def test_no_class_or_type_alias_is_defined_twice():
    homes = defaultdict(list)
    for file in SOURCE.rglob("*.py"):
        for name in defined_names(ast.parse(file.read_bytes())):
            homes[name.lstrip("_")].append(file.relative_to(SOURCE).as_posix())
    assert len(homes) > 200
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}
