"""The files of a search: its trials, its winner as a scenario, and the winner's last map."""

from pathlib import Path

from landlang.assess.schema.search import SearchSummary, SearchTrial
from landlang.layers.grid import Grid
from landlang.layers.landscape import Landscape
from landlang.layers.write import write_classes
from landlang.pipeline.geotiffs import copy_maps
from landlang.pipeline.scenarios.runs import Runs
from landlang.pipeline.scenarios.simulation import Simulation
from landlang.pipeline.zone_shapes import zone_shape
from landlang.report import pictures
from landlang.report.spreadsheet import write_csv
from landlang.study.search import Search
from landlang.study.specs import Scenario
from landlang.study.study import LandClass, Study
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task


class WinnerMaps:
    """The last map of the winner's first run, and each zone that it chose."""

    def __init__(self, land: Landscape, search: Search, winner: Scenario, runs: Runs) -> None:
        work = call(_write_map, runs.first, runs.audits[0], land.grid, land.study.classes)
        self.last_map = Task("report", f"write the last map of {winner.name}", work)
        self.zones = {
            f"{zone.name} of {winner.name}": zone_shape(land, zone, winner.start)
            for zone in winner.zones
            if any(zone.name == chosen.name for chosen in search.zones)
        }

    def write(self, folder: Path, context: Context) -> None:
        copy_maps(context.run(self.last_map).path("maps"), folder)


def write(folder: Path, search: Search, study: Study, found: SearchSummary) -> None:
    folder.mkdir(parents=True)
    _write_trials(folder / "trials.csv", search, found)

    def save(name: str, what: str, trials: dict[str, SearchTrial]) -> None:
        blocks = (study.candidates(search).text(n, t.values, t.parts) for n, t in trials.items())
        opening = (
            f"# {what} of the search `{search.name}`.\n"
            f"# To keep it, copy this file into the folder of {study.file.name}.\n\n"
            f'import "{study.file.name}"\n'
        )
        (folder / f"{name}.lus").write_bytes("\n".join([opening, *blocks]).encode())

    if found.winner is not None:
        save(search.winner, "The winner", {search.winner: found.trial(found.winner)})
    if found.frontier[1:]:
        trials = {f"{search.name[:48]}_trial_{n}": found.trial(n) for n in found.frontier}
        save(f"{search.name}_frontier", "The frontier", trials)


def _write_trials(path: Path, search: Search, found: SearchSummary) -> None:
    figures = [goal.text for goal in found.goals]
    figures += [f"{side} of {r.text}" for r in found.requirements for side in ("figure", "limit")]

    def row(trial: SearchTrial) -> list[object]:
        sides = (side for each in trial.requirements for side in (each.figure, each.limit))
        return [
            trial.number,
            found.result(trial),
            *trial.values.values(),
            *("; ".join(parts) for parts in trial.parts.values()),
            *([None] * len(figures) if trial.fault else [*trial.goals, *sides]),
        ]

    names = [*(each.name for each in search.params), *(each.name for each in search.zones)]
    write_csv(path, ["trial", "result", *names, *figures], map(row, found.trials))


def _write_map(
    context: Context, run: Simulation, audit: Task, grid: Grid, classes: tuple[LandClass, ...]
) -> None:
    context.run(audit)
    end, folder = run.end(context), context.output.path("maps")
    folder.mkdir()
    write_classes(folder / f"{run.years[-1]}.tif", end, grid, classes)
    pictures.save_map(context, end)
