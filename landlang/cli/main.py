"""The entry point of the `landlang` program, and the list of its commands."""

import io
import sys
from pathlib import Path
from typing import Annotated

import typer

from landlang.cli.cache import cache
from landlang.cli.check import check
from landlang.cli.diff import diff
from landlang.cli.explain import explain
from landlang.cli.fetch import fetch
from landlang.cli.fmt import fmt
from landlang.cli.init import init
from landlang.cli.lsp import lsp
from landlang.cli.plan import plan
from landlang.cli.run import run
from landlang.diagnostics.diagnostic import StudyError
from landlang.diagnostics.span import Span
from landlang.disk.faults import cannot_write, is_disk_full

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (init, fetch, check, plan, run, fmt, diff, explain, lsp, cache):
    app.command()(command)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"landlang {version('landlang')}")
        raise typer.Exit


@app.callback()
def landlang(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Check, run and compare land-use change studies."""


def _run() -> None:
    try:
        app(prog_name="landlang")
    except OSError as error:  # Any command may write a temporary file, or print into a file.
        if is_disk_full(error):
            raise cannot_write(error, Span(Path())) from None
        raise


def main() -> None:
    """Run the command. If it raises a `StudyError`, print the diagnostics and exit with 1."""
    for stream in (sys.stdout, sys.stderr):
        # On Windows, output to a pipe or a file is not in UTF-8 by default.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        _run()
    except StudyError as error:
        from landlang.cli.diagnostics import show

        show(error.diagnostics)
        sys.exit(1)
