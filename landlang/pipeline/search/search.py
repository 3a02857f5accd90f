"""One search: its trials, its winner on fresh runs, and its files."""

import contextlib
import math
from pathlib import Path

import numpy as np

from landlang.assess import decision_sentences, frontier
from landlang.assess.schema.ranges import Range
from landlang.assess.schema.search import (
    FreshRuns,
    GoalKey,
    RequirementKey,
    RequirementResult,
    SearchSummary,
    SearchTrial,
)
from landlang.diagnostics.codes.data import DataCode
from landlang.diagnostics.codes.policy import PolicyCode
from landlang.diagnostics.diagnostic import Diagnostic
from landlang.pipeline.scenarios.ensemble import Ensembles
from landlang.pipeline.search import files
from landlang.pipeline.search.proposals import Choice, Point, explore
from landlang.pipeline.search.trials import CandidateRuns, CannotJudge, judged
from landlang.raster.tiled import Array
from landlang.study.search import Candidate, Search
from landlang.tasks.context import Context

# Unless a search sets `trials`, it has this many, or this many for each param and part.
TRIALS, TRIALS_PER_CHOICE = 60, 5
MOST_PARTS = 200
LEAST_FRESH_RUNS = 4


class SearchResults:
    """A search's tasks follow from its results, so `tasks` has only the fit that they all share."""

    def __init__(self, ensembles: Ensembles, search: Search) -> None:
        self._ensembles, self.search, self._land = ensembles, search, ensembles.land
        self._candidates = self._land.study.candidates(search)
        usual = search.scenario.run_count(self._land.grid.cells)
        self._all_runs = search.runs + max(usual - 1, LEAST_FRESH_RUNS)
        self._signs = [1 if goal.maximise else -1 for goal in search.goals]
        self.tasks = [ensembles.runs_of(search.scenario, 1).potentials]
        self.maps: files.WinnerMaps | None = None

    def check(self, context: Context) -> list[Diagnostic]:
        """Return an error for each partition that has too many parts to choose from."""
        fix = "choose from larger units, or rank the land with a priority map"
        return [
            Diagnostic(
                DataCode.TOO_LARGE,
                f"a search can choose from {MOST_PARTS} parts at most, not {len(labels):,}",
                zone.span,
                fix,
            )
            for zone, labels in zip(self.search.zones, self._labels(context).values(), strict=True)
            if len(labels) > MOST_PARTS
        ]

    def run(self, context: Context) -> SearchSummary:
        search, labels, trials = self.search, self._labels(context), list[SearchTrial]()
        choices = [Choice(len(param.values), param.ordered) for param in search.params]
        choices += [Choice(2, False, is_part=True) for parts in labels.values() for _ in parts]
        size = math.prod(each.size for each in choices)
        budget = min(search.trials or max(TRIALS, TRIALS_PER_CHOICE * len(choices)), size)

        def simulate(point: Point) -> SearchTrial:
            picks = iter(point)
            values = {param.name: param.values[next(picks)] for param in search.params}
            parts = {zone: [p for p in known if next(picks)] for zone, known in labels.items()}
            trial = SearchTrial(number=len(trials) + 1, values=values, parts=parts)
            name = f"{search.name}, trial {trial.number} of {budget}"
            trials.append(self._tried(trial, name, context))
            advance()
            return trials[-1]

        with context.listener.bar(f"Search {search.name}", budget) as advance:
            explore(choices, self._signs, budget, self._land.study.seed, simulate)
        best = frontier.frontier(trials, self._signs)
        winner = frontier.winner(best, self._signs)
        nearest = None if winner else frontier.nearest(trials)
        simpler = frontier.simpler(trials, winner) if winner else None
        return SearchSummary(
            scenario=search.scenario.name,
            until=search.scenario.years[-1],
            goals=[GoalKey(text=g.text, unit=g.unit, maximise=g.maximise) for g in search.goals],
            requirements=[
                RequirementKey(text=r.text, subject=r.subject, unit=r.unit)
                for r in search.requirements
            ],
            runs=search.runs,
            complete=budget == size,
            trials=trials,
            frontier=[each.number for each in best],
            winner=winner.number if winner else None,
            nearest=nearest.number if nearest else None,
            simpler=simpler.number if simpler else None,
            winner_name=search.winner,
            fresh=self._on_fresh_runs(winner, context) if winner else None,
        )

    def write(self, folder: Path, found: SearchSummary, context: Context) -> None:
        files.write(folder, self.search, self._land.study, found)
        if self.maps:
            self.maps.write(folder, context)

    def unmet(self, found: SearchSummary) -> list[Diagnostic]:
        if found.winner is not None:
            return []
        message = f"of {len(found.trials)} candidates, {decision_sentences.unmet(found)}"
        fix = "ask for less, or let the search change more"
        fix += "" if found.complete else ", or raise `trials`"
        results = found.trial(found.nearest).requirements if found.nearest else []
        missed = (
            need for need, r in zip(self.search.requirements, results, strict=False) if not r.met
        )
        return [Diagnostic(PolicyCode.NOTHING_FOUND, message, next(missed, self.search).span, fix)]

    def _labels(self, context: Context) -> dict[str, list[str]]:
        start = self.search.scenario.start
        return {
            zone.name: context.result(self._land.partition(zone.partition.expr, start))["labels"]
            for zone in self.search.zones
        }

    def _candidate(self, trial: SearchTrial, name: str, count: int) -> Candidate:
        text = self._candidates.text(self.search.winner, trial.values, trial.parts)
        found = self._candidates.resolve(text, count)
        return found._replace(scenario=found.scenario.model_copy(update={"name": name}))

    def _tried(self, trial: SearchTrial, name: str, context: Context) -> SearchTrial:
        count = self.search.runs
        runs = CandidateRuns(self._ensembles, self._candidate(trial, name, count), count)
        runs.simulate(range(count), context)
        try:
            figures = np.mean([runs.figures(run, context) for run in range(count)], axis=0)
        except CannotJudge as fault:
            return trial.model_copy(update={"fault": str(fault)})
        goals = figures[: len(self._signs)].tolist()
        return trial.model_copy(update={"goals": goals, "requirements": self._judged(figures)})

    def _judged(self, figures: Array) -> list[RequirementResult]:
        sides = figures[len(self._signs) :].reshape(-1, 2).tolist()
        return [
            judged(need, *both) for need, both in zip(self.search.requirements, sides, strict=True)
        ]

    def _on_fresh_runs(self, trial: SearchTrial, context: Context) -> FreshRuns | None:
        candidate = self._candidate(trial, self.search.winner, self._all_runs)
        runs = CandidateRuns(self._ensembles, candidate, self._all_runs, self.search.runs)
        self.maps = files.WinnerMaps(self._land, self.search, candidate.scenario, runs.runs)
        fresh, rows = range(self.search.runs, self._all_runs), []
        with context.listener.bar(f"Fresh runs of {self.search.winner}", len(fresh)) as advance:
            runs.simulate(fresh, context)
            for run in fresh:
                # With another value of a varied param, the rules may conflict. That run misses.
                with contextlib.suppress(CannotJudge):
                    rows.append(runs.figures(run, context))
                advance()
        if not rows:
            return None
        ranges, goals = Range.of_each(np.array(rows)), len(self._signs)
        met = np.array([[each.met for each in self._judged(row)] for row in rows], bool)
        return FreshRuns(
            runs=len(fresh),
            goals=ranges[:goals],
            figures=ranges[goals::2],
            limits=ranges[goals + 1 :: 2],
            met=met.sum(axis=0).tolist(),
            met_all=int(met.all(axis=1).sum()),
        )
