import numpy as np

from landlang.cli.progress import ProgressLines
from landlang.tasks.progress import ProgressListener
from tests.gis import write_raster


def prepare(folder):
    for year, width in ((2000, 2), (2005, 3), (2010, 4)):
        write_raster(folder / f"{year}.tif", 1 + (np.indices((20, 30))[1] < width))


def patch(monkeypatch):
    # The list of tasks does not matter here.
    monkeypatch.setattr(ProgressLines, "task", ProgressListener.task)
