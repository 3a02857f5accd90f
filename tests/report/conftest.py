import os
import shutil

import pytest

from landlang import api
from landlang.report import figure_files
from tests.figures import draw_in_full
from tests.report.sample import write_sample


@pytest.fixture(scope="session")
def reported(tmp_path_factory):
    """Return a finished run whose labels would run as code if they were not escaped."""
    path = write_sample(tmp_path_factory.mktemp("report"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(figure_files, "draw", draw_in_full)
        return api.run(path)


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
