"""Decision trees on bytes, in a form that can be applied to hundreds of cells at a time.

A tree is a list of splits, and every cell starts in leaf 0. A split is (leaf, column, threshold).
Split number s takes the cells of that leaf whose byte is above the threshold, and moves them to the
new leaf s + 1. Many splits compare the same column with the same threshold, which is done only
once. See `tree_vectors.py`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from landlang.learn.estimators.tree_vectors import (
    BLOCK,
    SET,
    SIGN,
    add_values,
    compare,
    number_leaves,
    split,
    unzip_sums,
)
from landlang.learn.features.table import FeatureTable
from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array
from landlang.raster.vectors import TABLE, aligned


class Tree(NamedTuple):
    splits: Array  # int32 [split, (leaf, column, threshold)]
    values: Array  # float32 [leaf]


def pack(trees: Sequence[Tree]) -> dict[str, Array]:
    """Join the trees into arrays, which can be stored and passed to `sum_trees`."""
    sizes = np.array([len(tree.splits) for tree in trees])
    values = np.zeros((len(trees), (sizes.max() // TABLE + 1) * TABLE), np.float32)
    for tree, row in zip(trees, values, strict=True):
        row[: tree.values.size] = tree.values
    return {
        "sizes": sizes,
        "splits": np.concatenate([tree.splits for tree in trees], dtype=np.int32),
        "values": values.view(np.uint8).reshape(-1, TABLE, 4).swapaxes(1, 2).copy(),
        "tables": np.full(len(trees), values.shape[1] // TABLE),
    }


class TreeSums:
    """Several ensembles of packed trees, which share their comparisons.

    `columns` lists, for each ensemble, the columns on which it was grown.
    """

    def __init__(self, packs: Sequence[dict[str, Array]], columns: Sequence[Array]) -> None:
        sizes, splits, values, tables = (
            np.concatenate([each[name] for each in packs])
            for name in ("sizes", "splits", "values", "tables")
        )
        read = [own[each["splits"][:, 1]] for each, own in zip(packs, columns, strict=True)]
        asked = 256 * np.concatenate(read) + splits[:, 2]
        made = np.flatnonzero(np.bincount(asked) > 0)
        place = np.empty(asked.max(initial=0) + 1, np.uint32)
        place[made] = np.arange(made.size)
        self._columns, starts = np.unique(made // 256, return_index=True)
        self._arrays = (
            np.append(starts, made.size),
            made.astype(np.uint8) ^ np.uint8(SIGN),
            np.cumsum([0, *(len(each["sizes"]) for each in packs)]),
            np.column_stack([np.cumsum(sizes) - sizes, sizes, np.cumsum(tables) - tables]),
            np.column_stack([splits[:, 0].astype(np.uint32), place[asked]]),
            values,
        )

    def __call__(self, table: FeatureTable) -> Array:
        """Return float32 [ensemble, cell]: the sum of each one's values."""
        rows, first = table.rows[self._columns], int(table.cells.start)
        return _sum_trees(table.array, rows, first, table.size, *self._arrays)


def sum_trees(packed: dict[str, Array], x: Array, columns: Array | None = None) -> Array:
    """Return the sum of the trees' values for each cell of `x`, which is uint8 [column, cell].

    If the trees were grown on only some columns of `x`, `columns` lists them.
    """
    columns = np.arange(len(x)) if columns is None else columns
    return TreeSums([packed], [columns])(FeatureTable.of(x))[0]


@kernel
def _sum_trees(
    x: Array,
    rows: Array,
    first: int,
    count: int,
    starts: Array,  # the first threshold of each of the rows, and then their number
    thresholds: Array,
    ensembles: Array,  # the first tree of each, and then the number of trees
    trees: Array,  # [tree, (first split, number of splits, first table of values)]
    splits: Array,  # [split, (leaf, threshold)]
    values: Array,
) -> Array:
    out = np.empty((ensembles.size - 1, count), np.float32)
    above, leaves = aligned(thresholds.size * SET), aligned(256 * SET)
    filled = 255  # the last leaf that may hold cells; new memory may hold anything
    column, numbers, sums = aligned(BLOCK), aligned(BLOCK), aligned(4 * BLOCK).view(np.float32)
    for begin in range(0, count, BLOCK):
        start, cells = np.uint64(first + begin), np.uint64(min(BLOCK, count - begin))
        for c in range(rows.size):
            row = rows[c]
            for i in range(cells):
                column[i] = x[row, start + i] ^ SIGN
            compare(column, thresholds, starts[c], starts[c + 1], above)
        for e in range(len(out)):
            for i in range(BLOCK):
                sums[i] = 0
            for tree in range(ensembles[e], ensembles[e + 1]):
                size, tables = trees[tree, 1], trees[tree, 1] // TABLE + 1
                # A larger tree has left its cells here.
                for i in range(np.uint64((size + 1) * SET), np.uint64((filled + 1) * SET)):
                    leaves[i] = 0
                for i in range(SET):
                    leaves[i] = 255
                filled, at = size, np.uint64(trees[tree, 0])
                for s in range(np.uint64(size)):
                    split(leaves, splits[at + s, 0], s + np.uint64(1), above, splits[at + s, 1])
                number_leaves(leaves, tables, numbers)
                add_values(values, trees[tree, 2], tables, numbers, sums)
            unzip_sums(sums)
            for i in range(cells):
                out[e, np.uint64(begin) + i] = sums[i]
    return out
