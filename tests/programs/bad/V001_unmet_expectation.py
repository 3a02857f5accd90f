import numpy as np

from landlang.cli.progress import Lines
from landlang.tasks.context import ProgressListener
from tests.gis import write_raster


def prepare(folder):
    for year, width in ((2000, 2), (2005, 3), (2010, 4)):
        write_raster(folder / f"{year}.tif", 1 + (np.indices((20, 30))[1] < width))


def patch(monkeypatch):
    monkeypatch.setattr(
        Lines, "task", ProgressListener.task
    )  # The list of steps is beside the point.
