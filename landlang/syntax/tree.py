"""The syntax tree. A term is an expression as it was written."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from landlang.diagnostics.span import Span


class Numeral(NamedTuple):
    span: Span
    digits: str


class Text(NamedTuple):
    span: Span
    value: str
    written: str
    typed: bool = False  # given on the command line, so a path starts at the working folder


class Name(NamedTuple):
    span: Span
    word: str


class Quantity(NamedTuple):
    span: Span
    amount: "Term"
    unit: Name


class Prefix(NamedTuple):
    span: Span
    op: str
    operand: "Term"


class Infix(NamedTuple):
    span: Span
    op: str
    left: "Term"
    right: "Term"


class Group(NamedTuple):
    span: Span
    inner: "Term"


class Pair(NamedTuple):
    span: Span
    key: "Term"
    value: "Term"


class Argument(NamedTuple):
    span: Span
    name: Name | None
    value: "Term"


class Call(NamedTuple):
    span: Span
    function: Name
    items: tuple[Argument, ...]


class Series(NamedTuple):
    span: Span
    items: tuple["Term", ...]


class Table(NamedTuple):
    span: Span
    items: tuple[Pair, ...]


Term: TypeAlias = Numeral | Text | Name | Quantity | Prefix | Infix | Group | Call | Series | Table


class Import(NamedTuple):
    span: Span
    path: Text
    alias: Name | None
    keyword: str = "import"


class Setting(NamedTuple):
    span: Span
    name: Name
    value: Term
    keyword: str = "setting"
    override: bool = False


class Declaration(NamedTuple):
    span: Span
    keyword: str
    name: Name
    value: Term
    override: bool = False


class Block(NamedTuple):
    """`span` is the head's; `end` is the closing brace's."""

    span: Span
    keyword: str
    name: Name
    end: Span
    parent: Name | None = None
    subject: Term | None = None  # the path of a download
    items: tuple["Statement", ...] = ()
    override: bool = False


class Clause(NamedTuple):
    span: Span
    word: str
    value: Term


class RuleLine(NamedTuple):
    span: Span
    keyword: str
    subject: Term
    clauses: tuple[Clause, ...]
    override: bool = False

    @property
    def name(self) -> Name | None:
        names = (c.value for c in self.clauses if c.word == "as" and isinstance(c.value, Name))
        return next(names, None)


class Lift(NamedTuple):
    span: Span
    target: RuleLine | Name
    keyword: str = "lift"


class Directive(NamedTuple):
    """`apply` or `expect`."""

    span: Span
    keyword: str
    value: Term


class Broken(NamedTuple):
    """A statement that did not parse. What it seems to declare raises no further errors."""

    span: Span
    keyword: str
    name: Name


Statement: TypeAlias = Import | Setting | Declaration | Block | RuleLine | Lift | Directive | Broken


class Comment(NamedTuple):
    span: Span
    text: str


class Document(NamedTuple):
    statements: tuple[Statement, ...]
    comments: tuple[Comment, ...]


def names(node: object) -> Iterator[Name]:
    """Every name written in a part of the tree."""
    if isinstance(node, Name):
        yield node
    elif isinstance(node, tuple):
        for part in node:
            yield from names(part)
