"""Loads the files of a study, and lists the names that each file can see."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path

from landlang.diagnostics.codes.language import LanguageCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.diagnostics.span import Span
from landlang.study.expressions import Number
from landlang.study.resolve.errors import duplicate, study_error, suggest
from landlang.study.resolve.names import check_case, check_name
from landlang.study.resolve.params import set_param
from landlang.study.resolve.paths import local_path
from landlang.syntax import limits, tree
from landlang.syntax.parser import parse
from landlang.syntax.source import read_source
from landlang.syntax.units import Dimension

Reader = Callable[[Path, Span | None], str]

STDLIB = Path(str(files("landlang.stdlib"))).resolve()
INHERITS = ("model", "policy", "scenario", "validate")
NAMED = (
    *("param", "class", "driver", "layer", "zone", "measure"),
    *("learner", "search", *INHERITS),
)


@dataclass(eq=False)
class Symbol:
    """A declared name and its statement. It is `local` if it is declared inside a block."""

    name: tree.Name
    statement: tree.Declaration | tree.Block | tree.Broken
    local: bool = False

    @property
    def kind(self) -> str:
        return self.statement.keyword

    @property
    def file(self) -> Path:
        return self.name.span.file

    @property
    def declared(self) -> tuple[Span, str]:
        return self.name.span, "declared here"


@dataclass(eq=False)
class Module:
    """One parsed file. `symbols` are its own, and `visible` adds those that it imports."""

    file: Path
    statements: tuple[tree.Statement, ...]
    symbols: list[Symbol] = field(default_factory=list)
    visible: dict[str, Symbol] = field(default_factory=dict)
    by_kind: dict[str, list[Symbol]] = field(default_factory=lambda: defaultdict(list))
    reach: set[Path] = field(default_factory=set)  # this file and all that it imports


class Program:
    """A study's file and all that it imports, parsed but not yet resolved.

    `overrides` gives params their values, written as on the command line. `read` returns the text
    of a file. It may take the text from an editor or a git revision instead of the disk.
    """

    def __init__(
        self, path: Path, overrides: Mapping[str, str] = {}, read: Reader = read_source
    ) -> None:
        self._read = read
        self.diagnostics: list[Diagnostic] = []
        self.modules: dict[Path, Module] = {}
        self.imported: dict[Span, Path] = {}  # the file that each import statement names
        self.dimensions: dict[Number, Dimension] = {}  # of each number, for showing its unit
        self.suggestions = 0  # how many unknown names needed a search for a similar name
        self.complete = True  # false if an import failed, since it might declare any name
        self.prelude = self._load(STDLIB / "prelude.lus", ())
        self.root = self._load(Path(os.path.realpath(path)), ())
        self._check_names()
        for name, text in overrides.items():
            try:
                self._set(name, text)
            except StudyError as error:
                self.report(error)

    @property
    def is_library(self) -> bool:
        """Return whether the file only declares things for a study to import."""
        runnable = (
            any(self.statements(keyword)) for keyword in ("map", "scenario", "validate", "search")
        )
        return bool(self.root.statements) and not any(runnable)

    def report(self, error: StudyError) -> None:
        self.diagnostics += error.diagnostics

    def symbols(self, *kinds: str, file: Path | None = None) -> list[Symbol]:
        """Return the symbols of these kinds in a file and its imports, sorted by name."""
        found = [e for module in self.reached(file) for k in kinds for e in module.by_kind[k]]
        return sorted(found, key=lambda symbol: symbol.name.word)

    def statements(self, keyword: str, file: Path | None = None) -> Iterator[tree.Statement]:
        for module in self.reached(file):
            yield from (line for line in module.statements if line.keyword == keyword)

    def reached(self, file: Path | None = None) -> list[Module]:
        """Return a file and all that it imports, each file after its own imports.

        The default is the study's file.
        """
        modules = (self.modules[path] for path in self.modules[file or self.root.file].reach)
        return sorted(modules, key=lambda module: (len(module.reach), module.file))

    def public_name(self, symbol: Symbol) -> str:
        """Return the name used in the results, which is the name in the study's own file."""
        if symbol.local or self.root.visible.get(symbol.name.word) is symbol:
            return symbol.name.word
        names = [name for name, seen in self.root.visible.items() if seen is symbol]
        return min(names, key=lambda name: (len(name), name), default=symbol.name.word)

    def _load(self, file: Path, chain: tuple[tree.Import, ...]) -> Module:
        if file in self.modules:
            return self.modules[file]
        text = self._read(file, chain[-1].path.span if chain else None)
        document, diagnostics = parse(text, file)
        self.diagnostics += diagnostics
        module = self.modules[file] = Module(file, document.statements, reach={file})
        for statement in document.statements:
            if isinstance(statement, tree.Import):
                try:
                    self._import(module, (*chain, statement))
                except StudyError as error:
                    self.report(error)
                    self.complete = False
            elif statement.keyword == "import":
                self.complete = False
        for statement in document.statements:
            if isinstance(statement, tree.Declaration | tree.Block | tree.Broken):
                self._declare(module, statement)
        return module

    def _import(self, module: Module, chain: tuple[tree.Import, ...]) -> None:
        line = chain[-1]
        file = self.imported[line.span] = _imported_file(line)
        importers = [link.span.file for link in chain]
        if file in importers:
            loop = chain[importers.index(file) :]
            route = " -> ".join([*(link.span.file.name for link in loop), file.name])
            links = [(link.span, "imported from here") for link in loop[:-1]]
            fix = "move what they share into a third file that both import"
            raise study_error(
                LanguageCode.IMPORT_CYCLE, line.span, f"import cycle: {route}", fix, *links
            )
        if len(chain) > limits.IMPORT_DEPTH or len(self.modules) > limits.FILES:
            raise _too_many(line, f"{limits.FILES} files, imported {limits.IMPORT_DEPTH} deep")
        imported = self._load(file, chain)
        if len(module.visible) + len(imported.visible) > limits.NAMES:
            raise _too_many(line, f"{limits.NAMES:,} names")
        module.reach |= imported.reach
        prefix = f"{line.alias.word}." if line.alias else ""
        for name, symbol in imported.visible.items():
            self._make_visible(module, prefix + name, symbol)

    def _declare(
        self, module: Module, statement: tree.Declaration | tree.Block | tree.Broken
    ) -> None:
        if statement.keyword in (*NAMED, "unknown") and not getattr(statement, "override", False):
            symbol = Symbol(statement.name, statement)
            if self._make_visible(module, symbol.name.word, symbol):
                module.symbols.append(symbol)
                module.by_kind[symbol.kind].append(symbol)

    def _make_visible(self, module: Module, name: str, symbol: Symbol) -> bool:
        first = module.visible.setdefault(name, symbol)
        if first is not symbol and "unknown" not in (first.kind, symbol.kind):
            fix = "rename one of them"
            if first.file != symbol.file:
                fix += ", or keep the import apart with `import ... as other`"
            self.report(duplicate(f"`{name}` is declared", first.name.span, symbol.name.span, fix))
        return first is symbol

    def _check_names(self) -> None:
        for kind in NAMED:
            declared = (symbol for module in self.reached() for symbol in module.by_kind[kind])
            symbols = [
                symbol for symbol in declared if not isinstance(symbol.statement, tree.Broken)
            ]
            if kind in INHERITS and len(symbols) > limits.BLOCKS:
                message = f"a study may have at most {limits.BLOCKS} of these"
                fix = "split it into studies that import one base"
                raise study_error(
                    LanguageCode.LIMIT, symbols[limits.BLOCKS].name.span, message, fix
                )
            for symbol in symbols:
                self.diagnostics += check_name(symbol.name, kind)
            built_in = [e for e in self.prelude.symbols if e.kind == kind and e not in symbols]
            named = [(self.public_name(e), e.name.span) for e in (*built_in, *symbols)]
            self.diagnostics += check_case(named, kind)

    def _set(self, name: str, text: str) -> None:
        params = {
            key: symbol for key, symbol in self.root.visible.items() if symbol.kind == "param"
        }
        if name not in params and self.complete:
            fix = suggest(name, params, f"declare it: `param {name} = ...`")
            message = f"--set names `{name}`, which is not a param of this study"
            raise study_error(LanguageCode.BAD_PARAM, Span(self.root.file), message, fix)
        if name in params and isinstance(declared := params[name].statement, tree.Declaration):
            params[name].statement = set_param(declared, text)


def _too_many(line: tree.Import, limit: str) -> StudyError:
    message = f"a study may have at most {limit}"
    return study_error(LanguageCode.LIMIT, line.span, message, "join some files, or import fewer")


def _imported_file(line: tree.Import) -> Path:
    written = line.path.value.replace("\\", "/")
    if written.startswith("std/"):
        known = {f"std/{p.relative_to(STDLIB).as_posix()}": p for p in STDLIB.rglob("*.lus")}
        if written in known:
            return known[written]
        fix = suggest(written, known, "choose a file in std/models or std/legends")
        message = f"the standard library has no {written}"
        raise study_error(LanguageCode.UNREADABLE, line.path.span, message, fix)
    if not written.lower().endswith(".lus"):
        fix = f'write `import "{written}.lus"`'
        raise study_error(
            LanguageCode.UNREADABLE, line.path.span, "only .lus files can be imported", fix
        )
    return Path(os.path.realpath(local_path(written, line.span.file.parent, line.path.span)))
