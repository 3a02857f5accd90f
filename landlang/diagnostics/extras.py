"""How to install an extra, which is a group of libraries that only some users need."""


def install_extra(name: str) -> str:
    """Return the advice. Its double quotes suit cmd, PowerShell, bash and zsh alike."""
    return f'in your clone of landlang, run: pip install ".[{name}]"'
