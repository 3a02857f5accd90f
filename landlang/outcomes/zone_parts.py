"""From the task of a zone to the parts in which land is counted."""

from landlang.layers.landscape import ZoneTask
from landlang.outcomes.areas import ZoneParts
from landlang.tasks.context import Context


def zone_parts(zone: ZoneTask | None, context: Context) -> ZoneParts:
    """Return a zone's parts. With no zone, the whole region is one part."""
    if zone is None:
        return ZoneParts()
    if not zone.partition:
        return ZoneParts(context.raster(zone.task))
    return ZoneParts(context.raster(zone.task), context.result(zone.task)["labels"])
