"""Decision trees on bytes, in a form that can be applied to hundreds of cells at a time.

A tree is a list of splits, and every cell starts in leaf 0. A split is (leaf, column, threshold).
Split number s takes the cells of that leaf whose byte is above the threshold, and moves them to the
new leaf s + 1. A split is thus one pass along one column with no branches. See
`tree_vectors.py`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from landlang.learn.estimators.tree_vectors import BLOCK, TABLE, add_few_values, find_leaves
from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array


class Tree(NamedTuple):
    splits: Array  # int32 [split, (leaf, column, threshold)]
    values: Array  # float32 [leaf]


def pack(trees: Sequence[Tree]) -> dict[str, Array]:
    """Join the trees into three arrays, which can be stored and passed to `sum_trees`."""
    return {
        "sizes": np.array([len(tree.splits) for tree in trees], np.int32),
        "splits": np.concatenate([tree.splits for tree in trees], dtype=np.int32),
        "values": np.concatenate([tree.values for tree in trees], dtype=np.float32),
    }


def sum_trees(packed: dict[str, Array], x: Array, columns: Array | None = None) -> Array:
    """Return the sum of the trees' values for each cell of `x`, which is uint8 [column, cell].

    If the trees were grown on only some columns of `x`, `columns` lists them.
    """
    columns = np.arange(len(x)) if columns is None else columns
    x, values = np.ascontiguousarray(x), packed["values"]
    return _sum_trees(packed["sizes"], packed["splits"], values, values.view(np.uint8), columns, x)


@kernel
def _sum_trees(
    sizes: Array, splits: Array, values: Array, value_bytes: Array, columns: Array, x: Array
) -> Array:
    # Processors compare bytes with a sign, so both the bytes and the thresholds are lowered by 128.
    starts, tests = np.empty(len(splits), np.int64), np.empty((len(splits), 3), np.int8)
    planes, used = np.zeros((sizes.size, 4, TABLE), np.uint8), np.zeros(columns.size, np.bool_)
    first = 0
    for tree in range(sizes.size):
        for s in range(first, first + sizes[tree]):
            starts[s], used[splits[s, 1]] = splits[s, 1] * BLOCK, True
            tests[s, 0], tests[s, 1], tests[s, 2] = splits[s, 0], splits[s, 2] - 128, s - first + 1
        for at in range(4 * min(sizes[tree] + 1, TABLE)):
            planes[tree, at % 4, at // 4] = value_bytes[4 * (first + tree) + at]
        first += sizes[tree]

    out, block = np.empty(x.shape[1], np.float32), np.zeros((columns.size, BLOCK), np.int8)
    leaves, sums = np.empty(BLOCK, np.uint8), np.empty(BLOCK, np.float32)
    for begin in range(0, out.size, BLOCK):
        start, cells = np.uint64(begin), np.uint64(min(BLOCK, out.size - begin))
        for c in range(columns.size):
            column = columns[c]
            for i in range(cells if used[c] else np.uint64(0)):
                block[c, i] = x[column, start + i] ^ 128
        for i in range(BLOCK):
            sums[i] = 0
        first = 0
        for tree in range(sizes.size):
            find_leaves(block, starts, tests, first, first + sizes[tree], leaves)
            if sizes[tree] < TABLE:
                add_few_values(planes, tree, leaves, sums)
            else:
                for i in range(BLOCK):
                    sums[i] += values[np.uint64(first + tree) + leaves[i]]
            first += sizes[tree]
        for i in range(cells):
            out[start + i] = sums[i]
    return out
