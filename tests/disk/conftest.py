import pytest

from landlang.disk import patience
from tests.disks import small_disk  # noqa: F401


@pytest.fixture(autouse=True)
def little_patience(monkeypatch):
    monkeypatch.setattr(patience, "PAUSES", (0, 0))
