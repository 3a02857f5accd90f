import errno

from landlang.raster.tiled import TiledRaster
from tests.studies import prepare_sprawl as prepare  # noqa: F401


def patch(monkeypatch):
    def put(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(TiledRaster, "put", put)
