import pytest

from tests.cache.workspace import Workspace, read_inputs


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """One cache serves a whole module, so a fit that several settings start from is made once."""
    inputs = read_inputs(tmp_path_factory.mktemp("inputs"), 0)
    return Workspace(tmp_path_factory.mktemp("options"), inputs)
