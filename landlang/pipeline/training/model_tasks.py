"""The steps that fit a model and turn it into potentials."""

import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from landlang.layers.landscape import Landscape
from landlang.learn import stored
from landlang.learn.fusion import weighted
from landlang.learn.members import drivers_of, members
from landlang.learn.regions import Region
from landlang.learn.screening import screen
from landlang.pipeline.training.trainer import FIT_MEMORY, Trainer, one_thread
from landlang.pipeline.training.training_data import Division, Evidence, View, known_periods
from landlang.raster.potential import encode
from landlang.raster.tiled import Tile, TiledRaster
from landlang.study.demand import Period
from landlang.study.expressions import Dated
from landlang.study.models import Driver, Learned, Model
from landlang.study.node import walk
from landlang.tasks.cache import MANIFEST
from landlang.tasks.context import RASTER, RESULT, Context
from landlang.tasks.document import document
from landlang.tasks.task import Task

LAYOUT = "layout.json"


class Fit(Task):
    """Its folder holds MEMBER/REGION for each fit, and a layout of the regions and weights."""

    division: Division


def fit_step(
    land: Landscape,
    model: Model,
    known: int,
    seed: int,
    *,
    periods: Sequence[Period] | None = None,
    block: float | None = None,
) -> Task:
    """A model fitted on what was known in `known`, or on `periods` if they are given.

    With `block`, in metres, each cell is predicted by a fit that saw no outcome in its own fold
    of blocks. Each learner is a step of its own, so new weights refit none of them.
    """
    team, fusion = members(model), model.fusion
    if not any(member.learns for member in team):
        periods, block, model = (), None, model.model_copy(update={"fit_zone": None})
    trainer = Trainer(land, model, known, seed, periods, block)
    fits = [trainer.member(member) for member in team]
    weighing = trainer.weighing(team) if isinstance(fusion, Learned) and len(team) > 1 else None
    given = [1.0] if isinstance(fusion, Learned) else [weight for _, weight in fusion.weights]
    names = [member.name for member in team]

    def build(folder: Path, context: Context) -> None:
        regions = context.result(trainer.regions)
        learned = context.result(weighing) if weighing else [{"weights": given}] * len(regions)
        learners: dict[str, Any] = {}
        skip = shutil.ignore_patterns(MANIFEST)
        for index, (member, step) in enumerate(zip(team, fits, strict=True)):
            shutil.copytree(context.run(step), folder / str(index), ignore=skip)
            whole = stored.load(folder / str(index) / "0")
            learners |= member.findings(whole)
        report = {
            key: dict(zip(names, value, strict=True)) if isinstance(value, list) else value
            for key, value in learned[0].items()
        }
        report = whole.findings["fusion"] if names == [None] else report
        (folder / RESULT).write_text(json.dumps({"learners": learners, "fusion": report}))
        weights = [found["weights"] for found in learned]
        (folder / LAYOUT).write_text(json.dumps({"regions": regions, "weights": weights}))

    needs = [trainer.regions, *fits, *([weighing] if weighing else [])]
    step = Fit("fit", f"fuse {model.name} as of {known}", ["fusion", names, given], needs, build)
    step.division = trainer.division
    return step


def potentials_step(
    land: Landscape,
    model: Model,
    fit: Task,
    maps: Mapping[int, Task],
    driver_year: int,
    overrides: tuple[Driver, ...] = (),
) -> Task:
    """The chance that each cell of the latest of `maps` has each class one interval later."""
    assert isinstance(fit, Fit)
    team, changed = members(model), {driver.name: driver for driver in overrides}
    drivers = [changed.get(driver.name, driver) for driver in drivers_of(team)]
    view = View(land, maps, drivers, driver_year)
    fusion = model.fusion
    suppress = fusion.suppress if isinstance(fusion, Learned) else ()

    def build(folder: Path, context: Context) -> None:
        fitted, scene = context.run(fit), view.scene(context)
        layout = json.loads((fitted / LAYOUT).read_bytes())
        regions, among = fit.division.regions(context), [Region(*r) for r in layout["regions"]]
        predictors = {
            region: weighted(
                [
                    (member.predictor(stored.load(fitted / str(index) / str(at)), context), weight)
                    for index, (member, weight) in enumerate(zip(team, weights, strict=True))
                    if member.name not in suppress
                ]
            )
            for at, (region, weights) in enumerate(zip(among, layout["weights"], strict=True))
        }
        out = TiledRaster.create(folder / RASTER, scene.current.shape, np.uint16, 0, scene.classes)

        def write(tile: Tile) -> None:
            out.put(tile, encode(regions.predict(predictors, scene, tile)))

        with one_thread():
            context.each(write, scene.current.tiles(), "Predicting")

    return Task(
        "predict",
        f"potentials of {model.name} in {max(max(maps), driver_year)}",
        ["potentials", view.recipe, suppress],
        [fit, *fit.division.needs, *view.needs],
        build,
        disk=2 * view.classes * land.grid.shape[0] * land.grid.shape[1],
        tiled=not any(member.deep for member in team),
    )


def screening_step(land: Landscape, known: int) -> Task | None:
    """The study's drivers, screened on the change known in `known`, if there are both."""
    periods, study = known_periods(land, known), land.study
    # A dated driver can be judged only on the intervals that start after its first layer.
    firsts = [node.layers[0][0] for node in walk(study.drivers) if isinstance(node, Dated)]
    periods = [period for period in periods if all(period[0] >= first for first in firsts)]
    if not periods or not study.drivers:
        return None
    evidence = Evidence(land, known, periods, study.drivers)

    def judge(context: Context) -> object:
        training = evidence.training(study.seed, context)
        with one_thread():
            return {"screening": screen(training, context)}

    recipe = ["screening", evidence.recipe, study.seed]
    return document("screen the drivers", recipe, evidence.needs, judge, "fit", FIT_MEMORY)
