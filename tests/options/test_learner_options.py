"""Every setting of every learner changes its potentials, in the manual's direction if it has one.

The settings come from the options classes, through the edits that the tests of the cache make.
"""

from typing import NamedTuple

import numpy as np
import pytest
from scipy import ndimage

from landlang import api
from landlang.layers.opening import open_landscape
from landlang.pipeline.scenarios.runs import Runs
from landlang.pipeline.training.model_fit import findings, fit_model
from landlang.raster.potential import decode
from landlang.study.options import deep, learners
from landlang.tasks.context import Context
from tests.cache import option_edits
from tests.gis import read_raster
from tests.studies import CROP, FOREST


class Fit(NamedTuple):
    potentials: np.ndarray
    found: dict
    maps: dict

    def chances(self):
        return self.potentials[CROP][self.maps[2010] == FOREST]


def spread(fit):
    return np.log(fit.chances()).std()


def levels(fit):
    return len(np.unique(fit.chances()))


def epochs(fit):
    return len(fit.found["loss"]["train"])


def beside_last_gains(fit):
    gained = (fit.maps[2005] != CROP) & (fit.maps[2010] == CROP)
    near = ndimage.binary_dilation(gained, iterations=2)[fit.maps[2010] == FOREST]
    return fit.chances()[near].mean() / fit.chances()[~near].mean()


def named(predictor):
    return lambda fit: predictor in fit.found["contributions"]


# A figure, and whether the edit raises it (1) or lowers it (-1).
DIRECTIONS = {
    "logistic.penalty": (spread, 1),
    "boosted_trees.trees": (spread, 1),
    "boosted_trees.learning_rate": (spread, 1),
    "random_forest.trees": (levels, 1),
    "leaves": (levels, -1),
    "momentum": (beside_last_gains, 1),
    "patience": (epochs, -1),
    **{f"{kind.name}.epochs": (epochs, 1) for kind in deep.ALL},
    **{f"{name}.drivers": (named("rain"), -1) for name in ("logistic", "random_forest", "leas")},
    "logistic.distances": (named("distance to classes"), -1),
    "leas.distances": (named("distance to classes"), 1),
    "leas.windows": (named("classes nearby"), 1),
    "potential.to": (lambda fit: fit.chances().std(), -1),
}
EDITS = [*option_edits.LEARNERS, *option_edits.NETWORKS]


def fitted(workspace):
    study = api.load(workspace.study)
    land, [scenario] = open_landscape(study), study.scenarios
    fit = fit_model(land, scenario.model, scenario.start, study.seed)
    with Context(workspace.folder / "cache", workers=1) as context:
        codes = context.raster(Runs(land, scenario, scenario.model, [fit]).potentials).to_array()
        found = findings(fit, context)["learners"].get("main", {})
    maps = {year: read_raster(workspace.folder / f"{year}.tif") - 1 for year in (2005, 2010)}
    return Fit(decode(codes), found, maps)


def test_every_setting_is_tried():
    kinds = (*learners.ALL, *deep.ALL)
    settings = {f"{kind.name}.{name}" for kind in kinds for name in kind.model_fields}
    assert settings <= {edit.name for edit in EDITS}


@pytest.mark.parametrize("edit", EDITS, ids=lambda edit: edit.name)
def test_a_setting_acts(edit, workspace):
    if edit in option_edits.NETWORKS:
        pytest.importorskip("torch_geometric")
    workspace.write_before(edit)
    before = fitted(workspace)
    workspace.write_after(edit)
    after = fitted(workspace)
    setting = edit.name.partition(".")[2]
    if setting == "stencil":  # It only chooses a faster way to compute the same values.
        assert after.potentials == pytest.approx(before.potentials, rel=0.02)
    elif setting != "patience":  # Stopping sooner may keep the same weights.
        assert (after.potentials != before.potentials).any()
    if direction := DIRECTIONS.get(edit.name) or DIRECTIONS.get(setting):
        figure, sign = direction
        assert np.sign(float(figure(after)) - float(figure(before))) == sign
