"""The options of the learner behind the benchmark model of VT0007."""

from pydantic import Field

from landlang.study.options.base import ClassIndex, DriverName, LearnerOptions


class EdgeRisk(LearnerOptions):
    """Learns the share of one class that is lost, by the distance from the class's edge.

    It sorts the cells into the 30 risk classes of Verra's VT0007. Every other conversion gets its
    mean rate.
    """

    name = "edge_risk"
    implementation = "landlang.learn.edge_risk.learner"
    positional = ("of",)

    of: ClassIndex = Field(description="The class that is lost, such as `forest`.")
    parts: DriverName | None = Field(
        None, description="A partition. Each part has its own rate in each risk class."
    )
    edge: DriverName | None = Field(
        None, description="The distance to the edge. By default it is `edge_distance` of the class."
    )
