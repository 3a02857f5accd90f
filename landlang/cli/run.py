"""`landlang run` runs a study and writes its results."""

from pathlib import Path
from typing import Annotated

import typer

from landlang.cli import arguments
from landlang.cli.arguments import Device, parse_params, parse_size


def run(
    file: arguments.StudyFile,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="By default out/NAME beside the study.")
    ] = None,
    only: arguments.Only = None,
    settings: arguments.Set = None,
    workers: arguments.Workers = None,
    memory: arguments.Memory = None,
    cache: arguments.CacheFolder = None,
    cache_limit: Annotated[
        int | None,
        typer.Option(
            parser=parse_size, metavar="SIZE", help="Trim the cache to this; by default 40GB."
        ),
    ] = None,
    device: arguments.OnDevice = Device.auto,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler, or `local`.")
    ] = None,
) -> None:
    """Train the models, simulate, and write the maps and the report."""
    values = parse_params(settings)
    from landlang import api
    from landlang.cli.diagnostics import show
    from landlang.cli.progress import print_results, show_progress

    with show_progress() as listener:
        results = api.run(
            file,
            values,
            out=out,
            only=only or (),
            workers=workers,
            memory=memory,
            cache=cache,
            cache_limit=api.CACHE_LIMIT if cache_limit is None else cache_limit,
            device=device.value,
            cluster=cluster,
            listener=listener,
        )
    show(results.diagnostics)
    print_results(results)
    raise typer.Exit(int(any(each.severity == "error" for each in results.diagnostics)))
