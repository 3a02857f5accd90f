"""Settings that stop GDAL and PROJ from using the network.

The modules `raster_file`, `vrt` and `vector_file` check each file before GDAL reads it. These
settings are a second protection, in case a check misses something.
"""

import os
import warnings

import pyproj
import rasterio
from rasterio._err import CPLE_BaseError
from rasterio.crs import CRS
from rasterio.env import set_gdal_config
from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError

from landlang.diagnostics.codes.data import DataCode
from landlang.diagnostics.span import Span
from landlang.layers.errors import data_error

# curl refuses a proxy of an unknown scheme before it opens any socket.
OFFLINE = {
    "GDAL_HTTP_PROXY": "offline://none",
    "GDAL_HTTPS_PROXY": "offline://none",
    "CPL_VSIL_CURL_ALLOWED_FILENAME": "none",
    "GDAL_VRT_ENABLE_PYTHON": "NO",
}
GDAL_ERRORS = (RasterioError, CRSError, CPLE_BaseError, UnicodeError)
# The bytes in GDAL's block cache. Its default, 5 % of the machine's memory, is more than is needed.
BLOCK_CACHE = 96 << 20

os.environ["PROJ_NETWORK"] = "OFF"
pyproj.network.set_network_enabled(False)
set_gdal_config("GDAL_CACHEMAX", BLOCK_CACHE)
warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)


def offline() -> rasterio.Env:
    """Return the GDAL settings as a context. Enter it in each thread that opens a raster."""
    # GDAL's fast way to read a PNG is turned off, because it does not notice an incomplete file.
    return rasterio.Env(**OFFLINE, GDAL_PNG_WHOLE_IMAGE_OPTIM="NO")


def parse_crs(text: str, span: Span) -> CRS:
    """Return the projected or geographic CRS that a text names, or raise an error.

    PROJ parses the text, because GDAL would follow a URL or a file name in it.
    """
    try:
        with offline():
            parsed = pyproj.CRS.from_user_input(text)
            if parsed.is_projected or parsed.is_geographic:
                return CRS.from_wkt(parsed.to_wkt())
    except (pyproj.exceptions.CRSError, CRSError):
        pass
    message = f'"{text[:60]}" is not a known coordinate system for maps'
    raise data_error(
        DataCode.BAD_CRS, span, message, 'give its EPSG code, as in crs = "EPSG:32648"'
    )


def on_earth(crs: CRS | None) -> CRS | None:
    """Return the CRS if it is projected or geographic, and otherwise None.

    A local system, such as TerrSet's "plane", does not say where on the Earth a map lies.
    """
    return crs if crs and (crs.is_projected or crs.is_geographic) else None
