import logging
from pathlib import Path

import pytest
from lark import Lark, logger

from landlang.syntax.parser import parse
from landlang.syntax.tokens import grammar, is_name

FILE = Path("study.lus")


def test_the_grammar_has_no_conflict(caplog):
    with caplog.at_level(logging.DEBUG, logger.name):
        Lark(grammar().source_grammar, parser="lalr", lexer="basic", debug=True)
    assert [line for line in caplog.messages if "conflict" in line] == []


@pytest.mark.parametrize(
    "mistake",
    [
        "classwater { codes = [1] }",
        "class water { codes = [1 2] }",
        "class water { codes = [1, 2 }",
        "class water codes = [1] }",
        "class { codes = [1] }",
        'driver d = raster("a.tif"))',
        'driver d = raster("a.tif",',
        "driver d = { 2000: a, 2010 b }",
        "driver d = {\n  2000: a,\n  2010: b\n",
        "scenario s\n  until = 2030\n}",
        "scenario s extend t {\n  until = 2030\n}",
        "scenario s { until 2030 }",
        "scenario s { until = }",
        "scenario s { until = 2030 runs = 2 }",
        "scenario s { protect a in }",
        "zone in = a",
        "zone z = a < b < c",
        "override import 'a.lus'",
    ],
)
def test_one_mistake_gives_one_error_and_the_next_statement_still_parses(mistake):
    document, diagnostics = parse(f"{mistake}\nmap 2000 = last\n", FILE)
    assert len(diagnostics) == 1
    assert document.statements[-1].value.word == "last"


def test_names():
    assert all(map(is_name, ["water", "class", "_1", "जंगल", "น้ำ", "林地"]))
    assert not any(map(is_name, ["", "in", "1st", "a b", "a.b", "a-b", " a", "a#"]))
