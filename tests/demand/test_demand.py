"""Each source of demand, by the totals that it gives."""

import numpy as np
import pytest

from landlang.demand import markov
from tests.studies import (
    CROP,
    FOREST,
    TOWN,
    evolving,
    row_of,
    simulate,
    sprawling,
    totals,
    write_study,
)


def run(folder, settings, maps=None, until=2020, **more):
    zones = 'zone half = partition(raster("half.tif"))' if "layers" in more else ""
    text = f"{zones}\nscenario s {{\nmodel = random\nuntil = {until}\n{settings}\n}}"
    return simulate(write_study(folder, maps or sprawling(), text, **more))


def test_markov_compounds_and_linear_does_not(tmp_path):
    assert totals(run(tmp_path, "", until=2030)[0][-1]).tolist() == [583, 486, 531]
    linear, _ = run(tmp_path, "demand = linear()", until=2030)
    assert totals(linear[-1]).tolist() == [560, 520, 520]


def test_linear_stops_at_a_class_that_has_gone(tmp_path):
    maps, _ = run(tmp_path, "demand = linear()", {2000: row_of(30, 10), 2010: row_of(10, 30)})
    assert totals(maps)[4:7, FOREST].tolist() == [2, 0, 0]


def test_a_part_of_a_period_takes_a_root_of_the_matrix(tmp_path):
    maps, ledger = run(tmp_path, "", {2000: row_of(400), 2010: row_of(100, 300)}, until=2015)
    assert totals(maps[-1])[FOREST] == 50
    assert ledger.root_residual < 1e-9


def test_a_coarser_step_reaches_the_same_totals(tmp_path):
    maps, _ = run(tmp_path, "step = 5 years", until=2030)
    assert (len(maps), totals(maps[-1]).tolist()) == (5, [583, 486, 531])


def test_pooling_weighs_each_interval(tmp_path):
    maps = {1990: row_of(1000), 2000: row_of(1000), 2010: row_of(800, 200)}
    pooled, ledger = run(tmp_path, "demand = markov([1990 -> 2000, 2000 -> 2010])", maps)
    assert totals(pooled[-1])[FOREST] == 720
    assert [each.cells[FOREST] for each in ledger.other_trends] == [800, 640]


def test_each_district_follows_its_own_past(tmp_path):
    before = np.zeros((2, 100), int)
    after = np.concatenate([row_of(50, 50), row_of(90, 0, 10)])
    layers = {"half": np.array([[1], [2]]) * np.ones(100, int)}
    maps, _ = run(
        tmp_path, "demand = markov(per = half)", {2000: before, 2010: after}, layers=layers
    )
    assert totals(maps[-1][:, None]).tolist() == [[25, 75, 0], [81, 0, 19]]


def test_a_typed_matrix(tmp_path):
    maps, _ = run(tmp_path, "demand = matrix({ forest: { town: 50 % } }, years = 5)")
    assert totals(maps)[[5, 10], FOREST].tolist() == [360, 180]


def test_a_table_is_met_in_its_years_and_keeps_gross_flows(tmp_path):
    (tmp_path / "d.csv").write_text("year,forest,crop,town\n2013,700,440,460\n2020,630,440,530\n")
    maps, _ = run(tmp_path, 'demand = table("d.csv", unit = 1 km2)')
    assert totals(maps)[[3, 4, 10]].tolist() == [[700, 440, 460], [690, 440, 470], [630, 440, 530]]
    assert ((maps[0] == FOREST) & (maps[-1] == CROP)).sum() == 90


def test_classes_that_a_table_leaves_out_share_the_rest(tmp_path):
    (tmp_path / "d.csv").write_text("year,town\n2020,556\n")
    maps, _ = run(tmp_path, 'demand = table("d.csv", unit = 1 km2)')
    assert totals(maps[-1]).tolist() == [648, 396, 556]


def test_stocks_drive_demand_and_read_the_simulated_areas_back(tmp_path):
    settings = """
    stock people { start = 440000, change = people * 10 % * (1 - area(town) / 600 km2) }
    demand town = people * 1000 m2
    cap town <= 500 km2"""
    maps, ledger = run(tmp_path, settings)
    people, town = 440_000.0, 440
    for year, area in zip(ledger.years, totals(maps)[1:, TOWN], strict=True):
        people += people * 0.1 * (1 - town / 600)
        town = min(round(people / 1000), 500)
        assert year.stocks["people"] == pytest.approx(people)
        assert abs(area - town) <= 1
        town = area
    assert town == 500 < ledger.years[-1].wanted[TOWN]


def test_gross_flows_are_kept_where_nothing_changes_net(tmp_path):
    before = np.concatenate([row_of(50, 50), row_of(50, 50)])
    after = np.concatenate([row_of(50, 50), row_of(50, 50)[:, ::-1]])
    maps, _ = run(tmp_path, "", {2000: before, 2010: after})
    assert (maps[0] != maps[-1]).sum() == 100


@pytest.mark.parametrize("seed", range(20))
def test_any_matrix_over_any_span_is_stochastic_with_no_new_conversion(seed):
    rng = np.random.default_rng(seed)
    counts = rng.integers(0, 50, (5, 5)) * (rng.random((5, 5)) < 0.5)
    matrix = markov.probabilities(counts + rng.choice([0, 300]) * np.eye(5))
    root, residual = markov.matrix_for_years(matrix, 7, 3)
    assert (root >= 0).all()
    assert root.sum(axis=1) == pytest.approx(1)
    assert not root[matrix + np.eye(5) == 0].any()
    power = np.linalg.matrix_power
    assert residual == pytest.approx(abs(power(root, 7) - power(matrix, 3)).max())


@pytest.mark.parametrize("seed", range(5))
def test_with_no_rule_every_year_has_the_totals_that_demand_asked_for(seed, tmp_path):
    before, after = evolving(seed, classes=5, change=0.5)
    maps, ledger = run(tmp_path, "", {2003: before, 2010: after}, until=2027, classes=5)
    assert totals(maps[1:], 5).tolist() == [year.wanted for year in ledger.years]
    counts = np.bincount((before * 5 + after).ravel(), minlength=25).reshape(5, 5)
    expected = totals(after, 5) @ (counts / counts.sum(axis=1, keepdims=True))
    assert abs(totals(maps[7], 5) - expected).max() < 1


@pytest.mark.parametrize(("years", "chance"), [(1, 0.02), (5, 0.1), (15, 0.1), (30, 0.2)])
def test_observed_flows_keep_the_intervals_size_unless_the_period_is_far_off(years, chance):
    pattern, _ = markov.pattern_for_years(np.array([[1, 0.1], [0, 1]]), 10, years)
    assert pattern[0, 1] / pattern[0, 0] == pytest.approx(chance)
