"""What an edit is, and how to write one in a line.

In a slot's text, `<<old|new>>` marks the place that changes. Either side may be empty:

    edit(scenario="cap town <= <<150|170>> km2")
"""

import re
from dataclasses import dataclass

from tests.cache.base_study import study_text

MARK = re.compile(r"<<(.*?)\|(.*?)>>", re.DOTALL)
MAPS = "*.tif"
DIAGNOSTICS = "diagnostics"


@dataclass(frozen=True)
class Edit:
    name: str
    before: str  # the study's text
    after: str
    replace: tuple[str, ...]  # files that get their second version
    swap: tuple[str, ...]  # two files that exchange their contents
    params: tuple[tuple[str, str], ...]  # as given with --set after the edit
    # A pattern for the results that must change, or None for an edit that changes no map. An edit
    # that acts on nothing could not reveal a stale result.
    changes: str | None
    refits: bool  # whether the edit may fit a model again
    fails: tuple[bool, bool]  # whether the study is refused before the edit, and after it


def edit(
    name="",
    *,
    rename=(),
    replace=(),
    swap=(),
    params=(),
    changes=MAPS,
    refits=True,
    fails=(False, False),
    **slots,
):
    """Return an edit of the base study. `rename` is a name and its new spelling."""
    text = study_text(**slots)
    before, after = MARK.sub(r"\1", text), MARK.sub(r"\2", text)
    if rename:
        after = re.sub(rf'(?<!")\b{rename[0]}\b', rename[1], after)
    marked = [" ".join(slot.split()) for slot in slots.values() if MARK.search(slot)]
    name = name or "; ".join(marked)
    return Edit(
        name, before, after, tuple(replace), tuple(swap), tuple(params), changes, refits, fails
    )
