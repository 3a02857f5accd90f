"""How a class has grown in the mapped past, and whether a cellular model suits that growth.

The indicators and the three warning signs are those of Liu, Hu, Long, Liu and Liu (2017),
Sustainability 9, 796. The article sets no thresholds for the signs; those here are our own.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from pydantic import BaseModel

from landlang.outcomes.areas import AreaCounter, ZoneParts
from landlang.outcomes.labelling import NONE, patches
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.study.study import LandClass
from landlang.tasks.context import Context

BUILT = re.compile("built|urban|settle|town|city|develop|imperv|artificial|residen", re.IGNORECASE)
# A touch at a corner counts, as it would for a thin buffer, but for far less than a shared side.
CORNER = 0.01
RINGS, FINE_RINGS = 20, 8192
SLOW_RATE, MUCH_OUTLYING, UNLIKE_RATIO, SHIFT_RATIO, UNLIKE_SHARE = 0.01, 1 / 3, 3, 2, 0.25


class Growth(BaseModel):
    """One period, in the region or a district. The three kinds are shares of the gained area."""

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
        return (self.gained - self.lost) / (self.period[1] - self.period[0])


class Rings(BaseModel):
    """Area gained by distance, in rings of equal width; the last ring is open."""

    driver: str
    width: float  # metres
    gained: dict[str, list[float]]  # by period


class GrowthDiagnostics(BaseModel):
    land_class: str
    periods: list[Growth]
    rings: list[Rings]
    warnings: list[str]


def growing_class(classes: Sequence[LandClass], first: Array, last: Array) -> int:
    """The built class if one is so named, otherwise the one whose area rose most."""
    named = [i for i, each in enumerate(classes) if BUILT.search(each.name)]
    return max(named or range(len(classes)), key=lambda i: last[i] - first[i])


def measure(
    period: tuple[int, int],
    maps: tuple[TiledRaster, TiledRaster],
    grower: int,
    districts: ZoneParts,
    ground: AreaCounter,
    context: Context,
) -> list[Growth]:
    """The region first, then each district. A new patch is cut at a district's border."""
    before, after = maps

    def balance(tile: Tile) -> Array:
        a, b = before.get(tile).ravel(), after.get(tile).ravel()
        had = np.flatnonzero((a == grower) & (b != OUTSIDE))
        part, lost = districts.at(tile, had), b[had] != grower
        size = districts.count
        return np.array([ground.sum(tile, had[k], part[k], size) for k in (slice(None), lost)])

    def new_land(tile: Tile) -> tuple[Array, list[Array]]:
        a, b = before.around(tile, 1), after.around(tile, 1)
        new, old = (b == grower) & (a != grower) & (a != OUTSIDE), a == grower
        vacant = ~(new | old) & (a != OUTSIDE)
        cells = np.flatnonzero(new[1:-1, 1:-1])
        kinds = np.full(tile.height * tile.width, NONE, np.int32)
        kinds[cells] = districts.at(tile, cells)
        (rows, cols), row = np.divmod(cells, tile.width), tile.width + 2
        centre = (rows + 1) * row + cols + 1
        steps = np.array([-row, -1, 1, row, -row - 1, -row + 1, row - 1, row + 1])
        contact = np.array([1.0] * 4 + [CORNER] * 4)[:, None]
        rims = [(side.ravel()[centre + steps[:, None]] * contact).sum(0) for side in (old, vacant)]
        return kinds.reshape(tile.height, tile.width), [ground.sizes(tile)[rows, cols], *rims]

    tiles = before.tiles()
    table = np.zeros((districts.count, 5))
    table[:, :2] = sum(context.map(balance, tiles), np.zeros((2, districts.count))).T
    for part, (area, occupied, vacant) in patches(new_land, tiles, context):
        kind = np.where(occupied == 0, 4, np.where(occupied >= vacant - 1e-9, 2, 3))
        np.add.at(table, (part, kind), area)

    def growth(district: str | None, row: Array) -> Growth:
        had, lost, gained = row[0], row[1], row[2:].sum()
        infilling, edge, outlying = row[2:] / gained if gained else (None, None, None)
        return Growth(
            period=period,
            district=district,
            start_area=ground.shown(had),
            gained=ground.shown(gained),
            lost=ground.shown(lost),
            rate=(gained - lost) / had / (period[1] - period[0]) if had else None,
            infilling=infilling,
            edge=edge,
            outlying=outlying,
        )

    named = zip(districts.labels, table[1:], strict=True) if districts.plane else ()
    return [growth(None, table.sum(axis=0)), *(growth(name, row) for name, row in named)]


def gain_by_distance(
    maps: tuple[TiledRaster, TiledRaster],
    grower: int,
    distance: TiledRaster,
    ground: AreaCounter,
    context: Context,
) -> Array:
    """Nominal cells gained in rings one cell wide."""

    def count(tile: Tile) -> Array:
        a, b, far = (plane.get(tile).ravel() for plane in (*maps, distance))
        cells = np.flatnonzero((b == grower) & (a != grower) & (a != OUTSIDE) & np.isfinite(far))
        ring = (far[cells] / ground.grid.cell[0]).clip(0, FINE_RINGS - 1).astype(int)
        return ground.sum(tile, cells, ring, FINE_RINGS)

    return sum(context.map(count, maps[0].tiles()), np.zeros(FINE_RINGS))


def rings(driver: str, fine: dict[str, Array], ground: AreaCounter) -> Rings:
    """Fine rings gathered into a few that span 99 % of the growth."""
    reach = np.sum(list(fine.values()), axis=0).cumsum()
    span = int(np.searchsorted(reach, 0.99 * reach[-1])) + 1
    cells = -(-span // RINGS)
    starts = np.arange(0, max(span, 2), cells)
    gained = {period: ground.shown(np.add.reduceat(each, starts)) for period, each in fine.items()}
    return Rings(driver=driver, width=cells * ground.grid.cell[0], gained=gained)


def warning_signs(rows: Sequence[Growth]) -> list[str]:
    whole = [row for row in rows if row.district is None]
    last, signs = whole[-1], []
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
    # A district with a sliver of the growth would look unlike the rest by chance alone.
    parts = [row for row in rows if row.district is not None and row.period == last.period]
    parts = [row for row in parts if row.gained > last.gained / (4 * len(parts))]
    rated = sorted((row.rate, row.district) for row in parts if row.rate is not None)
    apart = sorted((row.outlying or 0, row.district) for row in parts)
    contrast = None
    if rated and rated[-1][0] > max(SLOW_RATE, UNLIKE_RATIO * rated[0][0]):
        (low, slow), (high, fast) = rated[0], rated[-1]
        contrast = f"{fast} grew {_percent(high, 1)} a year and {slow} {_percent(low, 1)}"
    elif apart and apart[-1][0] - apart[0][0] > UNLIKE_SHARE:
        (low, compact), (high, loose) = apart[0], apart[-1]
        contrast = (
            f"{_percent(high)} of growth was outlying in {loose}, {_percent(low)} in {compact}"
        )
    if contrast:
        signs.append(
            f"Unlike districts: in {_years(last)}, {contrast}. One model for all may suit none; "
            "try `fit_per` and `markov(per = ...)`."
        )
    for a, b in reversed(list(pairwise(whole))):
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
