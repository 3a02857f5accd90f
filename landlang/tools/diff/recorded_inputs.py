"""Compares the data files that two runs read, from the run.json of each."""

import json
from pathlib import Path

from landlang.tools.diff.contents import Recorded
from landlang.tools.diff.datasets import read_dataset
from landlang.tools.diff.inputs import InputComparison, Inputs, Sections
from landlang.tools.diff.uses import Use, named_files, uses


def compare_recorded_inputs(old: Path, new: Path) -> Sections:
    sides = []
    for folder in (old, new):
        try:
            sides.append(_read(folder))
        except (OSError, ValueError, KeyError, TypeError):
            lack = f"{folder / 'run.json'} is missing or damaged"
            return {"input files that could not be compared": [f"any may have changed: {lack}"]}
    comparison = InputComparison(*sides)
    sections = comparison.sections()
    for at, (folder, side) in enumerate(zip((old, new), sides, strict=True)):
        paired = {pair[at] for pair in comparison.pairs}
        for name in (name for name in side.uses if name not in paired):
            sections["input files"] += [
                f"{name} is used only by the run in {folder}",
                side.used_by(name),
            ]
    return sections


def _read(folder: Path) -> Inputs:
    record = json.loads((folder / "run.json").read_bytes())
    digests, tables = (
        {Path(name): text for name, text in dict(texts).items()}
        for texts in (record["inputs"], record.get("tables", {}))
    )
    study, store = record["study"], Recorded(folder, digests, tables)
    named = {path for path, _ in named_files(study)}
    known = {member.path for path in named for member in read_dataset(path, store).values()}
    known |= set(map(Path, study["sources"]))
    # The record does not say which virtual raster a tile belongs to.
    mosaics = " or ".join(sorted(path.name for path in named if path.suffix.lower() == ".vrt"))
    user = f"{mosaics or 'a raster'}, as a part of it"
    parts = [Use(user, user, path, {"is": "Raster"}) for path in digests if path not in known]
    return Inputs([*uses(study), *parts], store, Path())
