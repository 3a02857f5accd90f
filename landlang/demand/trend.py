"""The course that the land would take with no rule in its way."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from landlang.demand import markov
from landlang.demand.counts import LandCounts, conversions, districts, governed
from landlang.demand.table_totals import tabled_totals
from landlang.raster.tiled import Array
from landlang.simulation.ledger import Alternative
from landlang.study.demand import Linear, Markov, Matrix, Observed, Table
from landlang.study.rules import Scale
from landlang.study.study import Hindcast, LandClass, SimulationSpec


@dataclass(frozen=True)
class Trend:
    """In fractions of cells."""

    totals: Array  # [step, district, class], after the step
    flows: Array  # [step, district, source, target]
    yearly: Array  # [district, source, target]: the mapped change in a year
    periods: tuple[int, ...]  # the steps that open a period
    by_area: bool  # whether totals are ground areas, in nominal cells
    residual: float

    def at_rest(self, counts: LandCounts, district: Array) -> "Trend":
        """The same, wishing for no change."""
        start = _by_district(district, counts.cells[counts.start])
        return replace(self, totals=0 * self.totals + start, flows=0 * self.flows, by_area=False)


def interval_of(spec: SimulationSpec, mapped: list[int]) -> int:
    """The years in one planning period: those of the interval that demand comes from."""
    if isinstance(spec.demand, Matrix):
        return spec.demand.years
    known = [year for year in mapped if year <= spec.start]
    periods = spec.demand.periods or [*pairwise(known)] or [(spec.start, spec.years[-1])]
    return periods[-1][1] - periods[-1][0]


def periods_of(spec: SimulationSpec, interval: int) -> tuple[int, ...]:
    """The steps that open a period. A hindcast's short remainder joins its last period."""
    if isinstance(spec.demand, Observed):  # Only its end is known.
        return (0,)
    opens, began = [0], spec.start
    for step, year in enumerate(spec.years[:-1]):
        remainder = spec.years[-1] - year
        if year - began >= interval and (
            2 * remainder > interval or not isinstance(spec, Hindcast)
        ):
            opens.append(step + 1)
            began = year
    return tuple(opens)


def trend_of(
    spec: SimulationSpec, counts: LandCounts, legend: tuple[LandClass, ...], interval: int
) -> Trend:
    """Flows are planned from the start to the end of each period and spread evenly over it.
    Stepping by a yearly root instead would make cells flicker between classes."""
    district = districts(spec, counts)
    start = _by_district(district, counts.cells[spec.start]).astype(float)
    free = _by_district(district, counts.scored * 1) > 0
    lengths = [end - begin for begin, end in spec.demand.periods]
    changes = [_history(spec, counts, district, period) for period in spec.demand.periods]
    matrices, residual = _matrices(spec, changes, lengths, start.shape)
    yearly = sum(changes, np.zeros(matrices.shape)) / (sum(lengths) or 1) * free[:, None, None]
    years = np.array([spec.start, *spec.years])
    periods = periods_of(spec, interval)
    given, corners = _given_totals(spec, counts, legend, start, yearly)

    over = markov.pattern_over if isinstance(spec.demand, Observed) else markov.over
    totals, flows = [start], []
    for first, last in pairwise(sorted({*periods, *corners, len(spec.years)})):
        span, opening = int(years[last] - years[first]), totals[-1]
        planned: dict[bytes, Array] = {}
        for step in range(first, last):
            scaled = _scaled(matrices, spec, counts, district, step)
            if scaled.tobytes() not in planned:
                powers, errors = zip(*(over(m, interval, span) for m in scaled), strict=True)
                whole = opening[:, :, None] * np.array(powers) * free[:, None, None]
                if given is not None:
                    whole[0] = markov.fitted(whole[0], opening[0], given[last - 1])
                planned[scaled.tobytes()] = whole * (1 - np.eye(counts.classes))
                residual = max(residual, *errors)
            flows.append(planned[scaled.tobytes()] * (years[step + 1] - years[step]) / span)
            totals.append(np.maximum(totals[-1] + flows[-1].sum(axis=1) - flows[-1].sum(axis=2), 0))
            if given is not None:
                totals[-1][0] = given[step]
    by_area = isinstance(spec.demand, Table)
    yearly *= 1 - np.eye(counts.classes)
    return Trend(np.array(totals[1:]), np.array(flows), yearly, periods, by_area, residual)


