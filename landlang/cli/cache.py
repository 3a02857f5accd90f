"""`landlang cache` shows the size of a study's cache, or clears it."""

from pathlib import Path
from typing import Annotated

import typer

from landlang.cli.arguments import CacheFolder, format_size


def cache(
    study: Annotated[Path, typer.Argument(help="A study, or its folder.", exists=True)] = Path(),
    clear: Annotated[bool, typer.Option("--clear", help="Empty it.")] = False,
    cache: CacheFolder = None,
) -> None:
    """Show the size of a study's cache, or clear it."""
    from landlang.pipeline.folders import cache_folder
    from landlang.tasks.cache import KEY_PATTERN, DiskCache
    from landlang.tools.unwritable import writing_in

    store = DiskCache(cache_folder(study / "any.lus" if study.is_dir() else study, cache))
    if not clear or not store.entries.is_dir():
        typer.echo(f"{store.root} holds {format_size(store.size())}.")
        return
    with writing_in(store.root):
        freed = store.trim(0)
    if freed is None:
        typer.echo(f"A run is using {store.root}. Clear it when that has ended.", err=True)
        raise typer.Exit(1)
    typer.echo(f"Freed {format_size(freed)} in {store.root}.")
    if any(store.entries.glob(KEY_PATTERN)):
        typer.echo("Some files stay. They are open in another program, or read-only.", err=True)
        raise typer.Exit(1)
