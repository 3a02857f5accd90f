"""Time one year's allocation against plain numpy, on 9 million cells, 6 classes and one thread."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy import ndimage

from landlang.allocation.dispatch import allocate
from landlang.allocation.inputs import AllocationInput, Quotas
from landlang.raster.potential import decode, encode
from landlang.raster.tiled import Array, TiledRaster
from landlang.study.options.allocators import Ranked
from landlang.tasks.context import Context

SIDE, CLASSES, YEARLY_CHANGE, PULL = 3000, 6, 0.01, 0.5


def plain_year(classes: Array, chances: Array, quota: Array) -> Array:
    """Score each class by its 3 x 3 share, and sort all the cells of each source class."""
    padded, after = np.pad(classes, 1, constant_values=255), classes.copy().ravel()
    members = [np.flatnonzero(classes == source) for source in range(CLASSES)]
    for target in range(CLASSES):
        present = (padded == target).astype(np.uint8)
        near = sum(present[y : y + SIDE, x : x + SIDE] for y in range(3) for x in range(3))
        score = (chances[target] * (np.float32(1 - PULL) + np.float32(PULL / 8) * near)).ravel()
        for source in np.flatnonzero(quota[:, target]):
            cells = members[source][after[members[source]] == source]
            best = cells[np.argsort(-score[cells])[: quota[source, target]]]
            after[best] = target
    return after


def least_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times)


def main() -> None:
    rng = np.random.default_rng(0)
    coarse = ndimage.gaussian_filter(rng.random((CLASSES, SIDE // 4, SIDE // 4)), (0, 2, 2))
    classes = coarse.argmax(axis=0).astype(np.uint8).repeat(4, axis=0).repeat(4, axis=1)
    codes = encode(rng.random((CLASSES, SIDE, SIDE), np.float32) ** 3)
    chances = decode(codes)
    share = YEARLY_CHANGE / (CLASSES - 1) * (1 - np.eye(CLASSES))
    quota = (np.bincount(classes.ravel())[:, None] * share).astype(np.int64)
    class_of = np.array([0, *range(CLASSES)], np.uint8)
    allowed = class_of[:, None] != np.arange(CLASSES)
    quotas = Quotas(class_of, class_of.astype(np.int32), allowed, allowed.astype(np.float32), quota)
    rasters = (
        TiledRaster.of(classes),
        TiledRaster.of(classes.astype(np.uint32) + 1, 0),
        TiledRaster.of(codes, 0),
    )
    inputs = AllocationInput(*rasters, quotas, seed=0, run=0, year=2001, period=2000)

    with tempfile.TemporaryDirectory() as folder, Context(Path(folder), workers=1) as context:

        def year() -> Array:
            changes, after = allocate(Ranked(neighbourhood=PULL), inputs, context), classes.copy()
            for _, changed in changes:
                after.ravel()[changed.cells] = changed.targets
            return after

        # In turns, so that a slow spell of the machine falls on both.
        ours = plain = np.inf
        for _ in range(4):
            ours = min(ours, least_seconds(year, 8))
            plain = min(plain, least_seconds(lambda: plain_year(classes, chances, quota), 1))
    print(
        f"one year: numpy {1e9 * plain / classes.size:.0f} ns a cell, "
        f"ranked {1e9 * ours / classes.size:.1f} ns, {plain / ours:.0f} x faster"
    )


if __name__ == "__main__":
    main()
