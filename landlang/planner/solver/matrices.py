"""The matrices of a programme. A small one is dense, because scipy is slow to set up a sparse one.

The solver gets the same numbers in the same order from both forms, so it finds the same plan.
"""

from typing import TypeAlias

import numpy as np
from scipy import sparse

from landlang.raster.tiled import Array

# A matrix is dense if it has at most this many elements, zeros included.
MOST_DENSE = 20_000

Matrix: TypeAlias = Array | sparse.csc_array


def matrix_of(values: Array, rows: Array, columns: Array, shape: tuple[int, int]) -> Matrix:
    """Return the matrix with these entries. No two of them may be in the same place."""
    if shape[0] * shape[1] > MOST_DENSE:
        return sparse.csc_array((values, (rows, columns)), shape=shape, dtype=float)
    dense = np.zeros(shape)
    dense[rows, columns] = values
    return dense


def side_by_side(left: Matrix, gap: int, right: Matrix) -> Matrix:
    """Return two matrices as one, with `gap` columns of zeros between them."""
    shape = (left.shape[0], gap)
    if isinstance(left, np.ndarray) and isinstance(right, np.ndarray):
        return np.hstack([left, np.zeros(shape), right])
    return sparse.hstack([sparse.csc_array(each) for each in (left, shape, right)], format="csc")


def stacked(top: Matrix, bottom: Matrix) -> Matrix:
    if isinstance(top, np.ndarray) and isinstance(bottom, np.ndarray):
        return np.vstack([top, bottom])
    return sparse.vstack([sparse.csc_array(top), sparse.csc_array(bottom)], format="csc")


def by_column(matrix: Matrix) -> tuple[Array, Array, Array]:
    """Return where each column's entries start, and the rows and values of the entries."""
    if isinstance(matrix, np.ndarray):
        columns, rows = np.nonzero(matrix.T)
        return columns.searchsorted(np.arange(matrix.shape[1] + 1)), rows, matrix[rows, columns]
    matrix.sort_indices()
    return matrix.indptr, matrix.indices, matrix.data
