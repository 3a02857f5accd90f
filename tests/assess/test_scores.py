import json

import numpy as np
import pytest
from scipy import ndimage
from sklearn.metrics import cohen_kappa_score, roc_auc_score

from landlang.assess.metrics import resolution, scores
from landlang.assess.metrics.toc import tocs
from landlang.raster import potential
from landlang.raster.tiled import OUTSIDE, TiledRaster
from tests.gis import read_raster

# Tables 3 and 4 of "Modeling the Land Use Change in an Arid Oasis Constrained by Water Resources
# and Environmental Policy Change Using Cellular Automata Models".
MLRMCA = [
    [213635, 2565, 4681, 631, 2704, 927, 13690],
    [1661, 8252, 1725, 65, 28, 187, 2477],
    [6015, 1839, 81202, 423, 9, 1177, 13158],
    [416, 238, 462, 11773, 6, 410, 764],
    [2168, 17, 43, 3, 13610, 15, 442],
    [1363, 34, 571, 538, 40, 12291, 841],
    [12900, 1305, 15551, 731, 21, 665, 634227],
]
MANNMCA = [
    [215943, 2997, 2910, 598, 1781, 844, 13760],
    [1492, 9320, 1503, 66, 73, 66, 1875],
    [5040, 1262, 85984, 418, 468, 1002, 9649],
    [498, 62, 160, 11714, 7, 800, 828],
    [1991, 9, 17, 3, 13687, 51, 540],
    [1708, 68, 190, 687, 43, 11643, 1339],
    [11486, 533, 13471, 678, 359, 1266, 637607],
]


def rasters(*maps):
    return [TiledRaster.of(np.atleast_2d(each).astype(np.uint8)) for each in maps]


def table_of(matrix):
    return np.array([[0, *pair, cells] for pair, cells in np.ndenumerate(np.array(matrix))])


def random_maps(seed, shape=(150, 170), classes=4, change=0.1):
    """Return a start map, an observed end map with some cells missing, and a simulated one."""
    rng = np.random.default_rng(seed)
    start = rng.integers(0, classes, shape)
    start[:70, :70] = OUTSIDE
    observed, simulated = (
        np.where((rng.random(shape) < change) & (start != OUTSIDE), drawn, start)
        for drawn in rng.integers(0, classes, (2, *shape))
    )
    observed[rng.random(shape) < 0.05] = OUTSIDE
    observed[:5, :5] = 1
    return start, observed, simulated


@pytest.mark.parametrize(
    ("matrix", "accuracy", "kappa", "users", "producers"),
    [(MLRMCA, 0.9125, 0.8415, 0.8970, 0.8945), (MANNMCA, 0.9227, 0.8600, 0.9067, 0.9042)],
)
def test_published_error_matrices(matrix, accuracy, kappa, users, producers):
    found, cropland = scores.overall(table_of(matrix), 7), scores.by_class(table_of(matrix), 7)[0]
    assert (found.oa, found.kappa) == pytest.approx((accuracy, kappa), abs=5e-5)
    assert cropland.users_accuracy == pytest.approx(users, abs=5e-5)
    assert cropland.producers_accuracy == pytest.approx(producers, abs=5e-5)


def test_figure_of_merit_agrees_with_lulcc_at_six_resolutions(data, context):
    oracle = json.loads((data.parent / "oracles/pie_three_map.json").read_text())
    codes = [read_raster(data.parent / oracle[key]) for key in ("start", "observed", "simulated")]
    maps = rasters(*(np.where(np.isin(each, [1, 2, 3]), each - 1, OUTSIDE) for each in codes))
    found = resolution.by_resolution(*maps, 3, context)[:6]
    assert [each.factor for each in found] == oracle["factors"]
    assert [each.fom for each in found] == pytest.approx(oracle["fom_overall"], rel=1e-9)
    whole = scores.overall(scores.three_maps(*maps, context), 3)
    for part in ("hits", "misses", "wrong_hits", "false_alarms"):
        shares = [getattr(each, part) / oracle["n_cells"] for each in found]
        assert shares == pytest.approx(oracle["agreement_overall"][part], rel=1e-9)
        assert getattr(whole, part) == getattr(found[0], part)


