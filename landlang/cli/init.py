"""`landlang init` writes a first study for a folder of maps, or copies the demo."""

import shlex
from pathlib import Path
from typing import Annotated

import typer


def init(
    folder: Annotated[
        Path, typer.Argument(help="The folder of maps.", file_okay=False, metavar="DIR")
    ] = Path(),
    demo: Annotated[
        bool, typer.Option("--demo", help="Write the synthetic demo there instead.")
    ] = False,
) -> None:
    """Start a study from a folder of maps. Nothing is overwritten."""
    from landlang.tools.unwritable import writing_in

    with writing_in(folder.absolute()):
        if demo:
            from landlang.tools.init.demo import copy_demo

            file, remarks = copy_demo(folder), list[str]()
        else:
            from landlang.tools.init.start import start_study

            file, remarks = start_study(folder)
    typer.echo(f"Wrote {file}")
    for remark in remarks:
        typer.echo(f"  {remark}")
    typer.echo(f"Read it through, then: landlang run {shlex.quote(str(file))}")
