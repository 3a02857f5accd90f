"""Demand tables and `allow` tables, in the many forms in which spreadsheets save them."""

import pytest

from landlang.diagnostics.diagnostic import StudyError
from landlang.layers.tables.allow import read_allow
from landlang.layers.tables.demand import read_demand
from landlang.study.demand import Table
from landlang.study.rules import Allow
from landlang.study.study import LandClass

CLASSES = [
    LandClass(name="forest", codes=(1,), label="林地", color="#000000"),
    LandClass(name="open_land", codes=(2, 3), label="Open land", color="#000000"),
    LandClass(name="built", codes=(7,), label="Built-up", color="#000000"),
]
HECTARES = {2030: {0: 12_500.5, 2: 2000}, 2040: {0: 12_000, 2: 2500.25}}


@pytest.fixture
def demand(tmp_path):
    """Return a function that reads CSV text as a demand table, and gives its areas in hectares."""

    def read(text, unit=1e4):
        path = tmp_path / "demand.csv"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        found = read_demand(Table(path=path), CLASSES, unit, 900)
        return {year: {c: area / 1e4 for c, area in row.items()} for year, row in found.items()}

    return read


@pytest.mark.parametrize(
    "text",
    [
        "year,forest,built\n2030,12500.5,2000\n2040,12000,2500.25",
        "\ufeffYear,FOREST,Built-up\r\n2040,12000,2500.25\r\n2030,12500.5,2000\r\n",
        "Jahr;forest;built\n2030;12500,5;2000\n2040;12000;2500,25",
        "sep=;\nyear;forest;built\n2030;12.500,5;2.000\n2040;12.000;2.500,25",
        "year;forest;built\n2030;12\u202f500,5;2 000\n2040;12 000;2 500,25",
        'year,forest,built\n2030,"12,500.5","2,000"\n2040,"12,000","2,500.25"',
        'year,forest,built\n2030,"12500,5",2000\n2040,12000,"2500,25"',
        "year\tforest\tbuilt\n2030\t1.25005E+04\t2000\n2040\t12000\t2500.25",
        "Plan, 2040;;\n;;\nyear;forest;built\n\n2030;12500,5;2000\n;;\n2040;12000;2500,25",
        "Made in,2025\n\n,year , forest,built,\n,2030, 12500.5 ,2000,\n,2040,12000,2500.25,",
        "year,forest,built,Total,Note\n2030,12500.5,2000,14500.5,\n2040,12000,2500.25,14500.25,x\n"
        "Total,1,2,3,\nSource: the plan",
        "built,forest,year\n2000,12500.5,2030\n2500.25,12000,2040",
        ",year,forest,built\n0,2030.0,12500.5,2000\n1,2040.0,12000,2500.25",
        "Scénario à 2040\nAnnée;forest;built\n2030;12500,5;2000\n2040;12000;2500,25".encode(
            "cp1252"
        ),
        "年份,forest,built\n2030,12500.5,2000\n2040,12000,2500.25".encode("gbk"),
        "year,1,7\n2030,12500.5,2000\n2040,12000,2500.25",
        "年份,林地,built\n２０３０年,12500.5,2000\n2040年,12000,2500.25",
        "year,forest,Open Land,built\n2030,12500.5,,2000\n2040,12000,n/a,2500.25",
        "class,2030,2040\nforest,12500.5,12000\nbuilt,2000,2500.25\nTotal,1,2",
        "class,2030,2040\nbuilt,2000,2500.25\nforest,12500.5,12000",
        "year,class,area\n2030,forest,12500.5\n2030,built,2000\n"
        "2040,forest,12000\n2040,built,2500.25",
    ],
)
def test_every_layout_and_number_format_gives_the_same_areas(demand, text):
    assert demand(text) == HECTARES


@pytest.mark.parametrize(
    ("text", "hectares"),
    [
        ("year,forest (km²)\n2030,2", 200),
        ("Année,forest (km²)\n2030,2".encode("cp1252"), 200),
        ("year,forest\n2030,2.5 km2", 250),
        ("year,forest (km2)\n2030,2000ha", 2000),
        ("year;class;area\n2030;forest;1 200,5 ha", 1200.5),
        ("class,2030\nforest,2 km2", 200),
        ("year,forest_ha\n2030,2", 2),
        ("year,forest [cells]\n2030,100", 9),
        ("Demand to 2030 in acres\nyear,forest\n2030,100", 40.468564),
        ("class (km2),2030\nforest,2", 200),
        ("class,2030 (km2)\nforest,2", 200),
        ("year,forest\n,m2\n2030,5000", 0.5),
        ("year,class,area_km2\n2030,forest,2", 200),
        ("year;forest ha\n2030;1,250", 1.25),
        ("year,forest ha\n2030,1.250", 1.25),
    ],
)
def test_the_unit_is_read_from_the_table(demand, text, hectares):
    assert demand(text, None) == {2030: {0: pytest.approx(hectares)}}


