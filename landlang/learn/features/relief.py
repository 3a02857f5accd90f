"""The shape of a driver around a cell: hollows and rises, flats and slopes."""

import numpy as np

from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array, Tile, TiledRaster

# How many cells away the values lie that a cell is compared with.
SPAN = 5


def relief(raster: TiledRaster, tile: Tile, cells: Array, scale: float) -> Array:
    """uint8 [(relief, roughness), cell]. `scale` is the driver's usual spread."""
    positions = cells + cells // tile.width * (2 * SPAN) + SPAN * (tile.width + 2 * SPAN + 1)
    values = raster.around(tile, SPAN)
    rise, rough = _differences(values.ravel(), positions.astype(np.uint32), values.shape[1])
    return np.stack([128 + _magnitude(rise, scale) * np.sign(rise), 2 * _magnitude(rough, scale)])


def _magnitude(difference: Array, scale: float) -> Array:
    """From 0 to 127, by the logarithm, which the leading bits of a float give."""
    raw = (1 + np.abs(difference) * np.float32(256 / scale)).view(np.int32)
    return np.minimum((raw >> 20) - (127 << 3), 127).astype(np.float32)


@kernel
def _differences(values: Array, positions: Array, width: int) -> tuple[Array, Array]:
    """Unknown values make no difference."""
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
