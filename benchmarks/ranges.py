"""Test the 80 % ranges against what happened, and responsive demand against Markov demand.

    python -m benchmarks.ranges DATA [--regions pie bungo]
    python -m benchmarks.ranges DATA --demand
    python -m benchmarks.ranges DATA --seeds

Each region's ranges use a prior that was fitted on the other regions only. `--demand` compares the
central totals of the two demands. `--seeds` measures how far the ends move with another seed.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.windows import REGIONS, open_region, real_and_simulated
from landlang.assess.schema.ranges import percentiles
from landlang.demand.error_width import MappedInterval, error_width, mapped_gains
from landlang.demand.markov import probabilities
from landlang.layers.landscape import Landscape
from landlang.learn.calibration.levelling import level, levelled
from landlang.learn.calibration.place_spread import place_spread
from landlang.learn.calibration.regression import Outcomes
from landlang.pipeline.scenarios.ensemble import Ensemble, Ensembles
from landlang.pipeline.scenarios.run_errors import PRIOR, Prior, interval_tasks, mapped_intervals
from landlang.raster.potential import decode
from landlang.raster.tiled import OUTSIDE, Array
from landlang.study.study import LOW
from landlang.tasks.context import Context

# A figure really changed if it moved by this many cells, and by this share of its start value.
LEAST_CELLS, LEAST_SHARE = 10, 0.01
TREND_PRIORS = np.arange(0.3, 1.5, 0.025)
SAMPLE = 500_000


class Score(NamedTuple):
    """The figures of one window. Interval scores are sums, as shares of the real change."""

    figures: int
    held: int
    interval: float
    no_width: float
    naive: float


def score(start: Array, real: Array, central: Array, low: Array, high: Array) -> Score:
    changed = np.abs(real) >= np.maximum(LEAST_CELLS, LEAST_SHARE * start)

    def interval_score(low: Array, high: Array) -> float:
        outside = np.maximum(low - real, 0) + np.maximum(real - high, 0)
        return (high - low + outside / LOW)[changed].sum() / max(np.abs(real[changed]).sum(), 1)

    return Score(
        changed.sum(),
        ((low <= real) & (real <= high))[changed].sum(),
        interval_score(low, high),
        interval_score(central, central),
        interval_score(central - np.abs(central), central + np.abs(central)),
    )


def ensembles(
    land: Landscape, kind: str, prior: Prior = PRIOR, runs: int | None = None
) -> list[Ensemble]:
    made = Ensembles(land, prior=prior)
    return [made.of(s, s.zones, runs) for s in land.study.scenarios if s.name.startswith(kind)]


def count_scores(intervals: list[MappedInterval], prior: float) -> Iterator[Score]:
    """Yield each window's score from counts alone, which is quick enough to try many priors."""
    for known in range(1, len(intervals)):
        last, later = intervals[known - 1], intervals[known:]
        years, spread = [each.end for each in later], error_width(intervals[:known], prior).spread
        real, ends = mapped_gains(later), last.ends(spread, years)
        for window in zip(real, last.project(0, years)[:, 0], *ends, strict=True):
            yield score(last.changes.sum(axis=0), *window)


def real_place_spread(ensemble: Ensemble, context: Context) -> float:
    """Return how far the chances on the start map missed the next map's change by district."""
    land, start = ensemble.land, ensemble.scenario.start
    after = min(each.year for each in land.study.maps if each.year > start)
    assert ensemble.zone_tasks[1]
    tasks = land.map(start), land.map(after), ensemble.zone_tasks[1].task
    source, outcome, district = (context.raster(task).to_array().ravel() for task in tasks)
    cells = np.flatnonzero(np.maximum(source, outcome) != OUTSIDE)
    cells = np.random.default_rng(0).permutation(cells)[:SAMPLE]
    classes, source = len(land.study.classes), source[cells].astype(int)
    outcomes = Outcomes(classes, source, outcome[cells], np.ones(cells.size), district[cells])
    codes = context.raster(ensemble.runs.potentials).to_array().reshape(classes, -1)
    odds = decode(codes[:, cells]) + 1e-10
    factors = level(odds, source, outcomes.weight, probabilities(outcomes.counts()))
    return place_spread(outcomes, levelled(odds, source, factors), district[cells])


