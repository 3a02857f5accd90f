"""`landlang check` reports the errors and warnings of studies, without running them."""

from pathlib import Path
from typing import Annotated

import typer

from landlang.cli.arguments import CacheFolder, Set, parse_params


def check(
    files: Annotated[list[Path], typer.Argument(help=".lus studies.", show_default=False)],
    no_data: Annotated[bool, typer.Option("--no-data", help="Stop after the language.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Print diagnostics as JSON.")] = False,
    settings: Set = None,
    cache: CacheFolder = None,
) -> None:
    """Check the language, then the data, then that the rules can all hold."""
    from landlang import api
    from landlang.cli.diagnostics import as_json, show

    found = {
        file: api.check(file, parse_params(settings), data=not no_data, cache=cache)
        for file in files
    }
    failed = [file for file in files if any(each.severity == "error" for each in found[file])]
    diagnostics = list(dict.fromkeys(each for file in files for each in found[file]))
    if json:
        typer.echo(as_json(diagnostics))
    else:
        show(diagnostics)
        verdict = "the language is sound" if no_data else "sound, and its rules can all hold"
        for file in (file for file in files if file not in failed):
            typer.echo(f"{file}: {verdict}")
    raise typer.Exit(int(bool(failed)))
