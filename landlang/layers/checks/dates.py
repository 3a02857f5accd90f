"""Finding a map whose class areas do not fit those of the dates before and after it.

A class is expected to have a share of the land between its shares in the two neighbouring maps. A
jump is the distance from that range. If forest covers 40 %, 55 % and 38 % in three maps, the middle
map has a jump of 15 % of the land. Such a map was often made by another method than the rest.
"""

from collections.abc import Sequence

import numpy as np

from landlang.diagnostics.codes.data import DataCode
from landlang.diagnostics.diagnostic import Diagnostic
from landlang.raster.tiled import Array
from landlang.study.study import Study

# A jump is suspect only if it is larger than each of these:
MIN_LAND_SHARE = 0.01  # of all the land
MIN_CLASS_SHARE = 0.1  # of the class's expected area; twice this in a short series
MIN_RATE_MULTIPLE = 4  # times the change at the class's median yearly rate; only in a long series
# A series is long if it has at least this many maps.
LONG_SERIES = 6


def suspect_dates(study: Study, areas: Sequence[Sequence[float]]) -> list[Diagnostic]:
    """Return a warning for each map that has a suspect jump. `areas` is [map][class]."""
    years = np.array([entry.year for entry in study.maps])
    shares = np.array(areas) / np.sum(areas, axis=1, keepdims=True)
    found = []
    for at, entry in enumerate(study.maps):
        sizes = jumps(years, shares, at)
        if sizes.any() and (sizes := sizes * _not_explained_by_nodata(np.array(areas), at)).any():
            worst = int(sizes.argmax())
            others = " and ".join(
                f"{100 * shares[near, worst]:.1f} % in {years[near]}"
                for near in (at - 1, at + 1)
                if 0 <= near < len(years)
            )
            message = (
                f"{entry.year} is out of line with the dates around it: "
                f"{study.classes[worst].name} is {100 * shares[at, worst]:.1f} % of the land, "
                f"against {others}"
            )
            fix = "if this map was made in another way than the rest, leave it out"
            found.append(Diagnostic(DataCode.SUSPECT_DATE, message, entry.span, fix, (), "warning"))
    return found


def _not_explained_by_nodata(areas: Array, at: int) -> Array:
    """Return, for each class, whether its jump in map `at` is more than missing data can explain.

    A map may have less land than the median map. Any class could be in the part that is missing.
    """
    totals = areas.sum(axis=1, keepdims=True)
    upper_bound = areas + np.maximum(np.median(totals) - totals, 0)
    near = [index for index in (at - 1, at + 1) if 0 <= index < len(areas)]
    return (areas[at] > upper_bound[near].max(axis=0)) | (upper_bound[at] < areas[near].min(axis=0))


def jumps(years: Array, shares: Array, at: int) -> Array:
    """Return each class's jump in map `at`, as a fraction of its expected share, or 0.

    A jump that is not suspect counts as 0. `shares` is [map, class]. The first and the last map
    have only one neighbour, so they are judged only in a long series.
    """
    near = [index for index in (at - 1, at + 1) if 0 <= index < len(years)]
    long = len(years) >= LONG_SERIES
    if len(near) < 2 and not long:
        return np.zeros(shares.shape[1])
    expected = np.clip(shares[at], shares[near].min(axis=0), shares[near].max(axis=0))
    jump = np.abs(shares[at] - expected)
    suspect = (jump > MIN_LAND_SHARE) & (jump > MIN_CLASS_SHARE * (1 if long else 2) * expected)
    if long:
        yearly_rate = np.median(np.abs(np.diff(shares, axis=0)) / np.diff(years)[:, None], axis=0)
        suspect &= jump > MIN_RATE_MULTIPLE * yearly_rate * np.abs(years[near] - years[at]).min()
    if len(near) == 1:  # The first or last map is not suspect if its neighbour is.
        suspect &= jumps(years, shares, near[0]) == 0
    return np.where(suspect, jump / np.maximum(expected, MIN_LAND_SHARE), 0)
