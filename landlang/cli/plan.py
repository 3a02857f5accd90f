"""`landlang plan` lists the tasks of a run."""

import typer

from landlang.cli import arguments
from landlang.cli.arguments import Device, format_size, parse_params


def plan(
    file: arguments.StudyFile,
    settings: arguments.Set = None,
    only: arguments.Only = None,
    workers: arguments.Workers = None,
    memory: arguments.Memory = None,
    cache: arguments.CacheFolder = None,
    device: arguments.OnDevice = Device.auto,
) -> None:
    """Show the tasks of a run, which are cached, and the memory and disk that they need."""
    from landlang import api
    from landlang.pipeline.folders import cache_folder
    from landlang.tasks.context import Context

    tasks = api.plan(
        file, parse_params(settings), only=only or (), cache=cache, device=device.value
    )
    for task, spared in tasks:
        typer.echo(f"{'cached' if spared else 'to run':8}{task.phase:10}{task.label}")
    pending = [task for task, spared in tasks if not spared]
    context = Context(cache_folder(file, cache), workers, memory)
    typer.echo(f"\n{len(tasks)} tasks, {len(pending)} to run.")
    typer.echo(
        f"Estimated memory: {format_size(context.least_memory(pending))}, and up to the budget of "
        f"{format_size(context.memory)} where that saves reading."
    )
    disk = format_size(sum(task.disk for task in pending))
    typer.echo(f"Estimated disk: {disk} more, if every cell is land.")
