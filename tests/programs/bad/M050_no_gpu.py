import numpy as np
import pytest

from tests.gis import write_raster


def prepare(folder):
    columns = np.tile(np.arange(20), (20, 1))
    for year, edge in ((2000, 12), (2010, 11)):
        write_raster(folder / f"{year}.tif", (1 + (columns > edge)).astype(np.uint8))


def patch(monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.mps, "is_available", lambda: False)
