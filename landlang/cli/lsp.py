"""`landlang lsp` starts the language server, which editors use to check a study as it is typed."""

from importlib.util import find_spec
from typing import Annotated

import typer

from landlang.diagnostics.extras import install_extra


def lsp(
    stdio: Annotated[bool, typer.Option("--stdio", hidden=True)] = True,  # Editors pass this flag.
) -> None:
    """Serve an editor over standard input and output."""
    if find_spec("pygls") is None:
        raise typer.BadParameter(f"the language server needs pygls; {install_extra('lsp')}")
    from landlang.tools.lsp.server import server

    server.start_io()
