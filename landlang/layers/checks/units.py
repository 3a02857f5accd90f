"""Where a study depends on the length of a map unit."""

from landlang.study import expressions as e
from landlang.study.demand import ClassDemand, Table
from landlang.study.node import Located, walk
from landlang.study.rules import AreaBound, FlowCap, Target
from landlang.study.study import GridSettings, Measure, Study, Validation


def first_need(study: Study) -> Located | None:
    """A study in cells and percentages has none."""
    return next((n for n in walk(study) if isinstance(n, Located) and _needs_unit(n)), None)


def _needs_unit(node: Located) -> bool:
    match node:
        case e.Slope() | Measure():
            return True
        case GridSettings():
            return node.cell is not None
        case Validation():
            return node.block is not None
        case Table():
            return node.unit is not None and _fixed(node.unit)
        case e.Share():
            return _fixed(node.within)
        case e.Vector():
            return node.buffer is not None and _fixed(node.buffer)
        case AreaBound() | FlowCap():
            return _fixed(node.limit)
        case Target() | ClassDemand():
            return _fixed(node.area)
        case e.Binary(op="<" | "<=" | ">" | ">=" | "==" | "!="):
            measures = any(isinstance(part, e.Distance) for part in walk(node))
            return measures and _fixed(node.left) != _fixed(node.right)
    return False


def _fixed(expr: e.Expr) -> bool:
    """Whether a length or an area stays the same when the map's unit changes."""
    match expr:
        case e.Number():
            return expr.value != 0
        case e.Binary(op="*"):
            return _fixed(expr.left) and _fixed(expr.right)
        case e.Binary(op="/" | "^"):
            return _fixed(expr.left)
        case e.Binary():
            return _fixed(expr.left) or _fixed(expr.right)
        case e.Unary():
            return _fixed(expr.operand)
    return not isinstance(expr, e.CellSize | e.Area | e.Distance)
