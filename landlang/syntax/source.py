"""Reads a .lus file from the disk."""

from pathlib import Path

from landlang.diagnostics.codes.language import LanguageCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.diagnostics.span import Span
from landlang.syntax import limits


def read_source(path: Path, asked_at: Span | None = None) -> str:
    """Return the text of a file, with plain newlines.

    `asked_at` is the import that names the file. An error is reported there.
    """

    def refusal(code: LanguageCode, message: str, fix: str) -> StudyError:
        return StudyError(Diagnostic(code, message, asked_at or Span(path), fix))

    try:
        if not path.is_file():
            problem = "is not a file" if path.exists() else "does not exist"
            fix = "give the path of a .lus file"
            raise refusal(LanguageCode.UNREADABLE, f"{path.name} {problem}", fix)
        if (size := path.stat().st_size) > limits.FILE_BYTES:
            message = f"{path.name} has {size:,} bytes; the limit is {limits.FILE_BYTES:,}"
            raise refusal(LanguageCode.LIMIT, message, "split it into files that you `import`")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        message = f"{path.name} is not UTF-8 text"
        raise refusal(LanguageCode.ENCODING, message, "save it with the encoding UTF-8") from None
    except OSError as error:
        message = f"{path.name} cannot be read: {error.strerror}"
        raise refusal(LanguageCode.UNREADABLE, message, "check its path and permissions") from None
