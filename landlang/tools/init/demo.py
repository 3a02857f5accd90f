"""Copying the demo study from the installed package to a user's folder."""

from importlib.resources import files
from pathlib import Path

from landlang.tools.init.writing import add_gitignore, create, refuse_existing


def copy_demo(folder: Path) -> Path:
    """Copy the demo and its data, and return the study's path. No file is overwritten."""
    demo = files("landlang.demo")
    copies = {folder / file.name: file for file in demo.iterdir() if file.name.endswith(".lus")}
    copies |= {folder / "data" / file.name: file for file in (demo / "data").iterdir()}
    refuse_existing(copies)
    add_gitignore(folder)
    create({path: file.read_bytes() for path, file in copies.items()})
    return folder / "demo.lus"
