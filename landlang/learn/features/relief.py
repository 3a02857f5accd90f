"""Two features that describe the shape of a driver around a cell.

Relief is how much higher the driver is at the cell than at the four cells that are SPAN cells away.
Roughness is how much it differs from the four adjacent cells.
"""

import numpy as np

from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array, Tile, TiledRaster

# Relief compares a cell with the cells at this distance.
SPAN = 5


def relief(raster: TiledRaster, tile: Tile, cells: Array, scale: float) -> Array:
    """Return [(relief, roughness), cell] as whole numbers from 0 to 255.

    `scale` is the usual spread of the driver. A relief of 128 means flat.
    """
    positions = cells + cells // tile.width * (2 * SPAN) + SPAN * (tile.width + 2 * SPAN + 1)
    values = raster.around(tile, SPAN)
    rise, rough = _differences(values.ravel(), positions.astype(np.uint32), values.shape[1])
    return np.stack([128 + _magnitude(rise, scale) * np.sign(rise), 2 * _magnitude(rough, scale)])


def _magnitude(difference: Array, scale: float) -> Array:
    """Return the size of each difference on a logarithmic scale from 0 to 127.

    The leading bits of a float are a quick approximation of its logarithm.
    """
    raw = (1 + np.abs(difference) * np.float32(256 / scale)).view(np.int32)
    return np.minimum((raw >> 20) - (127 << 3), 127).astype(np.float32)


@kernel
def _differences(values: Array, positions: Array, width: int) -> tuple[Array, Array]:
    """Return the summed differences for relief and roughness. Unknown values add nothing."""
    rise, rough = np.empty(positions.size, np.float32), np.empty(positions.size, np.float32)
    zero, steps = np.float32(0), (np.uint32(1), np.uint32(width))
    for i in range(positions.size):
        at = positions[i]
        far, near = zero, zero
        for step in steps:
            far_step = np.uint32(step * SPAN)
            for other in (values[at - far_step], values[at + far_step]):
                far += values[at] - other if np.isfinite(values[at] - other) else zero
            for other in (values[at - step], values[at + step]):
                near += abs(values[at] - other) if np.isfinite(values[at] - other) else zero
        rise[i], rough[i] = far, near
    return rise, rough
