"""What a warm run says after two of the edits. Being equal to a cold run does not show this."""

import pytest

import landlang
from tests.cache.catalogue import EDITS

NAMED = {edit.name: edit for edit in EDITS}


def run_both_sides(workspace, edit):
    workspace.write_before(edit)
    landlang.run(workspace.study, workers=1)
    workspace.write_after(edit)
    return landlang.run(workspace.study, workers=1)


def test_a_note_has_the_new_name_of_its_scenario(workspace):
    results = run_both_sides(workspace, NAMED["rename a scenario that has a note"])
    summary = results.summary.model_dump_json()
    assert "vision needed conversions that its demand's maps never showed" in summary
    assert "plan needed" not in summary


def test_a_conflict_that_swapped_codes_cause_is_reported_at_its_rules(workspace):
    edit = NAMED["swap two codes, so that the rules conflict"]
    with pytest.raises(landlang.StudyError) as raised:
        run_both_sides(workspace, edit)
    (conflict,) = raised.value.diagnostics
    assert conflict.message == "these 2 rules cannot all hold in plan: they miss by 30 km2"
    spans = [conflict.span, *(span for span, _ in conflict.related)]
    assert [edit.after.splitlines()[span.line - 1].strip() for span in spans] == [
        "redline town >= 333 km2 by 2020",
        'allow table("allow.csv")',
    ]
