"""Fitting the `calibrated` allocator's pattern to the last mapped interval.

The interval is simulated again on some plots, with the mapped flows and with chances from learners
that did not see those plots. Each trial is compared with the real end map. The settings whose map
has the most similar edges, patches and amounts by district are kept.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from landlang.allocation import dispatch
from landlang.allocation.inputs import AllocationInput, Quotas
from landlang.allocation.luck import Pattern, luck_key, lucky_scores, smooth_noise
from landlang.outcomes.labelling import NO_PATCH, label_patches
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.study.options.allocators import Calibrated, Ranked
from landlang.tasks.context import Context

GRAINS = (0.0, 0.5, 0.7, 0.9, 1.1, 1.3, 1.6, 2.0, 2.5, 3.2, 4.0, 5.0, 6.5)
USUAL_GRAIN = 1.3
# Pairs of randomness and neighbourhood. Only the first changes cells in exactly the proportion of
# their chances. Each other one has a price, which it must earn back with a better map.
STYLES = {(1.0, 0.0): 0.0, (1.0, 0.9): 1.0, (0.7, 0.0): 1.0, (0.7, 0.9): 1.5, (0.5, 0.9): 2.0}
# A trial's misfit is a sum of squares. These errors, as ratios, each add 1 to it.
EDGES, PATCHES, NEW_PATCHES = 1.1, 1.25, 2.5
# So does this much district error.
DISTRICTS = 0.03
# A class's counts are padded with this many, so that a rare class keeps the common grain.
PADDING = 50
# A class's own grain costs as much as this ratio to the common grain would in a count.
OWN_GRAIN = 1.5
# More steps in a period than this hardly change the pattern.
MOST_STEPS = 5


@dataclass(frozen=True)
class Plots:
    """Square pieces of the last interval. The last three axes are [plot, row, column]."""

    before: Array
    after: Array
    potentials: Array  # by class
    rates: Array  # [source, target]
    district: int  # the side of a district, in cells


class _Counts(NamedTuple):
    """The pattern of one map of the plots. Each field has a row for each class."""

    edges: Array
    patches: Array
    new_patches: Array  # of the cells that the class gained
    by_district: Array


def fit_pattern(
    options: Calibrated, plots: Plots | None, classes: int, steps: int, seed: int, context: Context
) -> Pattern:
    """Return the settings that `options` gives, and the best fit of the others.

    A period has `steps` steps. Without plots, the settings are those that suit most land.
    """
    styles: dict[tuple[float, float], float] = {}
    for (randomness, neighbourhood), price in STYLES.items():
        randomness = randomness if options.randomness is None else options.randomness
        neighbourhood = neighbourhood if options.neighbourhood is None else options.neighbourhood
        styles.setdefault((randomness, neighbourhood), price)

    def pattern(style: tuple[float, float], grain: float) -> Pattern:
        return Pattern(randomness=style[0], neighbourhood=style[1], grains=(grain,) * classes)

    grain = USUAL_GRAIN if options.grain is None else options.grain
    if plots is None:
        return pattern(next(iter(styles)), grain)
    trials = _Trials(plots, min(steps, MOST_STEPS), seed, context)
    grains, found = GRAINS if options.grain is None else (grain,), []
    for style, price in styles.items():
        grain = _descend(grains, grain, lambda g, s=style: trials.misfit(pattern(s, g)))  # type: ignore[misc]
        found.append((trials.misfit(pattern(style, grain)) + price, style, grain))
    _, style, common = min(found)

    # A class's patches depend mostly on its own grain, so each trial serves all the classes.
    def own_grain(k: int) -> float:
        def cost(grain: float) -> float:
            stray = np.log((grain + 0.5) / (common + 0.5)) / np.log(OWN_GRAIN)
            return trials.class_misfit(pattern(style, grain))[k] + stray**2

        return _descend(grains, common, cost)

    shared = pattern(style, common)
    own = shared.model_copy(update={"grains": tuple(map(own_grain, range(classes)))})
    return min(shared, own, key=lambda each: trials.misfit(each) + trials.class_misfit(each).mean())


def _descend(values: Sequence[float], start: float, cost: Callable[[float], float]) -> float:
    """Go along `values` from `start` for as long as the cost falls."""
    at = values.index(start)
    for step in (1, -1):
        while 0 <= at + step < len(values) and cost(values[at + step]) < cost(values[at]):
            at += step
    return values[at]


class _Trials:
    """Simulates the plots. They lie one below the other, with an empty row between them."""

    def __init__(self, plots: Plots, steps: int, seed: int, context: Context) -> None:
        self._plots, self._steps, self._seed, self._context = plots, steps, seed, context
        self._classes = classes = len(plots.rates)
        self._before, after = _stacked(plots.before, OUTSIDE), _stacked(plots.after, OUTSIDE)
        self._potentials = _stacked(plots.potentials, 0)
        self._land = self._before != OUTSIDE
        pairs = self._before[self._land].astype(int) * classes + after[self._land]
        self._flows = np.bincount(pairs, minlength=classes**2).reshape(classes, classes)
        np.fill_diagonal(self._flows, 0)
        rows, cols = np.nonzero(self._land)
        plot, rows = np.divmod(rows, plots.before.shape[1] + 1)
        across = -(-max(plots.before.shape[1:]) // plots.district)
        self._district = (plot * across + rows // plots.district) * across + cols // plots.district
        self._mapped, unchanged = self._count(after), self._count(self._before)
        self._no_change = max(np.abs(unchanged.by_district - self._mapped.by_district).sum(), 1)
        self._trial = functools.cache(lambda pattern: self._count(self._simulate(pattern)))

    def misfit(self, pattern: Pattern) -> float:
        made, mapped = self._trial(pattern), self._mapped
        totals = ([count.sum() for count in each[:3]] for each in (made, mapped))
        error = np.abs(made.by_district - mapped.by_district).sum() / self._no_change
        return float(_squares(*totals) + error / DISTRICTS)

    def class_misfit(self, pattern: Pattern) -> Array:
        return _squares(self._trial(pattern)[:3], self._mapped[:3])

    def _simulate(self, pattern: Pattern) -> Array:
        classes, whole = self._classes, Tile(0, 0, *self._before.shape)

        def field(k: int) -> Array:
            return smooth_noise(luck_key(self._seed, -1, 0, k), whole, pattern.grains[k])

        noise = np.stack(list(self._context.map(field, range(classes))))
        rates, now = self._plots.rates, self._before.copy()
        scores = lucky_scores(self._potentials, now, noise, pattern.randomness, rates)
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
            changes = dispatch.allocate(allocator, given, self._context)
            now.flat[changes.cells], groups.flat[changes.cells] = changes.targets, 0
        return now

    def _count(self, cells: Array) -> _Counts:
        classes, land = self._classes, self._land

        def patches(among: Array) -> Array:
            firsts = label_patches(np.where(among, cells, np.int32(NO_PATCH)))[1]
            return np.bincount(cells.take(firsts), minlength=classes)

        edges = np.zeros(classes, int)
        for a, b in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
            unlike = (cells[a] != cells[b]) & land[a] & land[b]
            edges += sum(np.bincount(cells[side][unlike], minlength=classes) for side in (a, b))
        size = (self._district.max() + 1) * classes
        areas = np.bincount(self._district * classes + cells[land], minlength=size)
        old, new = self._context.map(patches, [land, cells != self._before])
        return _Counts(edges, old, new, areas.reshape(-1, classes).T)


def _squares(made: Sequence[Array], mapped: Sequence[Array]) -> Array:
    """Return the misfit of the counts of edges, patches and new patches."""
    ratios = np.log((np.array(made) + PADDING) / (np.array(mapped) + PADDING))
    return ((ratios.T / np.log([EDGES, PATCHES, NEW_PATCHES])) ** 2).sum(axis=-1)


def _stacked(plots: Array, fill: int) -> Array:
    gap = [(0, 0)] * (plots.ndim - 2) + [(0, 1), (0, 0)]
    return np.pad(plots, gap, constant_values=fill).reshape(*plots.shape[:-3], -1, plots.shape[-1])
