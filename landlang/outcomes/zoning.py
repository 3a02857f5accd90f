"""From a study's zones to the parts that land is counted in."""

from landlang.layers.landscape import Landscape
from landlang.outcomes.areas import ZoneParts
from landlang.study.rules import Zone
from landlang.tasks.context import Context
from landlang.tasks.task import Task


class Zoning:
    """A zone as it lies in the year `start`; with no zone, the whole region."""

    def __init__(self, land: Landscape, zone: Zone | None, start: int) -> None:
        self.zone = zone
        self.steps: list[Task] = []
        if zone is not None:
            self.steps = [(land.partition if zone.partition else land.zone)(zone.expr, start)]

    def parts(self, context: Context) -> ZoneParts:
        if self.zone is None:
            return ZoneParts()
        (step,) = self.steps
        if not self.zone.partition:
            return ZoneParts(context.raster(step))
        return ZoneParts(
            context.raster(step), [str(name) for name in context.result(step)["labels"]]
        )
