"""`landlang init` writes a first study for a folder of maps, or copies the demo."""

import re
from pathlib import Path
from typing import Annotated

import typer

from landlang.cli.arguments import shell_word


def init(
    folder: Annotated[
        Path, typer.Argument(help="The folder of maps.", file_okay=False, metavar="DIR")
    ] = Path(),
    demo: Annotated[
        bool, typer.Option("--demo", help="Write the synthetic demo there instead.")
    ] = False,
    maps: Annotated[
        list[str] | None,
        typer.Option(
            "--map", help="Name the map of a year. Repeat it for each.", metavar="YEAR=FILE"
        ),
    ] = None,
) -> None:
    """Start a study from a folder of maps. Nothing is overwritten."""
    from landlang.tools.unwritable import writing_in

    with writing_in(folder.absolute()):
        if demo:
            from landlang.tools.init.demo import copy_demo

            file, remarks = copy_demo(folder), list[str]()
        else:
            from landlang.tools.init.start import start_study

            file, remarks = start_study(folder, _by_year(maps or []))
    typer.echo(f"Wrote {file}")
    for remark in remarks:
        typer.echo(f"  {remark}")
    typer.echo(f"Read it through, then: landlang run {shell_word(file)}")


def _by_year(texts: list[str]) -> dict[int, Path]:
    found = {}
    for text in texts:
        year, _, file = text.partition("=")
        if not re.fullmatch(r"[0-9]{4}", year.strip()) or not file or int(year) in found:
            problem = "give each year once, with its file, as in --map 2010=before.tif"
            raise typer.BadParameter(problem, param_hint="--map")
        found[int(year)] = Path(file.strip())
    return found
