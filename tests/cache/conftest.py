import os

import pytest

from tests.cache.workspace import Workspace, read_inputs


@pytest.fixture(scope="session")
def seed():
    return int(os.environ.get("LANDLANG_SEED", "0"))


@pytest.fixture(scope="session")
def inputs(tmp_path_factory, seed):
    return read_inputs(tmp_path_factory.mktemp("inputs"), seed)


@pytest.fixture
def workspace(tmp_path, inputs):
    return Workspace(tmp_path, inputs)
