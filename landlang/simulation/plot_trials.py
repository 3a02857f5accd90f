"""Simulating the last mapped interval again on some plots, to try settings of the luck.

A trial has the mapped flows, and chances from learners that did not see the plots.
"""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from landlang.allocation import dispatch
from landlang.allocation.inputs import AllocationInput, Quotas
from landlang.allocation.luck import Pattern, luck_key, lucky_scores, smooth_noise
from landlang.allocation.spans import RowSpans
from landlang.outcomes.labelling import NO_PATCH, label_patches
from landlang.outcomes.pattern import FAR
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.simulation import cohesion
from landlang.study.options.allocators import Ranked
from landlang.tasks.context import Context

# More steps in a period than this hardly change the pattern.
MOST_STEPS = 5
# Small plots are repeated, with other luck, up to this many land cells and this many times.
ENOUGH_CELLS, MOST_REPEATS = 450_000, 4


@dataclass(frozen=True)
class Plots:
    """Square pieces of the last interval. The last three axes are [plot, row, column]."""

    before: Array
    after: Array
    potentials: Array  # by class
    rates: Array  # [source, target]
    district: int  # the side of a district, in cells


class Measures(NamedTuple):
    """What a map of the plots looks like."""

    counts: Array  # [edges, patches or patches of gained cells; class]
    district_error: float
    far_pairs: float  # the pairs of cells, FAR apart in a row or a column, that differ in class


class PlotTrials:
    """Simulates the plots. They lie one below the other, with an empty row between them."""

    def __init__(self, plots: Plots, steps: int, seed: int, context: Context) -> None:
        self._plots, self._seed = plots, seed
        # The plots are small and in memory, so their work stays in this process even on a cluster.
        self._context = Context(None, context.workers)
        self._steps = min(steps, MOST_STEPS)
        self._classes = classes = len(plots.rates)
        cells = np.count_nonzero(plots.before != OUTSIDE)
        self._repeats = repeats = int(np.clip(ENOUGH_CELLS // cells, 1, MOST_REPEATS))
        self._before, after = (_stacked(m, OUTSIDE, repeats) for m in (plots.before, plots.after))
        self._potentials = _stacked(plots.potentials, 0, repeats)
        self._land = self._before != OUTSIDE
        pairs = self._before[self._land].astype(int) * classes + after[self._land]
        self._flows = np.bincount(pairs, minlength=classes**2).reshape(classes, classes)
        np.fill_diagonal(self._flows, 0)
        rows, cols = np.nonzero(self._land)
        plot, rows = np.divmod(rows, plots.before.shape[1] + 1)
        across = -(-max(plots.before.shape[1:]) // plots.district)
        self._district = (plot * across + rows // plots.district) * across + cols // plots.district
        self._areas = self._by_district(after)
        self._no_change = max(np.abs(self._by_district(self._before) - self._areas).sum(), 1)
        self.mapped = self._measure(after)
        self._tried: dict[Pattern, Measures] = {}

    def trial(self, pattern: Pattern) -> Measures:
        if pattern not in self._tried:
            self._tried[pattern] = self._measure(self._simulate(pattern))
        return self._tried[pattern]

    @functools.cached_property
    def _pull(self) -> Array:
        before = self._plots.before
        spans = RowSpans.whole(Tile(0, 0, *before.shape[1:]))
        pulls = np.ones((len(before), self._classes, spans.cells), np.float32)
        for plot, out in zip(before, pulls, strict=True):
            padded = np.pad(plot, cohesion.HALO, constant_values=OUTSIDE)
            cohesion.pull(out, cohesion.start_shares(padded, spans, len(out)), padded, spans, 1)
        return _stacked(pulls.swapaxes(0, 1).reshape(-1, *before.shape), 1, self._repeats)

    def _simulate(self, pattern: Pattern) -> Array:
        classes, whole = self._classes, Tile(0, 0, *self._before.shape)

        def field(k: int) -> Array:
            return smooth_noise(luck_key(self._seed, -1, 0, k), whole, pattern.grains[k])

        noise = np.stack(list(self._context.map(field, range(classes))))
        rates, now = self._plots.rates, self._before.copy()
        pull = self._pull ** np.float32(pattern.cohesion) if pattern.cohesion else None
        scores = lucky_scores(self._potentials, now, noise, pattern.randomness, rates, pull)
        lucky, allocator = TiledRaster.of(scores, 0), Ranked(neighbourhood=pattern.neighbourhood)
        # Group 0 never changes. It holds the empty rows, and each cell once it has changed.
        groups = (now + np.uint8(1)).astype(np.uint32)
        allowed = np.vstack([np.zeros(classes, bool), ~np.eye(classes, dtype=bool)])
        class_of = np.arange(-1, classes).clip(0).astype(np.uint8)
        steps = self._steps if pattern.neighbourhood else 1
        for step in range(steps):
            flows = self._flows * (step + 1) // steps - self._flows * step // steps
            weight = np.ones(allowed.shape, np.float32)
            quotas = Quotas(class_of, class_of.astype(np.int32), allowed, weight, flows)
            land = TiledRaster.of(now), TiledRaster.of(groups, 0)
            given = AllocationInput(*land, lucky, quotas, self._seed, -1, step, 0)
            for _, changed in dispatch.allocate(allocator, given, self._context):
                now.flat[changed.cells], groups.flat[changed.cells] = changed.targets, 0
        return now

    def _measure(self, cells: Array) -> Measures:
        classes, land = self._classes, self._land

        def patches(among: Array) -> Array:
            firsts = label_patches(np.where(among, cells, np.int32(NO_PATCH)))[1]
            return np.bincount(cells.take(firsts), minlength=classes)

        edges = np.zeros(classes, int)
        for a, b in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
            unlike = (cells[a] != cells[b]) & land[a] & land[b]
            edges += sum(np.bincount(cells[side][unlike], minlength=classes) for side in (a, b))
        old, new = self._context.map(patches, [land, cells != self._before])
        error = np.abs(self._by_district(cells) - self._areas).sum() / self._no_change
        plots = cells.reshape(-1, self._plots.before.shape[1] + 1, cells.shape[1])
        far = sum(
            np.count_nonzero((a != b) & (np.maximum(a, b) != OUTSIDE))
            for a, b in ((plots[:, FAR:], plots[:, :-FAR]), (plots[..., FAR:], plots[..., :-FAR]))
        )
        return Measures(np.array([edges, old, new]) / self._repeats, float(error), float(far))

    def _by_district(self, cells: Array) -> Array:
        size = (self._district.max() + 1) * self._classes
        return np.bincount(self._district * self._classes + cells[self._land], minlength=size)


def _stacked(plots: Array, fill: int, repeats: int) -> Array:
    plots = np.tile(plots, (repeats, 1, 1))
    gap = [(0, 0)] * (plots.ndim - 2) + [(0, 1), (0, 0)]
    return np.pad(plots, gap, constant_values=fill).reshape(*plots.shape[:-3], -1, plots.shape[-1])
