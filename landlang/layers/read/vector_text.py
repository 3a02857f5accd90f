"""Decoding the text in a vector file's attributes.

GDAL takes text of no stated encoding for Latin-1, and drops the bytes that it cannot convert. So
such text is read as Latin-1, which gives one character for each byte, and is then decoded here.
"""

from landlang.diagnostics.codes.data import DataCode
from landlang.diagnostics.diagnostic import StudyError
from landlang.layers.errors import data_error
from landlang.study.expressions import Vector

BYTES = "ISO-8859-1"


def decoded(text: str, encoding: str | None, errors: str = "strict") -> str:
    """Return the real text for one that was read as `BYTES`. With no encoding, it is as it was."""
    return text.encode(BYTES).decode(encoding, errors) if encoding else text


def encoding_error(node: Vector, what: str) -> StudyError:
    """Return the error for text that does not decode. `what` is such as "the field NAME"."""
    message = f"{what} of {node.name} is not text in {node.encoding or 'UTF-8'}"
    fix = (
        'give its encoding in vector(...): encoding = "gbk" for Chinese, "cp1252" for Western '
        'European languages, "cp1251" for Russian, and so on'
    )
    return data_error(DataCode.ENCODING, node.span, message, fix)
