"""Ranking the parts of a partition by the land that they are expected to lose."""

from collections.abc import Iterator, Sequence

import numpy as np

from landlang.assess.schema.ranges import PartRisk, Range
from landlang.raster.tiled import Array

WORST = 10


def ranked_parts(
    zone: str, parts: Sequence[str], classes: Sequence[str], start: Array, losses: Array
) -> Iterator[PartRisk]:
    """Yield the parts by rank, for each class that any loses.

    `start` is the area by [part, class], and `losses` has a first axis for the runs.
    """
    for c, name in enumerate(classes):
        loss = losses[:, :, c]
        if not loss.any():
            continue
        least_of_worst = np.sort(loss, axis=1)[:, -min(WORST, len(parts)), None]
        among_worst = ((loss >= least_of_worst) & (loss > 0)).mean(axis=0)
        ranges = Range.of_each(loss)
        for rank, p in enumerate(np.argsort(-loss.mean(axis=0), kind="stable"), 1):
            yield PartRisk(
                zone=zone,
                part=parts[p],
                land_class=name,
                rank=rank,
                start=round(start[p, c], 9),
                loss=ranges[p],
                among_worst=among_worst[p],
            )
