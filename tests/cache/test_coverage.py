"""The edits cover every kind of statement, option and input file."""

import pytest

from tests.cache import option_edits
from tests.cache.catalogue import EDITS
from tests.cache.kinds import file_kinds, file_kinds_of, language_kinds, language_kinds_of

NEUTRAL = [
    "a download's url",
    "a download's sha256",
    "exchange two rules",
    "move every line down",
    "gat.stencil",
]


def test_every_kind_of_statement_and_option_has_an_edit():
    touched = set().union(*map(language_kinds_of, EDITS))
    assert sorted(language_kinds() - touched) == []


def test_every_kind_of_input_file_has_an_edit(workspace):
    touched = set()
    for edit in [EDITS[0], *(each for each in EDITS if each.replace or each.swap)]:
        workspace.write_before(edit)
        touched |= file_kinds_of(edit, workspace.study)
    assert sorted(file_kinds() - touched) == []


def test_an_edit_of_an_option_touches_that_option_alone():
    """A second change in the same edit could hide a stale result."""
    for edit in (*option_edits.LEARNERS, *option_edits.NETWORKS, *option_edits.ALLOCATORS):
        arguments = {kind for kind in language_kinds_of(edit) if kind.startswith("argument ")}
        assert arguments == {f"argument {edit.name}"}


def test_only_the_listed_edits_may_leave_the_results_unchanged():
    assert [edit.name for edit in EDITS if edit.changes is None] == NEUTRAL


def test_every_edit_has_its_own_name():
    names = [edit.name for edit in EDITS]
    assert [name for name in names if not name or names.count(name) > 1] == []


@pytest.mark.parametrize("name", ["2010.tif", "height.tif", "districts.dbf", "allow.csv"])
def test_a_replaced_file_keeps_its_size_and_its_time_of_change(name, workspace):
    edit, path = next(each for each in EDITS if name in each.replace), workspace.folder / name
    workspace.write_before(edit)
    before, content = path.stat(), path.read_bytes()
    workspace.write_after(edit)
    after = path.stat()
    assert (after.st_size, after.st_mtime_ns) == (before.st_size, before.st_mtime_ns)
    assert path.read_bytes() != content
