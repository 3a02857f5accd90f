"""The arguments and options that several commands share."""

import re
import shlex
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

BYTES_PER_UNIT = {"k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}
BYTES_PER_UNIT |= {"ki": 2**10, "mi": 2**20, "gi": 2**30, "ti": 2**40}


class Device(StrEnum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"
    mps = "mps"


def parse_size(text: str) -> int:
    """Return the number of bytes in a size such as "8GB" or "512MiB"."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmgt]i?)b?", text.strip().lower())
    if not found:
        raise typer.BadParameter("give a size with its unit, such as 8GB or 512MB")
    return int(float(found[1]) * BYTES_PER_UNIT[found[2]])


def format_size(size: float) -> str:
    """Format a number of bytes, as in "1.5 GB" or "300 MB"."""
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def shell_word(path: Path) -> str:
    """Return a path as the user would type it in a command. cmd.exe knows no single quotes."""
    if sys.platform == "win32":
        return str(path) if re.fullmatch(r"[\w.:\\/-]+", str(path)) else f'"{path}"'
    return shlex.quote(str(path))


def parse_params(settings: list[str] | None) -> dict[str, str]:
    """Turn the NAME=VALUE texts of `--set` into a dictionary."""
    pairs = [setting.partition("=") for setting in settings or []]
    if any(not name or not equals for name, equals, _ in pairs):
        raise typer.BadParameter("write it as NAME=VALUE", param_hint="--set")
    return {name.strip(): value for name, _, value in pairs}


StudyFile = Annotated[Path, typer.Argument(help="A .lus study.", show_default=False)]
Set = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Give a param a value.")
]
Only = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Only this scenario, validation or search.")
]
CacheFolder = Annotated[
    Path | None, typer.Option(metavar="DIR", help="By default .landlang beside the study.")
]
Workers = Annotated[int | None, typer.Option(min=1, help="By default one for each core.")]
Memory = Annotated[
    int | None,
    typer.Option(parser=parse_size, metavar="SIZE", help="By default half the machine's."),
]
OnDevice = Annotated[Device, typer.Option(help="Where deep models train.")]