def test_hits_misses_wrong_hits_and_false_alarms_are_counted(context):
    start = [0] * 15 + [OUTSIDE]
    observed = [1, 1, 1, 2, 2, 1, 0, 0, 0, 0, 0, 0, 0, 0, OUTSIDE, 1]
    simulated = [1, 1, 1, 0, 0, 2, 1, 1, 2, 2, 0, 0, 0, 0, 1, OUTSIDE]
    table = scores.three_maps(*rasters(start, observed, simulated), context)
    found = scores.overall(table, 3)
    assert (found.hits, found.misses, found.wrong_hits, found.false_alarms) == (3, 2, 1, 4)
    assert (found.fom, found.oa) == (0.3, 0.5)
    assert [each.fom for each in scores.by_class(table, 3)] == [None, 0.5, 0]


@pytest.mark.parametrize(
    ("matrix", "parts"),
    [
        ([[5, 2, 0], [0, 1, 0], [0, 0, 2]], (0.2, 0, 0)),
        ([[4, 2, 0], [2, 1, 0], [0, 0, 1]], (0, 0.4, 0)),
        ([[5, 1, 0], [0, 1, 1], [1, 0, 1]], (0, 0, 0.3)),
    ],
)
def test_quantity_exchange_and_shift(matrix, parts):
    found = scores.overall(table_of(matrix), 3)
    assert (found.quantity, found.exchange, found.shift) == pytest.approx(parts)


def test_kappa_simulation_gives_no_credit_for_persistence(context):
    start, observed, simulated = random_maps(1)

    def scored(end):
        return scores.overall(scores.three_maps(*rasters(start, observed, end), context), 4)

    assert scored(start).kappa > 0.85
    assert scored(start).kappa_simulation == 0
    assert scored(simulated).kappa_simulation == pytest.approx(0, abs=0.02)
    assert scored(observed).kappa_simulation == 1
    both = (start != OUTSIDE) & (observed != OUTSIDE)
    assert scored(simulated).kappa == pytest.approx(
        cohen_kappa_score(observed[both], simulated[both])
    )


def test_blocks_across_tiles_agree_with_plain_counting(small_tiles, context):
    maps = random_maps(2)
    scored = (maps[0] != OUTSIDE) & (maps[1] != OUTSIDE)
    for found in resolution.by_resolution(*rasters(*maps), 4, context):
        rows, cols = (np.arange(0, side, found.factor) for side in scored.shape)
        start, real, made = (
            np.add.reduceat(np.add.reduceat(member.astype(int), rows, 1), cols, 2)
            for member in ((each == np.arange(4)[:, None, None]) & scored for each in maps)
        )
        right = np.minimum(start, np.minimum(real, made)).sum()
        assert found.hits == np.minimum(real, made).sum() - right
        assert found.fom == pytest.approx(found.hits / (scored.sum() - right))


def test_fuzzy_similarity_across_tiles_agrees_with_dilation(small_tiles, context):
    start, observed, simulated = random_maps(3, change=0.04)
    scored = (start != OUTSIDE) & (observed != OUTSIDE)
    real, made = (
        (end == np.arange(4)[:, None, None]) & (end != start) & scored
        for end in (observed, simulated)
    )
    for found in resolution.fuzzy(*rasters(start, observed, simulated), context):
        window = (1, found.window, found.window)
        shares = [
            (these & ndimage.maximum_filter(those, window, mode="constant")).sum() / these.sum()
            for these, those in ((real, made), (made, real))
        ]
        assert [found.of_observed, found.of_simulated] == pytest.approx(shares)
        assert found.similarity == pytest.approx(min(shares))


def test_auc_counts_eligible_cells_only(small_tiles, context):
    start, observed, _ = random_maps(4)
    rng, classes = np.random.default_rng(0), np.arange(4)[:, None, None]
    chances = rng.random((4, *start.shape)) * np.where(observed == classes, 1, 0.6)
    found = tocs(*rasters(start, observed), TiledRaster.of(potential.encode(chances), 0), context)
    scored = (start != OUTSIDE) & (observed != OUTSIDE)
    for c in range(4):
        eligible = scored & (start != c)
        gained = observed[eligible] == c
        assert found[c].auc == pytest.approx(roc_auc_score(gained, chances[c][eligible]), abs=1e-3)
        assert (found[c].flagged[-1], found[c].hits[-1]) == (gained.size, gained.sum())
    best = np.where(start == classes, 0, chances).max(axis=0)
    expected = roc_auc_score((start != observed)[scored], best[scored])
    assert found[4].auc == pytest.approx(expected, abs=1e-3)
