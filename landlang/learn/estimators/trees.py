"""Decision trees on bytes, in a form that can be applied to thousands of cells at a time.

A tree is a list of splits, and every cell starts in leaf 0. A split is (leaf, column, threshold).
Split number s takes the cells of that leaf whose byte is above the threshold, and moves them to the
new leaf s + 1. A split is thus one pass along one column with no branches, which the compiler can
vectorise.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array

# The leaves, sums and columns of this many cells fit in the processor's fastest caches.
BLOCK = 4096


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
    out = np.zeros(x.shape[1], np.float32)
    columns = np.arange(len(x)) if columns is None else columns
    x = np.ascontiguousarray(x)
    _add_trees(packed["sizes"], packed["splits"], packed["values"], columns, x, out)
    return out


@kernel
def _split(splits: Array, first: np.int64, s: int, size: int) -> tuple[Any, Any, Any, Any]:
    """Return split `s` as its column, leaf, threshold, and what it adds to a leaf's number.

    After the last split of the tree, the result moves no cell.
    """
    at = first + min(s, size - 1)
    move = s + 1 - splits[at, 0] if s < size else 0
    return splits[at, 1], np.uint8(splits[at, 0]), np.uint8(splits[at, 2]), np.uint8(move)


@kernel
def _apply_split(leaf: np.uint8, byte: np.uint8, split: tuple[Any, Any, Any, Any]) -> np.uint8:
    return np.uint8(leaf + split[3] * np.uint8((leaf == split[1]) & (byte > split[2])))


@kernel
def _add_trees(
    sizes: Array, splits: Array, values: Array, columns: Array, x: Array, out: Array
) -> None:
    leaves = np.zeros(BLOCK, np.uint8)
    for start in range(0, out.size, BLOCK):
        sums = out[start : start + BLOCK]
        first = np.int64(0)
        for tree in range(sizes.size):
            size = sizes[tree]
            # One pass applies four splits, so each cell's leaf is loaded and stored less often.
            for s in range(0, size, 4):
                a, b = _split(splits, first, s, size), _split(splits, first, s + 1, size)
                c, d = _split(splits, first, s + 2, size), _split(splits, first, s + 3, size)
                xa, xb = x[columns[a[0]], start:], x[columns[b[0]], start:]
                xc, xd = x[columns[c[0]], start:], x[columns[d[0]], start:]
                for i in range(sums.size):
                    leaf = _apply_split(_apply_split(leaves[i], xa[i], a), xb[i], b)
                    leaves[i] = _apply_split(_apply_split(leaf, xc[i], c), xd[i], d)
            leaf_values = values[first + tree :]
            for i in range(sums.size):
                sums[i] += leaf_values[leaves[i]]
            for i in range(sums.size):
                leaves[i] = 0
            first += size
