"""Solve a linear programme with HiGHS.

`scipy.optimize.linprog` calls the same solver. But its checks and conversions take twice as long
as a small programme does, and a run solves at least one for each year.
"""

from typing import NamedTuple

import highspy
import numpy as np

from landlang.planner.solver.matrices import Matrix, by_column
from landlang.raster.tiled import Array


class RelaxedSolution(NamedTuple):
    values: Array  # [column]
    cost: float
    duals: Array  # [row]: how much the cost would rise if the row's bounds were 1 higher


def minimise(
    cost: Array, most: Array, matrix: Matrix, low: Array, high: Array, presolve: bool = True
) -> RelaxedSolution:
    """Return the cheapest values from 0 to `most`, with `matrix @ values` from `low` to `high`.

    Raise `ArithmeticError` if the solver finds none.
    """
    solver, (starts, rows, entries) = highspy.Highs(), by_column(matrix)
    solver.setOptionValue("output_flag", False)
    solver.setOptionValue("presolve", "on" if presolve else "off")
    form = int(highspy.MatrixFormat.kColwise), int(highspy.ObjSense.kMinimize)
    solver.passModel(
        len(cost), len(low), len(entries), *form, 0.0, cost, np.zeros(len(cost)), most, low, high,
        starts, rows, entries, np.zeros(len(cost), np.int32),
    )  # fmt: skip
    solver.run()
    if (status := solver.getModelStatus()) != highspy.HighsModelStatus.kOptimal:
        raise ArithmeticError(f"the solver failed: {solver.modelStatusToString(status)}")
    found = solver.getSolution()
    total = solver.getInfo().objective_function_value
    return RelaxedSolution(np.array(found.col_value), total, np.array(found.row_dual))
