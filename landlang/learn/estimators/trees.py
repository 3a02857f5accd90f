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
from landlang.learn.features.table import FeatureTable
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


class TreeSums(NamedTuple):
    """Several sets of packed trees. They are applied together, while the cells are in the cache."""

    sets: Array  # the first tree of each set, and then the number of trees
    ends: Array
    steps: Array  # their columns are numbered as in `columns`
    values: Array
    columns: Array

    @classmethod
    def of(cls, packs: Sequence[dict[str, Array]], columns: Sequence[Array]) -> "TreeSums":
        """`columns` lists, for each set, the columns on which it was grown."""
        sets = np.cumsum([0, *(len(each["values"]) for each in packs)])
        ends = np.cumsum(np.concatenate([[0], *(np.diff(each["ends"]) for each in packs)]))
        steps = np.concatenate([each["steps"] for each in packs])
        read = [own[each["steps"][:, COLUMN]] for each, own in zip(packs, columns, strict=True)]
        used, steps[:, COLUMN] = np.unique(np.concatenate(read), return_inverse=True)
        tables = max(each["values"].shape[1] for each in packs)
        values = np.zeros((sets[-1], tables, 4, TABLE), np.uint8)
        for first, each in zip(sets, (each["values"] for each in packs), strict=False):
            values[first : first + len(each), : each.shape[1]] = each
        return cls(sets, ends, steps, values, used)

    def __call__(self, table: FeatureTable) -> Array:
        """Return float32 [set, cell]: the sum of each set's values."""
        rows, first = table.rows[self.columns], int(table.cells.start)
        return _sum_trees(
            self.sets, self.ends, self.steps, self.values, table.array, rows, first, table.size
        )


def sum_trees(packed: dict[str, Array], x: Array, columns: Array | None = None) -> Array:
    """Return the sum of the trees' values for each cell of `x`, which is uint8 [column, cell].

    If the trees were grown on only some columns of `x`, `columns` lists them.
    """
    columns = np.arange(len(x)) if columns is None else columns
    return TreeSums.of([packed], [columns])(FeatureTable.of(x))[0]


@kernel
def _sum_trees(
    sets: Array,
    ends: Array,
    steps: Array,
    values: Array,
    x: Array,
    rows: Array,
    first: int,
    count: int,
) -> Array:
    tables = values.shape[1]
    out, block = (
        np.empty((sets.size - 1, count), np.float32),
        np.empty((rows.size, BLOCK), np.uint8),
    )
    aside, leaves = np.empty((tables * TABLE, BLOCK), np.uint8), np.empty(BLOCK, np.uint8)
    sums = np.empty(BLOCK, np.float32)
    for begin in range(0, count, BLOCK):
        start, cells = np.uint64(first + begin), np.uint64(min(BLOCK, count - begin))
        for c in range(rows.size):
            row = rows[c]
            for i in range(cells):
                block[c, i] = x[row, start + i] ^ REVERSED
        for s in range(len(out)):
            for i in range(BLOCK):
                sums[i] = 0
            for tree in range(sets[s], sets[s + 1]):
                find_leaves(block, steps, ends[tree], ends[tree + 1], aside, leaves)
                needed = (ends[tree + 1] - ends[tree]) // TABLE + 1
                add_values(values, tree * tables, needed, leaves, sums)
            unzip_sums(sums)
            for i in range(cells):
                out[s, np.uint64(begin) + i] = sums[i]
    return out
