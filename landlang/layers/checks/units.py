"""Finding the parts of a study that need to know how many metres one map unit is."""

from landlang.study import expressions as e
from landlang.study.demand import ClassDemand, Table
from landlang.study.measures import Measure
from landlang.study.node import Located, walk
from landlang.study.rules import AreaBound, FlowCap, FlowTarget, Target
from landlang.study.study import GridSettings, LossTest, Study, Validation


def first_use_of_unit(study: Study) -> Located | None:
    """Return the first part of the study that needs the map's unit, or None.

    A study that gives its sizes only in cells and percentages does not need the unit.
    """
    return next((n for n in walk(study) if isinstance(n, Located) and _needs_unit(n)), None)


def _needs_unit(node: Located) -> bool:
    match node:
        case e.Slope() | Measure() | LossTest():
            return True
        case GridSettings():
            return node.cell is not None
        case Validation():
            return node.block is not None
        case Table():
            return node.unit is not None and _is_absolute(node.unit)
        case e.Share():
            return _is_absolute(node.within)
        case e.Vector():
            return node.buffer is not None and _is_absolute(node.buffer)
        case AreaBound() | FlowCap():
            return _is_absolute(node.limit)
        case Target() | FlowTarget() | ClassDemand():
            return _is_absolute(node.area)
        case e.Binary(op="<" | "<=" | ">" | ">=" | "==" | "!="):
            has_distance = any(isinstance(part, e.Distance) for part in walk(node))
            return has_distance and _is_absolute(node.left) != _is_absolute(node.right)
    return False


def _is_absolute(expr: e.Expr) -> bool:
    """Return whether a length or an area stays the same when the map's unit changes.

    This is true of `500 m`. It is not true of 0, or of a size that is measured on the map.
    """
    match expr:
        case e.Number():
            return expr.value != 0
        case e.Binary(op="*"):
            return _is_absolute(expr.left) and _is_absolute(expr.right)
        case e.Binary(op="/" | "^"):
            return _is_absolute(expr.left)
        case e.Binary():
            return _is_absolute(expr.left) or _is_absolute(expr.right)
        case e.Unary():
            return _is_absolute(expr.operand)
    return not isinstance(expr, e.CellSize | e.Area | e.Distance)
