"""The description of one feature column.

A window is a square of cells around a cell. A mask is a set of cells, such as those of one class.
"""

from typing import Literal, NamedTuple

ANY = -1

ColumnKind = Literal[
    "driver",  # the quantile of a driver's value
    "category",  # whether a categorical driver has a given code
    "relief",  # how much higher a driver is here than a few cells away
    "roughness",  # how fast a driver varies from cell to cell
    "share",  # the share of a window that lies in a mask
    "distance",  # the distance to the nearest cell of a mask
    "has_history",  # whether there is an earlier map
    "earlier_class",  # whether the cell had a class on earlier maps
    "gain_rate",  # the share of the other land nearby that a class gained in the last interval
]
MaskName = Literal[
    "",
    "now",  # the cell has the class
    "edge",  # the cell touches another class
    "gained",  # the cell gained the class since the previous map
    "changed",  # the cell differs from the previous map
    "ever_changed",  # the cell differs from any of the three previous maps
]


class Column(NamedTuple):
    kind: ColumnKind
    mask: MaskName = ""
    subject: int = ANY  # the index of a class or of a driver
    size: int = 0  # a window's radius, or the index of a driver's category

    @property
    def of_driver(self) -> bool:
        return self.kind in ("driver", "category", "relief", "roughness")

    @property
    def of_history(self) -> bool:
        return not self.of_driver and self.mask not in ("now", "edge")
