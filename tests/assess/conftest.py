import pytest

from landlang.raster import tiled


@pytest.fixture
def small_tiles(monkeypatch):
    """Tiles of 64 cells a side, so that a small map has many seams."""
    monkeypatch.setattr(tiled, "TILE", 64)
