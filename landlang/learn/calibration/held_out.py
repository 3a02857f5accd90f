"""Predicting the last mapped interval with fits that did not see the land that they predict.

The land is cut into large squares, like a chessboard. A fit to the black squares predicts the
white ones, and the other way round. On land that it was fitted on, a learner looks far better than
it is, because it remembers where the change was.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np

from landlang.learn.calibration.regression import Outcomes
from landlang.learn.calibration.terms import Evidence, Predictors, evidence_by_batch
from landlang.learn.features.summed_area import summed_area
from landlang.learn.features.windows import Windows
from landlang.learn.inputs import Interval, Training
from landlang.learn.listed import CellList
from landlang.learn.regions import hide_outcomes
from landlang.learn.sampling.stratified import Sample, TileSample, draw_sample
from landlang.raster.rng import stream, uniforms
from landlang.raster.squares import district_side
from landlang.raster.tiled import OUTSIDE, Array, Tile
from landlang.tasks.context import Context

# The land fills about this many squares of the chessboard.
SQUARES = 16
# With fewer sampled changes on either colour, the learners cannot be tested.
MIN_CHANGES = 30
SAMPLE_LIMIT = 3_000
MAX_TILES = 32
# Plots are whole pieces of the map, on which an allocator can be tried.
PLOT_SIDE = 128
MAX_PLOTS = 24
# The ring around a cell lies between two squares with these radii. Few patches reach across it.
RING = (8, 30)


@dataclass(frozen=True)
class HeldOut:
    tested: bool  # if false, the evidence comes from the fit to all the land
    land: float  # about how many cells have a known outcome
    outcomes: Outcomes
    evidence: Evidence  # on the cells of `outcomes`
    districts: Array  # the square of each cell of `outcomes`, numbered from 0
    ring_rates: Array  # [class, cell]: the share of the other land in the ring that a class gained
    before: Array  # uint8 [plot, row, column]
    after: Array
    plot_cells: Array  # flat indices in `before`
    plot_evidence: Evidence


def predict_held_out(
    training: Training,
    fit: Callable[[Training], Predictors],
    whole: Predictors,
    context: Context,
) -> HeldOut | None:
    """Return the evidence on a sample of cells and on some plots, or None if no outcome is known.

    `fit` fits the learners again, and `whole` is their fit to all the land.
    """
    last = training.intervals[-1]
    sample = draw_sample([last], SAMPLE_LIMIT, training.seed, context, MAX_TILES)
    if not sample.source.size:
        return None
    land = sample.weight.sum() * max(1, len(last.after.tiles()) / MAX_TILES)
    side = max(2, int(np.sqrt(land / SQUARES)))
    changed = (sample.row // side + sample.col // side)[sample.source != sample.outcome]
    tested = bool(np.bincount(changed % 2, minlength=2).min() >= MIN_CHANGES)

    def coloured(colour: int, tile: Tile) -> Array:
        rows, cols = np.ogrid[tile.slices]
        return (rows // side + cols // side) % 2 == colour

    predictors = [
        fit(hide_outcomes(training, partial(coloured, 1 - colour))) if tested else whole
        for colour in (0, 1)
    ]
    plots = _choose_plots(last, sample, training.seed, context)
    before, after = _cut_plots(last, plots)

    def read(part: TileSample) -> tuple[Evidence, Array, Array, Evidence]:
        tile = part.tile
        # Each cell's flat index in `before`, or -1.
        place = np.full((tile.height, tile.width), -1)
        for index, plot in enumerate(plots):
            if plot.within(tile):
                rows, cols = np.nonzero(before[index] != OUTSIDE)
                flat = np.ravel_multi_index((index, rows, cols), before.shape)
                place[rows + plot.row - tile.row, cols + plot.col - tile.col] = flat
        wanted = place >= 0
        wanted.flat[part.cells] = True
        scenes = [
            replace(last.before, wanted=wanted & coloured(c, tile), shared={}) for c in (0, 1)
        ]
        found = map(evidence_by_batch, predictors, scenes, [tile] * 2)
        evidence = _joined(tuple(chain.from_iterable(found)))
        read = np.concatenate([CellList.of(scene, tile).cells for scene in scenes])
        order = np.argsort(read)
        sampled, plotted = order[np.searchsorted(read[order], part.cells)], place.take(read) >= 0
        rings = _ring_rates(last, part)
        return evidence.at(sampled), rings, place.take(read[plotted]), evidence.at(plotted)

    parts = context.map(read, sample.tile_samples, "Calibrating")
    sampled, rings, plot_cells, plotted = zip(*parts, strict=True)
    blocks = _numbered(sample.row * 2 // side, sample.col * 2 // side)
    district = district_side(land)
    return HeldOut(
        tested,
        land,
        Outcomes(last.before.classes, sample.source, sample.outcome, sample.weight, blocks),
        _joined(sampled),
        _numbered(sample.row // district, sample.col // district),
        np.hstack(rings),
        before,
        after,
        np.concatenate(plot_cells),
        _joined(plotted),
    )


def _numbered(rows: Array, cols: Array) -> Array:
    return np.unique((rows << 32) + cols, return_inverse=True)[1]


def _joined(parts: tuple[Evidence, ...]) -> Evidence:
    return Evidence(*(np.concatenate(column, axis=-1) for column in zip(*parts, strict=True)))


def _choose_plots(last: Interval, sample: Sample, seed: int, context: Context) -> list[Tile]:
    """Draw plots from the sampled tiles. Those with many class edges are likelier.

    The draw ignores where the change was. Otherwise the plots would hold more change than their
    chances lead one to expect.
    """

    def weigh(part: TileSample) -> list[tuple[Tile, float]]:
        tile, found = part.tile, []
        classes = np.where(last.after.get(tile) == OUTSIDE, OUTSIDE, last.before.current.get(tile))
        for row in range(0, tile.height, PLOT_SIDE):
            for col in range(0, tile.width, PLOT_SIDE):
                plot = classes[row : row + PLOT_SIDE, col : col + PLOT_SIDE]
                if (plot != OUTSIDE).any():
                    edges = int(np.count_nonzero(plot[:, 1:] != plot[:, :-1]))
                    found.append((Tile(tile.row + row, tile.col + col, *plot.shape), edges + 1.0))
        return found

    plots = [each for found in context.map(weigh, sample.tile_samples) for each in found]
    draws = uniforms(stream(seed, "plots"), np.arange(len(plots)))
    order = np.argsort(draws / (1 - draws) / [weight for _, weight in plots], kind="stable")
    return sorted(plots[index][0] for index in order[:MAX_PLOTS])


def _cut_plots(last: Interval, plots: list[Tile]) -> tuple[Array, Array]:
    """Return the two maps of each plot, on the cells that have a class on both."""
    shape = (2, len(plots), max(p.height for p in plots), max(p.width for p in plots))
    maps = np.full(shape, OUTSIDE, np.uint8)
    for out, raster in zip(maps, (last.before.current, last.after), strict=True):
        for index, plot in enumerate(plots):
            out[index, : plot.height, : plot.width] = raster.window(*plot)
    maps[:, (maps == OUTSIDE).any(axis=0)] = OUTSIDE
    return maps[0], maps[1]


def _ring_rates(last: Interval, part: TileSample) -> Array:
    inner, outer = RING
    windows = Windows(part.tile, part.cells, outer)
    before, after = (each.around(windows.box, outer) for each in (last.before.current, last.after))
    known = (before != OUTSIDE) & (after != OUTSIDE)

    def in_ring(mask: Array) -> Array:
        table = summed_area(mask)
        return (windows.counts(table, outer) - windows.counts(table, inner))[windows.given.cells]

    others = [known & (before != k) for k in range(last.before.classes)]
    return np.array(
        [in_ring(other & (after == k)) / (in_ring(other) + 2.0) for k, other in enumerate(others)]
    )
