"""The top level of a study."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from landlang.diagnostics.codes.language import Language
from landlang.diagnostics.span import Span
from landlang.study.resolve import inputs, read
from landlang.study.resolve.classes import resolve_classes
from landlang.study.resolve.courses import contents, resolve_scenario
from landlang.study.resolve.faults import Faults, fault, twice
from landlang.study.resolve.lineage import ancestry, flatten
from landlang.study.resolve.models import Team, resolve_model
from landlang.study.resolve.program import INHERITS, NAMED, Entry, Program
from landlang.study.resolve.scope import Legend, Scope
from landlang.study.resolve.settings import Settings
from landlang.study.resolve.validations import resolve_validation
from landlang.study.resolve.vocabulary import SETTINGS
from landlang.study.study import Download, GridSettings, Scenario, Study
from landlang.syntax import tree
from landlang.syntax.mistakes import EXAMPLES
from landlang.syntax.printer import flat

T = TypeVar("T")


class Resolver:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.scope = Scope(program, Legend())
        self.faults = Faults()
        self.files: list[Settings] = []  # each file's top-level settings, the root's first

    def study(self) -> Study:
        scope, program, root = self.scope, self.program, self.program.root.file
        self._check_placement()
        lists = [given.get("ignore", lambda _, term: term) for given in self.files]
        classes, ignore = resolve_classes(scope, [term for term in lists if term], self.faults)
        scope.memo.clear()  # what was evaluated so far knew no class
        fields: dict[str, Any] = {
            "maps": inputs.resolve_maps(scope, self.faults),
            "title": self._nearest("title") or root.stem.replace("_", " "),
            "note": self._nearest("note"),
            "seed": self._single("seed", lambda _, term: read.whole(scope, term, 0)) or 0,
            "region": self._single("region", inputs.region),
            "grid": self._grid(),
            "drivers": self._all("driver", inputs.driver),
            "zones": self._all("zone", inputs.zone),
            "measures": self._all("measure", inputs.measure),
            "downloads": self._downloads(),
            "validations": self._all("validate", resolve_validation, own=True),
            "scenarios": self._scenarios(),
        }
        self._check_unused()
        for given in self.files:
            with self.faults:
                given.raise_any()
        self.faults.raise_any()
        params = [(program.public_name(e), _written(e)) for e in program.entries("param")]
        sources = (root, *sorted(program.root.reach - {root}))
        return Study(
            file=root,
            sources=sources,
            params=tuple(sorted(params)),
            classes=classes,
            ignore=ignore,
            **fields,
        )

    def _check_placement(self) -> None:
        program = self.program
        for module in reversed(program.reached()):
            statements = module.statements
            given = Settings(self.scope, "a study", Span(module.file), SETTINGS["study"])
            given.take(statements, "study")
            self.files.append(given)
            for line in statements:
                if getattr(line, "override", False):
                    message = "`override` cannot stand outside a block"
                    fix = "move it into a scenario or a model; or to vary a value, make it a param"
                    given.add(fault(Language.MISPLACED, line.span, message, fix))
                if isinstance(line, tree.Block) and line.parent and line.keyword not in INHERITS:
                    message = f"a {line.keyword} cannot extend another"
                    fix = f"remove `extends {line.parent.word}`"
                    given.add(fault(Language.MISPLACED, line.parent.span, message, fix))
        readable = program.complete and not any(program.statements("unknown"))
        for keyword in ("class", "map"):
            if readable and not any(program.statements(keyword)):
                message, fix = f"the study has no {keyword}", f"add `{EXAMPLES[keyword]}`"
                self.faults.add(fault(Language.MISSING, Span(program.root.file), message, fix))

    def _nearest(self, name: str) -> str | None:
        """The study's own, or else that of the file which imports the most."""
        texts = [given.get(name, read.text) for given in self.files]
        return next((text for text in texts if text is not None), None)

    def _single(self, name: str, reader: Callable[[Scope, tree.Term], T]) -> T | None:
        setters = [given for given in self.files if name in given]
        for given in setters[1:]:
            fix = "remove one; to vary it, set it to a `param` and use --set"
            given.add(twice(f"`{name}` is set", given.place(name), setters[0].place(name), fix))
        return setters[0].get(name, reader) if setters else None

    def _grid(self) -> GridSettings | None:
        blocks = inputs.blocks(self.program.statements("grid"))
        for block in blocks[1:]:
            self.faults.add(twice("the grid is set", blocks[0].span, block.span))
        with self.faults:
            return inputs.grid(self.scope, blocks[0]) if blocks else None
        return None

    def _downloads(self) -> tuple[Download, ...]:
        found: dict[Path, Download] = {}
        for block in inputs.blocks(self.program.statements("download")):
            with self.faults:
                download = inputs.download(self.scope, block)
                if found.setdefault(download.path, download) is not download:
                    raise twice("this file is downloaded", found[download.path].span, block.span)
        return tuple(sorted(found.values(), key=lambda download: download.path))

    def _all(
        self, kind: str, resolve: Callable[[Scope, Entry], T], own: bool = False
    ) -> tuple[T, ...]:
        """All are checked; with `own`, only the root file's are kept."""
        found = []
        for entry in sorted(self.program.entries(kind), key=self.program.public_name):
            with self.faults:
                resolved = resolve(self.scope, entry)
                if not own or entry.file == self.program.root.file:
                    found.append(resolved)
        return tuple(found)

    def _scenarios(self) -> tuple[Scenario, ...]:
        """Each is followed by those that extend it."""
        resolved = {scenario.name: scenario for scenario in self._all("scenario", resolve_scenario)}
        routes = set()
        for entry in self.program.root.entries:
            if entry.kind == "scenario":
                names = tuple(map(self.program.public_name, ancestry(self.scope, entry, Faults())))
                routes |= {names[: length + 1] for length in range(len(names))}
        return tuple(resolved[route[-1]] for route in sorted(routes) if route[-1] in resolved)

    def _check_unused(self) -> None:
        """Finds the faults of declarations that nothing uses yet."""
        scope = self.scope
        for entry in self.program.entries(*NAMED):
            with self.faults:
                if entry.kind == "layer" or (entry.kind == "param" and _is_literal(entry)):
                    scope.declared(entry)
                elif entry.kind == "learner":
                    Team(scope, scope, (), ()).add_entry(entry)
                elif entry.kind == "model":
                    resolve_model(scope, entry, self.program.entries("driver"))
                elif entry.kind == "policy":
                    self._check_policy(entry)

    def _check_policy(self, entry: Entry) -> None:
        """A policy may rely on names of the scenario that applies it, so those are let be."""
        body = flatten(self.scope, entry)
        contents(body)
        inner = {
            line.name.word
            for owner in self.program.entries("scenario", "validate", "policy")
            for line in getattr(owner.statement, "items", ())
            if line.keyword in ("zone", "layer", "stock")
        }
        lent = {
            name.span
            for layer in body.layers
            for name in tree.names(layer.block)
            if name.word in inner
        }
        self.program.diagnostics += [d for d in body.settings.found if d.span not in lent]


def _written(param: Entry) -> str:
    return flat(param.statement.value) if isinstance(param.statement, tree.Declaration) else ""


def _is_literal(param: Entry) -> bool:
    """Other params may stand for a model or a list, and are checked where they are used."""
    value = getattr(param.statement, "value", None)
    return isinstance(value, tree.Numeral | tree.Quantity)
