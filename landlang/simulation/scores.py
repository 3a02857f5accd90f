"""What the allocator ranks: the potentials, or under `calibrated` the odds times the luck."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from landlang.allocation.luck import Pattern, luck_key, lucky_scores, noise_fields
from landlang.allocation.spans import RowSpans, land_spans
from landlang.raster.potential import decode, encode
from landlang.raster.tiled import Array, Tile, TiledRaster
from landlang.simulation import cohesion
from landlang.simulation.place_error import PlaceError
from landlang.simulation.state import resident
from landlang.tasks.context import Context

# Takes new potentials, the map that they are for, and the year in which the period began.
Scorer = Callable[[TiledRaster, TiledRaster, int], TiledRaster]


@dataclass(frozen=True)
class Luck:
    pattern: Pattern
    rates: Array  # [source, target]: how common each conversion was in the last interval


@contextlib.contextmanager
def open_scorer(
    luck: Luck | None,
    error: PlaceError | None,
    start_map: TiledRaster,
    start: int,
    seed: int,
    run: int,
    context: Context,
) -> Iterator[Scorer]:
    """Give a scorer for a run from the year `start`. A result lasts until it is called again."""
    at_start = cohesion.StartStructure(start_map, len(luck.rates) if luck else 0, context)
    with context.cache.scratch() as scratch:

        def score(potentials: TiledRaster, classes: TiledRaster, period: int) -> TiledRaster:
            if luck is None and error is None:
                return resident(potentials, context)
            empty = scratch.create_raster(classes.shape, np.uint16, 0, potentials.bands)
            out = resident(empty, context)
            if luck is None:
                assert error
                context.each(functools.partial(_mistake, potentials, error, out), classes.tiles())
                return out
            pattern, rates = luck.pattern, luck.rates
            # The first period follows the chances, which were calibrated for just that period.
            power = pattern.cohesion if period > start else 0
            if power:
                power *= cohesion.mixing(at_start.mixedness, cohesion.mixedness(classes, context))
            grains = pattern.grains
            if period == start and pattern.first_grain is not None:
                grains = (pattern.first_grain,) * len(grains)

            keys = [luck_key(seed, run, period, k) for k in range(len(grains))]

            def write(tile: Tile) -> None:
                land, codes = classes.get(tile), potentials.get(tile)
                scores = np.zeros(codes.shape, codes.dtype)
                for spans in land_spans(land, tile):
                    pull = error.factors(spans, len(keys)) if error else None
                    if power:
                        shares, now = (
                            at_start.shares(spans),
                            classes.around(spans.box, cohesion.HALO),
                        )
                        pull = np.ones_like(shares) if pull is None else pull
                        cohesion.pull(pull, shares, now, spans, power)
                    own, noise = spans.pick(land[None], tile), noise_fields(keys, spans, grains)
                    listed = lucky_scores(
                        spans.pick(codes, tile), own, noise, pattern.randomness, rates, pull
                    )
                    spans.place(listed, scores, tile)
                out.put(tile, scores)

            context.each(write, classes.tiles())
            return out

        yield score


def _mistake(potentials: TiledRaster, error: PlaceError, out: TiledRaster, tile: Tile) -> None:
    """Write a tile's potentials with the error in their odds. Each cell keeps its total."""
    chances = decode(potentials.get(tile))
    odds = chances * error.factors(RowSpans.whole(tile), len(chances)).reshape(chances.shape)
    out.put(tile, encode(odds * chances.sum(axis=0) / np.maximum(odds.sum(axis=0), 1e-30)))
