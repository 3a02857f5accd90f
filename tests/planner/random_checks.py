"""What the tests on random studies share. LANDLANG_STUDIES=500 tries that many of each kind."""

import os

import pytest

from tests.studies import OUTSIDE, faults


def seeds(count, *hard):
    count = int(os.environ.get("LANDLANG_STUDIES", count))
    return pytest.mark.parametrize("seed", sorted({*range(count), *hard}))


def named(study, path, fault):
    lines = path.read_text().splitlines()
    spans = [fault.span, *(span for span, _ in fault.related)]
    return [rule for rule in study.rules if rule.text in {lines[s.line - 1].strip() for s in spans}]


def feasible_part(study):
    """Drops one rule of each conflict, once the conflict has proved irreducible."""
    while found := faults(path := study.write(study.rules)):
        assert found[0].code.id == "P001" or "less than a cell to spare" in found[0].message
        culprits = named(study, path, found[0])
        assert faults(study.write(culprits))
        for dropped in culprits:
            assert not faults(study.write([rule for rule in culprits if rule is not dropped]))
        study.rules.remove(culprits[0])
    return path


def assert_sound(study, maps):
    cells = maps.reshape(len(maps), -1)
    assert [rule.text for rule in study.rules if not rule.holds(cells)] == []
    assert ((cells == OUTSIDE) == (study.start == OUTSIDE)).all()
