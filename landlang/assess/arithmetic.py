"""Evaluating the arithmetic in a rule's limit or in an expectation."""

from collections.abc import Callable
from typing import Any

import numpy as np

from landlang.study.expressions import Binary, Expr, Number, Unary

UNARY: dict[str, Any] = {
    "-": np.negative, "not": np.logical_not, "abs": np.abs,
    "sqrt": np.sqrt, "log": np.log, "exp": np.exp,
}  # fmt: skip
BINARY: dict[str, Any] = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power,
    "min": np.minimum, "max": np.maximum, "and": np.logical_and, "or": np.logical_or,
    "<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal,
    "==": np.equal, "!=": np.not_equal,
}  # fmt: skip


def evaluate(expr: Expr, leaf: Callable[[Expr], Any]) -> Any:
    """Return the value of an expression.

    `leaf` is called for each node that is not a number or an operator, such as an area or a score.
    It returns a number or an array.
    """
    with np.errstate(all="ignore"):
        match expr:
            case Number():
                return expr.value
            case Unary():
                return UNARY[expr.op](evaluate(expr.operand, leaf))
            case Binary():
                return BINARY[expr.op](evaluate(expr.left, leaf), evaluate(expr.right, leaf))
    return leaf(expr)
