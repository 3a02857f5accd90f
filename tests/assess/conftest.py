import pytest

from landlang.raster import tiled


@pytest.fixture
def small_tiles(monkeypatch):
    """Use tiles of 64 by 64 cells, so that a small map is split into many tiles."""
    monkeypatch.setattr(tiled, "TILE", 64)
