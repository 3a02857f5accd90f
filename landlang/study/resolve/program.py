"""The files of a study, and the names that each of them can see."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path

from landlang.diagnostics.codes.language import Language
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.diagnostics.span import Span
from landlang.study.resolve.faults import fault, suggest, twice
from landlang.study.resolve.names import check_case, check_name
from landlang.study.resolve.params import set_param
from landlang.study.resolve.paths import local_path
from landlang.syntax import limits, tree
from landlang.syntax.parser import parse
from landlang.syntax.source import read_source

Reader = Callable[[Path, Span | None], str]

STDLIB = Path(str(files("landlang.stdlib"))).resolve()
INHERITS = ("model", "policy", "scenario", "validate")
NAMED = (
    *("param", "class", "driver", "layer", "zone", "measure"),
    *("learner", *INHERITS),
)


@dataclass(eq=False)
class Entry:
    """One declared name. `local` ones are declared inside a block."""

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
    file: Path
    statements: tuple[tree.Statement, ...]
    entries: list[Entry] = field(default_factory=list)
    visible: dict[str, Entry] = field(default_factory=dict)
    by_kind: dict[str, list[Entry]] = field(default_factory=lambda: defaultdict(list))
    reach: set[Path] = field(default_factory=set)  # itself and all that it imports


class Program:
    """`read` may give another text than the disk's: an editor's, or a git revision's."""

    def __init__(
        self, path: Path, overrides: Mapping[str, str] = {}, read: Reader = read_source
    ) -> None:
        self._read = read
        self.diagnostics: list[Diagnostic] = []
        self.modules: dict[Path, Module] = {}
        self.imported: dict[Span, Path] = {}  # by the place of the import
        self.guesses = 0  # at what an unknown name was meant to be, each a search of them all
        self.complete = True  # false if an import failed, so that any name may be in it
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
        """Whether the file only declares things for a study to import."""
        runnable = (any(self.statements(keyword)) for keyword in ("map", "scenario", "validate"))
        return bool(self.root.statements) and not any(runnable)

    def report(self, error: StudyError) -> None:
        self.diagnostics += error.diagnostics

    def entries(self, *kinds: str, file: Path | None = None) -> list[Entry]:
        """What a file and its imports declare, by name."""
        found = [e for module in self.reached(file) for k in kinds for e in module.by_kind[k]]
        return sorted(found, key=lambda entry: entry.name.word)

    def statements(self, keyword: str, file: Path | None = None) -> Iterator[tree.Statement]:
        for module in self.reached(file):
            yield from (line for line in module.statements if line.keyword == keyword)

    def reached(self, file: Path | None = None) -> list[Module]:
        """A file, by default the study's, comes after all that it imports."""
        modules = (self.modules[path] for path in self.modules[file or self.root.file].reach)
        return sorted(modules, key=lambda module: (len(module.reach), module.file))

    def public_name(self, entry: Entry) -> str:
        """The name in results: as the study's file would write it."""
        if entry.local or self.root.visible.get(entry.name.word) is entry:
            return entry.name.word
        names = [name for name, seen in self.root.visible.items() if seen is entry]
        return min(names, key=lambda name: (len(name), name), default=entry.name.word)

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
            raise fault(Language.IMPORT_CYCLE, line.span, f"import cycle: {route}", fix, *links)
        if len(chain) > limits.IMPORT_DEPTH or len(self.modules) > limits.FILES:
            raise _too_many(line, f"{limits.FILES} files, imported {limits.IMPORT_DEPTH} deep")
        imported = self._load(file, chain)
        if len(module.visible) + len(imported.visible) > limits.NAMES:
            raise _too_many(line, f"{limits.NAMES:,} names")
        module.reach |= imported.reach
        prefix = f"{line.alias.word}." if line.alias else ""
        for name, entry in imported.visible.items():
            self._show(module, prefix + name, entry)

    def _declare(
        self, module: Module, statement: tree.Declaration | tree.Block | tree.Broken
    ) -> None:
        if statement.keyword in (*NAMED, "unknown") and not getattr(statement, "override", False):
            entry = Entry(statement.name, statement)
            if self._show(module, entry.name.word, entry):
                module.entries.append(entry)
                module.by_kind[entry.kind].append(entry)

    def _show(self, module: Module, name: str, entry: Entry) -> bool:
        first = module.visible.setdefault(name, entry)
        if first is not entry and "unknown" not in (first.kind, entry.kind):
            fix = "rename one of them"
            if first.file != entry.file:
                fix += ", or keep the import apart with `import ... as other`"
            self.report(twice(f"`{name}` is declared", first.name.span, entry.name.span, fix))
        return first is entry

    def _check_names(self) -> None:
        for kind in NAMED:
            declared = (entry for module in self.reached() for entry in module.by_kind[kind])
            entries = [entry for entry in declared if not isinstance(entry.statement, tree.Broken)]
            if kind in INHERITS and len(entries) > limits.BLOCKS:
                message = f"a study may have at most {limits.BLOCKS} of these"
                fix = "split it into studies that import one base"
                raise fault(Language.LIMIT, entries[limits.BLOCKS].name.span, message, fix)
            for entry in entries:
                self.diagnostics += check_name(entry.name, kind)
            built_in = [e for e in self.prelude.entries if e.kind == kind and e not in entries]
            named = [(self.public_name(e), e.name.span) for e in (*built_in, *entries)]
            self.diagnostics += check_case(named, kind)

    def _set(self, name: str, text: str) -> None:
        params = {key: entry for key, entry in self.root.visible.items() if entry.kind == "param"}
        if name not in params and self.complete:
            fix = suggest(name, params, f"declare it: `param {name} = ...`")
            message = f"--set names `{name}`, which is not a param of this study"
            raise fault(Language.BAD_PARAM, Span(self.root.file), message, fix)
        if name in params and isinstance(declared := params[name].statement, tree.Declaration):
            params[name].statement = set_param(declared, text)


def _too_many(line: tree.Import, limit: str) -> StudyError:
    message = f"a study may have at most {limit}"
    return fault(Language.LIMIT, line.span, message, "join some files, or import fewer")


def _imported_file(line: tree.Import) -> Path:
    written = line.path.value.replace("\\", "/")
    if written.startswith("std/"):
        known = {f"std/{p.relative_to(STDLIB).as_posix()}": p for p in STDLIB.rglob("*.lus")}
        if written in known:
            return known[written]
        fix = suggest(written, known, "choose a file in std/models or std/legends")
        message = f"the standard library has no {written}"
        raise fault(Language.UNREADABLE, line.path.span, message, fix)
    if not written.lower().endswith(".lus"):
        fix = f'write `import "{written}.lus"`'
        raise fault(Language.UNREADABLE, line.path.span, "only .lus files can be imported", fix)
    return Path(os.path.realpath(local_path(written, line.span.file.parent, line.path.span)))