def fit_priors(lands: dict[str, Landscape], context: Context) -> dict[str, Prior]:
    """Return a prior without each region, and under "all" the prior from all of them."""
    counts, spreads = {}, {}
    for name, land in lands.items():
        intervals = mapped_intervals(interval_tasks(land, land.study.maps[-1].year), context)
        counts[name] = [np.sum(list(count_scores(intervals, p)), axis=0)[:3] for p in TREND_PRIORS]
        first_runs = ensembles(land, "markov", runs=1)
        spreads[name] = np.mean([real_place_spread(each, context) for each in first_runs])
    priors = {}
    for left_out in (*lands, "all"):
        others = [name for name in lands if name != left_out]
        figures, held, interval = np.sum([counts[name] for name in others], axis=0).T
        # Halfway from the prior with the best interval score to the least that holds 80 %.
        trend = TREND_PRIORS[[interval.argmin(), np.argmax(held >= 0.8 * figures)]].mean().round(2)
        place = np.mean([spreads[name] for name in others]).round(2)
        priors[left_out] = Prior(float(trend), float(place))
    return priors


def print_coverage(lands: dict[str, Landscape], regions: list[str], context: Context) -> None:
    priors = fit_priors(lands, context)
    print(f"From all regions: {priors['all']}. In use: {PRIOR}.\n")
    print("| region | prior | windows |" + " figures | held | score | no width | naive |" * 2)
    print("|" + "---|" * 13)
    everything = []
    for name in regions:
        windows = []
        for ensemble in ensembles(lands[name], "markov", priors[name]):
            for _, start, real, simulated in real_and_simulated(ensemble, context):
                low, _, high = percentiles(simulated)
                figures = np.array([start, real, simulated[0], low, high])
                windows.append([score(*figures[:, :1]), score(*figures[:, 1:])])
        everything += windows
        _print_row(f"{name} | {priors[name].trend:g}, {priors[name].place:g}", np.array(windows))
    _print_row("all | ", np.array(everything))


def _print_row(opening: str, windows: Array) -> None:
    """`windows` has scores by [window, region or districts, field]."""
    cells = []
    for scores in windows.transpose(1, 0, 2):
        figures, held = scores[:, :2].sum(axis=0)
        means = scores[scores[:, 0] > 0, 2:].mean(axis=0)
        cells += [f"{figures:,.0f}", f"{100 * held / figures:.0f} %", *(f"{m:.2f}" for m in means)]
    print(f"| {opening} | {len(windows)} | {' | '.join(cells)} |", flush=True)


def print_demands(lands: dict[str, Landscape], context: Context) -> None:
    """Print the miss of the central class totals, as a share of the real change."""
    print(
        "| region | windows | markov | responsive | responsive is nearer |\n|---|---|---|---|---|"
    )
    misses = {
        name: [
            [
                np.abs(simulated[0, 0] - real[0]).sum() / np.abs(real[0]).sum()
                for ensemble in ensembles(land, kind, runs=1)
                for _, _, real, simulated in real_and_simulated(ensemble, context)
            ]
            for kind in ("markov", "responsive")
        ]
        for name, land in lands.items()
    }
    for name, (markov, responsive) in (misses | {"all": np.hstack(list(misses.values()))}).items():
        medians, wins = (
            f"{np.median(markov):.2f} | {np.median(responsive):.2f}",
            np.less(responsive, markov),
        )
        print(f"| {name} | {len(markov)} | {medians} | {wins.sum()} |")


def print_seeds(name: str, lands: list[Landscape], context: Context) -> None:
    """Print how far the ends move between two seeds, as shares of the width, in the last year."""
    first, second = (ensembles(land, "markov")[0].areas(context)[:, :, -1] for land in lands)
    ends, others = percentiles(first)[::2], percentiles(second)[::2]
    width = np.broadcast_to(ends[1] - ends[0], ends.shape)
    moves = np.ma.masked_where(width == 0, np.abs(others - ends)) / width
    region, districts = moves[:, 0].compressed(), moves[:, 1:].compressed()
    figures = region.max(), np.median(districts), np.mean(districts < 0.1)
    print(f"| {name} | {' | '.join(f'{100 * each:.1f} %' for each in figures)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--regions", nargs="+", choices=REGIONS, default=list(REGIONS))
    parser.add_argument("--demand", action="store_true", help="compare the two demands")
    parser.add_argument("--seeds", action="store_true", help="compare two seeds")
    parser.add_argument("--cache", type=Path, help="a cache to keep; by default none is kept")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Context(options.cache or Path(folder) / "cache") as context,
    ):

        def opened(name: str, seed: int = 0) -> Landscape:
            return open_region(name, options.data, Path(folder), context, seed)

        if options.seeds:
            print("| region | totals, most | districts, median | districts under 10 % |")
            print("|---|---|---|---|")
            for name in options.regions:
                print_seeds(name, [opened(name, seed) for seed in (0, 1)], context)
        elif options.demand:
            print_demands({name: opened(name) for name in options.regions}, context)
        else:
            print_coverage({name: opened(name) for name in REGIONS}, options.regions, context)


if __name__ == "__main__":
    main()
