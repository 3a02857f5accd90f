"""What run.json records: the study as it was run, the hashes of its inputs, and the versions."""

import os
from pathlib import Path
from typing import Any

from landlang.layers.landscape import Landscape
from landlang.study.node import describe
from landlang.study.study import Study
from landlang.tasks.versions import versions


def run_record(land: Landscape) -> dict[str, Any]:
    study = land.study
    digests = study.source_digests | land.sources.inputs
    return {
        "seed": study.seed,
        "versions": versions(),
        "inputs": {recorded_path(study, path): digest for path, digest in digests.items()},
        "grid": land.grid.describe(),
        "study": describe(study, lambda path: recorded_path(study, path)),
    }


def recorded_path(study: Study, path: Path) -> str:
    """Return a path from the study's folder, so that the record tells nothing about the machine."""
    same_drive = path.drive == study.file.drive
    return Path(os.path.relpath(path, study.file.parent) if same_drive else path).as_posix()
