"""Choosing one grid of values in a file that holds several: its layer, and then its band."""

import re

from rasterio.enums import ColorInterp
from rasterio.io import DatasetReader

from landlang.diagnostics.codes.data import DataCode
from landlang.layers.errors import data_error, listing
from landlang.layers.extent import thumbnail_shape
from landlang.layers.read.netcdf import band_date
from landlang.study.expressions import Raster

# A netCDF file gives the edges of its cells, and of its periods, in variables with such names.
EDGES = re.compile(r"(bnds|bounds)$|^bounds?_")


def layer_addresses(dataset: DatasetReader) -> dict[str, str]:
    """Return the address of each variable of a netCDF file, or each table of a GeoPackage."""
    if dataset.count:
        tags = dataset.tags() | dataset.tags(1)
        name = tags.get("NETCDF_VARNAME") or tags.get("IDENTIFIER", "")
        return {name: dataset.name}
    addresses = (text for key, text in dataset.tags(ns="SUBDATASETS").items() if "_NAME" in key)
    named = {address.rpartition(":")[2].strip('"'): address for address in addresses}
    return {name: address for name, address in named.items() if not EDGES.search(name)}


def layer_address(node: Raster, dataset: DatasetReader) -> str:
    layers = layer_addresses(dataset)
    wanted = [name for name in layers if (node.layer or name).lower() == name.lower()]
    if len(wanted) == 1 or node.layer in wanted:
        return layers[node.layer if node.layer in wanted else wanted[0]]
    problem = f'no layer "{node.layer}"' if node.layer else f"{len(layers)} layers"
    fix = f'choose with layer = "..." from {listing(layers)}' if any(layers) else "remove `layer`"
    raise data_error(DataCode.LAYER, node.span, f"{node.name} has {problem}", fix)


def band_names(dataset: DatasetReader) -> dict[int, str]:
    """Return the name or the date of each band that holds values. It may be an empty text."""
    return {
        band: dataset.descriptions[band - 1] or band_date(dataset, band)
        for band, use in enumerate(dataset.colorinterp, 1)
        if use != ColorInterp.alpha or has_false_alpha(dataset)
    }


def has_false_alpha(dataset: DatasetReader) -> bool:
    """Return whether the band that is marked as transparency holds values.

    By default, GDAL saves any four bands of bytes as red, green, blue and alpha.
    """
    if (
        dataset.count != 4
        or dataset.colorinterp[3] != ColorInterp.alpha
        or dataset.dtypes[3] != "uint8"
    ):
        return False
    if dataset.nodata is not None or (dataset.descriptions[3] or "alpha").lower() != "alpha":
        return True
    alpha = dataset.read(4, out_shape=thumbnail_shape(dataset.shape))
    # A real alpha band is 255 on nearly all the cells that it shows.
    return bool((alpha == 255).sum() <= 0.9 * (alpha > 0).sum())


def choose_band(node: Raster, dataset: DatasetReader) -> int:
    if isinstance(node.band, int) and node.band <= dataset.count:
        return node.band
    names = band_names(dataset)
    wanted = [band for band, name in names.items() if node.band in (None, name)]
    if len(wanted) == 1:
        return wanted[0]
    if node.band is None:
        picture = ColorInterp.green in dataset.colorinterp
        problem = f"{dataset.count} bands" + (", and looks like a picture" if picture else "")
        fix = "choose one, as in raster(..., band = 1)"
    else:
        shown = f'"{node.band}"' if isinstance(node.band, str) else node.band
        problem = f"{len(wanted)} bands named {shown}" if wanted else f"no band {shown}"
        fix = f"choose a band from 1 to {dataset.count}"
    if any(names.values()):
        fix += "; they are " + listing(f'{band} "{name}"' for band, name in names.items())
    raise data_error(DataCode.BAND, node.span, f"{node.name} has {problem}", fix)
