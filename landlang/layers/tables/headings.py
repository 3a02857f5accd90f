"""What the headings of a table name: classes, units and totals."""

import re
import unicodedata
from collections.abc import Sequence

from landlang.diagnostics.codes.data import Data
from landlang.layers.tables.sheet import Sheet, SheetCell
from landlang.study.study import LandClass

# In square metres; None is a cell of the grid. A Western "²" is garbled when read as UTF-8.
UNITS = {
    r"km\^?[2\ufffd]|sq\.? ?km|square kilomet(?:er|re)s?|平方公里|平方千米": 1e6,
    r"m\^?2|sq\.? ?m|square met(?:er|re)s?|平方米": 1.0,
    r"ha|hm2|hectares?|公顷": 1e4,
    r"acres?": 4046.8564224,
    r"cells?|pixels?": None,
}
UNIT = re.compile(rf"(?<![^\W_])(?:in )?({'|'.join(UNITS)})(?![^\W_])", re.IGNORECASE)
# A multiple of a unit, which only `unit =` can state safely. A garbled word may be one.
MULTIPLE = re.compile(
    r"(?<!2)000|(?<!\d)10\^?\d|thousand|million|[万千](?!米)|\ufffd{2}", re.IGNORECASE
)
TOTAL = re.compile(r"(grand |sub)?(total|sum|合计|总计|jumlah|summe|gesamt)\b", re.IGNORECASE)


class ClassFinder:
    """Finds a class by its name, its label or a code, however it is capitalised or spaced."""

    def __init__(self, classes: Sequence[LandClass]) -> None:
        self.classes = classes
        self._index = {_key(c.label): at for at, c in enumerate(classes)}
        self._index |= {_key(c.name): at for at, c in enumerate(classes)}
        self._codes = {str(code): at for at, c in enumerate(classes) for code in c.codes}

    def find(self, text: str, codes: bool = True) -> int | None:
        for plain in (text, UNIT.sub("", text), re.sub(r"[(\[].*[)\]]$", "", text)):
            if _key(plain) and _key(plain) in self._index:
                return self._index[_key(plain)]
            if codes and plain.strip(" _()[]") in self._codes:
                return self._codes[plain.strip(" _()[]")]
        return None

    def require(self, cell: SheetCell, sheet: Sheet) -> int:
        if (found := self.find(cell.text)) is None:
            fix = f"use one of {', '.join(c.name for c in self.classes)}"
            raise sheet.fault(Data.TABLE_LAYOUT, f'"{cell.text}" is not a class', fix, cell)
        return found


def _key(text: str) -> str:
    return re.sub(r"[\s_\-()\[\],.:/*]", "", unicodedata.normalize("NFKC", text).casefold())
