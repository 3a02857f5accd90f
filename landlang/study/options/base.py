"""The base classes for the options of learners, allocators and other packages' measures.

Each subclass defines one function of the language. `name` is the function's name. The docstring and
the field descriptions become its section of docs/options.md. The field types say how its arguments
are checked. Arguments without a name fill the fields in `positional`.
"""

from typing import Annotated, ClassVar

from landlang.study.node import Node

# The name of a driver or a layer, or a layer expression. It is added to the learner's drivers.
DriverName = Annotated[str, "driver"]
# The name of another learner of the same model.
LearnerName = Annotated[str, "learner"]
ClassIndex = Annotated[int, "class"]
Metres = Annotated[float, "length"]
SquareMetres = Annotated[float, "area"]


class Options(Node):
    """The options of one learner or allocator.

    A field may be a plain value or one of the types above. It may also be a tuple of these, which a
    study writes as `[a, b]`, or a tuple of pairs, which it writes as `{ key: value }`.
    """

    name: ClassVar[str]
    implementation: ClassVar[str]  # a module's name; it is imported only when it is needed
    positional: ClassVar[tuple[str, ...]] = ()

    def idle(self) -> dict[str, str]:
        """Return each setting that can do nothing beside the others, with the reason."""
        return {}


class LearnerOptions(Options):
    def dates_needed(self) -> int:
        """Return the smallest number of maps that this learner can be fitted on."""
        return 2


class AllocatorOptions(Options):
    pass


class MeasureOptions(Options):
    """A stock from another package. Its module has the function `amounts`."""

    unit: ClassVar[str]

    def reach(self) -> float:
        """Return how far, in metres, the land can affect a cell's amount."""
        return 0.0
