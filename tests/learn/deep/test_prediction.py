import itertools
import json
from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("torch")

import torch

from landlang.learn.deep import joint, prediction
from landlang.raster.tiled import OUTSIDE, Tile
from landlang.tasks.context import Context
from tests.learn.deep.lands import SMALL, irregular_land, scene_of, training_of, whole

SCENE = scene_of(*irregular_land())
LAND = SCENE.current.to_array() != OUTSIDE


@pytest.fixture(scope="module")
def fits(tmp_path_factory):
    with Context(tmp_path_factory.mktemp("cache"), workers=1) as context:
        training = training_of(*irregular_land())
        return {name: joint.fit_network(specs, training, context) for name, specs in SMALL.items()}


@pytest.mark.parametrize("name", SMALL)
def test_tiles_give_the_whole_maps_chances(name, fits, context, monkeypatch):
    predict = joint.network_predictor(SMALL[name], (), fits[name], context)
    monkeypatch.setattr(prediction, "CPU_SQUARE", 128)
    expected = predict(SCENE, whole(SCENE))
    monkeypatch.setattr(prediction, "CPU_SQUARE", 16)
    pieced = np.empty_like(expected)
    for (row, height), (col, width) in itertools.product(((0, 24), (24, 21)), ((0, 40), (40, 43))):
        tile = Tile(row, col, height, width)
        pieced[:, *tile.slices] = predict(SCENE, tile)

    np.testing.assert_allclose(pieced, expected, atol=1e-5)
    np.testing.assert_allclose(expected.sum(axis=0), LAND, atol=1e-5)
    assert expected[1, SCENE.current.to_array() == 0].std() > 1e-4


@pytest.mark.parametrize("name", SMALL)
def test_weights_are_the_same_bytes_with_any_workers_or_threads(name, fits, tmp_path):
    threads = torch.get_num_threads()
    torch.set_num_threads(3)
    with Context(tmp_path / "cache", workers=3) as context:
        again = joint.fit_network(SMALL[name], training_of(*irregular_land()), context)
    assert torch.get_num_threads() == 3
    torch.set_num_threads(threads)
    assert again.findings == fits[name].findings
    assert all(again.arrays[key].tobytes() == a.tobytes() for key, a in fits[name].arrays.items())


@pytest.mark.parametrize("name", SMALL)
def test_a_fit_predicts_the_same_after_its_settings_pass_through_json(name, fits, context):
    stored = replace(fits[name], settings=json.loads(json.dumps(fits[name].settings)))
    a, b = (
        joint.network_predictor(SMALL[name], (), fitted, context) for fitted in (fits[name], stored)
    )
    np.testing.assert_array_equal(a(SCENE, whole(SCENE)), b(SCENE, whole(SCENE)))


def test_the_cnn_has_no_seam_where_its_windows_meet(fits, context):
    """A shift by one lattice spacing puts cells in other windows, but keeps their chances."""
    predict = joint.network_predictor(SMALL["cnn"], (), fits["cnn"], context)
    moved = predict(SCENE, Tile(4, 4, 40, 72))
    np.testing.assert_allclose(moved, predict(SCENE, whole(SCENE))[:, 4:44, 4:76], atol=1e-5)


def test_a_suppressed_branch_does_not_affect_the_chances(fits, context):
    fitted = fits["gt_landsds"]
    altered = {k: 5 * a if k.startswith("0.heads.1.") else a for k, a in fitted.arrays.items()}

    def chances(fitted, *suppress):
        return joint.network_predictor(SMALL["gt_landsds"], suppress, fitted, context)(
            SCENE, whole(SCENE)
        )

    other = replace(fitted, arrays=altered)
    np.testing.assert_array_equal(chances(fitted, "actors"), chances(other, "actors"))
    assert np.abs(chances(fitted) - chances(other)).max() > 1e-3


def test_findings_give_each_branchs_share_and_the_choice_of_zones(fits):
    shares = fits["gt_landsds"].findings["fusion"]["weights"]
    assert set(shares) == {"spatial", "temporal", "actors"}
    assert sum(shares.values()) == pytest.approx(1)
    assert fits["cnn"].findings["learners"]["cnn"]["kmeans"]["chosen"] == 3


@pytest.mark.parametrize("name", SMALL)
@pytest.mark.parametrize("after", [[[0, 1, 1]], [[0, 0, 1]], [[OUTSIDE] * 3]])
def test_three_cells_with_or_without_change_give_chances(name, after, context):
    maps = {2000: np.array([[0, 0, 1]]), 2010: np.array(after)}
    fitted = joint.fit_network(SMALL[name], training_of(maps, 3), context)
    scene = scene_of({2000: maps[2000], 2010: np.array([[2, 0, 1]])}, 3)
    chances = joint.network_predictor(SMALL[name], (), fitted, context)(scene, whole(scene))
    np.testing.assert_allclose(chances.sum(axis=0), 1, atol=1e-5)
    assert chances[2, 0, 0] > 0.5