@pytest.mark.parametrize(
    ("text", "unit", "message"),
    [
        ("year,forest\n2030,5", None, "does not say what unit its areas are in"),
        ("year,forest (1000 ha)\n2030,5", None, "does not say what unit its areas are in"),
        ("year,forest (km2)\n2030,5", 1e4, 'line 1: "forest (km2)" has another unit'),
        ("year,forest,bilt\n2030,5,6", 1, 'line 1: "bilt" is not a class'),
        ('year,forest\n2030,"1,234"', 1, 'line 2: "1,234" could be 1.234 or 1234'),
        ("year;forest\n\n2030;1.234", 1, 'line 3: "1.234" could be 1.234 or 1234'),
        ("year;forest\n2030;1,5\n2040;2.5", 1, 'line 3: "2.5" has another decimal mark'),
        ("year,forest\n2030,1,5", 1, 'line 2: "5" has no heading'),
        ("year,forest\n2030,#REF!", 1, 'line 2: "#REF!" is not a number'),
        ("year,forest\n2030,40%", 1, 'line 2: "40%" is not a number'),
        ("year,forest\n2030,-5", 1, "line 2: -5 is a negative area"),
        ("year,forest\n2030,5\n240,6", 1, 'line 3: "240" is not a year'),
        ("year,forest\n2030,5\n2030,6", 1, "line 3: forest has a second area for 2030"),
        ("year,林地,built\n2030,5,6".encode("gbk"), 1, "is not CSV text in UTF-8"),
        ("year;Forêt;built\n2030;1\xa0500;6".encode("cp1252"), 1, "is not CSV text in UTF-8"),
        ("year,forest (万 ha)\n2030,5".encode("gbk"), None, "is not CSV text in UTF-8"),
        ("year,forest\n2030,5 km2", 1e4, '"5 km2" has another unit'),
        ("year,forest\n,1000 ha\n2030,5", None, "does not say what unit"),
        ("", 1, "has no areas by year and class"),
        ("year,forest\n2030,5".encode("utf-16"), 1, "is not CSV text in UTF-8"),
    ],
)
def test_a_wrong_or_ambiguous_table_is_refused(demand, text, unit, message):
    with pytest.raises(StudyError) as raised:
        demand(text, unit)
    assert message in str(raised.value)


@pytest.fixture
def allow(tmp_path):
    """Return a function that reads CSV text as an `allow` table, and gives rows of 0 and 1."""

    def read(text):
        (tmp_path / "m.csv").write_text(text, encoding="utf-8")
        return read_allow(Allow(table=tmp_path / "m.csv"), CLASSES).astype(int).tolist()

    return read


@pytest.mark.parametrize(
    "text",
    [
        ",forest,open_land,built\nforest,1,1,0\nopen_land,0,1,1\nbuilt,0,0,1",
        "Allowed;;;\n\nFrom/To;Built;Forest;Open land\nBUILT;;0;0\nforest;0;-;1\nopen land;1,0;0;0",
        "code,1,2,7\n1,TRUE,TRUE,FALSE\n2,no,yes,yes\n7,0,0,1\nRows are the sources",
        "1,1,0\n0,1,1\n0,0,1",
        ",7,2,1,Remarks\nbuilt,1,0,0,\n2,1,1,0E+00,x\n1,0,1,1,",
        "forest,built,open_land,from\n1,0,1,forest\n0,1,1,open_land\n0,1,0,built\n1,2,2,Total",
    ],
)
def test_every_layout_gives_the_same_allowed_conversions(allow, text):
    assert allow(text) == [[1, 1, 0], [0, 1, 1], [0, 0, 1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",forest,built\nforest,1,1\nbuilt,0,1", "has no columns for open_land"),
        (",1,2,7\n1,1,0.5,0\n2,0,1,1\n7,0,0,1", 'line 2: forest -> open_land is "0.5"'),
        (",1,2,7\n1,1,,0\n2,0,1,1\n7,0,0,1", 'line 2: forest -> open_land is ""'),
        ("1,1\n0,1", "is not a matrix of the 3 classes"),
    ],
)
def test_a_wrong_or_incomplete_matrix_is_refused(allow, text, message):
    with pytest.raises(StudyError, match=message):
        allow(text)