def alternatives(spec: SimulationSpec, counts: LandCounts) -> list[Alternative]:
    """The end totals that each mapped interval would give on its own."""
    if not isinstance(spec.demand, Markov):
        return []
    start, found = counts.cells[spec.start].sum(axis=0), []
    for (begin, end), changes in sorted(counts.changes.items()):
        matrix = markov.probabilities(changes.sum(axis=0))
        power, _ = markov.over(matrix, end - begin, spec.years[-1] - spec.start)
        found.append(Alternative(period=(begin, end), cells=(start @ power).tolist()))
    return found


def _by_district(district: Array, table: Array) -> Array:
    sums = np.zeros((district.max() + 1, *table.shape[1:]), table.dtype)
    np.add.at(sums, district, table)
    return sums


def _history(
    spec: SimulationSpec, counts: LandCounts, district: Array, period: tuple[int, int]
) -> Array:
    changes = counts.changes[period]
    # Which cells a hindcast will score must not colour its history.
    return _by_district(district * (not isinstance(spec.demand, Observed)), changes)


def _matrices(
    spec: SimulationSpec, changes: list[Array], lengths: list[int], shape: tuple[int, ...]
) -> tuple[Array, float]:
    """[district, source, target] for one interval."""
    if isinstance(spec.demand, Matrix) or not changes:
        rows = spec.demand.rows if isinstance(spec.demand, Matrix) else np.eye(shape[1])
        return np.tile(rows, (shape[0], 1, 1)), 0.0
    everywhere, residual = markov.pooled([count.sum(axis=0) for count in changes], lengths)
    matrices = np.tile(everywhere, (shape[0], 1, 1))
    for index in range(len(changes[0]) if len(changes[0]) > 1 else 0):
        own = [count[index] for count in changes]
        matrix, error = markov.pooled(own, lengths)
        present = np.sum(own, axis=(0, 2)) > 0
        matrices[index, present], residual = matrix[present], max(residual, error)
    return matrices, residual


def _scaled(
    matrices: Array, spec: SimulationSpec, counts: LandCounts, district: Array, step: int
) -> Array:
    scales = [r for r in spec.rules if isinstance(r, Scale) and governed(r, spec)[step]]
    if not scales:
        return matrices
    identity = np.eye(counts.classes)
    leaving = matrices * (1 - identity)
    for rule in scales:
        inside = np.unique(district[counts.parts(rule.zone) >= 0])
        pairs = conversions(counts.classes, rule.sources, rule.targets)
        leaving[inside] *= np.where(pairs, rule.factor, 1)
    leaving /= np.maximum(leaving.sum(axis=2, keepdims=True), 1)
    return leaving + identity * np.maximum(1 - leaving.sum(axis=2, keepdims=True), 0)


def _given_totals(
    spec: SimulationSpec,
    counts: LandCounts,
    legend: tuple[LandClass, ...],
    start: Array,
    yearly: Array,
) -> tuple[Array | None, list[int]]:
    """[step, class] for a demand that fixes totals, and the steps at which their slope changes."""
    elapsed = np.array(spec.years)[:, None] - spec.start
    match spec.demand:
        case Observed():
            assert counts.observed is not None
            return start[0] + elapsed / elapsed[-1] * (counts.observed - start[0]), []
        case Linear():
            line = np.maximum(start[0] + elapsed * (yearly[0].sum(0) - yearly[0].sum(1)), 0)
            # What a vanished class can no longer give comes off the gains of the others.
            gains = np.maximum(line - start[0], 0)
            surplus = line.sum(axis=1, keepdims=True) - start[0].sum()
            return line - surplus * gains / np.maximum(gains.sum(axis=1, keepdims=True), 1e-30), []
        case Table():
            return tabled_totals(spec.demand, spec, counts, legend)
    return None, []
