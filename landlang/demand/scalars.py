"""Evaluate an expression that gives an amount: a limit, a stock's change or a class's demand."""

from collections.abc import Callable
from typing import Any

import numpy as np

from landlang.diagnostics.codes.policy import PolicyCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.study.expressions import Binary, CellSize, Expr, Number, Unary

# The key is the operator and its number of operands.
OPERATIONS: dict[tuple[str, int], Callable[..., Any]] = {
    ("-", 1): np.negative,
    ("not", 1): np.logical_not,
    ("abs", 1): np.abs,
    ("sqrt", 1): np.sqrt,
    ("log", 1): np.log,
    ("exp", 1): np.exp,
    ("+", 2): np.add,
    ("-", 2): np.subtract,
    ("*", 2): np.multiply,
    ("/", 2): np.divide,
    ("^", 2): np.power,
    ("min", 2): np.minimum,
    ("max", 2): np.maximum,
    ("and", 2): np.logical_and,
    ("or", 2): np.logical_or,
    ("<", 2): np.less,
    ("<=", 2): np.less_equal,
    (">", 2): np.greater,
    (">=", 2): np.greater_equal,
    ("==", 2): np.equal,
    ("!=", 2): np.not_equal,
}


def evaluate(expr: Expr, cell_area: float, look_up: Callable[[Expr], Any], when: str = "") -> Any:
    """Return the value of `expr`: one number, or one for each part of a partition.

    `look_up` gives the value of an area, a stock or the year. If the result is not finite, raise a
    `StudyError`, with the text `when` at the end of its message.
    """

    def value(node: Expr) -> Any:
        match node:
            case Number():
                return np.float64(node.value)
            case CellSize():
                return np.float64(cell_area ** (node.power / 2))
            case Unary():
                return OPERATIONS[node.op, 1](value(node.operand)) * 1.0
            case Binary():
                return OPERATIONS[node.op, 2](value(node.left), value(node.right)) * 1.0
        return look_up(node)

    with np.errstate(all="ignore"):
        result = value(expr)
    if not np.isfinite(result).all():
        message = f"this has no finite value{when}"
        fix = "check for a division by an area of zero, or for growth that runs away"
        raise StudyError(Diagnostic(PolicyCode.NOT_FINITE, message, expr.span, fix))
    return result
