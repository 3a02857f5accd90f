"""Storing a fit in a task's entry, as safetensors and JSON. No pickle is ever loaded."""

import json
from typing import Any

import numpy as np
from safetensors import numpy as safetensors

from landlang.learn.inputs import Fitted
from landlang.tasks.entry import Entry


def save(fitted: Fitted, entry: Entry, region: int) -> None:
    arrays = {name: np.array(array, order="C") for name, array in fitted.arrays.items()}
    entry.write(f"{region}.safetensors", safetensors.save(arrays))
    notes = {"settings": fitted.settings, "findings": fitted.findings}
    entry.write(f"{region}.json", json.dumps(notes).encode())


def load(entry: Entry, region: int) -> Fitted:
    arrays = safetensors.load(entry.read(f"{region}.safetensors"))
    return Fitted(arrays, **_notes(entry, region))


def load_findings(entry: Entry, region: int) -> dict[str, Any]:
    """Return a fit's findings, without reading its arrays."""
    return _notes(entry, region)["findings"]


def _notes(entry: Entry, region: int) -> Any:
    return json.loads(entry.read(f"{region}.json"))
