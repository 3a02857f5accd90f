"""`landlang fetch` downloads the data files that a study names."""

from pathlib import Path
from typing import Annotated

import typer


def fetch(
    file: Annotated[Path, typer.Argument(help="The study.")],
    copies: Annotated[
        Path | None,
        typer.Option(
            "--from",
            help="Take the files from this folder, and stay offline.",
            exists=True,
            file_okay=False,
        ),
    ] = None,
) -> None:
    """Download the data that a study's `download` lines pin."""
    from landlang.study.load import load
    from landlang.tools import fetch as tool

    study, _ = load(file)
    count = tool.fetch(study, copies, lambda path: typer.echo(f"fetched {path.name}"))
    if study.downloads:
        typer.echo(f"{count} fetched, {len(study.downloads) - count} already there")
    else:
        typer.echo(f"{file} has no download lines")
