import pytest

import landlang
from tests.studies import evolving, write_study

STOCK = 'measure carbon = table("gone.csv", column = "c", unit = "tC", per = 1 ha)\n'


@pytest.mark.parametrize(
    "text",
    [
        STOCK + "scenario s { until = 2012 }",
        STOCK + "scenario s { until = 2012, redline carbon >= 1 }",
        'scenario s { until = 2012, demand = table("gone.csv") }',
        'scenario s { until = 2012, allow table("gone.csv") }',
    ],
)
def test_a_table_that_is_missing_is_named_once(tmp_path, text):
    before, after = evolving(0, (20, 20), change=0.1)
    [found] = landlang.check(write_study(tmp_path, {2008: before, 2010: after}, text))
    assert (found.code.id, "gone.csv" in found.message) == ("D001", True)
