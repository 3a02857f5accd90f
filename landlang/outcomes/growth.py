"""How a class has grown in the mapped past, and whether a cellular model suits that growth.

Each patch of newly gained land has one of three growth types. It is outlying if it touches no old
land of the class. It is infilling if old land lines at least half of its border. Otherwise it is
edge growth. A district is one part of a partition.

The indicators and the three warning signs come from Liu, Hu, Long, Liu and Liu (2017),
Sustainability 9, 796. The article gives no thresholds for the signs, so we chose our own.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from pydantic import BaseModel

from landlang.outcomes.areas import AreaCounter, ZoneParts
from landlang.outcomes.labelling import NO_PATCH, sum_by_patch
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.study.class_names import land_cover_of
from landlang.study.study import LandClass
from landlang.tasks.context import Context

# The weight of a contact at a corner, where a shared side has the weight 1. A thin buffer around
# a patch would also overlap a corner neighbour, but only a little.
CORNER_WEIGHT = 0.01
RINGS, FINE_RINGS = 20, 8192

# The thresholds of the warning signs.
SLOW_RATE = 0.01  # net gain in a year, as a share of the start area
MUCH_OUTLYING = 1 / 3  # share of the gain
UNLIKE_RATIO = 3  # between the rates of two districts
SHIFT_RATIO = 2  # between the yearly gains of two intervals
UNLIKE_SHARE = 0.25  # difference between two outlying shares


class Growth(BaseModel):
    """The growth of a class in one interval, in a district or (with None) in the whole region.

    `infilling`, `edge` and `outlying` are shares of the gained area.
    """

    period: tuple[int, int]
    district: str | None
    start_area: float
    gained: float
    lost: float
    rate: float | None  # net gain in a year, as a share of the start area
    infilling: float | None
    edge: float | None
    outlying: float | None

    @property
    def yearly(self) -> float:
        """Return the net gain of area in one year."""
        return (self.gained - self.lost) / (self.period[1] - self.period[0])


class Rings(BaseModel):
    """The area gained at each distance that a driver measures, in rings of equal width.

    The last ring also holds everything that lies farther away.
    """

    driver: str
    width: float  # metres
    gained: dict[str, list[float]]  # by interval


class GrowthDiagnostics(BaseModel):
    """The past growth of one class, with a sentence for each warning sign that applies."""

    land_class: str
    partition: str | None = None  # whose parts are the districts
    periods: list[Growth]
    rings: list[Rings]
    warnings: list[str]


def growing_class(classes: Sequence[LandClass], first: Array, last: Array) -> int:
    """Return the index of the class whose area rose most from `first` to `last`.

    If the names of some classes suggest built land, only those classes are considered.
    """
    named = [i for i, each in enumerate(classes) if land_cover_of(each.name) == "built"]
    return max(named or range(len(classes)), key=lambda i: last[i] - first[i])


def measure_growth(
    period: tuple[int, int],
    maps: tuple[TiledRaster, TiledRaster],
    land_class: int,
    districts: ZoneParts,
    counter: AreaCounter,
    context: Context,
) -> list[Growth]:
    """Return the growth of a class in the whole region, and then in each district.

    A new patch that crosses the border of a district counts as one patch on each side.
    """
    before, after = maps

    def start_and_loss(tile: Tile) -> Array:
        """Return the start area and the lost area of the class, by district."""
        a, b = before.get(tile).ravel(), after.get(tile).ravel()
        cells = np.flatnonzero((a == land_class) & (b != OUTSIDE))
        part, lost = districts.at(tile, cells), b[cells] != land_class
        size = districts.count
        return np.array([counter.sum(tile, cells[k], part[k], size) for k in (slice(None), lost)])

    def new_land(tile: Tile) -> tuple[Array, list[Array]]:
        """Return the district of each gained cell, and three weights to sum over its patch.

        The weights are the cell's area, its contact with old land of the class, and its contact
        with the land of other classes.
        """
        a, b = before.around(tile, 1), after.around(tile, 1)
        new, old = (b == land_class) & (a != land_class) & (a != OUTSIDE), a == land_class
        vacant = ~(new | old) & (a != OUTSIDE)
        cells = np.flatnonzero(new[1:-1, 1:-1])
        patch_values = np.full(tile.height * tile.width, NO_PATCH, np.int32)
        patch_values[cells] = districts.at(tile, cells)
        (rows, cols), row = np.divmod(cells, tile.width), tile.width + 2
        centre = (rows + 1) * row + cols + 1
        offsets = np.array([-row, -1, 1, row, -row - 1, -row + 1, row - 1, row + 1])
        contact = np.array([1.0] * 4 + [CORNER_WEIGHT] * 4)[:, None]
        contacts = [
            (side.ravel()[centre + offsets[:, None]] * contact).sum(0) for side in (old, vacant)
        ]
        return patch_values.reshape(tile.height, tile.width), [
            counter.sizes(tile)[rows, cols],
            *contacts,
        ]

    tiles = before.tiles()
    # The columns are the start area, the loss, and the infilling, edge and outlying gains.
    table = np.zeros((districts.count, 5))
    table[:, :2] = sum(context.map(start_and_loss, tiles), np.zeros((2, districts.count))).T
    for part, (area, occupied, vacant) in sum_by_patch(new_land, tiles, context):
        column = np.where(occupied == 0, 4, np.where(occupied >= vacant - 1e-9, 2, 3))
        np.add.at(table, (part, column), area)

    def growth(district: str | None, row: Array) -> Growth:
        start_area, lost, gained = row[0], row[1], row[2:].sum()
        infilling, edge, outlying = row[2:] / gained if gained else (None, None, None)
        return Growth(
            period=period,
            district=district,
            start_area=counter.to_unit(start_area),
            gained=counter.to_unit(gained),
            lost=counter.to_unit(lost),
            rate=(gained - lost) / start_area / (period[1] - period[0]) if start_area else None,
            infilling=infilling,
            edge=edge,
            outlying=outlying,
        )

    named = zip(districts.labels, table[1:], strict=True) if districts.raster else ()
    return [growth(None, table.sum(axis=0)), *(growth(name, row) for name, row in named)]


def gain_by_distance(
    maps: tuple[TiledRaster, TiledRaster],
    land_class: int,
    distance: TiledRaster,
    counter: AreaCounter,
    context: Context,
) -> Array:
    """Return the nominal cells that a class gained, in rings that are one cell wide."""

    def count(tile: Tile) -> Array:
        a, b, far = (raster.get(tile).ravel() for raster in (*maps, distance))
        cells = np.flatnonzero(
            (b == land_class) & (a != land_class) & (a != OUTSIDE) & np.isfinite(far)
        )
        ring = (far[cells] / counter.grid.cell[0]).clip(0, FINE_RINGS - 1).astype(int)
        return counter.sum(tile, cells, ring, FINE_RINGS)

    return sum(context.map(count, maps[0].tiles()), np.zeros(FINE_RINGS))


def merge_rings(driver: str, fine: dict[str, Array], counter: AreaCounter) -> Rings:
    """Merge one-cell rings into at most RINGS wider rings, which span 99 % of the growth.

    `fine` has the result of `gain_by_distance` for each interval.
    """
    cumulative = np.sum(list(fine.values()), axis=0).cumsum()
    span = int(np.searchsorted(cumulative, 0.99 * cumulative[-1])) + 1
    cells = -(-span // RINGS)
    starts = np.arange(0, max(span, 2), cells)
    gained = {
        period: counter.to_unit(np.add.reduceat(each, starts)) for period, each in fine.items()
    }
    return Rings(driver=driver, width=cells * counter.grid.cell[0], gained=gained)


def warning_signs(rows: Sequence[Growth]) -> list[str]:
    """Return a warning for each sign that a cellular model may not suit this growth.

    The signs are little growth, much outlying growth, unlike districts and a shifting trend.
    """
    regional = [row for row in rows if row.district is None]
    last, signs = regional[-1], []
    if not last.gained or (last.rate is not None and last.rate < SLOW_RATE):
        signs.append(
            f"Little growth: the net change was {_percent(last.rate or 0, 1)} a year in "
            f"{_years(last)}. With so little to learn from, where growth falls is largely chance."
        )
    if (last.outlying or 0) > MUCH_OUTLYING:
        signs.append(
            f"Outlying growth: {_percent(last.outlying or 0)} of the gain in {_years(last)} "
            "touched no existing patch. Models that grow patches from their edges miss such growth."
        )
    # Leave out districts with very little of the growth, because they could differ by chance.
    parts = [row for row in rows if row.district is not None and row.period == last.period]
    parts = [row for row in parts if row.gained > last.gained / (4 * len(parts))]
    by_rate = sorted((row.rate, row.district) for row in parts if row.rate is not None)
    by_outlying = sorted((row.outlying or 0, row.district) for row in parts)
    contrast = None
    if by_rate and by_rate[-1][0] > max(SLOW_RATE, UNLIKE_RATIO * by_rate[0][0]):
        (low, slow), (high, fast) = by_rate[0], by_rate[-1]
        contrast = f"{fast} grew {_percent(high, 1)} a year and {slow} {_percent(low, 1)}"
    elif by_outlying and by_outlying[-1][0] - by_outlying[0][0] > UNLIKE_SHARE:
        (low, compact), (high, scattered) = by_outlying[0], by_outlying[-1]
        contrast = (
            f"{_percent(high)} of growth was outlying in {scattered}, {_percent(low)} in {compact}"
        )
    if contrast:
        signs.append(
            f"Unlike districts: in {_years(last)}, {contrast}. One model for all may suit none; "
            "try `fit_per` and `markov(per = ...)`."
        )
    for a, b in reversed(list(pairwise(regional))):
        slower, faster = sorted((a.yearly, b.yearly))
        if slower != faster and (
            slower * faster <= 0 or not 1 / SHIFT_RATIO <= faster / slower <= SHIFT_RATIO
        ):
            shift = "the yearly net gain more than doubled, halved or changed sign"
        elif a.gained and b.gained and abs((a.outlying or 0) - (b.outlying or 0)) > UNLIKE_SHARE:
            shift = (
                f"outlying growth went from {_percent(a.outlying or 0)} "
                f"to {_percent(b.outlying or 0)}"
            )
        else:
            continue
        signs.append(
            f"A shifting trend: from {_years(a)} to {_years(b)}, {shift}. "
            "A projection depends on which period it continues."
        )
        break
    return signs


def _years(row: Growth) -> str:
    return f"{row.period[0]}–{row.period[1]}"


def _percent(share: float, decimals: int = 0) -> str:
    return f"{100 * share:.{decimals}f} %"
