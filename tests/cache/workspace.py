"""A folder in which a study is edited and run, with a warm cache or with an empty one."""

import hashlib
import json
import os
import shutil
from collections import Counter
from typing import NamedTuple

import landlang
from tests.cache.edit import DIAGNOSTICS
from tests.cache.inputs import write_inputs


class Run(NamedTuple):
    results: dict[str, object]  # each file's hash by its path, and the diagnostics
    computed: Counter
    failed: bool


def read_inputs(folder, seed):
    """Return the two versions of the input files, each as the bytes by the file's name."""
    versions = []
    for version in (0, 1):
        write_inputs(folder / str(version), seed, version)
        versions.append(
            {path.name: path.read_bytes() for path in (folder / str(version)).iterdir()}
        )
    return versions


class Workspace:
    """The study keeps one path throughout, as it does when a user edits it."""

    def __init__(self, folder, inputs):
        self.folder, self.study = folder, folder / "study.lus"
        self._first, self._second = inputs
        self._on_disk = {}

    def write_before(self, edit):
        self._write(self._first | {self.study.name: edit.before.encode()})

    def write_after(self, edit):
        files = self._first | {name: self._second[name] for name in edit.replace}
        files |= {a: self._first[b] for a, b in zip(edit.swap, edit.swap[::-1], strict=True)}
        self._write(files | {self.study.name: edit.after.encode()})

    def run(self, cache, params=()):
        """Run the study with the cache of this name."""
        out = self.folder / "results"
        try:
            results = landlang.run(
                self.study, dict(params), out=out, cache=self.folder / cache, workers=1
            )
        except landlang.StudyError as error:
            return Run({DIAGNOSTICS: list(error.diagnostics)}, Counter(), failed=True)
        files = {
            path.relative_to(out).as_posix(): _digest(path)
            for path in out.rglob("*")
            if path.is_file()
        }
        shutil.rmtree(out)
        return Run(files | {DIAGNOSTICS: results.diagnostics}, results.computed, failed=False)

    def clear(self, cache):
        shutil.rmtree(self.folder / cache, ignore_errors=True)

    def _write(self, files):
        """Give every file the same time of change, so that only its bytes can reveal an edit."""
        for name, content in files.items():
            if self._on_disk.get(name) != content:
                (self.folder / name).write_bytes(content)
                os.utime(self.folder / name, (1e9, 1e9))
        self._on_disk = files


def _digest(path):
    content = path.read_bytes()
    if path.name == "summary.json":
        summary = json.loads(content)
        del summary["timings"]
        content = json.dumps(summary).encode()
    return hashlib.sha256(content).hexdigest()
