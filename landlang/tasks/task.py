"""A pure piece of work, named by its content."""

import functools
import hashlib
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from landlang.tasks.context import Context

Phase = Literal["read", "fit", "predict", "allocate", "report"]
LIBRARIES = (
    "numpy", "scipy", "numba", "rasterio", "pyogrio", "shapely", "pyproj", "scikit-learn",
    "torch", "torch-geometric", "resvg-py",
)  # fmt: skip


class Task:
    """`build(folder, context)` writes the result into an empty folder.

    The result may depend only on `recipe` (JSON data) and on the results of `needs`; together with
    the code's version they make the key. `label` is for people and is no part of it. `disk` and
    `memory` estimate bytes. A step is `tiled` if all its work goes through `Context.map` and onto
    planes on disk, which lets a cluster share out its tiles.
    """

    def __init__(
        self,
        phase: Phase,
        label: str,
        recipe: Any,
        needs: Iterable["Task"],
        build: Callable[[Path, "Context"], object],
        *,
        disk: int = 0,
        memory: int = 0,
        tiled: bool = False,
    ) -> None:
        self.phase = phase
        self.label = label
        self.needs = tuple(needs)
        self.build = build
        self.disk = disk
        self.memory = memory
        self.tiled = tiled
        content = [code_version(), phase, recipe, [need.key for need in self.needs]]
        digest = hashlib.sha256(json.dumps(content, sort_keys=True).encode())
        self.key: str = digest.hexdigest()[:32]

    def __repr__(self) -> str:
        return f"Step({self.label!r}, {self.key[:8]})"


def in_order(steps: Iterable[Task], done: Callable[[Task], bool] = lambda _: False) -> list[Task]:
    """Each step once, after what it needs. What only `done` steps need is left out."""
    seen: set[str] = set()

    def visit(step: Task) -> Iterator[Task]:
        if step.key not in seen:
            seen.add(step.key)
            for need in () if done(step) else step.needs:
                yield from visit(need)
            yield step

    return [found for step in steps for found in visit(step)]


@functools.cache
def versions() -> dict[str, str]:
    found = {name: metadata.version(name) for name in ("landlang", *LIBRARIES)}
    return {"python": sys.version.split()[0], **found}


@functools.cache
def code_version() -> str:
    digest = hashlib.sha256(json.dumps(versions()).encode())
    for source in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()
