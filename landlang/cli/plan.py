import typer

from landlang.cli import arguments
from landlang.cli.arguments import Device, params, shown_size


def plan(
    file: arguments.File,
    settings: arguments.Set = None,
    only: arguments.Only = None,
    workers: arguments.Workers = None,
    memory: arguments.Memory = None,
    cache: arguments.CacheFolder = None,
    device: arguments.OnDevice = Device.auto,
) -> None:
    """Show the steps of a run, which are cached, and the memory and disk that they need."""
    from landlang import api
    from landlang.tasks.context import Context

    steps = api.plan(file, params(settings), only=only or (), cache=cache, device=device.value)
    for step, spared in steps:
        typer.echo(f"{'cached' if spared else 'to run':8}{step.phase:10}{step.label}")
    pending = [step for step, spared in steps if not spared]
    context = Context(api.cache_of(file, cache), workers, memory)
    typer.echo(f"\n{len(steps)} steps, {len(pending)} to run.")
    typer.echo(
        f"Estimated memory: {shown_size(context.least_memory(pending))}, and up to the budget of "
        f"{shown_size(context.memory)} where that saves reading."
    )
    disk = shown_size(sum(step.disk for step in pending))
    typer.echo(f"Estimated disk: {disk} more, if every cell is land.")
