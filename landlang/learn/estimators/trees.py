"""Decision trees on bytes, in a form that can be applied to hundreds of cells at a time.

A tree is a list of splits, and every cell starts in leaf 0. A split is (leaf, column, threshold).
Split number s takes the cells of that leaf whose byte is above the threshold, and moves them to the
new leaf s + 1. `tree_steps.py` has the order in which they are applied.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from landlang.learn.estimators.tree_steps import COLUMN, FIELDS, REVERSED, write_steps
from landlang.learn.estimators.tree_vectors import BLOCK, add_values, find_leaves, unzip_sums
from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array
from landlang.raster.vectors import TABLE


class Tree(NamedTuple):
    splits: Array  # int32 [split, (leaf, column, threshold)]
    values: Array  # float32 [leaf]


def pack(trees: Sequence[Tree]) -> dict[str, Array]:
    """Join the trees into three arrays, which can be stored and passed to `sum_trees`."""
    ends = np.cumsum([0, *(len(tree.splits) for tree in trees)])
    steps = np.empty((ends[-1], FIELDS), np.uint32)
    tables = max(len(tree.splits) for tree in trees) // TABLE + 1
    values = np.zeros((len(trees), tables * TABLE), np.float32)
    for tree, first, row in zip(trees, ends, values, strict=False):
        write_steps(np.ascontiguousarray(tree.splits, np.int32), steps[first:])
        row[: tree.values.size] = tree.values
    by_byte = values.view(np.uint8).reshape(len(trees), tables, TABLE, 4).swapaxes(2, 3)
    return {"ends": ends, "steps": steps, "values": by_byte.copy()}


def sum_trees(packed: dict[str, Array], x: Array, columns: Array | None = None) -> Array:
    """Return the sum of the trees' values for each cell of `x`, which is uint8 [column, cell].

    If the trees were grown on only some columns of `x`, `columns` lists them.
    """
    columns = np.arange(len(x)) if columns is None else columns
    x = np.ascontiguousarray(x)
    return _sum_trees(packed["ends"], packed["steps"], packed["values"], columns, x)


@kernel
def _sum_trees(ends: Array, steps: Array, values: Array, columns: Array, x: Array) -> Array:
    trees, tables = values.shape[:2]
    used = np.zeros(columns.size, np.bool_)
    for s in range(len(steps)):
        used[steps[s, COLUMN]] = True
    out, block = np.empty(x.shape[1], np.float32), np.empty((columns.size, BLOCK), np.uint8)
    aside, leaves = np.empty((tables * TABLE, BLOCK), np.uint8), np.empty(BLOCK, np.uint8)
    sums = np.empty(BLOCK, np.float32)
    for begin in range(0, out.size, BLOCK):
        start, cells = np.uint64(begin), np.uint64(min(BLOCK, out.size - begin))
        for c in range(columns.size):
            column = columns[c]
            for i in range(cells if used[c] else np.uint64(0)):
                block[c, i] = x[column, start + i] ^ REVERSED
        for i in range(BLOCK):
            sums[i] = 0
        for tree in range(trees):
            find_leaves(block, steps, ends[tree], ends[tree + 1], aside, leaves)
            add_values(values, tree * tables, tables, leaves, sums)
        unzip_sums(sums)
        for i in range(cells):
            out[start + i] = sums[i]
    return out
