"""The language server. It checks the language only, and reads no map."""

from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from landlang.diagnostics.codes.language import LanguageCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.diagnostics.span import Span
from landlang.study.load import diagnose
from landlang.study.resolve.program import Program
from landlang.syntax import limits
from landlang.syntax.formatter import format_text
from landlang.syntax.source import read_source
from landlang.tools.lsp.hints import Cursor

_KINDS = {
    "keyword": types.CompletionItemKind.Keyword,
    "setting": types.CompletionItemKind.Property,
    "function": types.CompletionItemKind.Function,
    "unit": types.CompletionItemKind.Unit,
    "class": types.CompletionItemKind.EnumMember,
}


class Server(LanguageServer):
    def read(self, file: Path, asked_at: Span | None = None) -> str:
        """Return a file's text from the editor if it is open there, or else from the disk."""
        for uri, document in self.workspace.text_documents.items():
            if _file(uri) == file and len(document.source) <= limits.FILE_BYTES:
                return document.source.replace("\r\n", "\n").replace("\r", "\n")
        return read_source(file, asked_at)

    def cursor(self, uri: str, position: types.Position) -> Cursor:
        text = self.read(_file(uri))
        at = self.workspace.position_codec.position_from_client_units(text.split("\n"), position)
        return Cursor(Program(_file(uri), read=self.read), text, at.line + 1, at.character + 1)

    def location(self, span: Span) -> types.Location:
        try:
            lines = self.read(span.file).split("\n")
        except StudyError:
            lines = [""]

        def position(line: int, column: int) -> types.Position:
            before = lines[min(line, len(lines)) - 1][: column - 1]
            return types.Position(line - 1, self.workspace.position_codec.client_num_units(before))

        opened = (uri for uri in self.workspace.text_documents if _file(uri) == span.file)
        stretch = position(span.line, span.column), position(span.end_line, span.end_column)
        return types.Location(next(opened, span.file.as_uri()), types.Range(*stretch))

    def publish(self) -> None:
        """Send the diagnostics of every open file.

        An edit to one file may fix or break the files that import it.
        """
        for uri, document in self.workspace.text_documents.items():
            found = [self._translated(d, _file(uri)) for d in self._diagnostics(_file(uri))]
            self.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(uri, found, document.version)
            )

    def _diagnostics(self, file: Path) -> list[Diagnostic]:
        try:
            program = Program(file, read=self.read)
        except StudyError as error:
            return list(error.diagnostics)
        borrows_names = program.is_library and not any(program.statements("class"))
        return [
            d
            for d in diagnose(program)
            if not (borrows_names and d.code is LanguageCode.UNKNOWN_NAME)
        ]

    def _translated(self, found: Diagnostic, file: Path) -> types.Diagnostic:
        """Convert a diagnostic for the editor. One from an import is shown at the file's top."""
        here = found.span.file == file
        related = found.related if here else ((found.span, found.message), *found.related)
        return types.Diagnostic(
            self.location(found.span if here else Span(file)).range,
            f"{'' if here else f'in {found.span.file.name}: '}{found.message}\nfix: {found.fix}",
            types.DiagnosticSeverity[found.severity.title()],
            found.code.id,
            source="landlang",
            related_information=[
                types.DiagnosticRelatedInformation(self.location(span), note)
                for span, note in related
            ],
        )


def _file(uri: str) -> Path:
    return Path(to_fs_path(uri) or uri).resolve()


def _markdown(text: str) -> types.MarkupContent:
    return types.MarkupContent(types.MarkupKind.Markdown, text)


server = Server("landlang", "1")


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def opened(ls: Server, params: types.DidOpenTextDocumentParams) -> None:
    ls.publish()


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def changed(ls: Server, params: types.DidChangeTextDocumentParams) -> None:
    ls.publish()


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def closed(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    ls.text_document_publish_diagnostics(
        types.PublishDiagnosticsParams(params.text_document.uri, [])
    )
    ls.publish()


@server.feature(types.TEXT_DOCUMENT_COMPLETION)
def complete(ls: Server, params: types.CompletionParams) -> list[types.CompletionItem]:
    return [
        types.CompletionItem(
            hint.word,
            kind=_KINDS.get(hint.kind, types.CompletionItemKind.Variable),
            detail=hint.kind,
            documentation=_markdown(hint.meaning),
        )
        for hint in ls.cursor(params.text_document.uri, params.position).completions()
    ]


@server.feature(types.TEXT_DOCUMENT_HOVER)
def hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    text = ls.cursor(params.text_document.uri, params.position).hover()
    return types.Hover(_markdown(text)) if text else None


@server.feature(types.TEXT_DOCUMENT_DEFINITION)
def definition(ls: Server, params: types.DefinitionParams) -> types.Location | None:
    span = ls.cursor(params.text_document.uri, params.position).definition()
    return ls.location(span) if span else None


@server.feature(types.TEXT_DOCUMENT_FORMATTING)
def formatting(ls: Server, params: types.DocumentFormattingParams) -> list[types.TextEdit]:
    file = _file(params.text_document.uri)
    try:
        text = ls.read(file)
        formatted = format_text(text, file)
    except StudyError:
        return []
    lines = text.split("\n")
    whole = ls.location(Span(file, 1, 1, len(lines), len(lines[-1]) + 1)).range
    return [types.TextEdit(whole, formatted)] if formatted != text else []
