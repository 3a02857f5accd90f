"""Collecting the tasks of a whole run, and then their results into the summary and the files."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import get_args

from landlang.assess import surprises, wording
from landlang.assess.remarks import remarks
from landlang.assess.schema.search import SearchSummary
from landlang.assess.summary import ClassKey, Extent, FitSummary, Summary
from landlang.diagnostics.codes.validation import ValidationCode
from landlang.diagnostics.diagnostic import Diagnostic
from landlang.layers.landscape import Landscape
from landlang.outcomes.areas import AreaCounter
from landlang.pipeline.geotiffs import copy_maps, mapped_file
from landlang.pipeline.outputs.history import History, clusterings, zone_shapes
from landlang.pipeline.outputs.measure_history import MeasureHistory
from landlang.pipeline.outputs.potential_maps import potential_maps
from landlang.pipeline.scenarios.comparison import ComparisonResults, reference
from landlang.pipeline.scenarios.ensemble import Ensembles
from landlang.pipeline.scenarios.runs import Runs
from landlang.pipeline.scenarios.scenario import ScenarioResults
from landlang.pipeline.scenarios.scenario_tasks import AGREEMENT
from landlang.pipeline.search.search import SearchResults
from landlang.pipeline.training.driver_screening import screening_task
from landlang.pipeline.training.model_fit import findings
from landlang.pipeline.validation.leaks import leaks
from landlang.pipeline.validation.validation import ValidationResults
from landlang.pipeline.zone_shapes import POLYGONS, region_shape
from landlang.report.atlas import Pictures
from landlang.report.pictures import PICTURE
from landlang.report.privacy import for_clients
from landlang.study.study import BASELINES
from landlang.tasks.context import Context
from landlang.tasks.task import Phase, Task


class Outputs:
    """`only` names the parts to run. A scenario's ancestors are run too, to compare."""

    def __init__(self, land: Landscape, only: Collection[str], device: str) -> None:
        self.land, study = land, land.study
        chosen = study.chosen(only)
        ensembles = Ensembles(land, device)
        self._scenarios = {
            each.name: ScenarioResults(ensembles, each, reference(each, chosen)) for each in chosen
        }
        self._comparisons = {
            name: ComparisonResults(ensembles, each.ensemble, each.paired)
            for name, each in self._scenarios.items()
            if each.paired
        }
        self._validations = {
            each.name: ValidationResults(land, each, device)
            for each in study.validations
            if not only or each.name in only
        }
        self._searches = {
            each.name: SearchResults(ensembles, each)
            for each in study.searches
            if not only or each.name in only
        }
        self._found: dict[str, SearchSummary] = {}
        self._history, self._measure_history = History(land), MeasureHistory(land)
        self._zones = zone_shapes(land, chosen)
        starts = sorted({each.start for each in chosen}) or [study.maps[-1].year]
        self._start_maps = [mapped_file(land, year) for year in starts]
        self._region = region_shape(land, starts[-1])
        self._clusterings = clusterings(land)
        self._screening = screening_task(land, study.maps[-1].year)
        self._potentials = {
            name: potential_maps(land, runs) for name, (runs, _) in self._models().items()
        }
        parts = (self._validations, self._scenarios, self._comparisons, self._searches)
        self.tasks: list[Task] = [
            # These come first, so that huge drivers can leave the disk before the maps are written.
            *self._clusterings.values(),
            *([self._screening] if self._screening else []),
            *(task for part in parts for each in part.values() for task in each.tasks),
            *self._potentials.values(),
            *self._history.tasks,
            *self._measure_history.tasks,
            *self._zones.values(),
            *self._start_maps,
            self._region,
        ]

    def check(self, context: Context) -> list[Diagnostic]:
        """Find the drivers and zones that give away a hindcast's answer, and too large a search."""
        validations = [each.validation for each in self._validations.values()]
        found = [found for each in validations for found in leaks(self.land, each, context)]
        return found + [fault for each in self._searches.values() for fault in each.check(context)]

    def search(self, context: Context) -> None:
        """Run the searches. Each trial follows from those before, so `tasks` cannot list them."""
        self._found = {name: each.run(context) for name, each in self._searches.items()}

    def write(self, folder: Path, context: Context, warnings: Sequence[Diagnostic] = ()) -> Summary:
        # `check` makes this object too, and should not wait for what only a run needs.
        from landlang.handover.folder import hand_over
        from landlang.report.page import write_report

        with context.timed("report"):
            summary = self._summary(context, warnings)
            for name, scenario in self._scenarios.items():
                scenario.write(folder / "scenarios" / name, summary.scenarios[name], context)
            for compared in self._comparisons.values():
                compared.write(folder / "differences", context)
            for name, validation in self._validations.items():
                validation.write(folder / "validation" / name, context)
            for name, search in self._searches.items():
                search.write(folder / "searches" / name, self._found[name], context)
            for name, task in self._potentials.items():
                copy_maps(context.run(task).path(), folder / "potentials" / name)
            for task in self._start_maps:
                copy_maps(context.run(task).path(), folder / "maps")
            shown = for_clients(summary)
            write_report(folder, self.land, shown, self._pictures(context), context)
            shapes = {
                name: (context.result(task), context.run(task).read(POLYGONS))
                for name, task in {"region": self._region, **self._all_zones()}.items()
            }
            hand_over(folder, shown, self.land.grid, shapes)
        summary.timings = {p: round(context.seconds.get(p, 0.0), 3) for p in get_args(Phase)}
        (folder / "summary.json").write_bytes(summary.model_dump_json(indent=1).encode())
        return summary

    def unmet(self, summary: Summary) -> list[Diagnostic]:
        """Return an error for each `expect` that is not met, and each search with no winner."""
        searches = self._searches.items()
        return [fault for name, each in searches for fault in each.unmet(self._found[name])] + [
            Diagnostic(
                ValidationCode.UNMET_EXPECTATION,
                f"this expectation of {name} is not met: {tested.evidence}",
                written.span,
                "see where the model errs in report.html, then improve it or expect less",
            )
            for name, results in self._validations.items()
            for written, tested in zip(
                results.validation.expectations, summary.hindcasts[name].expectations, strict=True
            )
            if not tested.met
        ]

    def _models(self) -> dict[str, tuple[Runs, int]]:
        """Return the first of `_fits` for each model, with the year of the last map that it saw."""
        found: dict[str, tuple[Runs, int]] = {}
        for (name, known), runs in self._fits().items():
            found.setdefault(name, (runs, known))
        return found

    def _fits(self) -> dict[tuple[str, int], Runs]:
        """Return the runs that stand for each model and each year up to which it is fitted.

        The first are those of the scenario with the latest start, and preferably of one that
        overrides no driver. Those of the hindcasts come last.
        """
        uses = [(each.runs, each.scenario.start) for each in self._scenarios.values()]
        uses.sort(key=lambda use: (-use[1], bool(use[0].spec.overrides)))
        for each in self._validations.values():
            models = each.main.models
            uses += [(models[name], each.main.known) for name in models if name not in BASELINES]
        found: dict[tuple[str, int], Runs] = {}
        for runs, known in uses:
            found.setdefault((runs.model.name, known), runs)
        return found

    def _summary(self, context: Context, warnings: Sequence[Diagnostic]) -> Summary:
        study, grid, unit = self.land.study, self.land.grid, AreaCounter(self.land.grid).unit
        scores = {name: each.scores(context) for name, each in self._validations.items()}
        scenarios = {name: each.summary(context) for name, each in self._scenarios.items()}
        comparisons = {name: each.summary(context) for name, each in self._comparisons.items()}
        fits = {
            (name, known): FitSummary(
                model=name,
                known=known,
                findings=findings(runs.fitted, context),
                calibration=runs.calibration(context),
            )
            for (name, known), runs in self._fits().items()
        }
        return Summary(
            title=study.title,
            note=study.note,
            area_unit=unit,
            grid=Extent(
                rows=grid.shape[0],
                columns=grid.shape[1],
                cell=grid.cell if grid.units_known else None,
            ),
            classes={
                each.name: ClassKey(label=each.label, color=each.color, code=each.codes[0])
                for each in study.classes
            },
            measure_units={each.name: each.unit for each in study.measures},
            flows=[each.name for each in study.measures if each.is_flow],
            measure_history=self._measure_history.values(context),
            cost_curves=self._measure_history.cost_curves(scenarios, context),
            searches=self._found,
            history=self._history.areas(context),
            scenarios=scenarios,
            comparisons=comparisons,
            validation=scores,
            hindcasts={
                n: each.summary(scores[n], context) for n, each in self._validations.items()
            },
            fits=[fits.pop((name, known)) for name, (_, known) in self._models().items()],
            other_fits=list(fits.values()),
            screening=context.result(self._screening) if self._screening else [],
            clusters={n: context.result(t)["kmeans"] for n, t in self._clusterings.items()},
            growth=self._history.growth(context),
            remarks=remarks(study, scenarios, comparisons, wording.UNITS[unit]),
            surprises=surprises.sentences(scenarios, study.classes, wording.UNITS[unit]),
            warnings=[f"{each.code.id}: {each.message}" for each in warnings],
        )

    def _all_zones(self) -> dict[str, Task]:
        """Return the zones that the searches chose, and then the study's own."""
        winners = [each.maps for each in self._searches.values() if each.maps]
        return {name: task for maps in winners for name, task in maps.zones.items()} | self._zones

    def _pictures(self, context: Context) -> Pictures:
        def paths(tasks: Mapping[str, Task | None], name: str = PICTURE) -> dict[str, Path]:
            return {key: context.run(task).path(name) for key, task in tasks.items() if task}

        maps = {name: each.maps for name, each in self._scenarios.items()}
        zones = self._all_zones()
        return Pictures(
            history=context.run(self._history.frames).path(),
            zones={n: (path, context.result(zones[n])) for n, path in paths(zones).items()},
            scenarios=paths({name: each.frames for name, each in maps.items()}, ""),
            best_guesses=paths({name: each.best_guess for name, each in maps.items()}),
            risks=paths({name: each.risk for name, each in maps.items()}),
            priorities={name: paths(each.priorities) for name, each in maps.items()},
            winners=paths({n: s.maps.last_map for n, s in self._searches.items() if s.maps}),
            differences=paths({n: each.difference for n, each in self._comparisons.items()}),
            agreements=paths({name: each.agreement for name, each in maps.items()}, AGREEMENT),
            errors={name: paths(each.details) for name, each in self._validations.items()},
        )
