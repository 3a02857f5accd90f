"""Builds errors, and collects independent ones so that one pass can report them all."""

from collections.abc import Callable, Iterable
from types import TracebackType
from typing import TypeVar

from landlang.diagnostics.codes.language import LanguageCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.diagnostics.span import Span
from landlang.syntax.mistakes import closest

T = TypeVar("T")
U = TypeVar("U")


def study_error(
    code: LanguageCode, span: Span, message: str, fix: str, *related: tuple[Span, str]
) -> StudyError:
    return StudyError(Diagnostic(code, message, span, fix, related))


def warning(
    code: LanguageCode, span: Span, message: str, fix: str, *related: tuple[Span, str]
) -> Diagnostic:
    return Diagnostic(code, message, span, fix, related, "warning")


def already_reported() -> StudyError:
    """Return an error with no message.

    It stops work that depends on something whose error is reported elsewhere.
    """
    return StudyError()


def duplicate(what: str, first: Span, second: Span, fix: str = "remove one of them") -> StudyError:
    """Return the error for something that is given twice. `what` reads like "`seed` is set"."""
    return study_error(LanguageCode.DUPLICATE, second, f"{what} twice", fix, (first, "first here"))


def suggest(word: str, known: Iterable[str], otherwise: str) -> str:
    """Return a fix that names the closest known word, or `otherwise` if no word is close."""
    guess = closest(word, known)
    return f"write `{guess}`" if guess else otherwise


def listing(words: Iterable[object], last: str = "or") -> str:
    """Return the words as a list in prose, such as "a, b or c"."""
    *most, final = [str(word) for word in words] or ["nothing"]
    return f"{', '.join(most)} {last} {final}" if most else final


class ErrorCollector:
    """Collects errors, to raise them together later.

    `with errors:` catches a StudyError, keeps it, and continues after the `with` block.
    """

    def __init__(self) -> None:
        self.found: dict[Diagnostic, None] = {}
        self.failed = False

    def __enter__(self) -> None:
        pass

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> bool:
        if isinstance(error, StudyError):
            self.add(error)
        return isinstance(error, StudyError)

    def add(self, error: StudyError) -> None:
        self.found.update(dict.fromkeys(error.diagnostics))
        self.failed = True

    def raise_any(self) -> None:
        if self.failed:
            raise StudyError(*self.found)


def each(function: Callable[[T], U], items: Iterable[T]) -> tuple[U, ...]:
    """Apply a function to every item, even if some fail. Then raise all the errors together."""
    errors, results = ErrorCollector(), []
    for item in items:
        with errors:
            results.append(function(item))
    errors.raise_any()
    return tuple(results)


def both(first: Callable[[], T], second: Callable[[], U]) -> tuple[T, U]:
    """Call both functions, even if the first fails. Then raise all the errors together."""
    errors = ErrorCollector()
    with errors:
        one = first()
    with errors:
        other = second()
    errors.raise_any()
    return one, other
