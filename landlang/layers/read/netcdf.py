"""What a netCDF file says in the attributes of the CF conventions, and GDAL leaves unread."""

import re
from datetime import date, timedelta

from rasterio.crs import CRS
from rasterio.io import DatasetReader

from landlang.diagnostics.codes.data import DataCode
from landlang.layers.errors import data_error
from landlang.study.expressions import Raster

SINCE = re.compile(r"(\w+?)s? since (\d{1,4})(?:-(\d\d?)(?:-(\d\d?))?)?")
DAYS = {"second": 1 / 86_400, "minute": 1 / 1440, "hour": 1 / 24, "day": 1.0}
# The days in a year, in the calendars of climate models.
YEAR_DAYS = {"365_day": 365, "noleap": 365, "366_day": 366, "all_leap": 366, "360_day": 360}


def implied_crs(node: Raster, dataset: DatasetReader) -> CRS | None:
    """Return WGS 84 if the columns are longitudes. Raise an error if GDAL would misplace cells."""
    tags = dataset.tags()
    longitudes = [
        key.removesuffix("#units")
        for key, units in tags.items()
        if key.endswith("#units") and re.fullmatch(r"degrees?_?e(ast)?", units.lower())
    ]
    placed = not dataset.transform.is_identity
    in_degrees = placed and bool(longitudes) and not (dataset.crs and dataset.crs.is_projected)
    if not placed or (in_degrees and not _are_columns(node, longitudes[0], dataset)):
        message = f"{node.name} is not an even grid with a row for each latitude, or for each y"
        raise data_error(DataCode.UNREADABLE, node.span, message, "save it as a GeoTIFF")
    return CRS.from_epsg(4326) if in_degrees else None


def _are_columns(node: Raster, variable: str, dataset: DatasetReader) -> bool:
    """GDAL takes the last dimension for x, even in a file that has the latitudes last."""
    with DatasetReader(f'NETCDF:"{node.path}":{variable}', driver=["netCDF"]) as axis:
        values = axis.read(1).ravel()
    middle = (dataset.bounds.left + dataset.bounds.right) / 2
    apart = ((float(values.min()) + float(values.max())) / 2 - middle + 180) % 360 - 180
    return len(values) == dataset.width and abs(apart) < dataset.res[0] / 2


def band_date(dataset: DatasetReader, band: int) -> str:
    """Return a band's place along the other dimensions, such as "2010-07-01", or an empty text."""
    tags, words = dataset.tags(), []
    for key, value in dataset.tags(band).items():
        if (name := key.removeprefix("NETCDF_DIM_")) != key:
            units, calendar = (tags.get(f"{name}#{part}", "") for part in ("units", "calendar"))
            try:
                words.append(_date(float(value), units, calendar) or value)
            except (ValueError, OverflowError):
                words.append(value)
    return " ".join(words)


def _date(value: float, units: str, calendar: str) -> str | None:
    if not (since := SINCE.match(units.lower())):
        return None
    unit, (year, month, day) = since[1], (int(part or 1) for part in since.groups()[1:])
    if unit in DAYS and calendar not in YEAR_DAYS:
        return (date(year, month, day) + timedelta(value * DAYS[unit])).isoformat()
    if unit in DAYS:
        years = (value * DAYS[unit] + day - 1) / YEAR_DAYS[calendar]
    elif unit in ("month", "year"):
        years = value / 12 if unit == "month" else value
    else:
        return None
    return str(int(year + (month - 1) / 12 + years + 1e-9))
