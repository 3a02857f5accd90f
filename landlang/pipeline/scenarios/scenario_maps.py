"""The tasks that write a scenario's GeoTIFFs, and that draw its maps for the report."""

import shutil
from pathlib import Path

from landlang.disk.paths import named_apart
from landlang.pipeline.geotiffs import copy_maps, mapped_file, write_chance_maps
from landlang.pipeline.scenarios import scenario_tasks
from landlang.pipeline.scenarios.ensemble import Ensemble
from landlang.pipeline.scenarios.priorities import PRIORITY_MAP, priority_tasks
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task


class ScenarioMaps:
    """`best_guess`, `agreement` and `risk` are None if the scenario has no such picture."""

    def __init__(self, ensemble: Ensemble) -> None:
        land, runs, name = ensemble.land, ensemble.runs, ensemble.scenario.name
        classes, start = land.study.classes, land.map(ensemble.scenario.start)
        names = [each.name for each in classes]
        draw = call(scenario_tasks.draw_years, runs.first)
        self.frames = Task("report", f"picture {name}", draw)
        # Each task that writes maps, with their folder in its entry and in the scenario's folder.
        self._files = [(runs.files, "", ""), (mapped_file(land, ensemble.scenario.start), "", "")]
        self.best_guess = self.agreement = self.risk = None

        if runs.best_guesses and runs.best_guess_file:
            draw = call(scenario_tasks.draw_map, runs.best_guesses[0])
            self.best_guess = Task("report", f"picture the best guess for {name}", draw)
            self._files.append((runs.best_guess_file, "", "ensemble"))
        chances = runs.pooled_chances()
        if ensemble.count > 1:
            pool = call(scenario_tasks.pool_runs, runs.simulations, land.grid, names, not chances)
            self.agreement = self.risk = Task("report", f"pool the runs of {name}", pool)
            self._files.append((self.agreement, "maps", "ensemble"))
        if chances:
            write = call(write_chance_maps, chances, start, land.grid, names)
            task = Task("report", f"write the chances of {name}", write, disk=chances.disk // 3)
            self._files.append((task, "", "ensemble/probability"))
            draw = call(scenario_tasks.draw_risk, chances, start)
            self.risk = Task("report", f"picture the risk of {name}", draw)
        self.priorities = priority_tasks(land, ensemble.scenario, runs)
        pictures = filter(
            None, (self.frames, self.best_guess, self.risk, *self.priorities.values())
        )
        self.tasks = [*pictures, *(task for task, _, _ in self._files)]

    def write(self, folder: Path, context: Context) -> None:
        for task, source, target in self._files:
            copy_maps(context.run(task).path(source), folder / target)
        for name, task in zip(named_apart(self.priorities), self.priorities.values(), strict=True):
            path = folder / "priority" / f"loss-{name}.tif"
            path.parent.mkdir(exist_ok=True)
            shutil.copyfile(context.run(task).path(PRIORITY_MAP), path)
