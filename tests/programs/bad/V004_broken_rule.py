import numpy as np

from landlang.cli.progress import ProgressLines
from landlang.pipeline.scenarios import runs
from landlang.tasks.progress import ProgressListener
from tests.gis import write_raster


def prepare(folder):
    for year, width in ((2000, 2), (2010, 3)):
        write_raster(folder / f"{year}.tif", 1 + (np.indices((10, 10))[1] < width))


def patch(monkeypatch):
    """The simulation is right, but one cell of forest is written as town."""

    def write_wrongly(path, raster, grid, classes):
        codes = raster.to_array() + 1
        codes[-1, -1] = 2
        write_raster(path, codes, nodata=255)

    monkeypatch.setattr(runs, "write_classes", write_wrongly)
    # The list of tasks does not matter here.
    monkeypatch.setattr(ProgressLines, "task", ProgressListener.task)
