"""The kinds of predictor."""

from typing import Literal, NamedTuple

ANY = -1

ColumnKind = Literal[
    "driver",  # a driver's quantile
    "category",  # whether a categorical driver has one code
    "relief",  # how far a driver stands above its values a few cells away
    "roughness",  # how fast a driver varies from cell to cell
    "share",  # of a window that lies in a mask
    "distance",  # to a mask
    "has_history",  # whether there is an earlier map
    "earlier_class",  # whether the cell had a class on earlier maps
    "gain_rate",  # the share of the other land nearby that a class took in the last interval
]
MaskName = Literal[
    "",
    "now",  # has the class
    "edge",  # touches another class
    "gained",  # took the class since the map before
    "changed",  # differs from the map before
    "ever_changed",  # differs from any remembered map
]


class Column(NamedTuple):
    kind: ColumnKind
    mask: MaskName = ""
    subject: int = ANY  # a class, or a driver's place in the list
    size: int = 0  # a window's radius, or a category's place in its driver

    @property
    def of_driver(self) -> bool:
        return self.kind in ("driver", "category", "relief", "roughness")

    @property
    def of_history(self) -> bool:
        return not self.of_driver and self.mask not in ("now", "edge")
