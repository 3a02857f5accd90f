"""Two features that describe the shape of a driver around a cell.

Relief is how much higher the driver is at the cell than at the four cells that are SPAN cells away.
Roughness is how much it differs from the four adjacent cells.
"""

import numpy as np

from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array, Tile, TiledRaster

# Relief compares a cell with the cells at this distance.
SPAN = 5


def relief(raster: TiledRaster, tile: Tile, scale: float) -> Array:
    """Return uint8 [(relief, roughness), cell] for all the cells of a tile.

    `scale` is the usual spread of the driver. A relief of 128 means flat.
    """
    return _codes(raster.around(tile, SPAN), np.float32(256 / scale)).reshape(2, -1)


@kernel
def _codes(values: Array, per_unit: np.float32) -> Array:
    """Return both features of each cell inside a halo of SPAN cells."""
    height, width = values.shape[0] - 2 * SPAN, values.shape[1] - 2 * SPAN
    out = np.empty((2, height, width), np.uint8)
    for top in range(height):
        y = top + SPAN
        for left in range(width):
            x = left + SPAN
            own = values[y, x]
            rise = _known(own - values[y, x - SPAN]) + _known(own - values[y, x + SPAN])
            rise = rise + _known(own - values[y - SPAN, x]) + _known(own - values[y + SPAN, x])
            rough = abs(_known(own - values[y, x - 1])) + abs(_known(own - values[y, x + 1]))
            rough += abs(_known(own - values[y - 1, x]))
            rough += abs(_known(own - values[y + 1, x]))
            size = _magnitude(rise, per_unit)
            out[0, top, left] = 128 + (size if rise > 0 else -size)
            out[1, top, left] = 2 * _magnitude(rough, per_unit)
    return out


@kernel
def _known(difference: np.float32) -> np.float32:
    return difference if abs(difference) < np.inf else np.float32(0)


@kernel
def _magnitude(difference: np.float32, per_unit: np.float32) -> np.int32:
    """Return the size of a difference on a logarithmic scale from 0 to 127.

    The leading bits of a float are a quick approximation of its logarithm.
    """
    raw = np.float32(np.float32(1) + abs(difference) * per_unit).view(np.int32)
    return np.int32(min(int(raw >> 20) - (127 << 3), 127))
