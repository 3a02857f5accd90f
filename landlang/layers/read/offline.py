"""Settings that keep GDAL and PROJ on this machine.

Files are vetted before GDAL sees them, in `raster_file`, `vrt` and `vector_file`. These settings
are the second line of defence.
"""

import os
import warnings

import pyproj
import rasterio
from rasterio._err import CPLE_BaseError
from rasterio.crs import CRS
from rasterio.env import set_gdal_config
from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError

from landlang.diagnostics.codes.data import Data
from landlang.diagnostics.span import Span
from landlang.layers.faults import fault

# curl refuses a proxy of an unknown scheme before it opens any socket.
OFFLINE = {
    "GDAL_HTTP_PROXY": "offline://none",
    "GDAL_HTTPS_PROXY": "offline://none",
    "CPL_VSIL_CURL_ALLOWED_FILENAME": "none",
    "GDAL_VRT_ENABLE_PYTHON": "NO",
}
GDAL_ERRORS = (RasterioError, CRSError, CPLE_BaseError, UnicodeError)
# GDAL's own default is a twentieth of the machine's memory.
BLOCK_CACHE = 96 << 20

os.environ["PROJ_NETWORK"] = "OFF"
pyproj.network.set_network_enabled(False)
set_gdal_config("GDAL_CACHEMAX", BLOCK_CACHE)
warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)


def offline() -> rasterio.Env:
    """Enter this in each thread that reads or writes a raster."""
    # The quick way to read a PNG does not notice that the file is cut short.
    return rasterio.Env(**OFFLINE, GDAL_PNG_WHOLE_IMAGE_OPTIM="NO")


def parse_crs(text: str, span: Span) -> CRS:
    """PROJ reads the text, because GDAL would follow a URL or a file name in it."""
    try:
        with offline():
            parsed = pyproj.CRS.from_user_input(text)
            if parsed.is_projected or parsed.is_geographic:
                return CRS.from_wkt(parsed.to_wkt())
    except (pyproj.exceptions.CRSError, CRSError):
        pass
    message = f'"{text[:60]}" is not a known coordinate system for maps'
    raise fault(Data.BAD_CRS, span, message, 'give its EPSG code, as in crs = "EPSG:32648"')


def on_earth(crs: CRS | None) -> CRS | None:
    """None in place of a local system, such as TerrSet's "plane", which says nothing of place."""
    return crs if crs and (crs.is_projected or crs.is_geographic) else None
