"""Resolves the classes of a study. Classes that are merged into others or ignored are left out."""

import re
from collections import Counter
from collections.abc import Sequence

from landlang.diagnostics.codes.language import LanguageCode
from landlang.diagnostics.span import Span
from landlang.study.resolve import read
from landlang.study.resolve.colors import choose_color
from landlang.study.resolve.errors import ErrorCollector, already_reported, each, study_error
from landlang.study.resolve.program import Symbol
from landlang.study.resolve.scope import Scope, cycle
from landlang.study.resolve.settings import Settings
from landlang.study.study import LandClass
from landlang.syntax import limits, tree

Codes = tuple[tuple[int, Span], ...]


def resolve_classes(
    scope: Scope, ignores: Sequence[tree.Term], errors: ErrorCollector
) -> tuple[tuple[LandClass, ...], tuple[int, ...]]:
    """Return the classes and the ignored codes.

    The classes are also entered in `scope.index`, even if some of them have errors.
    """
    symbols = scope.program.symbols("class")
    reader = _CodeReader(scope, errors)
    for symbol in symbols:
        reader.of_class(symbol)
    ignored: Codes = ()
    for term in ignores:
        with errors:
            ignored += reader.codes(scope, term)
    live = [symbol for symbol in symbols if symbol not in scope.index.merged]
    live.sort(key=lambda symbol: [code for code, _ in reader.found[symbol][:1]])
    scope.index.classes.update({symbol: index for index, symbol in enumerate(live)})
    owners = {"ignored": ignored} | {
        f"in `{scope.program.public_name(symbol)}`": reader.found[symbol] for symbol in live
    }
    _check_shared(owners, errors)
    if len(live) > limits.CLASSES:
        message = f"there are {len(live)} classes; the limit is {limits.CLASSES}"
        fix = "give one class the codes of several"
        errors.add(study_error(LanguageCode.LIMIT, live[-1].name.span, message, fix))
        return (), ()
    return _classes(scope, live, reader, errors), tuple(sorted({code for code, _ in ignored}))


class _CodeReader:
    """Reads the map codes of each class. A class that is named in a list of codes is merged."""

    def __init__(self, scope: Scope, errors: ErrorCollector) -> None:
        self.scope = scope
        self.errors = errors
        self.found: dict[Symbol, Codes] = {}
        self.settings: dict[Symbol, Settings] = {}
        self.active: list[Symbol] = []

    def of_class(self, symbol: Symbol) -> Codes:
        if symbol in self.active:
            raise cycle(self.active[self.active.index(symbol) :])
        if len(self.active) > limits.ANCESTORS:
            message = f"classes are merged more than {limits.ANCESTORS} deep"
            raise study_error(
                LanguageCode.LIMIT, symbol.name.span, message, "list their codes in one class"
            )
        if symbol not in self.found:
            self.active.append(symbol)
            self.found[symbol] = self._read(symbol)
            self.active.pop()
        return self.found[symbol]

    def codes(self, scope: Scope, term: tree.Term) -> Codes:
        return tuple(code for part in each(self._part, read.items(scope, term)) for code in part)

    def _read(self, symbol: Symbol) -> Codes:
        if not isinstance(symbol.statement, tree.Block):
            self.errors.add(already_reported())
            return ()
        given = self.settings[symbol] = Settings.of_block(self.scope, symbol.statement)
        codes = given.require("codes", self.codes, "codes = [1]")
        if (
            "codes" in given
            and not given.failed
            and not read.items(self.scope, given.term("codes"))
        ):
            message = f"`{symbol.name.word}` has no code"
            given.add(
                study_error(
                    LanguageCode.MISSING, given.place("codes"), message, "write `codes = [1]`"
                )
            )
        return tuple(dict(codes or ()).items())

    def _part(self, term: tree.Term) -> Codes:
        written = self.scope.follow(term)
        if not isinstance(written, tree.Name):
            return ((read.whole(self.scope, term), term.span),)
        symbol = self.scope.symbol(written, "class")
        codes = self.of_class(symbol)
        self.scope.index.merged.setdefault(symbol, term.span)
        return tuple((code, term.span) for code, _ in codes)


def _check_shared(owners: dict[str, Codes], errors: ErrorCollector) -> None:
    """Report each code that belongs to two classes, or to a class and to `ignore`."""
    seen: dict[int, tuple[str, Span]] = {}
    for owner, codes in owners.items():
        for code, span in codes:
            other, first = seen.setdefault(code, (owner, span))
            if other != owner:
                message = f"code {code} is {owner} and also {other}"
                fix = "remove it from one of them"
                errors.add(
                    study_error(LanguageCode.SHARED_CODE, span, message, fix, (first, other))
                )


def _classes(
    scope: Scope, live: list[Symbol], reader: _CodeReader, errors: ErrorCollector
) -> tuple[LandClass, ...]:
    colors = {symbol: given.get("color", _color) for symbol, given in reader.settings.items()}
    labels = {symbol: given.get("label", read.text) for symbol, given in reader.settings.items()}
    for given in reader.settings.values():
        with errors:
            given.raise_any()
    taken = {color for symbol in live if (color := colors.get(symbol))}
    uses = Counter(symbol.name.word.casefold() for symbol in live)
    classes = []
    for symbol in live:
        word = symbol.name.word
        color = colors.get(symbol) or choose_color(word, taken)
        taken.add(color)
        classes.append(
            LandClass(
                name=word if uses[word.casefold()] == 1 else scope.program.public_name(symbol),
                codes=tuple(code for code, _ in reader.found[symbol]),
                label=labels.get(symbol) or word.replace("_", " "),
                color=color,
                span=symbol.name.span,
            )
        )
    return tuple(classes)


def _color(scope: Scope, term: tree.Term) -> str:
    color = read.text(scope, term).lower()
    if not re.fullmatch(r"#([0-9a-f]{3}){1,2}", color):
        raise read.out_of_range(term, "a colour", 'give red, green and blue in hex: "#1b7837"')
    return color if len(color) == 7 else "#" + "".join(2 * digit for digit in color[1:])
