import numpy as np
import pytest

from landlang.diagnostics.diagnostic import StudyError
from landlang.layers.checks.data import check_data
from landlang.layers.opening import open_landscape
from landlang.study.load import load
from tests import gis

CLASSES = "class forest { codes = [1] }\nclass built { codes = [2] }\n"


class Bench:
    """A study in a folder. Unless the text has its own, it gets two classes and map.tif."""

    def __init__(self, folder, context):
        self.folder, self.context = folder, context

    def raster(self, name, array, **options):
        return gis.write_raster(self.folder / name, array, **options)

    def vector(self, name, geometries, /, **options):
        return gis.write_vector(self.folder / name, geometries, **options)

    def land(self, text=""):
        if "class " not in text:
            text += f"\n{CLASSES}"
        if "map 2" not in text:
            text += '\nmap 2000 = raster("map.tif")'
            if not (self.folder / "map.tif").exists():
                self.raster("map.tif", np.ones((10, 10), int))
        (self.folder / "study.lus").write_text(text, encoding="utf-8")
        return open_landscape(load(self.folder / "study.lus")[0])

    def map(self, text="", year=2000):
        return self.context.raster(self.land(text).map(year)).to_array()

    def driver(self, expression, text="", year=2000):
        land = self.land(f"driver x = {expression}\n{text}")
        task = land.layer(land.study.drivers[0].expr, year, land.map(land.study.maps[0].year))
        return self.context.raster(task).to_array()

    def zone(self, expression, text=""):
        land = self.land(f"zone x = {expression}\n{text}")
        [zone] = (zone for zone in land.study.zones if zone.name == "x")
        return self.context.raster(land.zone(zone.expr, 2000)).to_array().astype(bool)

    def faults(self, text=""):
        try:
            found = check_data(self.land(text), self.context)
        except StudyError as error:
            found = error.diagnostics
        return [f"{fault.code.id} {fault.message}" for fault in found]


@pytest.fixture
def bench(tmp_path, context):
    return Bench(tmp_path, context)


@pytest.fixture
def rng():
    return np.random.default_rng(7)
