"""Says how the requirements of two versions of a search differ."""

from collections.abc import Iterator

from landlang.printing.printer import StudyPrinter, with_words
from landlang.study.search import Requirement, Search
from landlang.study.strictness import split_factor


def requirement_changes(
    before: StudyPrinter, first: Search, after: StudyPrinter, second: Search
) -> Iterator[str]:
    """Requirements are paired if they are equal, and then if they limit the same figure."""

    def subject(printer: StudyPrinter, need: Requirement) -> object:
        return printer.value(need.figure), need.op

    def whole(printer: StudyPrinter, need: Requirement) -> object:
        return subject(printer, need), _limit(printer, need)

    gone, added = list(first.requirements), list(second.requirements)
    for key in (whole, subject):
        for old in list(gone):
            if new := next((r for r in added if key(after, r) == key(before, old)), None):
                gone.remove(old)
                added.remove(new)
                yield from _altered(before, old, after, new)
    yield from (f"requirement removed: it was {need.text}" for need in gone)
    yield from (f"requirement added: {need.text}" for need in added)


def _limit(printer: StudyPrinter, need: Requirement) -> tuple[float, str | None]:
    """Return a limit as a number and what it multiplies, so that its spelling does not count."""
    factor, base = split_factor(need.limit)
    return float(f"{factor:.12g}"), None if base is None else printer.value(base)


def _altered(
    before: StudyPrinter, old: Requirement, after: StudyPrinter, new: Requirement
) -> Iterator[str]:
    (was, old_base), (now, base) = _limit(before, old), _limit(after, new)
    if (was, old_base) == (now, base):
        return
    verb = "changed"
    if old_base == base:
        verb = "loosened" if (now > was) == ("<" in new.op) else "tightened"
    figure = new.text.partition(f" {new.op} ")[0]
    texts = [
        need.text.partition(f" {need.op} ")[2] if of else with_words(number, need.unit)
        for need, number, of in ((old, was, old_base), (new, now, base))
    ]
    # The texts are equal if only a param changed, which has a line of its own.
    ends = f" from {texts[0]} to {texts[1]}" * (texts[0] != texts[1])
    yield f"requirement on {figure} {verb}{ends}"
