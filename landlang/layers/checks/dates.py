"""Finding a map that is out of line with the dates around it."""

from collections.abc import Sequence

import numpy as np

from landlang.diagnostics.codes.data import Data
from landlang.diagnostics.diagnostic import Diagnostic
from landlang.raster.tiled import Array
from landlang.study.study import Study

# A jump is suspect if it is all of: this part of the land, this part of the class, and in a
# series long enough to have a usual pace, this many times that pace.
OF_LAND, OF_CLASS, OF_PACE = 0.01, 0.1, 4
LONG_SERIES = 6


def suspect_dates(study: Study, areas: Sequence[Sequence[float]]) -> list[Diagnostic]:
    """`areas` is [map][class]."""
    years = np.array([entry.year for entry in study.maps])
    shares = np.array(areas) / np.sum(areas, axis=1, keepdims=True)
    found = []
    for at, entry in enumerate(study.maps):
        sizes = jumps(years, shares, at)
        if sizes.any() and (sizes := sizes * _beyond_holes(np.array(areas), at)).any():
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
            found.append(Diagnostic(Data.SUSPECT_DATE, message, entry.span, fix, (), "warning"))
    return found


def _beyond_holes(areas: Array, at: int) -> Array:
    """By class, whether it lies outside its neighbours' range whatever each map's holes hide."""
    totals = areas.sum(axis=1, keepdims=True)
    most = areas + np.maximum(np.median(totals) - totals, 0)
    near = [index for index in (at - 1, at + 1) if 0 <= index < len(areas)]
    return (areas[at] > most[near].max(axis=0)) | (most[at] < areas[near].min(axis=0))


def jumps(years: Array, shares: Array, at: int) -> Array:
    """By class, the suspect departure as a part of the class, or 0."""
    near = [index for index in (at - 1, at + 1) if 0 <= index < len(years)]
    long = len(years) >= LONG_SERIES
    if len(near) < 2 and not long:
        return np.zeros(shares.shape[1])
    expected = np.clip(shares[at], shares[near].min(axis=0), shares[near].max(axis=0))
    jump = np.abs(shares[at] - expected)
    suspect = (jump > OF_LAND) & (jump > OF_CLASS * (1 if long else 2) * expected)
    if long:
        pace = np.median(np.abs(np.diff(shares, axis=0)) / np.diff(years)[:, None], axis=0)
        suspect &= jump > OF_PACE * pace * np.abs(years[near] - years[at]).min()
    if len(near) == 1:  # An end is not to blame if its neighbour is the one out of line.
        suspect &= jumps(years, shares, near[0]) == 0
    return np.where(suspect, jump / np.maximum(expected, OF_LAND), 0)
