"""The classes of a study, with those that were merged into others or ignored taken out."""

import re
from collections import Counter
from collections.abc import Sequence

from landlang.diagnostics.codes.language import Language
from landlang.diagnostics.span import Span
from landlang.study.resolve import read
from landlang.study.resolve.colors import choose_color
from landlang.study.resolve.faults import Faults, already_reported, each, fault
from landlang.study.resolve.program import Entry
from landlang.study.resolve.scope import Scope, cycle
from landlang.study.resolve.settings import Settings
from landlang.study.study import LandClass
from landlang.syntax import limits, tree

Codes = tuple[tuple[int, Span], ...]


def resolve_classes(
    scope: Scope, ignores: Sequence[tree.Term], faults: Faults
) -> tuple[tuple[LandClass, ...], tuple[int, ...]]:
    """Fills the scope's legend even if some classes are at fault. Also gives the ignored codes."""
    entries = scope.program.entries("class")
    reader = _CodeReader(scope, faults)
    for entry in entries:
        reader.of_class(entry)
    ignored: Codes = ()
    for term in ignores:
        with faults:
            ignored += reader.codes(scope, term)
    live = [entry for entry in entries if entry not in scope.legend.merged]
    live.sort(key=lambda entry: [code for code, _ in reader.found[entry][:1]])
    scope.legend.indices.update({entry: index for index, entry in enumerate(live)})
    owners = {"ignored": ignored} | {
        f"in `{scope.program.public_name(entry)}`": reader.found[entry] for entry in live
    }
    _check_shared(owners, faults)
    if len(live) > limits.CLASSES:
        message = f"there are {len(live)} classes; the limit is {limits.CLASSES}"
        fix = "give one class the codes of several"
        faults.add(fault(Language.LIMIT, live[-1].name.span, message, fix))
        return (), ()
    return _classes(scope, live, reader, faults), tuple(sorted({code for code, _ in ignored}))


class _CodeReader:
    def __init__(self, scope: Scope, faults: Faults) -> None:
        self.scope = scope
        self.faults = faults
        self.found: dict[Entry, Codes] = {}
        self.settings: dict[Entry, Settings] = {}
        self.active: list[Entry] = []

    def of_class(self, entry: Entry) -> Codes:
        if entry in self.active:
            raise cycle(self.active[self.active.index(entry) :])
        if len(self.active) > limits.ANCESTORS:
            message = f"classes are merged more than {limits.ANCESTORS} deep"
            raise fault(Language.LIMIT, entry.name.span, message, "list their codes in one class")
        if entry not in self.found:
            self.active.append(entry)
            self.found[entry] = self._read(entry)
            self.active.pop()
        return self.found[entry]

    def codes(self, scope: Scope, term: tree.Term) -> Codes:
        return tuple(code for part in each(self._part, read.items(scope, term)) for code in part)

    def _read(self, entry: Entry) -> Codes:
        if not isinstance(entry.statement, tree.Block):
            self.faults.add(already_reported())
            return ()
        given = self.settings[entry] = Settings.of_block(self.scope, entry.statement)
        codes = given.need("codes", self.codes, "codes = [1]")
        if (
            "codes" in given
            and not given.failed
            and not read.items(self.scope, given.term("codes"))
        ):
            message = f"`{entry.name.word}` has no code"
            given.add(fault(Language.MISSING, given.place("codes"), message, "write `codes = [1]`"))
        return tuple(dict(codes or ()).items())

    def _part(self, term: tree.Term) -> Codes:
        written = self.scope.follow(term)
        if not isinstance(written, tree.Name):
            return ((read.whole(self.scope, term), term.span),)
        entry = self.scope.entry(written, "class")
        codes = self.of_class(entry)
        self.scope.legend.merged.setdefault(entry, term.span)
        return tuple((code, term.span) for code, _ in codes)


def _check_shared(owners: dict[str, Codes], faults: Faults) -> None:
    seen: dict[int, tuple[str, Span]] = {}
    for owner, codes in owners.items():
        for code, span in codes:
            other, first = seen.setdefault(code, (owner, span))
            if other != owner:
                message = f"code {code} is {owner} and also {other}"
                fix = "remove it from one of them"
                faults.add(fault(Language.SHARED_CODE, span, message, fix, (first, other)))


def _classes(
    scope: Scope, live: list[Entry], reader: _CodeReader, faults: Faults
) -> tuple[LandClass, ...]:
    colors = {entry: given.get("color", _color) for entry, given in reader.settings.items()}
    labels = {entry: given.get("label", read.text) for entry, given in reader.settings.items()}
    for given in reader.settings.values():
        with faults:
            given.raise_any()
    taken = {color for entry in live if (color := colors.get(entry))}
    uses = Counter(entry.name.word.casefold() for entry in live)
    classes = []
    for entry in live:
        word = entry.name.word
        color = colors.get(entry) or choose_color(word, taken)
        taken.add(color)
        classes.append(
            LandClass(
                name=word if uses[word.casefold()] == 1 else scope.program.public_name(entry),
                codes=tuple(code for code, _ in reader.found[entry]),
                label=labels.get(entry) or word.replace("_", " "),
                color=color,
                span=entry.name.span,
            )
        )
    return tuple(classes)


def _color(scope: Scope, term: tree.Term) -> str:
    color = read.text(scope, term).lower()
    if not re.fullmatch(r"#([0-9a-f]{3}){1,2}", color):
        raise read.out_of_range(term, "a colour", 'give red, green and blue in hex: "#1b7837"')
    return color if len(color) == 7 else "#" + "".join(2 * digit for digit in color[1:])
