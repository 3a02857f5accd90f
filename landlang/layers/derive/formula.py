"""Arithmetic and logic on layers, cell by cell.

A formula is a nested list. It is JSON data, so it can be part of a cache key. It has four forms:
`["number", value]`, `["input", index]` for one of the input rasters, `["among", index, codes]` for
the cells of an input that hold one of the codes, and `[operator, formula, ...]`.

An unknown value is NaN. Arithmetic on it gives an unknown value, and any comparison with it is
false. So `not park` is true where the park's raster has no data.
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
    """Return the value of a formula: an array, or a single value if it uses no input."""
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
        result = (COMPARISONS.get(operator) or ARITHMETIC[operator])(*map(_as_float, values))
    # NumPy gives a Python float the precision of the array that it is used with. So a single value
    # is returned as a float, and `layer == 0.1` can be true for a float32 layer.
    return result if np.ndim(result) else float(result)


def truth(values: Any) -> Array:
    """Return True where a value is known and is not zero."""
    values = np.asarray(values)
    return np.abs(values) > 0 if values.dtype.kind == "f" else values.astype(bool, copy=False)


def _as_float(values: Any) -> Any:
    """Convert an array of integers or booleans to float32. Return anything else as it is."""
    is_integer = np.ndim(values) and values.dtype.kind != "f"
    return values.astype(np.float32) if is_integer else values
