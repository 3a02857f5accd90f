"""Running the `landlang` program inside the test's process."""

import contextlib
import io
import sys
from typing import NamedTuple

import pytest

from landlang.cli.main import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def landlang(*words, encoding="utf-8"):
    """`encoding` is the one that the system gives to the program's pipes."""
    out, err = (io.TextIOWrapper(io.BytesIO(), encoding, write_through=True) for _ in range(2))
    with (
        pytest.MonkeyPatch.context() as patch,
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        pytest.raises(SystemExit) as stopped,
    ):
        patch.setattr(sys, "argv", ["landlang", *map(str, words)])
        main()
    texts = (stream.buffer.getvalue().decode().replace("\r\n", "\n") for stream in (out, err))
    return Outcome(stopped.value.code or 0, *texts)
