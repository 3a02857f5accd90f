"""Each cell's chance of having each class on a simulation's last map.

A learner's chances look one period ahead. Feeding it a map of best guesses would show it land
unlike any that it knows. So the chances are carried through the periods, on the start map:

- In each period, a cell's odds of a new class rise with the chance that its neighbours have that
  class by then. What the learners know beyond the neighbours fades.
- The odds of all the periods so far are averaged, as logarithms. The n-th period counts n times,
  because its odds already build on those before it.
- They are then scaled so that each conversion adds up to the amount in the run, in each group of
  cells that the rules treat alike.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from landlang.allocation.spans import land_spans
from landlang.learn.calibration.fit import Carry
from landlang.learn.calibration.levelling import level, levelled
from landlang.learn.calibration.terms import SHARE_FLOOR, log_odds
from landlang.raster.potential import decode, encode
from landlang.raster.rng import stream, uniforms
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.simulation.state import LandState, resident
from landlang.tasks.context import Context

# Log odds are stored in two bytes, as whole numbers of this unit.
UNIT = np.float32(1 / 1024)
# The amounts are matched on a sample of about this many cells, and at least MIN_SAMPLE in a group.
SAMPLE, MIN_SAMPLE = 300_000, 300


class Stretch(NamedTuple):
    """Some years with the same potentials."""

    years: int
    period: int  # counted from 0
    potentials: TiledRaster  # on the start map, with the drivers of these years
    flows: Array  # [group, class]: the cells that differ from the start map when these years end


@dataclass(frozen=True)
class _Odds:
    """Log odds against staying, and the factors that give them the right amounts."""

    logs: TiledRaster
    factors: Array  # [group, class]

    def chances(self, logs: Array, groups: Array) -> Array:
        """Return the chances of some cells, from their part of `self.logs`."""
        return levelled(np.exp(logs * UNIT), groups, self.factors) * (groups > 0)


def write_chances(
    land: LandState, stretches: Sequence[Stretch], carry: Carry, out: TiledRaster, context: Context
) -> None:
    """Write the chances to `out`, encoded as potentials are. `land` is the land at the start."""
    odds, total = None, 0
    with context.cache.scratch() as scratch:
        for index, stretch in enumerate(stretches):
            weight = stretch.years * (stretch.period + 1)
            total += weight
            logs = scratch.create_raster(out.shape, np.int16, 0, out.bands, name=str(index % 2))
            logs = resident(logs, context)
            odds = _advance(land, odds, stretch, weight / total, carry, logs, context)
        last = odds
        assert last is not None

        def write(tile: Tile) -> None:
            out.put(tile, encode(last.chances(last.logs.get(tile), land.group_map.get(tile))))

        context.each(write, land.classes.tiles())


def _advance(
    land: LandState,
    earlier: _Odds | None,
    stretch: Stretch,
    share: float,
    carry: Carry,
    out: TiledRaster,
    context: Context,
) -> _Odds:
    """Return the odds after one more stretch, which has `share` of the weight so far."""
    groups, classes = land.groups, stretch.flows.shape[1]
    wanted = np.maximum(SAMPLE * groups.cells / groups.cells.sum(), MIN_SAMPLE)
    rates = wanted / np.maximum(groups.cells, 1) * (np.arange(len(wanted)) > 0)
    kept = np.float32(carry.lasting**stretch.period)

    def advanced(codes: Array, padded: Array, group: Array, before: Array) -> Array:
        """Return the stored log odds of a box. All but the potentials' `codes` have a halo."""
        own = np.minimum(padded[None, 1:-1, 1:-1], classes - 1).astype(np.intp)
        logs = log_odds(decode(codes), own[0])
        if earlier is not None:
            if stretch.period:
                at_start = padded == np.arange(classes, dtype=np.uint8)[:, None, None]
                logs -= np.float32(carry.contagion) * _neighbours(at_start, padded)
                logs *= kept
                by_now = earlier.chances(before, group)
                logs += np.float32(carry.contagion) * _neighbours(by_now, padded)
            logs = np.float32(share) * logs + np.float32(1 - share) * UNIT * before[:, 1:-1, 1:-1]
        np.put_along_axis(logs, own, 0, 0)
        return np.rint(np.clip(logs, -30, 30) / UNIT)

    def write(tile: Tile) -> tuple[Array, Array]:
        codes, stored = stretch.potentials.get(tile), np.zeros((classes, *tile[2:]), np.int16)
        padded, group = land.classes.around(tile, 1), land.group_map.around(tile, 1)
        before = earlier.logs.around(tile, 1) if earlier else padded[None]
        for spans in land_spans(padded[1:-1, 1:-1], tile._replace(row=0, col=0)):
            box = spans.box
            wider = box._replace(height=box.height + 2, width=box.width + 2).slices
            parts = (each[..., *wider] for each in (padded, group, before))
            stored[:, *box.slices] = advanced(codes[:, *box.slices], *parts)
        out.put(tile, stored)
        group = group[1:-1, 1:-1].ravel()
        cells = _sampled(tile, rates[group])
        return group[cells], stored.reshape(classes, -1)[:, cells]

    group, logs = (
        np.concatenate(column, axis=-1)
        for column in zip(*context.map(write, land.classes.tiles()), strict=True)
    )
    amounts = stretch.flows.astype(float)
    amounts[np.arange(1, len(amounts)), groups.classes[1:]] = groups.cells[1:] - amounts[1:].sum(1)
    amounts[0] = 1  # Group 0 is outside the study area.
    shares = amounts / np.maximum(amounts.sum(axis=1, keepdims=True), 1)
    return _Odds(out, level(np.exp(logs * UNIT), group, np.ones(group.size), shares))


def _sampled(tile: Tile, rates: Array) -> Array:
    draws = uniforms(stream("levelling", tile.row, tile.col), np.arange(rates.size))
    return np.flatnonzero(draws < rates)


def _neighbours(members: Array, padded: Array) -> Array:
    """Return the logarithm of each class's share of the eight neighbours. Inputs have a halo."""

    def around(values: Array) -> Array:
        values = values.astype(np.float32, copy=False)
        rows = values[..., :-2, :] + values[..., 1:-1, :] + values[..., 2:, :]
        return rows[..., :-2] + rows[..., 1:-1] + rows[..., 2:] - values[..., 1:-1, 1:-1]

    shares = around(members) / np.maximum(around(padded != OUTSIDE), 1)
    return np.log(shares + np.float32(SHARE_FLOOR))
