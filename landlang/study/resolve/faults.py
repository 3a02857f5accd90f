"""Raising faults, and gathering the independent ones so that one pass finds them all."""

from collections.abc import Callable, Iterable
from types import TracebackType
from typing import TypeVar

from landlang.diagnostics.codes.language import Language
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.diagnostics.span import Span
from landlang.syntax.mistakes import closest

T = TypeVar("T")
U = TypeVar("U")


def fault(
    code: Language, span: Span, message: str, fix: str, *related: tuple[Span, str]
) -> StudyError:
    return StudyError(Diagnostic(code, message, span, fix, related))


def warning(
    code: Language, span: Span, message: str, fix: str, *related: tuple[Span, str]
) -> Diagnostic:
    return Diagnostic(code, message, span, fix, related, "warning")


def already_reported() -> StudyError:
    """Gives up on something that rests on a fault reported elsewhere."""
    return StudyError()


def twice(what: str, first: Span, second: Span, fix: str = "remove one of them") -> StudyError:
    return fault(Language.DUPLICATE, second, f"{what} twice", fix, (first, "first here"))


def suggest(word: str, known: Iterable[str], otherwise: str) -> str:
    guess = closest(word, known)
    return f"write `{guess}`" if guess else otherwise


def listing(words: Iterable[object], last: str = "or") -> str:
    *most, final = [str(word) for word in words] or ["nothing"]
    return f"{', '.join(most)} {last} {final}" if most else final


class Faults:
    """`with faults:` keeps a StudyError for later and goes on after the block."""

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
    """Maps over all the items even if some are at fault."""
    faults, results = Faults(), []
    for item in items:
        with faults:
            results.append(function(item))
    faults.raise_any()
    return tuple(results)


def both(first: Callable[[], T], second: Callable[[], U]) -> tuple[T, U]:
    faults = Faults()
    with faults:
        one = first()
    with faults:
        other = second()
    faults.raise_any()
    return one, other
