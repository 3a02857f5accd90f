"""Arithmetic and logic, cell by cell.

A formula is JSON data, so it is its own recipe: `[operator, operand, ...]`, `["number", value]`,
or an operator on one of the input planes. An unknown value makes arithmetic unknown and any
comparison false, so that `not park` is true where the park's raster has no data.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from landlang.raster.tiled import Array

Formula = list[Any]

ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power,
    "min": np.minimum, "max": np.maximum, "negate": np.negative, "abs": np.abs, "sqrt": np.sqrt,
    "log": np.log, "exp": np.exp,
}  # fmt: skip
COMPARISONS: dict[str, Callable[..., Any]] = {
    "<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal, "==": np.equal,
    "!=": lambda left, right: np.less(left, right) | np.greater(left, right),
}  # fmt: skip
LOGIC: dict[str, Callable[..., Any]] = {
    "and": np.logical_and,
    "or": np.logical_or,
    "not": np.logical_not,
}


def evaluate(formula: Formula, inputs: Sequence[Array] = ()) -> Any:
    operator, *operands = formula
    if operator == "number":
        return float(operands[0])
    if operator == "input":
        return inputs[operands[0]]
    if operator == "among":
        layer, codes = inputs[operands[0]], operands[1]
        return layer == codes[0] if len(codes) == 1 else np.isin(layer, codes, kind="sort")
    values = [evaluate(operand, inputs) for operand in operands]
    if operator in LOGIC:
        return LOGIC[operator](*map(truth, values))
    with np.errstate(all="ignore"):
        result = (COMPARISONS.get(operator) or ARITHMETIC[operator])(*map(_quantity, values))
    # A plain float takes the precision of the array it meets, so `layer == 0.1` can be true.
    return result if np.ndim(result) else float(result)


def truth(values: Any) -> Array:
    values = np.asarray(values)
    return np.abs(values) > 0 if values.dtype.kind == "f" else values.astype(bool, copy=False)


def _quantity(values: Any) -> Any:
    whole = np.ndim(values) and values.dtype.kind != "f"
    return values.astype(np.float32) if whole else values
