"""Turns lark's tree of one statement into ours."""

import unicodedata
from pathlib import Path
from typing import Any

from lark import Token
from lark.visitors import Transformer_NonRecursive

from landlang.diagnostics.span import Span
from landlang.syntax import tree
from landlang.syntax.tokens import span_of

Parts = list[Any]


class Builder(Transformer_NonRecursive[Token, tree.Statement]):
    """One method for each rule of grammar/lus.lark."""

    def __init__(self, file: Path) -> None:
        super().__init__(visit_tokens=False)
        self.file = file

    def start(self, parts: Parts) -> tree.Statement:
        if len(parts) == 1:
            return parts[0]
        return parts[1]._replace(override=True, span=self._span(parts))

    def import_(self, parts: Parts) -> tree.Import:
        alias = self.name(parts[3:]) if parts[3:] else None
        return tree.Import(self._span(parts), self.text(parts[1:2]), alias)

    def setting(self, parts: Parts) -> tree.Setting:
        return tree.Setting(self._span(parts), self.name(parts[:1]), parts[2])

    def declaration(self, parts: Parts) -> tree.Declaration:
        return tree.Declaration(self._span(parts), str(parts[0]), self.name(parts[1:2]), parts[3])

    def head(self, parts: Parts) -> tree.Block:
        keyword, span = str(parts[0]), self._span(parts[:-1])
        if keyword in ("grid", "download"):
            subject = parts[1] if keyword == "download" else None
            return tree.Block(span, keyword, self.name(parts[:1]), span, subject=subject)
        parent = self.name(parts[3:4]) if len(parts) > 3 else None
        return tree.Block(span, keyword, self.name(parts[1:2]), span, parent)

    def rule(self, parts: Parts) -> tree.RuleLine:
        clauses = tuple(part for part in parts if isinstance(part, tree.Clause))
        stated = parts[1 : len(parts) - len(clauses)]
        subject = self.infix(stated) if len(stated) > 1 else stated[0]
        return tree.RuleLine(self._span(parts), str(parts[0]), subject, clauses)

    def clause(self, parts: Parts) -> tree.Clause:
        value = self.name(parts[1:]) if parts[0] == "as" else parts[-1]
        return tree.Clause(self._span(parts), " ".join(parts[:-1]), value)

    def lift(self, parts: Parts) -> tree.Lift:
        target = self.name(parts[1:]) if isinstance(parts[1], Token) else parts[1]
        return tree.Lift(self._span(parts), target)

    def apply(self, parts: Parts) -> tree.Directive:
        return tree.Directive(self._span(parts), str(parts[0]), parts[1])

    expect = apply

    def infix(self, parts: Parts) -> tree.Infix:
        return tree.Infix(self._span(parts), str(parts[1]), parts[0], parts[2])

    def prefix(self, parts: Parts) -> tree.Prefix:
        return tree.Prefix(self._span(parts), str(parts[0]), parts[1])

    def quantity(self, parts: Parts) -> tree.Quantity:
        return tree.Quantity(self._span(parts), parts[0], self.name(parts[1:]))

    def number(self, parts: Parts) -> tree.Numeral:
        return tree.Numeral(self._span(parts), str(parts[0]))

    def text(self, parts: Parts) -> tree.Text:
        written = str(parts[0])
        return tree.Text(self._span(parts), written[1:-1].replace('\\"', '"'), written)

    def name(self, parts: Parts) -> tree.Name:
        return tree.Name(self._span(parts), unicodedata.normalize("NFC", str(parts[0])))

    def group(self, parts: Parts) -> tree.Group:
        return tree.Group(self._span(parts), parts[1])

    def call(self, parts: Parts) -> tree.Call:
        return tree.Call(self._span(parts), self.name(parts[:1]), tuple(parts[2:-1]))

    def argument(self, parts: Parts) -> tree.Argument:
        name = self.name(parts[:1]) if len(parts) > 1 else None
        return tree.Argument(self._span(parts), name, parts[-1])

    def series(self, parts: Parts) -> tree.Series:
        return tree.Series(self._span(parts), tuple(parts[1:-1]))

    def table(self, parts: Parts) -> tree.Table:
        return tree.Table(self._span(parts), tuple(parts[1:-1]))

    def pair(self, parts: Parts) -> tree.Pair:
        return tree.Pair(self._span(parts), *parts)

    def _span(self, parts: Parts) -> Span:
        first, last = (
            span_of(self.file, part) if isinstance(part, Token) else part.span
            for part in (parts[0], parts[-1])
        )
        return Span(self.file, first.line, first.column, last.end_line, last.end_column)
