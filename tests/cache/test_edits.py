"""After any edit, a run with a warm cache gives the same results as a run with an empty one.

A warm cache holds the work of the study before the edit, and of the group's earlier edits.

    LANDLANG_EDITS=all    tries every edit
    LANDLANG_EDITS=TEXT   tries the edits that have TEXT in their names
    LANDLANG_SEED=7       picks other maps, another order and another sample of the options
"""

import os
from fnmatch import fnmatch

import pytest

from tests.cache.catalogue import GROUPS, chosen
from tests.cache.edit import DIAGNOSTICS, MAPS

WANTED = os.environ.get("LANDLANG_EDITS", "")


@pytest.mark.parametrize("group", GROUPS)
def test_a_warm_run_equals_a_cold_run(group, workspace, seed):
    if group == "networks":
        pytest.importorskip("torch_geometric")
    edits = chosen(group, seed, WANTED)
    if not edits:
        pytest.skip("LANDLANG_EDITS names no edit of this group")
    runs_before, report = {}, []
    for edit in edits:
        if edit.before not in runs_before:
            workspace.write_before(edit)
            runs_before[edit.before] = workspace.run("warm")
        before = runs_before[edit.before]
        workspace.write_after(edit)
        warm = workspace.run("warm", edit.params)
        workspace.clear("cold")
        cold = workspace.run("cold", edit.params)
        faults = list(cache_faults(edit, warm, cold))
        if faults:  # Start again, so that a stale entry is not blamed on a later edit.
            workspace.clear("warm")
            runs_before.clear()
        # The values of the edits were chosen to act on the maps of seed 0.
        faults += edit_faults(edit, before, cold) if seed == 0 else []
        report += [f"{edit.name}\n    {fault}" for fault in faults]
    assert not report, "\n".join(["", *report])


def cache_faults(edit, warm, cold):
    if stale := differences(warm, cold):
        yield f"STALE: the warm and the cold run differ in {', '.join(stale[:6])}"
    if DIAGNOSTICS in stale:
        yield f"warm: {warm.results[DIAGNOSTICS]}\n    cold: {cold.results[DIAGNOSTICS]}"
    if not edit.refits and warm.computed["fit"]:
        yield f"REFIT: {warm.computed['fit']} tasks of the phase `fit` ran again"


def edit_faults(edit, before, after):
    """Yield the ways in which an edit does not do what its line says."""
    changed = differences(before, after)
    if (before.failed, after.failed) != edit.fails:
        said = [each.message for run in (before, after) for each in run.results[DIAGNOSTICS]]
        yield f"BAD EDIT: refused before: {before.failed}, after: {after.failed}; {said}"
    elif edit.changes is None:
        if maps := [name for name in changed if fnmatch(name, MAPS)]:
            yield f"BAD EDIT: it is said to be neutral, but it changes {maps}"
    elif not any(fnmatch(name, edit.changes) for name in changed):
        yield f"BAD EDIT: it does not change {edit.changes}, but only {changed[:6]}"


def differences(first, second):
    names = first.results.keys() | second.results.keys()
    return sorted(name for name in names if first.results.get(name) != second.results.get(name))
