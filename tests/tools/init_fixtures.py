"""What the tests of `landlang init` share."""

import pytest

from landlang.layers.checks.data import check_data
from landlang.layers.opening import open_landscape
from landlang.study.load import load
from landlang.syntax.formatter import format_text
from landlang.tools.init.start import start_study


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "my région"


@pytest.fixture
def init(folder, context):
    """Return a function that writes and loads the study. It must pass `check` and `fmt --check`."""

    def run(maps={}):  # noqa: B006
        before = set(folder.rglob("*"))
        file, _ = start_study(folder, maps)
        assert set(folder.rglob("*")) - before <= {file, folder / ".gitignore"}
        text = file.read_text(encoding="utf-8")
        assert format_text(text, file) == text
        study, warnings = load(file)
        diagnostics = check_data(open_landscape(study), context)
        assert [d for d in (*warnings, *diagnostics) if d.code.id != "D022"] == []
        return study

    return run
